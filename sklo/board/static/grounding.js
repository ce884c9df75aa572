// @ts-check
// How an artifact's statements and values stand to the evidence.

import { tell } from "./dialog.js";
import { fill, h } from "./dom.js";
import { count, number } from "./format.js";
import { icon } from "./icons.js";
import { quiet, section, table, tag } from "./widgets.js";

/** @typedef {{ line: number | null, pointer: string | null }} Place */
/** @typedef {{ written: string, path: string, first: number, last: number, lines: string[] }} Citation */
/**
 * @typedef {object} Standing
 * @property {string} text
 * @property {Citation[]} citations
 * @property {"matched" | "refused" | "none"} match
 * @property {boolean | null} holds The validator's answer, if it was asked about this statement.
 */
/** @typedef {Place & Standing} Statement */
/** @typedef {{ key: string, pointer: string, chosen: string, how: string }} Origin */

const AT_ONCE = 200;
/** Each standing's tone, icon and meaning. */
const STANDINGS = {
  matched: ["good", "good", "Its literals stand in the evidence. That says nothing of its meaning."],
  "not matched": ["bad", "bad", "A literal of it doesn't stand where it should."],
  "judged true": ["validator", "completion", "The validator was asked about it, and said that it holds."],
  "judged false": ["bad", "completion", "The validator was asked about it, and said that it doesn't hold."],
  neither: ["", "step", "No literal of it was matched, and the validator wasn't asked about it on its own."],
};

/** @param {Statement} statement */
function standings({ match, holds }) {
  /** @type {(keyof STANDINGS)[]} */
  const names = [];
  if (match !== "none") names.push(match === "matched" ? "matched" : "not matched");
  if (holds !== null) names.push(holds ? "judged true" : "judged false");
  if (!names.length) names.push("neither");
  return names;
}

/** @param {keyof STANDINGS} name */
function standingTag(name, words = String(name)) {
  const [tone, glyph, meaning] = STANDINGS[name];
  return h(`span.tag.${tone}`, { title: meaning }, icon(glyph), words);
}

/** @param {Statement[]} statements */
export function tally(statements) {
  const totals = [...Map.groupBy(statements.flatMap(standings), (name) => name)];
  const tags = totals.map(([name, own]) => standingTag(name, `${number(own.length)} ${name}`));
  return h(".tally", h("span.quiet", count(statements.length, "statement")), tags);
}

/**
 * Small icons that follow a statement in a rendered document.
 * @param {Statement} statement
 */
export function marks(statement) {
  const names = standings(statement);
  const glyphs = names.map((name) => h(`span.glyph.${STANDINGS[name][0]}`, icon(STANDINGS[name][1])));
  const about = { title: `${names.join(", ")}: ${statement.text}`, "aria-label": names.join(", ") };
  return h("button.marks", { ...about, onclick: () => tell("A statement", statementCard(statement)) }, glyphs);
}

/**
 * Turns each citation in a text into a button that opens its lines.
 * @param {Statement[]} statements
 * @returns {(text: string) => unknown}
 */
export function linking(statements) {
  const cited = new Map(statements.flatMap((one) => one.citations).map((citation) => [citation.written, citation]));
  if (!cited.size) return (text) => text;
  const longestFirst = [...cited.keys()].sort((one, other) => other.length - one.length);
  const any = new RegExp(`(${longestFirst.map((written) => written.replace(/[^\w\s]/g, "\\$&")).join("|")})(?!\\d)`);
  /** @param {Citation | undefined} citation */
  const button = (citation) =>
    citation && h("button.citation", { onclick: () => tell(citation.written, citedLines(citation)) }, citation.written);
  return (text) => text.split(any).map((part, index) => (index % 2 ? button(cited.get(part)) : part));
}

/** @param {Citation} citation */
function citedLines({ path, first, last, lines }) {
  const rows = lines.map((line, at) => h(".line", h("i", first + at), h("span", line || " ")));
  const cut = last - first + 1 - lines.length;
  return h(
    ".evidence",
    h("p.faint", h("span.mono", path), lines.length ? ", as the run read it" : " had no such lines for the run"),
    rows.length > 0 && h(".diff", rows),
    rows.length > 0 && cut > 0 && quiet(`The record leaves out the other ${count(cut, "line")}.`),
  );
}

/** @param {Place} place */
function placeOf({ line, pointer }) {
  return h("span.mono.faint", pointer ?? (line === null ? "" : `line ${line}`));
}

/** @param {Statement} statement */
function statementCard(statement) {
  const tags = standings(statement).map((name) => standingTag(name));
  return h(
    ".card.statement",
    h(".tally", placeOf(statement), tags),
    h("p.text", statement.text),
    statement.citations.map(citedLines),
  );
}

/** @param {Statement[]} statements */
export function statementList(statements) {
  const rest = h("");
  const more = statements.slice(AT_ONCE);
  const onclick = () => fill(rest, statementList(more));
  fill(rest, more.length > 0 && h("button.button", { onclick }, `Show more of the other ${number(more.length)}`));
  return [statements.slice(0, AT_ONCE).map(statementCard), rest];
}

/** @param {(Place & { value: string })[]} literals */
export function unsupportedList(literals) {
  const items = literals.map((literal) => h("span", tag(literal.value, "warn"), " ", placeOf(literal)));
  return literals.length > 0 && section(`In no evidence · ${number(literals.length)}`, h(".tally.literals", items));
}

/**
 * @param {import("./model.js").Run} run
 * @param {Origin[]} origins
 */
export function originList(run, origins) {
  const rows = origins.map(({ key, pointer, chosen, how }) => [
    h("a.mono", { href: run.href(key) }, pointer),
    h("span.mono", chosen),
    how,
  ]);
  const listed = h(".settings", table(["Field", "Value", "From"], rows, 3));
  return origins.length > 0 && section("Where the values came from", listed);
}
