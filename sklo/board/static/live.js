// The reply that is being generated. Only its text changes between polls, so nothing around it moves.

import { h, visible } from "./dom.js";
import { count } from "./format.js";
import { icon } from "./icons.js";

export function liveReply() {
  return h(".live", h(".live-state", icon("running"), h("span")), h("pre.reasoning"), h("pre.text"));
}

export function showTokens(within, run) {
  const box = within.querySelector(".live");
  if (!box) return;
  const { reasoning = "", text = "", chunks = 0 } = run.live?.progress ?? {};
  const doing = run.live?.doing ?? (run.report.waiting_for ? "Waiting for a person" : "Working");
  box.querySelector("span").textContent = visible(chunks ? `${doing} · ${count(chunks, "chunk")}` : doing);
  show(box.querySelector(".reasoning"), reasoning);
  show(box.querySelector(".text"), text.trimStart());
}

function show(block, text) {
  const wasAtEnd = block.scrollHeight - block.scrollTop - block.clientHeight < 4;
  if (block.textContent !== visible(text)) block.textContent = visible(text);
  if (wasAtEnd) block.scrollTop = block.scrollHeight;
}
