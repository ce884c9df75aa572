// Answering one doubt, or correcting one value, with the source of whatever is chosen beside it.

import { code } from "./code.js";
import { fill, h } from "./dom.js";
import { source } from "./source.js";
import { sourceName, sourceView } from "./sources.js";
import { later, quiet, refused } from "./widgets.js";

/** A second Enter that was meant for the doubt before must not answer one that nobody has read. */
const ARMING_MS = 300;

export function addressOf({ artifact, pointer, line }) {
  return `${artifact}#${line ? `L${line}` : (pointer ?? "")}`;
}

/** As a person reads it: /total of out.json, line 12 of REPORT.md. */
export function spotName({ artifact, pointer, line }) {
  return line ? `line ${line} of ${artifact}` : pointer ? `${pointer} of ${artifact}` : artifact;
}

export function valueText(value) {
  return typeof value === "string" && value ? value : JSON.stringify(value);
}

async function wholeFile(run, { artifact, sha256 }) {
  const { versions } = await source.get("run/artifacts", { id: run });
  const text = versions[artifact]?.findLast((one) => one.sha256 === sha256)?.text;
  return text == null
    ? quiet("It is binary, or too large to keep. Look at the file itself.")
    : code(text, { whole: true });
}

/**
 * `spot` is a doubt. For a sure value it has that value as its only candidate, and `corrects` if a person gave it.
 * Gives the form, the source, and the keys that work them.
 */
export function answering(run, spot, onTaken) {
  const { sha256, line, corrects = false } = spot;
  const candidates = sha256 ? [{ value: null }] : spot.candidates;
  const [shownSource, problem, openedAt] = [h(".source"), h(".problem"), performance.now()];
  const label = sha256 ? "Let the file stand as it is" : spot.reason ? "Take it" : "Confirm it";
  let chosen = 0;

  async function give(text) {
    if (source.exported || controls.disabled || performance.now() - openedAt < ARMING_MS) return;
    const focused = document.activeElement;
    controls.disabled = true;
    fill(problem);
    try {
      await source.act("answer", { run, address: addressOf(spot), text, corrects });
      if (element.isConnected) onTaken();
    } catch (error) {
      fill(problem, refused(error));
      controls.disabled = false;
      focused?.focus();
    }
  }

  /** What is typed outranks what is chosen, so that it is never lost to an Enter. */
  function submit() {
    if (typed.value.trim()) give(typed.value.trim());
    else if (candidates[chosen]) give(JSON.stringify(candidates[chosen].value));
  }

  function choose(index) {
    if (index > 0 && index >= candidates.length) return;
    chosen = index;
    typed.value = "";
    showChoice();
    fill(shownSource, sha256 ? later(wholeFile(run, spot)) : sourceView(run, candidates[index]?.source));
  }

  function showChoice() {
    const isTyped = Boolean(typed.value.trim());
    options.forEach((option, at) => (option.ariaChecked = !isTyped && at === chosen));
    fill(confirm, isTyped ? "Give this value" : label, h("kbd", "Enter"));
    confirm.disabled = !isTyped && !candidates.length;
  }

  function option({ value, source: from }, at) {
    const onclick = () => (choose(at), element.focus({ preventScroll: true }));
    const properties = { type: "button", role: "radio", onclick };
    const place = h("span.faint", sourceName(from));
    return h("button.candidate", properties, h("kbd", at + 1), h("b", valueText(value)), place);
  }

  const options = sha256 ? [] : candidates.map(option);
  const name = line ? "Other words" : "Another value";
  const typed = h("input", { placeholder: name, "aria-label": name, spellcheck: "false", oninput: showChoice });
  const confirm = h("button.button.primary");
  const remove =
    line && h("button.button.danger", { type: "button", onclick: () => give('""') }, "Remove the statement");
  const controls = h(
    "fieldset",
    { hidden: Boolean(source.exported) },
    !sha256 && h("label.candidate.typed", h("kbd", "e"), typed),
    problem,
    h(".buttons", remove, confirm),
  );
  const keys = {
    ...Object.fromEntries([...Array(9).keys()].map((at) => [at + 1, () => choose(at)])),
    e: () => typed.focus(),
    Enter: (event) => event.repeat || submit(),
  };

  function onkeydown(event) {
    const { key, target } = event;
    if (target === typed && key === "Escape") element.focus();
    else if (target === element && keys[key] && !(event.ctrlKey || event.metaKey || event.altKey)) keys[key](event);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  const onsubmit = (event) => (event.preventDefault(), submit());
  const element = h(
    "form.answering",
    { tabindex: -1, autofocus: true, onkeydown, onsubmit },
    spot.reason && h("p.quiet.reason", `In doubt: ${spot.reason}`),
    h("", { role: "radiogroup", "aria-label": "Candidates" }, options),
    controls,
  );
  choose(0);
  return { element, source: shownSource, keys };
}
