// @ts-check
// What the eval or the batch that started a run says of it, and the way back there.

import { h } from "./dom.js";
import { OUTCOMES } from "./evals.js";
import { href } from "./routes.js";
import { source } from "./source.js";
import { notice } from "./widgets.js";

/**
 * @typedef {object} Parent
 * @property {"eval" | "batch"} [kind]
 * @property {string} id
 * @property {string} status
 * @property {string} task
 * @property {string} config
 * @property {{ outcome: keyof OUTCOMES, error: string | null, problems: string[] } | null} result
 */

/** @param {Parent} parent */
export function parentNotice({ kind, id, status, task, config, result }) {
  if (!kind) return null;
  const name = source.exported ? id : h("a", { href: href(kind === "eval" ? "evals" : "batches", id) }, id);
  if (kind === "batch") return notice("note", h("span", "An item of the batch ", name));
  const [words, tone] = result ? OUTCOMES[result.outcome] : [`not scored${status === "running" ? " yet" : ""}`, "note"];
  const why = [result?.error, ...(result?.problems ?? [])].filter(Boolean).join("; ");
  return notice(tone, h("span", "In the eval ", name, ` (${task}, ${config}): `, h("b", words), why && `. ${why}`));
}
