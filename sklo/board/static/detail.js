// The right side of the trace. It fetches a node's bodies when the node is selected, and again if the node changes.

import { callDetail } from "./call.js";
import { completionDetail } from "./completion.js";
import { h, paint } from "./dom.js";
import { showTokens } from "./live.js";
import { overview } from "./overview.js";
import { decisionDetail, endDetail, noteDetail, planDetail, signalDetail, stepDetail, turnDetail } from "./parts.js";
import { roundDetail } from "./round.js";
import { failure, notice, unfolded } from "./widgets.js";

const DETAILS = {
  plan: planDetail,
  step: stepDetail,
  turn: turnDetail,
  round: roundDetail,
  call: callDetail,
  completion: completionDetail,
  signal: signalDetail,
  decision: decisionDetail,
  note: noteDetail,
  end: endDetail,
};
const MOST_HIGHLIGHTS = 500;

export function detailPane(run) {
  const element = h("article.detail", { tabindex: -1 });
  let wanted = null;
  let shownKey = null;
  let query = "";

  async function content(key) {
    if (key === "overview") return () => overview(run);
    const node = await run.get("node", { key });
    const missing = node.events.find((event) => event.unavailable);
    const render = await DETAILS[node.kind](run, {
      ...node,
      all: (type) => node.events.filter((e) => e.type === type),
    });
    return () => [render, missing && notice("bad", missing.unavailable)];
  }

  async function draw(key) {
    showTokens(element, run);
    const inFlight = key === run.liveKey && [run.live.progress?.request];
    const state = JSON.stringify([key, key === "overview" ? run.cursor : run.nodes.get(key)?.revision, inFlight]);
    if (state === wanted) return;
    wanted = state;
    if (key !== shownKey) unfolded.clear();
    try {
      const render = await content(key);
      if (state !== wanted) return;
      paint(element, state, render);
    } catch (error) {
      if (error.name !== "Error") reportError(error);
      if (state !== wanted) return;
      paint(element, error.message, () => failure(error));
      wanted = null; // The next poll asks again.
    }
    if (key !== shownKey) element.scrollTop = 0;
    shownKey = element.dataset.key = key;
    showTokens(element, run);
  }

  function highlight(text = query) {
    query = text;
    const ranges = [];
    const pattern = new RegExp(query.replace(/[^\w\s]/g, "\\$&"), "gi");
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (query && ranges.length < MOST_HIGHLIGHTS && texts.nextNode()) {
      for (const { index, 0: found } of texts.currentNode.data.matchAll(pattern)) {
        const [startContainer, endContainer] = [texts.currentNode, texts.currentNode];
        ranges.push(
          new StaticRange({ startContainer, endContainer, startOffset: index, endOffset: index + found.length }),
        );
      }
    }
    CSS.highlights?.set("found", new Highlight(...ranges.slice(0, MOST_HIGHLIGHTS)));
  }

  new MutationObserver(() => query && highlight()).observe(element, { childList: true, subtree: true });
  return { element, draw, highlight };
}
