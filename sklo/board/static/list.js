// Every run, with those that need a person first.

import { h, paint } from "./dom.js";
import { ago, capitalised, count, duration, moment, number } from "./format.js";
import { icon } from "./icons.js";
import { href } from "./routes.js";
import { follow } from "./shell.js";
import { source } from "./source.js";
import { startRun } from "./start.js";
import { empty, scriptedTag, status, tag, undoneTag } from "./widgets.js";

const STATUSES = ["", "waiting", "running", "completed", "failed", "cancelled"];
const SEARCHED = ["id", "goal", "work_dir", "error", "error_message", "waiting_for", "held_up", "each"];
const AT_ONCE = 100;

export function listPage({ query }, signal) {
  const filter = { text: "", status: "", model: "", ...Object.fromEntries(query) };
  let runs = [];
  let shown = [];
  let picked = [];
  let limit = AT_ONCE;
  let current = null;

  const search = h("input", {
    type: "search",
    placeholder: "Search goals, ids, folders and errors",
    value: filter.text,
  });
  const models = h("select", { "aria-label": "Model", onchange: () => narrow({ model: models.value }) });
  const compare = h(
    "button.button",
    { title: "Tick two runs", onclick: () => location.assign(href("compare", ...picked)) },
    "Compare",
  );
  const more = h("button.button", { onclick: showMore }, "Show more");
  const [chips, body, rows] = [h(".switcher"), h(".runs"), h("tbody")];
  search.addEventListener("input", () => narrow({ text: search.value }));

  function narrow(change) {
    const given = Object.entries(Object.assign(filter, change)).filter(([, value]) => value);
    history.replaceState(null, "", given.length ? `${href()}?${new URLSearchParams(given)}` : href());
    draw();
  }

  function showMore() {
    limit += AT_ONCE;
    draw();
  }

  function pick(id) {
    picked = picked.includes(id) ? picked.filter((other) => other !== id) : [...picked, id].slice(-2);
    draw();
  }

  function move(by) {
    const at = shown.findIndex((run) => run.id === current) + by;
    current = shown[Math.max(0, Math.min(at, shown.length - 1))]?.id;
    draw();
    rows.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  }

  function draw() {
    const found = matching(runs, filter);
    shown = found.slice(0, limit);
    more.hidden = found.length <= limit;
    compare.disabled = picked.length < 2;
    drawFilters();
    const state = found.length ? "rows" : runs.length > 0;
    paint(body, state, () => (found.length ? [h("table.table", header(), rows), more] : nothing(runs.length)));
    while (rows.children.length > shown.length) rows.lastChild.remove();
    shown.forEach((run, at) => drawRow(rows.children[at] ?? rows.appendChild(h("tr")), run));
  }

  function drawFilters() {
    const totals = STATUSES.map((name) => [name, matching(runs, { ...filter, status: name }).length]);
    const names = [...new Set(runs.flatMap((run) => run.models))].sort();
    const option = (name) => h("option", { value: name, selected: name === filter.model }, name || "Any model");
    const chip = ([name, total]) => {
      const properties = { "aria-selected": String(filter.status === name), onclick: () => narrow({ status: name }) };
      return h("button", properties, capitalised(name || "all"), h("span.faint", number(total)));
    };
    paint(chips, [totals, filter.status], () => totals.map(chip));
    paint(models, names, () => ["", ...names].map(option));
  }

  /** The times change by themselves, and must not redraw the row under a click. */
  function drawRow(row, { seconds, ...run }) {
    paint(row, run, () => cells(run, () => pick(run.id)));
    row.className = run.status;
    row.ariaSelected = run.id === current;
    row.querySelector("input").checked = picked.includes(run.id);
    row.querySelector(".started").textContent = ago(run.started);
    row.querySelector(".seconds").textContent = duration(seconds);
  }

  async function refresh() {
    runs = withBatches(await source.get("runs"));
    draw();
    return 800 + runs.length;
  }

  const lead = h(
    ".lead",
    h("h1", "Runs"),
    h(".buttons", compare, h("button.button.primary", { onclick: startRun }, "New run")),
  );
  const toolbar = h(".toolbar", h("label.search", icon("search"), search, h("kbd", "/")), chips, models);
  const keys = {
    j: () => move(1),
    k: () => move(-1),
    x: () => rows.querySelector("[aria-selected=true] input")?.click(),
    "/": () => search.focus(),
    Enter: () => current && location.assign(address(runs.find((run) => run.id === current))),
  };
  return { element: follow(h(".sheet", lead, toolbar, body), signal, refresh), keys: () => keys };
}

