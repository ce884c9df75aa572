import { askFor, field, lines } from "./dialog.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { source } from "./source.js";
import { openStarted, settingsField } from "./start.js";
import { quiet } from "./widgets.js";

export function forkButton(run, turn) {
  return (
    !source.exported && h("button.button.small", { onclick: () => fork(run, turn) }, icon("fork"), "Fork from here")
  );
}

function fork(run, turn) {
  const folder = `${run.report.config.work_dir}-fork-${Date.now().toString(36).slice(-4)}`;
  const fields = [
    quiet("A new run starts with the transcript, plan, memory and files as they were. It inherits no approval."),
    field("Folder", "work_dir", { hint: "new or empty", value: folder, required: true }),
    field("Worker's model", "model", { hint: "optional", placeholder: run.role("worker").model }),
    settingsField("roles.worker.temperature=0"),
  ];
  const submit = async (form) => openStarted(await run.act("fork", { ...form, turn, sets: lines(form.sets) }));
  askFor(`Fork from the end of turn ${turn}`, { fields, action: "Fork", submit });
}
