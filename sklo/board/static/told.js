// @ts-check
// What became of a repair or a message, by the requests that were really sent.

import { code } from "./code.js";
import { h } from "./dom.js";
import { nodeLink } from "./nodes.js";
import { later, quiet, section } from "./widgets.js";
import { readRequest } from "./wire.js";

/** @typedef {import("./model.js").Run} Run */
/** @typedef {{ key: string, request: string, verbatim: boolean } | null} Told */

/**
 * @param {Run} run
 * @param {Told} told
 * @param {string | undefined} drafted The runtime's text for the repair, if it is on record.
 */
export function repairSent(run, told, drafted) {
  if (!told) {
    const state = run.live ? "No request has carried it yet." : "The run ended before a request carried it.";
    return drafted && section("The repair, not sent", quiet(state), code(drafted));
  }
  const title = "The repair: what the worker was told";
  if (told.verbatim) return section(title, code(drafted), h("p.quiet", "Sent in ", nodeLink(run, told.key), "."));
  const where = h("p.quiet", "The last message of its next request, ", nodeLink(run, told.key), ".");
  return section(title, later(lastMessage(run, told.request)), where);
}

/**
 * @param {Run} run
 * @param {string} ref
 */
async function lastMessage(run, ref) {
  return code(readRequest(await run.request(ref)).messages.at(-1)?.text ?? "");
}

/**
 * @param {Run} run
 * @param {Told} told
 */
export function firstSent(run, told) {
  if (told?.verbatim) return nodeLink(run, told.key);
  if (told) return "not word for word in the next requests";
  return run.live ? "not yet" : "never";
}
