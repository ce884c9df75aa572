import { fill, h } from "./dom.js";
import { refused } from "./widgets.js";

function showDialog(title, ...content) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, h("h2", title), content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A dialog that is only to be read. */
export function tell(title, ...content) {
  const close = h("button.button", { onclick: () => dialog.close() }, "Close");
  const dialog = showDialog(title, h(".told", content), h(".buttons", close));
}

/**
 * A form that closes once `submit` succeeds. If that fails it says why, and keeps what was typed, as Esc does.
 * @param {string} title
 * @param {{ fields?: unknown[], action: string, tone?: string, dismiss?: string, submit: Function }} form
 */
export function askFor(title, { fields = [], action, tone = "primary", dismiss = "Close", submit }) {
  const problem = h("");
  const button = h(`button.button.${tone}`, action);

  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    fill(
      problem,
      h("p.quiet.loading", "Still at it. A service or a model may have to be started or downloaded first."),
    );
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
      dialog.close();
    } catch (error) {
      fill(problem, refused(error));
    }
    button.disabled = false;
  }

  const close = h("button.button", { type: "button", onclick: () => dialog.close() }, dismiss);
  const form = h("form", { onsubmit }, fields, problem, h(".buttons", close, button));
  const dialog = showDialog(title, form);
  const typed = () => JSON.stringify([...new FormData(form)]);
  const untouched = typed();
  // `close` is sent some time after closing, and until then Esc may be meant for the next dialog.
  const keep = (event) => dialog.open && typed() !== untouched && event.preventDefault();
  const onKey = (event) => event.key === "Escape" && keep(event); // A second Esc in a row sends no `cancel`.
  addEventListener("keydown", onKey);
  dialog.addEventListener("close", () => removeEventListener("keydown", onKey));
  dialog.addEventListener("cancel", keep);
  return form;
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Record<string, any>} [options]
 */
export function field(label, name, { hint, rows, value, ...attributes } = {}) {
  const input = h(rows ? "textarea" : "input", { name, rows, spellcheck: "false", ...attributes });
  input.value = value ?? "";
  return h("label.field", h("span", label, hint && [" ", h("small", hint)]), input);
}

export function lines(text) {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}
