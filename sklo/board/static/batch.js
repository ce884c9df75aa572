// @ts-check
// One batch: how far it is, and its items, each of which opens its run.

import { askFor } from "./dialog.js";
import { h, paint } from "./dom.js";
import { duration, moment, number } from "./format.js";
import { href } from "./routes.js";
import { follow, setPlace } from "./shell.js";
import { source } from "./source.js";
import { facts, notice, quiet, scriptedTag, status, table, tag } from "./widgets.js";

/**
 * @typedef {object} Item
 * @property {string} item
 * @property {string | null} run
 * @property {string} status
 * @property {string | null} waiting_for
 * @property {string | null} error
 * @property {string | null} message
 * @property {number | null} tokens
 * @property {number | null} seconds
 */
/** @typedef {Record<"id" | "status" | "goal" | "each" | "work_dir" | "started", string>} Names */
/** @typedef {Record<"done" | "failed" | "total" | "seconds", number>} Counts */
/** @typedef {{ scripted: boolean, error: string | null, collect: string | null, rows: number | null }} Ending */
/** @typedef {Names & Counts & Ending & { items: Item[] }} Batch */

/** Those that need a look come first. */
const ORDER = ["waiting", "failed", "cancelled", "running", "completed", "pending"];

/**
 * @param {{ parts: string[] }} route
 * @param {AbortSignal} signal
 */
export function batchPage({ parts: [, id = "last"] }, signal) {
  const [head, body] = [h(""), h(".runs.items")];
  setPlace(id);

  async function refresh() {
    /** @type {Batch} */
    const batch = await source.get("batch", { id });
    const items = batch.items.map((item) => (isOpen(item) ? { ...item, seconds: null } : item));
    items.sort((one, other) => ORDER.indexOf(one.status) - ORDER.indexOf(other.status));
    paint(head, [batch.status, batch.done, batch.rows], () => progress(batch));
    paint(body, items, () => table(["Status", "Item", "Took", "Tokens"], items.map(row), 2));
    return 1000 + items.length;
  }

  return { element: follow(h(".sheet", head, body), signal, refresh) };
}

/** @param {{ status: string }} work */
function isOpen(work) {
  return ["running", "waiting"].includes(work.status);
}

/** @param {Batch} batch */
function progress(batch) {
  const { id, goal, done, failed, total, collect, rows } = batch;

  /** @type {(label: string, action: string, effect: string) => Element} */
  const button = (label, action, effect) => {
    const submit = () => source.act(action, { id });
    const onclick = () => askFor(`${label} this batch?`, { fields: [quiet(effect)], action: `${label} it`, submit });
    return h("button.button", { onclick }, label);
  };
  const title = h(".title", status(batch.status), h("h1", { title: goal }, goal), batch.scripted && scriptedTag());
  const action = isOpen(batch)
    ? button("Cancel", "cancel_batch", "Its open runs are cancelled too. The results so far stay.")
    : done - failed < total && button("Retry", "retry_batch", "Each item that has not completed gets a new run.");
  return [
    h(".lead", title, action),
    facts({
      Done: `${number(done)} / ${number(total)}`,
      Failed: failed > 0 && h("span.bad", number(failed)),
      Each: h("span.mono", batch.each),
      Folder: h("span.mono", batch.work_dir),
      Collected: collect && rows !== null && `${number(rows)} in ${collect}`,
      Started: moment(batch.started),
      Took: !isOpen(batch) && duration(batch.seconds),
    }),
    batch.error && notice("bad", batch.error),
  ];
}

/** @param {Item} item */
function row({ item, run, status: name, waiting_for, error, message, tokens, seconds }) {
  const why = [waiting_for && h("b.warn", `Needs you: ${waiting_for}`), error && h("b.bad", error), message];
  return [
    name === "pending" ? tag("not started") : status(name),
    [h("a.mono", { href: run && href("runs", run) }, item), h(".meta", why)],
    duration(seconds),
    number(tokens),
  ];
}
