// @ts-check
// What a run changed in its folder, taking that back, and going on from there.

import { code, diff } from "./code.js";
import { askFor, field, lines, tell } from "./dialog.js";
import { h } from "./dom.js";
import { count, number } from "./format.js";
import { icon } from "./icons.js";
import { href } from "./routes.js";
import { openStarted, settingsField } from "./start.js";
import { empty, fold, notice, quiet, section, tag } from "./widgets.js";

/** @typedef {import("./model.js").Run} Run */
/** @typedef {{ path: string, change: keyof TONES }} Change */
/**
 * @typedef {object} Undone
 * @property {boolean} undone
 * @property {Change[]} changes
 * @property {string[]} conflicts
 * @property {string | null} follow_up
 * @property {Record<string, string>} not_restored
 * @property {string | null} bring_back
 * @property {string[]} warnings
 */

const TONES = { added: "good", modified: "warn", deleted: "bad" };
const MOST_LISTED = 20;

/** @param {Change} change */
function named({ path, change }) {
  return [h("b.mono", path), tag(change, TONES[change])];
}

/**
 * @param {Change[]} changes
 * @param {string} [link]
 */
function changeList(changes, link) {
  const glyph = () => h("span.glyph", icon("file"));
  const rows = changes.slice(0, MOST_LISTED).map((one) => h("a", { href: link }, glyph(), named(one)));
  return [h(".list", rows), changes.length > rows.length && quiet(`And ${number(changes.length - rows.length)} more.`)];
}

/**
 * @param {Run} run
 * @param {Change[]} changes
 */
export function changesSection(run, changes) {
  return changes.length > 0 && section("Changed files", changeList(changes, href("runs", run.id, "changes")));
}

/**
 * @param {Run} run
 * @param {{ files: (Change & { diff: string })[], total: number, warnings: string[] }} changed
 */
export function changesTab(run, { files, total, warnings }) {
  const warned = warnings.map((text) => notice("warn", text));
  if (!total) return warned.length ? warned : empty("No changes", "The run has left its folder as it found it.");
  const shown = files.map((file) => {
    const render = () => diff(file.diff);
    return h(".message", fold(file.path, named(file), render, total <= MOST_LISTED));
  });
  const rest = total > files.length && notice("note", `\`sklo diff ${run.id}\` has all ${number(total)}.`);
  return [warned, section(`${count(total, "file")}, before the run and after it`, shown), rest];
}

/** @param {Run} run */
export function undo(run) {
  const force = h("label.choice", { hidden: true }, h("input", { type: "checkbox", name: "force" }), "Undo it anyway");
  const fields = [
    quiet("The files that this run changed are put back. All that this replaces is kept."),
    field("Back to the end of turn", "turn", { hint: "optional; else to the start", type: "number", min: 0 }),
    force,
  ];

  /** @param {{ turn: string, force?: string }} form */
  async function submit(form) {
    /** @type {Undone} */
    const done = await run.act("undo", { turn: form.turn ? Number(form.turn) : null, force: Boolean(form.force) });
    if (done.undone) return tell("Undone", outcome(done));
    force.hidden = false;
    const who = done.follow_up ? `its follow-up ${done.follow_up}` : "someone else";
    throw new Error(`Nothing was undone, since ${who} has changed ${done.conflicts.slice(0, 20).join(", ")}.`);
  }

  askFor("Undo this run's changes?", { fields, action: "Undo the changes", tone: "danger", submit });
}

/** @param {Undone} done */
function outcome({ changes, not_restored, bring_back, warnings }) {
  const lost = Object.entries(not_restored).map(([path, why]) => `${path} (${why})`);
  return [
    warnings.map((text) => notice("warn", text)),
    lost.length > 0 && notice("bad", `These stay as they are: ${lost.join(", ")}`),
    changes.length ? section("What the undo did", changeList(changes)) : quiet("No file needed putting back."),
    bring_back && section("To get back what it replaced", code(bring_back)),
  ];
}

/** @param {Run} run */
export function followUp(run) {
  const fields = [
    quiet("A new run starts in the same folder, with this one's transcript and memory. Gates are asked again."),
    field("Goal", "goal", { rows: 3, required: true, placeholder: "Now add a test." }),
    field("Artifacts", "artifacts", { rows: 1, hint: "optional; PATH or PATH:CONTRACT, one a line" }),
    settingsField('checks=["pytest"]'),
  ];

  /** @param {{ goal: string, artifacts: string, sets: string }} form */
  async function submit({ goal, artifacts, sets }) {
    openStarted(await run.act("continue", { goal, artifacts: lines(artifacts), sets: lines(sets) }));
  }

  askFor("Continue this run", { fields, action: "Start", submit });
}
