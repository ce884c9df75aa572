// @ts-check
// Shows what a search found in the detail: each match in its line, and a highlight wherever it stands.

import { h } from "./dom.js";
import { number } from "./format.js";
import { quiet, section } from "./widgets.js";

const MOST_HIGHLIGHTS = 500;
const MOST_EXCERPTS = 5;
const CONTEXT_CHARS = 70;

/** What is being searched for. */
export const sought = { text: "" };

function pattern() {
  return new RegExp(sought.text.replace(/[^\w\s]/g, "\\$&"), "gi");
}

/** @param {string} text */
export function holdsSought(text) {
  return Boolean(sought.text) && pattern().test(text);
}

/**
 * The matches in all of a row's text, some of which may lie in a fold or in another view.
 * @param {string} text
 */
export function matchesIn(text) {
  const excerpts = new Set();
  for (const line of text.split("\n")) {
    const at = line.search(pattern());
    if (at < 0) continue;
    const [start, end] = [Math.max(at - CONTEXT_CHARS, 0), at + sought.text.length + CONTEXT_CHARS];
    excerpts.add(`${start ? "…" : ""}${line.slice(start, end)}${end < line.length ? "…" : ""}`);
  }
  if (!excerpts.size) return null;
  const shown = [...excerpts].slice(0, MOST_EXCERPTS).map((excerpt) => h("pre", excerpt));
  const more = excerpts.size - shown.length;
  return section("Matches", h(".code", shown), more > 0 && quiet(`And in ${number(more)} more.`));
}

/**
 * A match may run across text nodes, as it does in coloured JSON.
 * @param {Element} element
 */
export function highlight(element) {
  /** @type {{ node: Node, start: number }[]} */
  const parts = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let whole = "";
  while (sought.text && walker.nextNode()) {
    parts.push({ node: walker.currentNode, start: whole.length });
    whole += walker.currentNode.textContent;
  }
  const ranges = [];
  for (const { index, 0: found } of sought.text ? whole.matchAll(pattern()) : []) {
    const end = index + found.length;
    const [first, last] = [index, end - 1].map((at) => parts.findLast((part) => part.start <= at));
    if (!first || !last || ranges.length >= MOST_HIGHLIGHTS) break;
    const from = { startContainer: first.node, startOffset: index - first.start };
    ranges.push(new StaticRange({ ...from, endContainer: last.node, endOffset: end - last.start }));
  }
  CSS.highlights?.set("found", new Highlight(...ranges));
}
