// Texts, JSON and diffs, shown as they are.

import { fill, h } from "./dom.js";
import { holdsSought } from "./finding.js";
import { count } from "./format.js";
import { copyButton, quiet, unfolded } from "./widgets.js";

const SHOWN_LINES = 24;
const SHOWN_CHARS = 1600;
const MOST_COLOURED_CHARS = 200_000;
const JSON_TOKEN = /("(?:[^"\\\n]|\\.)*":?|\b(?:true|false|null)\b|-?\d[\d.eE+-]*)/;
const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const FILE_NAMES = /^--- (?:a\/.*\n\+\+\+ b\/|\/dev\/null\n\+\+\+ b\/|.*\n\+\+\+ )/;
const CHANGES = { "+": "added", "-": "removed" };

/** A text, of which a long one shows its start until it is asked for `whole`. */
export function code(text, { whole = false, colour = (part) => part } = {}) {
  const lines = text.replace(/\n$/, "").split("\n");
  const start = lines.slice(0, SHOWN_LINES).join("\n").slice(0, SHOWN_CHARS);
  const name = `${text.length} ${text.slice(0, 40)}`;
  const isCut = !whole && !unfolded.get(name) && text.length > start.length + 200 && !holdsSought(text);
  const block = h("pre", text ? colour(isCut ? start : text) : h("span.faint", "(empty)"));

  function showAll({ target }) {
    unfolded.set(name, true);
    fill(block, colour(text));
    target.remove();
  }

  const size = lines.length > SHOWN_LINES ? count(lines.length, "line") : count(text.length, "character");
  return h(
    ".code",
    block,
    isCut && h("button.more", { onclick: showAll }, `Show all ${size}`),
    copyButton("Copy", () => text),
  );
}

export function json(value, options) {
  return jsonText(JSON.stringify(value, null, 2), options);
}

/** Colours a text that is meant to be JSON, and changes none of it. */
export function jsonText(text, { colour: within = (part) => part, ...options } = {}) {
  const kind = (token) => (token.endsWith(":") ? "key" : token.startsWith('"') ? "string" : "literal");
  const paintToken = (part, index) => (index % 2 ? h(`span.json-${kind(part)}`, within(part)) : part);
  const colour = (part) => (part.length > MOST_COLOURED_CHARS ? part : part.split(JSON_TOKEN).map(paintToken));
  return code(text, { ...options, colour });
}

export function reply(text, options) {
  return /^\s*[{[]/.test(text) ? jsonText(text, options) : code(text, options);
}

/** An object's members one by one, with each string as the text that it is. */
export function members(object, options) {
  if (object?.constructor !== Object) return json(object, options);
  if (!Object.keys(object).length) return quiet("None.");
  const shown = (value) => (typeof value === "string" ? code(value, options) : json(value, options));
  return h(
    "dl.members",
    Object.entries(object).map(([name, value]) => [h("dt", name), h("dd", shown(value))]),
  );
}

/** A unified diff, or the sentence that says why there is none. */
export function diff(text) {
  if (!/^@@ /m.test(text)) return quiet(text.replace(FILE_NAMES, ""));
  let before = null;
  let after = null;
  const row = (kind, left, right, line) => h(`.line.${kind}`, h("i", left), h("i", right), h("span", line || " "));

  function numbered(line) {
    const hunk = HUNK.exec(line);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    if (hunk || before === null || line.startsWith("\\")) return row("hunk", "", "", line);
    const kind = CHANGES[line[0]] ?? "";
    return row(kind, kind === "added" ? "" : before++, kind === "removed" ? "" : after++, line.replace(/\r$/, ""));
  }

  const lines = text.replace(FILE_NAMES, "").replace(/\n$/, "").split("\n");
  return h(".diff", lines.map(numbered));
}
