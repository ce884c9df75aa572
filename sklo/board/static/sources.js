// A source: lines in their context with the page that they are on, or a query with its rows.
// What the record quotes shows at once, and stays if the file can't be had.

import { code } from "./code.js";
import { fill, h } from "./dom.js";
import { count, number } from "./format.js";
import { source as server } from "./source.js";
import { later, notice, quiet, table } from "./widgets.js";

const KEPT_ANSWERS = 40;
const QUOTE_CHARS = 200;
const answers = new Map();

/** Converting a document takes a moment, and a doubt's candidates are looked at in turn. */
function ask(what, query) {
  const name = JSON.stringify([what, query]);
  if (!answers.has(name)) {
    answers.set(name, server.get(`run/${what}`, query));
    answers.get(name).catch(() => answers.delete(name));
    if (answers.size > KEPT_ANSWERS) answers.delete(answers.keys().next().value);
  }
  return answers.get(name);
}

/** In a few words, as in invoice.pdf:12, page 2. */
export function sourceName(source) {
  if (!source) return "no source";
  return source.query ? "a query" : [`${source.path}:${source.line}`, ...placeWords(source)].join(", ");
}

function placeWords({ page, cell }) {
  return [page && `page ${page}`, cell && `row of ${cell}`].filter(Boolean);
}

/** Of a value or a candidate. */
export function sourceView(run, source) {
  if (!source) return [quiet("No source is on record for this value."), !server.exported && firstInput(run)];
  if (source.query)
    return h(".evidence", code(source.query), later(ask("query", { id: run, sql: source.query }).then(rows)));
  const { path, line, quote, written } = source;
  return citedPassage(run, { path, first: line, last: line, lines: [quote] }, written);
}

function firstInput(run) {
  const element = h(".evidence");
  // A run may have no input, and then there is nothing to add.
  drawPassage(element, { id: run, source: JSON.stringify(["", 1, 1, ""]), wide: "yes" }).catch(() => {});
  return element;
}

function rows({ text, columns, rows: given, cut }) {
  if (text != null) return [quiet("It gave the worker:"), code(text)];
  return [
    quiet("Run again on the files as they are now, it gives:"),
    table(columns, given, Infinity),
    cut && quiet("And more."),
  ];
}

/** A statement's query, with what it gave when the checks ran it. */
export function citedQuery({ sql, columns, rows: given, total, error }) {
  const more = total > given.length && quiet(`And ${count(total - given.length, "more row")}.`);
  return h(".evidence", code(sql), error ? notice("bad", error) : [table(columns, given, Infinity), more]);
}

/** Only the lines that are on record. */
export function citedLines({ path, first, last, lines }) {
  const cut = last - first + 1 - lines.length;
  return h(
    ".evidence",
    h("p.faint", h("span.mono", path), lines.length ? ", as the run read it" : " had no such lines for the run"),
    lines.length > 0 &&
      h(
        ".diff",
        lines.map((text, at) => numbered(first + at, text, true)),
      ),
    lines.length > 0 && cut > 0 && quiet(`The record leaves out the other ${count(cut, "line")}.`),
  );
}

/** `written` is marked within the cited lines. */
export function citedPassage(run, citation, written = "") {
  const {
    path,
    first,
    last,
    lines: [quote],
  } = citation;
  const element = citedLines(citation);
  if (quote == null) return element;
  const query = { id: run, source: JSON.stringify([path, first, last, [...quote].slice(0, QUOTE_CHARS).join("")]) };
  drawPassage(element, query, (at) => at >= first && at <= last, written).catch((error) => {
    element.append(quiet(error.message));
  });
  return element;
}

async function drawPassage(element, query, isCited = () => false, written = "") {
  const { path, lines, is_kept, boxes, ...place } = await ask("passage", query);
  const about = [...(query.wide ? [] : placeWords(place)), is_kept ? "as the run read it" : "as it is now"];
  const narrowed = (line) => (place.page ? line.trim().replace(/ {4,}/g, "   ") : line); // The page shows the layout.
  const text = h(
    ".diff.passage",
    lines.map(([at, line]) => numbered(at, narrowed(line), isCited(at), written)),
  );
  const toCited = () => centre(text, text.querySelector(".cited"));
  const paper = h("");

  async function turnTo(at) {
    const drawn = await ask("page", { id: query.id, source: query.source, page: at }).catch((error) => ({ error }));
    const own = at === place.page && lines.some(([line]) => isCited(line)) ? boxes : [];
    fill(paper, drawn.error ? quiet(drawn.error.message) : [page(drawn, own), turning(drawn, turnTo)]);
    toCited();
  }

  const widen = () =>
    drawPassage(element, { ...query, wide: "yes" }, isCited, written).catch((error) => fill(more, error.message));
  const more = !query.wide && !server.exported && h("button.citation", { onclick: widen }, "More lines");
  fill(element, h(".lead", h("p.faint", h("span.mono", path), `, ${about.join(", ")}`), more), paper, text);
  toCited();
  if (place.page) await turnTo(place.page);
}

function turning({ page: at, pages }, turnTo) {
  if (pages < 2 || server.exported) return null;
  const button = (label, to) =>
    h("button.button.small", { disabled: to < 1 || to > pages, onclick: () => turnTo(to) }, label);
  return h(
    ".buttons.pager",
    h("span.faint", `Page ${number(at)} of ${number(pages)}`),
    button("Previous", at - 1),
    button("Next", at + 1),
  );
}

function numbered(at, text, isCited, written = "") {
  const marked = isCited && written && text.split(new RegExp(`(${asWords(written)})`));
  const parts = marked ? marked.map((part, index) => (index % 2 ? h("mark", part) : part)) : text || " ";
  return h(`.line.${isCited ? "cited" : ""}`, h("i", at), h("span", parts));
}

/** A pattern for a text under any spacing, which doesn't take 20 for a piece of 120.50. */
function asWords(text) {
  const pattern = text.replace(/[^\w\s]/g, "\\$&").replace(/\s+/g, "\\s+");
  return `${/^\d/.test(text) ? "(?<!\\d[.,]?)" : ""}${pattern}${/\d$/.test(text) ? "(?![.,]?\\d)" : ""}`;
}

function page({ picture, page: at }, boxes) {
  const marks = boxes.map(([left, top, right, bottom]) =>
    h("i.box", { "--left": left, "--top": top, "--right": right, "--bottom": bottom }),
  );
  const image = h("img", { src: picture, alt: `Page ${number(at)}`, onload: () => centre(frame, marks[0]) });
  const onclick = () => (frame.classList.toggle("enlarged"), centre(frame, marks[0]));
  const frame = h(".paper", { title: "Click to enlarge", tabindex: 0, onclick }, h("", image, marks));
  return frame;
}

/** Scrolls only the frame, where scrollIntoView would move the whole page too. */
function centre(frame, inner) {
  if (!inner) return;
  const [outside, inside] = [frame, inner].map((one) => one.getBoundingClientRect());
  frame.scrollTop += inside.top - outside.top - Math.max(outside.height - inside.height, 0) / 2;
  frame.scrollLeft += inside.left - outside.left - Math.max(outside.width - inside.width, 0) / 2;
}
