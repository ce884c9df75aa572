// @ts-check
// What the New run form would start, as the server resolves it.

import { fill, h } from "./dom.js";
import { number } from "./format.js";
import { source } from "./source.js";
import { facts, notice, tag } from "./widgets.js";

/**
 * @typedef {object} Resolved
 * @property {string} work_dir
 * @property {string[]} [inputs]
 * @property {{ path: string, contract: string | null, exists: boolean }[]} artifacts
 * @property {string | null} model
 * @property {string} problem
 */
/** @typedef {{ model: string | null, doubts: string[] }} ModelCheck */

const TYPING_MS = 250;
const MOST_INPUTS = 8;

/** @param {() => Record<string, unknown>} read Gives the form as it is now. */
export function startPreview(read) {
  const element = h("section.preview", { "aria-label": "What will start", "aria-live": "polite" });
  let edition = 0;

  /** A model's server is asked only once a field is left, so that no half-typed address is ever called. */
  async function update(asksServer = false) {
    const mine = ++edition;
    await new Promise((resolve) => setTimeout(resolve, TYPING_MS));
    const form = read();
    if (mine !== edition) return;
    if (!form.work_dir && !form.run_file) return void fill(element);
    try {
      const resolved = await source.act("preview", form);
      if (mine === edition) fill(element, shown(resolved));
      const check = asksServer && (await source.act("check_model", form));
      if (check && mine === edition) fill(element, shown(resolved, check));
    } catch (error) {
      if (mine === edition) fill(element, notice("warn", /** @type {Error} */ (error).message));
    }
  }

  return { element, update };
}

/**
 * @param {Resolved} resolved
 * @param {ModelCheck} [check]
 */
function shown({ work_dir, inputs, artifacts, model, problem }, check) {
  const more = inputs && inputs.length > MOST_INPUTS ? ` and ${number(inputs.length - MOST_INPUTS)} more` : "";
  const written = artifacts.map(({ path, contract, exists }) =>
    h("", path, contract && ` (${contract})`, " ", exists && tag("exists, and may be overwritten", "warn")),
  );
  return [
    facts({
      "Works in": h("span.mono", work_dir),
      Reads: inputs && (inputs.slice(0, MOST_INPUTS).join(", ") + more || "no declared input"),
      Writes: written.length ? written : "no declared artifact",
      Asks: check?.model ?? model,
    }),
    [problem, ...(check?.doubts ?? [])].map((text) => text && notice("warn", text)),
  ];
}
