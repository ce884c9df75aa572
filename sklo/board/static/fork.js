import { askFor, field, lines } from "./dialog.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { source } from "./source.js";
import { openStarted, settingsField } from "./start.js";
import { notice, quiet } from "./widgets.js";

/** `claimsTheGoal`: the turn ended by claiming the last step, so a fork from it begins with the checks. */
export function forkButton(run, turn, claimsTheGoal = false) {
  const onclick = () => fork(run, turn, claimsTheGoal);
  const label = turn ? "Fork from here" : "Fork from the start";
  return !source.exported && h("button.button.small", { onclick }, icon("fork"), label);
}

function fork(run, turn, claimsTheGoal) {
  const folder = `${run.report.config.work_dir}-fork-${Date.now().toString(36).slice(-4)}`;
  const fields = [
    quiet("A new run starts with the transcript, plan, memory and files as they were. It inherits no approval."),
    claimsTheGoal && unasked(run, turn),
    field("Folder", "work_dir", { hint: "new or empty", value: folder, required: true }),
    field("Model", "model", { hint: "the worker's; optional", placeholder: run.role("worker").model }),
    settingsField("roles.worker.temperature=0"),
  ];
  async function submit({ from_start, sets, ...form }) {
    openStarted(await run.act("fork", { ...form, turn: from_start ? 0 : turn, sets: lines(sets) }));
  }
  askFor(turn ? `Fork from the end of turn ${turn}` : "Fork from the start", { fields, action: "Fork", submit });
}

function unasked(run, turn) {
  const offer = run.checkpoints.includes(0)
    ? h("label.choice", h("input", { type: "checkbox", name: "from_start" }), "Start at turn 0 instead")
    : "This run has no turn 0. To have another model do the work, fork an earlier turn or start a new run.";
  const warning = `Turn ${turn} claimed the goal. Unless the checks refuse that, the worker's model won't be asked. `;
  return notice("warn", warning, offer);
}
