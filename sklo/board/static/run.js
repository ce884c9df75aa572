// One run: its outcome, what it waits for, and its tabs.

import { artifactsTab } from "./artifacts.js";
import { changesTab } from "./changes.js";
import { h, paint } from "./dom.js";
import { capitalised } from "./format.js";
import { runHeader } from "./header.js";
import { metricsTab } from "./metrics.js";
import { Run } from "./model.js";
import { parentNotice } from "./parent.js";
import { pinned } from "./pinned.js";
import { configTab, memoryTab, signalsTab } from "./records.js";
import { href, replaceRoute } from "./routes.js";
import { follow, setPlace } from "./shell.js";
import { traceTab } from "./trace.js";
import { failure, unfolded } from "./widgets.js";

const TABS = {
  artifacts: artifactsTab,
  metrics: metricsTab,
  memory: memoryTab,
  signals: signalsTab,
  config: configTab,
  changes: changesTab,
};
const NAMES = ["trace", ...Object.keys(TABS)];
const TAB_REDRAW_MS = 900;

export function runPage(route, signal) {
  const [, name = "last"] = route.parts;
  const run = new Run(name);
  const [header, trace] = [runHeader(run), traceTab(run)];
  const [origin, pin, tabs, panel] = [h(".origin"), h(""), h("nav.tabs"), h(".panel")];
  let tab = null;
  let item = [];
  let parent = null;
  let drawn = {};
  let shownTab = null;

  function navigate({ parts: [page, id, named, ...rest] }) {
    if (page !== "runs" || ![name, run.id].includes(id ?? "last")) return false;
    [tab, item] = [NAMES.includes(named) ? named : "trace", rest];
    if (run.report) draw();
    return true;
  }

  const address = (to) => (to === "trace" ? run.href(trace.selected()) : href("runs", run.id, to));

  function draw() {
    const { report } = run;
    const { artifacts, changes, memory } = report;
    const totals = { artifacts: artifacts.length, memory: Object.keys(memory).length, changes: changes.length };
    const link = (to) =>
      h(
        "a",
        { href: address(to), "aria-current": to === tab && "page" },
        capitalised(to),
        totals[to] > 0 && h("span.faint", totals[to]),
      );
    setPlace(run.id, `${capitalised(report.status)}: ${run.id}`);
    header.draw();
    paint(pin, report.waiting_for, () => report.waiting_for && pinned(run));
    trace.element.classList.toggle("away", tab !== "trace");
    panel.hidden = tab === "trace";
    if (tab === "trace") trace.draw(item[0]);
    else drawPanel();
    paint(tabs, [tab, totals, trace.selected()], () => NAMES.map(link));
  }

  async function drawPanel() {
    const place = href(tab, ...item);
    const isNew = drawn.place !== place;
    if (!isNew && (drawn.cursor === run.cursor || performance.now() - drawn.at < TAB_REDRAW_MS)) return;
    const mine = (drawn = { place, cursor: run.cursor, at: performance.now() });
    const [render, chosen] = [TABS[tab], item];
    try {
      const data = await run.get(tab);
      if (mine !== drawn) return;
      if (isNew && tab !== shownTab) unfolded.clear();
      shownTab = tab;
      paint(panel, [place, data, run.report.artifacts, run.report.verdict, run.report.waiting_for, run.report.status], () => h(".sheet", render(run, data, ...chosen)));
      if (isNew) panel.scrollTop = 0;
    } catch (error) {
      paint(panel, error.message, () => failure(error));
      drawn = {};
    }
  }

  async function refresh() {
    await run.refresh();
    if (!signal.aborted) draw();
    if (run.parent && (!parent || (!run.live && !parent.result && parent.status === "running"))) {
      parent = await run.get("parent");
      paint(origin, parent, () => parentNotice(parent));
    }
    return run.report.status === "running" ? 200 : 600;
  }

  function search() {
    replaceRoute(address("trace"));
    trace.keys["/"]();
  }

  navigate(route);
  const element = h(".run", header.element, origin, pin, tabs, h(".tabbed", trace.element, panel));
  const byNumber = Object.fromEntries(NAMES.map((to, at) => [at + 1, () => location.assign(address(to))]));
  return {
    element: follow(element, signal, refresh),
    navigate,
    keys: () => (run.report ? { ...(tab === "trace" ? trace.keys : { "/": search }), ...byNumber } : {}),
  };
}
