// What a run needs of a person, whole, with the buttons that decide it.

import { diff, members } from "./code.js";
import { tell } from "./dialog.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { pinnedDoubts } from "./reviewed.js";
import { source } from "./source.js";
import { fold, refused } from "./widgets.js";

/** A double click on one decision must not land on the next, which nobody has read. */
const ARMING_MS = 600;

export function pinned(run) {
  const waiting = run.report.waiting_for;
  if (waiting.kind === "review") return pinnedDoubts(run, waiting.doubts);
  const isApproval = waiting.kind === "approval";
  const call = isApproval ? waiting : waiting.held_call;
  const heading = isApproval ? ["Approve ", h("code", call.tool), "?"] : ["Grant ", h("code", waiting.name), "?"];
  const why = isApproval
    ? `It is held because ${waiting.reason}.`
    : waiting.summary && `The worker says: ${waiting.summary}`;
  const content = [
    why && h("p", why),
    call && !isApproval && h("p", "Held until then: a call to ", h("code", call.tool), "."),
    call && heldCall(call.arguments, waiting.diff),
  ];
  return h(
    "section.pinned",
    { "aria-label": "Needs a decision" },
    h(".lead", h("h2", icon("waiting"), h("span", heading)), !source.exported && decision(run, waiting)),
    h(".held", content),
  );
}

export function heldCall(given, change) {
  const whole = () => members(given, { whole: true });
  return change ? [diff(change), fold("held arguments", "Arguments", whole)] : whole();
}

function decision(run, { kind, call_id, name }) {
  const [yes, no] = kind === "approval" ? ["Approve", "Deny"] : ["Grant", "Reject"];
  const message = h("input", { placeholder: "Message to the worker (optional)", "aria-label": "Message" });
  const problem = h(".problem");

  async function decide(granted) {
    controls.disabled = true;
    try {
      await run.act(kind, { ...(kind === "approval" ? { call_id } : { name }), granted, message: message.value });
    } catch (error) {
      // A refusal means that someone else has decided, so this card is about to go, and can't hold the reason.
      if (error.status === 400) tell("This was not sent", refused(error));
      else fill(problem, refused(error));
      controls.disabled = false;
    }
  }

  const controls = h(
    "fieldset.buttons",
    { disabled: true },
    message,
    h("button.button.danger", { onclick: () => decide(false) }, no),
    h("button.button.primary", { onclick: () => decide(true) }, yes),
  );
  setTimeout(() => (controls.disabled = false), ARMING_MS);
  return [controls, problem];
}
