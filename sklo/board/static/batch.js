// @ts-check
// One batch: how far it is, its results, and its items, each of which opens its run.

import { askFor } from "./dialog.js";
import { h, paint } from "./dom.js";
import { count, duration, moment, number, percent } from "./format.js";
import { resultsTable } from "./results.js";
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
/** @typedef {Record<"drawn" | "checked" | "wrong" | "rest" | "error" | "bound", number>} Audit */
/** @typedef {{ unseen: number, audit: Audit | null, warning: string | null, items: Item[] }} Results */
/** @typedef {Names & Counts & Ending & Results} Batch */

/** Those that need a look come first. */
const ORDER = ["waiting", "failed", "cancelled", "running", "completed", "pending"];
const AT_ONCE = 200;
const IN_REVIEW = "a review of its doubts";

/**
 * @param {{ parts: string[] }} route
 * @param {AbortSignal} signal
 */
export function batchPage({ parts: [, id = "last", chosen] }, signal) {
  const [head, tabs, body] = [h(""), h("nav.tabs"), h(".runs.items")];
  const results = resultsTable(id);
  let limit = AT_ONCE;
  setPlace(id);

  async function refresh() {
    /** @type {[Batch, boolean]} */
    const [batch, hasRows] = await Promise.all([source.get("batch", { id }), chosen !== "items" && results.refresh()]);
    const tab = chosen ?? (hasRows ? "results" : "items");
    const items = batch.items.map((item) => (isOpen(item) ? { ...item, seconds: null } : item));
    items.sort((one, other) => ORDER.indexOf(one.status) - ORDER.indexOf(other.status));
    /** @type {(name: string, ...label: unknown[]) => Element} */
    const link = (name, ...label) =>
      h("a", { href: href("batches", id, name), "aria-current": name === tab && "page" }, label);
    const more =
      items.length > limit && h("button.button", { onclick: () => ((limit += AT_ONCE), refresh()) }, "Show more");
    const shown = tab === "items" ? items.slice(0, limit) : [];
    const asking = items.filter((item) => item.waiting_for === IN_REVIEW).length;
    paint(head, [{ ...batch, items: null, seconds: null }, asking], () => progress(batch, asking));
    paint(tabs, tab, () => [link("results", "Results"), link("items", "Items", h("span.faint", number(batch.total)))]);
    paint(body, shown, () => [table(["Status", "Item", "Took", "Tokens"], shown.map(row), 2), more]);
    [body.hidden, results.element.hidden] = [tab !== "items", tab === "items"];
    return 1000 + items.length;
  }

  const element = h(".sheet.batch", head, tabs, results.element, body);
  return { element: follow(element, signal, refresh), keys: () => results.keys };
}

/** @param {{ status: string }} work */
function isOpen(work) {
  return ["running", "waiting"].includes(work.status);
}

/**
 * @param {Batch} batch
 * @param {number} asking How many of its items are in review.
 */
function progress(batch, asking) {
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
  const queue = { href: `${href("review")}?${new URLSearchParams({ batch: id })}` };
  return [
    h(
      ".lead",
      title,
      h(".buttons", action, asking > 0 && h("a.button.primary", queue, `Review ${count(asking, "item")}`)),
    ),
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
    batch.warning && notice("warn", batch.warning),
    (batch.unseen > 0 || batch.audit) &&
      notice("note", `${count(batch.unseen, "value")} passed unseen. ${audited(batch.audit)}`),
  ];
}

/** @param {Audit | null} audit */
function audited(audit) {
  if (!audit) return "No audit has measured their error. `sklo batch --audit N` draws one.";
  const { drawn, checked, wrong, rest, bound } = audit;
  const progress = `A person has checked ${number(checked)} of the audit's ${count(drawn, "item")}`;
  if (!checked) return `${progress}.`;
  const most = percent(Math.ceil(bound * 100) / 100);
  return `${progress}, and found ${number(wrong)} wrong. With 95% confidence, the error of the other ${count(rest, "item")} is at most ${most}.`;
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
