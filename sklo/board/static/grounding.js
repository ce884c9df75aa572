// @ts-check
// How an artifact's statements and values stand to the evidence.

import { showBeside } from "./beside.js";
import { fill, h } from "./dom.js";
import { count, number } from "./format.js";
import { icon } from "./icons.js";
import { citedLines, citedPassage, citedQuery } from "./sources.js";
import { section, table, tag } from "./widgets.js";

/** @typedef {{ line: number | null, pointer: string | null }} Place */
/** @typedef {import("./model.js").Run} Run */
/** @typedef {{ written: string, path: string, first: number, last: number, lines: string[] }} Citation */
/** @typedef {{ written: string, how: keyof WAYS, source: string }} Figure */
/**
 * @typedef {object} Standing
 * @property {string} text
 * @property {Citation[]} citations
 * @property {Parameters<typeof citedQuery>[0][]} [queries]
 * @property {Figure[]} [numbers]
 * @property {"matched" | "refused" | "none"} match
 * @property {boolean | null} holds The validator's answer, if it was asked about this statement.
 * @property {boolean} [isRefused] Whether the validator refused its file.
 */
/** @typedef {Place & Standing} Statement */
/** @typedef {{ key: string, pointer: string, chosen: string, how: string }} Origin */

const AT_ONCE = 200;
/** Each standing's tone, icon and meaning. */
const STANDINGS = {
  matched: ["good", "good", "Its literals stand in the evidence. That says nothing of its meaning."],
  "not matched": ["bad", "bad", "A literal of it doesn't stand where it should."],
  "judged true": ["validator", "completion", "The validator or the expert was asked about it, and said that it holds."],
  "judged false": ["bad", "completion", "The validator was asked about it, and said that it doesn't hold."],
  "matched, in a refused file": ["", "step", "Its literals stand in the evidence, but the validator refused the file."],
  neither: ["", "step", "No literal of it was matched, and the validator wasn't asked about it on its own."],
};

const WAYS = { copied: "copied from", derived: "derived from", computed: "computed by", none: "has no source" };

/**
 * What the validator refused gets no tick, however well its literals match.
 * @param {Statement} statement
 */
function standings({ match, holds, isRefused }) {
  /** @type {(keyof STANDINGS)[]} */
  const names = [];
  if (match === "refused") names.push("not matched");
  if (match === "matched" && holds !== false)
    names.push(isRefused && !holds ? "matched, in a refused file" : "matched");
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
 * @param {Run} run
 * @param {Statement} statement
 */
export function marks(run, statement) {
  const names = standings(statement);
  const glyphs = names.map((name) => h(`span.glyph.${STANDINGS[name][0]}`, icon(STANDINGS[name][1])));
  const about = { title: `${names.join(", ")}: ${statement.text}`, "aria-label": names.join(", ") };
  return h("button.marks", { ...about, onclick: () => open(run, [statement]) }, glyphs);
}

/**
 * @param {Run} run
 * @param {Statement[]} statements
 */
function open(run, statements) {
  const cards = statements.map((one) => statementCard(one, (citation) => citedPassage(run.id, citation)));
  showBeside(count(statements.length, "statement"), cards);
}

/**
 * Turns each citation in a text into a button that opens its lines. One such as a.log:3,9 has several ranges.
 * @param {Run} run
 * @param {Statement[]} statements
 * @returns {(text: string) => unknown}
 */
export function linking(run, statements) {
  const all = statements.flatMap((one) => one.citations);
  const distinct = new Map(all.map((one) => [`${one.first}-${one.last} ${one.written}`, one]));
  const cited = Map.groupBy(distinct.values(), (citation) => citation.written);
  if (!cited.size) return (text) => text;
  const longestFirst = [...cited.keys()].sort((one, other) => other.length - one.length);
  const any = new RegExp(`(${longestFirst.map((written) => written.replace(/[^\w\s]/g, "\\$&")).join("|")})(?!\\d)`);
  /** @param {string} written */
  function button(written) {
    const passages = () => cited.get(written)?.map((citation) => citedPassage(run.id, citation));
    return h("button.citation", { onclick: () => showBeside(written, passages()) }, written);
  }
  return (text) => text.split(any).map((part, index) => (index % 2 ? button(part) : part));
}

/**
 * Turns each checked number of one block's statements into a button that opens its statement.
 * @param {Run} run
 * @param {Statement[]} statements
 * @param {string} text
 */
export function withNumbers(run, statements, text) {
  const owners = Map.groupBy(
    statements.flatMap((statement) => (statement.numbers ?? []).map(({ written }) => ({ written, statement }))),
    ({ written }) => written,
  );
  if (!owners.size) return text;
  const longestFirst = [...owners.keys()].sort((one, other) => other.length - one.length);
  const escaped = longestFirst.map((written) => written.replace(/[^\w\s]/g, "\\$&"));
  const any = new RegExp(`(?<![\\w.,:^])(${escaped.join("|")})(?![.,:]?\\d)`);
  /** @param {string} written */
  function button(written) {
    const own = [...new Set(owners.get(written)?.map(({ statement }) => statement))];
    return h("button.citation.number", { onclick: () => open(run, own) }, written);
  }
  return text.split(any).map((part, index) => (index % 2 ? button(part) : part));
}

/** @param {Place} place */
function placeOf({ line, pointer }) {
  return h("span.mono.faint", pointer ?? (line === null ? "" : `line ${line}`));
}

/**
 * @param {Statement} statement
 * @param {(citation: Citation) => unknown} cited
 */
function statementCard(statement, cited) {
  const numbers = (statement.numbers ?? []).map(({ written, how, source }) =>
    h("p", h(`b.${how === "none" ? "bad" : ""}`, written), ` ${WAYS[how]} `, h("span.mono.quiet", source)),
  );
  const tags = standings(statement).map((name) => standingTag(name));
  return h(
    ".card.statement",
    h(".tally", placeOf(statement), tags),
    h("p.text", statement.text),
    numbers,
    statement.citations.map(cited),
    statement.queries?.map(citedQuery),
  );
}

/** @param {Statement[]} statements */
export function statementList(statements) {
  const rest = h("");
  const more = statements.slice(AT_ONCE);
  const onclick = () => fill(rest, statementList(more));
  fill(rest, more.length > 0 && h("button.button", { onclick }, `Show more of the other ${number(more.length)}`));
  return [statements.slice(0, AT_ONCE).map((one) => statementCard(one, citedLines)), rest];
}

/** @param {(Place & { value: string })[]} literals */
export function unsupportedList(literals) {
  const items = literals.map((literal) => h("span", tag(literal.value, "warn"), " ", placeOf(literal)));
  return literals.length > 0 && section(`In no evidence · ${number(literals.length)}`, h(".tally.literals", items));
}

/**
 * @param {Run} run
 * @param {Origin[]} origins
 */
export function originList(run, origins) {
  const rows = origins.map(({ key, pointer, chosen, how }) => [
    h("a.mono", { href: run.href(key) }, pointer || "the whole"),
    h("span.mono", chosen),
    how,
  ]);
  const listed = h(".settings", table(["Field", "Value", "Why"], rows, 3));
  return origins.length > 0 && section("What the runtime settled", listed);
}