/** A batch is one row among the runs. Its own runs are `folded` into it, and only a search lists them. */
function withBatches({ runs, batches }) {
  const ids = new Set(batches.map((batch) => batch.id));
  const rows = batches.map((batch) => ({ ...batch, waiting_for: batch.waiting ? count(batch.waiting, "item") : null }));
  const rank = (row) => (row.waiting_for ? 0 : row.status === "running" ? 1 : 2);
  return [...runs.map((run) => ({ ...run, folded: ids.has(run.batch) })), ...rows].sort(
    (one, other) => rank(one) - rank(other) || new Date(other.started) - new Date(one.started),
  );
}

function address(row) {
  return href(row.each ? "batches" : "runs", row.id);
}

function matching(runs, { text, status: name, model }) {
  const words = text.toLowerCase().split(/\s+/);
  const about = (run) => [...SEARCHED.map((name) => run[name]), run.forked_from?.run, ...run.models].join(" ");
  return runs
    .filter((run) => text.trim() || !run.folded)
    .filter((run) => !name || run.status === name || (name === "waiting" && run.waiting_for))
    .filter((run) => !model || (run.models.includes(model) && !run.unasked?.includes(model)))
    .filter((run) => words.every((word) => about(run).toLowerCase().includes(word)));
}

function header() {
  const texts = ["", "Status", "Goal"].map((name) => h("th", name));
  const figures = [h("th.figure", "Started"), h("th.figure.minor", "Took"), h("th.figure.minor", "Tokens")];
  return h("thead", h("tr", texts, h("th.models", "Models"), figures));
}

function cells(run, onchange) {
  const origin = run.forked_from;
  const why = [
    run.waiting_for && h("b.warn", `Needs you: ${run.waiting_for}`),
    run.held_up && h("span.why.warn", { title: run.held_up }, run.held_up),
    run.error && h("b.bad", run.error),
    run.error_message && h("span.why", { title: run.error_message }, run.error_message),
  ];
  const box = { type: "checkbox", "aria-label": `Compare ${run.id}`, onchange };
  const models = run.models.map((name) => h("", name, run.unasked?.includes(name) && h(".faint", "(not asked)")));
  return [
    h("td.pick", h("input", { ...box, disabled: Boolean(run.each) })),
    h("td", status(run.status)),
    h(
      "td.goal",
      h("a", { href: address(run), title: run.goal }, run.goal || run.id),
      h(
        ".meta",
        h("span.mono", run.id),
        run.scripted && scriptedTag(),
        run.undone && undoneTag(),
        run.each && [tag("batch"), h("span", `${number(run.done)} of ${count(run.total, "item")} done`)],
        run.failed > 0 && h("b.bad", `${number(run.failed)} failed`),
        origin && h("span", icon("fork"), `fork of ${origin.run}, turn ${origin.turn}`),
        run.continues && h("span", `continues ${run.continues}`),
        why,
      ),
    ),
    h("td.models", { title: run.models.join(", ") }, models),
    h("td.figure.started", { title: moment(run.started) }),
    h("td.figure.minor.seconds"),
    h("td.figure.minor", number(run.tokens)),
  ];
}

function nothing(total) {
  if (total) return empty("No run matches", "Try fewer words, or another status or model.");
  return empty("No runs yet", "Start one here or with `sklo run`. To look around first, `sklo demo` needs no model.");
}
