// The trace tab: the tree on the left, the selection on the right, and the keys and the search that move it.

import { detailPane } from "./detail.js";
import { fill, h, paint } from "./dom.js";
import { sought } from "./finding.js";
import { count } from "./format.js";
import { icon } from "./icons.js";
import { replaceRoute } from "./routes.js";
import { Tree } from "./tree.js";

const TYPING_MS = 150;

export function traceTab(run) {
  const choose = (key) => key && replaceRoute(run.href(key));
  const tree = new Tree(run, (key) => location.assign(run.href(key)));
  const detail = detailPane(run);
  const input = h("input", { type: "search", placeholder: "Search the run", "aria-label": "Search the run" });
  const found = h("span.found", h("kbd", "/"));
  const faults = h("button.button.small", { title: "Next fault (f)", onclick: () => step(1, isShownFault) });
  let selected = null;
  let drawn = null;
  let matches = null;
  let typing = null;
  let searching = false;
  let searched = null;
  sought.text = "";

  const isShown = (node) => tree.isShown(node.key);
  const isFault = (node) => node.fault;
  const isShownFault = (node) => node.fault && (!matches || isShown(node));
  const isMatch = (node) => matches?.has(node.key);

  /** Selects the nearest row that passes `test`, up or down. Faults and matches wrap around. */
  function step(direction, test, wraps = test !== isShown) {
    const order = direction > 0 ? tree.order : tree.order.toReversed();
    const at = order.findIndex((node) => node.key === selected);
    choose((order.slice(at + 1).find(test) ?? (wraps ? order.find(test) : null))?.key);
  }

  async function search() {
    const query = input.value.trim();
    [searching, searched] = [true, run.cursor];
    const answer = query && (await run.get("search", { query }).catch(() => null));
    searching = false;
    if (query !== input.value.trim() || !input.isConnected) return;
    matches = answer ? new Set(answer.keys) : null;
    fill(found, matches ? count(matches.size, "row") : query ? "failed" : h("kbd", "/"));
    tree.narrow(matches);
    if (query === sought.text) return;
    sought.text = query;
    tree.reveal();
    detail.draw(selected);
  }

  input.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(search, TYPING_MS);
  });
  input.addEventListener("keydown", async ({ key }) => {
    if (key !== "Enter") return;
    await search();
    step(1, isMatch);
    tree.element.focus();
  });

  function draw(key = "overview") {
    const state = `${run.cursor} ${run.liveKey}`;
    if (drawn !== state) {
      drawn = state;
      tree.draw();
      const total = tree.order.filter(isFault).length;
      faults.disabled = !total;
      paint(faults, total, () => [
        total > 0 && h("span.bad", icon("warn")),
        total ? count(total, "fault") : "No faults",
      ]);
    }
    if (sought.text && searched !== run.cursor && !searching) search();
    if (key !== selected) tree.select((selected = key));
    detail.draw(key);
  }

  const keys = {
    j: () => step(1, isShown),
    k: () => step(-1, isShown),
    f: () => step(1, isShownFault),
    F: () => step(-1, isShownFault),
    n: () => step(1, isMatch),
    N: () => step(-1, isMatch),
    g: () => choose(tree.order.find(isShown)?.key),
    G: () => choose(tree.order.findLast(isShown)?.key),
    h: () => (tree.isOpen(selected) ? tree.fold(selected, true) : choose(tree.above(selected)[0])),
    l: () => tree.fold(selected, false),
    "/": () => (input.focus(), input.select()),
    Escape: () => ((input.value = ""), search()),
  };
  const left = h(".outline", h(".toolbar", h("label.search", icon("search"), input, found), faults), tree.element);
  return { element: h(".trace", left, detail.element), draw, keys, selected: () => selected };
}
