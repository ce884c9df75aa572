// The right side of the trace. It fetches a node's bodies when the node is selected, and again if the node changes.

import { callDetail } from "./call.js";
import { completionDetail } from "./completion.js";
import { h, paint } from "./dom.js";
import { highlight, matchesIn, sought } from "./finding.js";
import { showTokens } from "./live.js";
import { overview } from "./overview.js";
import { decisionDetail, endDetail, noteDetail, planDetail, signalDetail, stepDetail, turnDetail } from "./parts.js";
import { reviewDetail } from "./reviewed.js";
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
  review: reviewDetail,
  decision: decisionDetail,
  note: noteDetail,
  end: endDetail,
};

export function detailPane(run) {
  const element = h("article.detail", { tabindex: -1 });
  let wanted = null;
  let shownKey = null;

  async function content(key) {
    if (key === "overview") return { render: () => overview(run) };
    const node = await run.get("node", { key });
    const missing = node.events.find((event) => event.unavailable);
    const render = await (DETAILS[node.kind] ?? noteDetail)(run, {
      ...node,
      all: (type) => node.events.filter((e) => e.type === type),
    });
    const [title, ...rest] = render;
    const matches = sought.text && matchesIn((await run.get("text", { key })).text);
    return { node, render: () => [title, matches, rest, missing && notice("bad", missing.unavailable)] };
  }

  async function draw(key) {
    showTokens(element, run);
    const inFlight = key === run.liveKey && [run.live.progress?.request];
    const { kind, revision } = run.nodes.get(key) ?? {};
    const looksAhead = key === "overview" || ["completion", "signal"].includes(kind);
    const state = JSON.stringify([key, looksAhead ? run.cursor : revision, inFlight, sought.text]);
    if (state === wanted) return;
    wanted = state;
    if (key !== shownKey) unfolded.clear();
    try {
      const { node, render } = await content(key);
      if (state !== wanted) return;
      paint(element, node ? [key, revision, node.told, !run.live, inFlight, sought.text] : state, render);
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

  const relight = () => (sought.text || CSS.highlights?.get("found")?.size) && highlight(element);
  new MutationObserver(relight).observe(element, { childList: true, subtree: true });
  return { element, draw };
}
