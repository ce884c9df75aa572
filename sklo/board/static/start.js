import { askFor, field, lines } from "./dialog.js";
import { h } from "./dom.js";
import { startPreview } from "./preview.js";
import { href } from "./routes.js";
import { source } from "./source.js";

export function settingsField(placeholder) {
  return field("Settings", "sets", { rows: 2, hint: "KEY=VALUE, one a line", placeholder });
}

export function startRun() {
  const preview = startPreview(() => read(Object.fromEntries(new FormData(form))));
  const fields = [
    field("Goal", "goal", { rows: 3, placeholder: "Read the logs, and write what went wrong to report.md." }),
    h(
      ".pair",
      field("Folder", "work_dir", { hint: "a full path, or the run file's", placeholder: "~/work/task" }),
      field("Model", "model", { hint: "optional", placeholder: "The configured one" }),
      field("Inputs", "inputs", { rows: 2, hint: "one a line", placeholder: "logs/*.log" }),
      field("Artifacts", "artifacts", { rows: 2, hint: "PATH or PATH:CONTRACT", placeholder: "report.md" }),
    ),
    field("Run file", "run_file", { hint: "optional; the other fields outrank it", placeholder: "~/work/run.toml" }),
    settingsField("approval=changes"),
    preview.element,
  ];
  const submit = async (given) => openStarted(await source.act("start", read(given)));
  const form = askFor("New run", { fields, action: "Start", submit });
  form.addEventListener("input", () => preview.update());
  form.addEventListener("change", () => preview.update(true));
}

function read({ inputs, artifacts, sets, ...texts }) {
  return { ...texts, inputs: lines(inputs), artifacts: lines(artifacts), sets: lines(sets) };
}

/** What the server warned of as it started each run, for the run's page to show. */
export const startWarnings = new Map();

export function openStarted({ id, warnings }) {
  startWarnings.set(id, warnings);
  location.assign(href("runs", id));
}
