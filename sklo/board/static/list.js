// Every run, with those that need a person first.

import { h, paint } from "./dom.js";
import { ago, capitalised, duration, moment, number } from "./format.js";
import { icon } from "./icons.js";
import { href } from "./routes.js";
import { follow } from "./shell.js";
import { source } from "./source.js";
import { startRun } from "./start.js";
import { empty, scriptedTag, status } from "./widgets.js";

const STATUSES = ["waiting", "running", "completed", "failed", "cancelled"];
const AT_ONCE = 100;

export function listPage({ query }, signal) {
  const filter = { text: "", status: "", model: "", ...Object.fromEntries(query) };
  let runs = [];
  let limit = AT_ONCE;
  let current = null;

  const search = h("input", { type: "search", placeholder: "Search goals, ids and folders", value: filter.text });
  const models = h("select", { "aria-label": "Model" });
  const chips = h(".switcher");
  const body = h(".runs");
  search.addEventListener("input", () => narrow({ text: search.value }));
  models.addEventListener("change", () => narrow({ model: models.value }));

  function narrow(change) {
    const given = Object.entries(Object.assign(filter, change)).filter(([, value]) => value);
    history.replaceState(null, "", given.length ? `${href()}?${new URLSearchParams(given)}` : href());
    draw();
  }

  function matching(wanted = filter.status) {
    const words = filter.text.toLowerCase().split(/\s+/);
    const text = (run) => [run.id, run.goal, run.work_dir, run.error, run.waiting_for, ...run.models].join(" ");
    return runs
      .filter((run) => (!wanted || run.status === wanted) && (!filter.model || run.models.includes(filter.model)))
      .filter((run) => words.every((word) => text(run).toLowerCase().includes(word)));
  }

  function chip([name, total]) {
    const properties = { "aria-selected": String(filter.status === name), onclick: () => narrow({ status: name }) };
    return h("button", properties, capitalised(name || "all"), h("span.faint", number(total)));
  }

  function draw() {
    const totals = ["", ...STATUSES].map((name) => [name, matching(name).length]);
    const names = [...new Set(runs.flatMap((run) => run.models))].sort();
    const option = (name) => h("option", { value: name, selected: name === filter.model }, name || "Any model");
    const found = matching();
    const shown = found.slice(0, limit).map((run) => ({ ...run, seconds: elapsed(run), ago: ago(run.started) }));
    paint(chips, [totals, filter.status], () => totals.map(chip));
    paint(models, names, () => ["", ...names].map(option));
    if (!found.length) return paint(body, runs.length, () => nothing(runs.length));
    if (!rows.isConnected) paint(body, "rows", () => [h("table.table", header(), rows), more]);
    more.hidden = found.length <= limit;
    while (rows.children.length > shown.length) rows.lastChild.remove();
    shown.forEach((run, at) => {
      const row = rows.children[at] ?? rows.appendChild(h("tr"));
      row.className = run.status;
      row.ariaSelected = run.id === current;
      paint(row, { ...run, seconds: duration(run.seconds) }, () => cells(run));
    });
  }

  function move(by) {
    const ids = matching().slice(0, limit).map((run) => run.id);
    current = ids[Math.max(0, Math.min(ids.indexOf(current) + by, ids.length - 1))];
    draw();
    rows.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  }

  async function refresh() {
    ({ runs } = await source.get("runs"));
    draw();
    return 1000 + runs.length;
  }

  const rows = h("tbody");
  const more = h("button.button", { onclick: () => ((limit += AT_ONCE), draw()) }, "Show more");
  const start = h("button.button.primary", { onclick: startRun }, "New run");
  const toolbar = h(".toolbar", h("label.search", icon("search"), search, h("kbd", "/")), chips, models, start);
  return {
    element: follow(h(".sheet", h("h1", "Runs"), toolbar, body), signal, refresh),
    keys: () => ({
      j: () => move(1),
      k: () => move(-1),
      "/": () => search.focus(),
      Enter: () => current && location.assign(href("runs", current)),
    }),
  };
}

/** An open run's time in whole steps, so that its row isn't redrawn under a click. */
function elapsed(run) {
  return ["waiting", "running"].includes(run.status) && run.seconds > 10 ? run.seconds - (run.seconds % 10) : run.seconds;
}

function header() {
  const figures = ["Started", "Took", "Tokens"].map((name) => h("th.figure", name));
  return h("thead", h("tr", h("th", "Status"), h("th", "Goal"), h("th", "Models"), figures));
}

function cells(run) {
  const why = run.waiting_for ? h("b.warn", `Needs you: ${run.waiting_for}`) : run.error && h("b.bad", run.error);
  return [
    h("td", status(run.status)),
    h(
      "td.goal",
      h("a", { href: href("runs", run.id), title: run.goal }, run.goal || run.id),
      h(".meta", h("span.mono", run.id), run.scripted && scriptedTag(), why),
    ),
    h("td.models", { title: run.models.join(", ") }, run.models.map((name) => h("", name))),
    h("td.figure", { title: moment(run.started) }, run.ago),
    h("td.figure", duration(run.seconds)),
    h("td.figure", number(run.tokens)),
  ];
}

function nothing(total) {
  if (total) return empty("No run matches", "Try fewer words, or another status or model.");
  return empty("No runs yet", "Start one here or with `sklo run`. To look around first, `sklo demo` needs no model.");
}
