// The outcome and its reason, what the run has used, and what can be done to it.

import { followUp, undo } from "./changes.js";
import { askFor, field } from "./dialog.js";
import { h, paint } from "./dom.js";
import { duration, number } from "./format.js";
import { icon } from "./icons.js";
import { href } from "./routes.js";
import { health } from "./shell.js";
import { source } from "./source.js";
import { facts, guidedTag, meter, prose, quiet, saveAs, scriptedTag, status, undoneTag } from "./widgets.js";

export function runHeader(run) {
  const [title, reason, buttons, figures, clock] = [
    h(".title"),
    h("p.reason"),
    h(".buttons"),
    h(".figures"),
    h("span"),
  ];

  function draw() {
    const { report, live } = run;
    const { metrics, budget_used, steps } = report;
    paint(title, [report.status, report.guided, report.undone, report.config.goal], () => titleOf(report));
    paint(reason, [report.status, report.error, report.assurance, live?.doing], () => reasonOf(report, live));
    paint(buttons, [report.status, health.temporal_web], () => !source.exported && actions(run));
    paint(figures, [metrics, budget_used, steps, !live], () => figuresOf(run, clock));
    clock.textContent = duration(live ? Math.floor(run.seconds) : run.seconds);
  }

  return { element: h("header.outcome", h(".lead", title, buttons), reason, figures), draw };
}

function titleOf({ status: name, config, scripted, guided, undone }) {
  return [
    status(name),
    h("h1", { title: config.goal }, String(config.goal ?? "(no goal)").slice(0, 400)),
    scripted && scriptedTag(),
    guided && guidedTag(),
    undone && undoneTag(),
  ];
}

function reasonOf({ error, assurance, status: name, waiting_for }, live) {
  if (error) return [h("code.bad", error.code), " ", prose(error.message)];
  if (waiting_for) return "Nothing more happens until a person decides.";
  if (live) return h(`span.${live.stuck ? "warn" : ""}`, prose(live.doing ?? "Working…"));
  return assurance ?? (name === "cancelled" && "It was stopped. A retry goes on after its last finished call.");
}

function figuresOf(run, clock) {
  const {
    metrics,
    budget_used: { turns, repairs },
    steps,
    forked_from: origin,
    continues,
  } = run.report;
  const done = steps.filter((step) => step.done).length;
  const pips = h(
    "span.pips",
    steps.map((step) => h(`i.${step.done ? "done" : ""}`, { title: step.text })),
  );
  const { model } = run.role("worker");
  const isUnasked = !run.live && !metrics.by_role.worker?.rounds;
  const link = (id, name) => (source.exported ? name : h("a", { href: href("runs", id) }, name));
  return facts({
    Plan: steps.length > 0 && h("span.gauge", pips, `${done} / ${steps.length}`),
    Turns: turns && meter(turns.used, turns.limit),
    Repairs: repairs && meter(repairs.used, repairs.limit),
    "False claims": h(`span.${metrics.false_claims ? "bad" : ""}`, number(metrics.false_claims)),
    Tokens: number(metrics.total_tokens),
    Time: clock,
    Model: model && [model, isUnasked && h("span.warn", " (not asked)")],
    "Forked from": origin && link(origin.run, `${origin.run}, turn ${origin.turn}`),
    Continues: continues && link(continues, continues),
  });
}

function actions(run) {
  const origin = run.report.forked_from;
  const button = (label, onclick) => h("button.button", { onclick: () => onclick(run) }, label);
  const web = `${health.temporal_web}/namespaces/${encodeURIComponent(health.namespace)}/workflows/`;
  const link = { href: web + encodeURIComponent(run.id), target: "_blank", rel: "noreferrer" };
  return [
    run.live && [button("Message", sendMessage), button("Cancel", cancel)],
    ["failed", "cancelled"].includes(run.report.status) && button("Retry", retry),
    !run.live && run.report.metrics.turns > 0 && button("Continue", followUp),
    !run.live && run.report.changes.length > 0 && button("Undo", undo),
    origin && h("a.button", { href: href("compare", origin.run, run.id) }, "Compare with origin"),
    button("Export", download),
    health.temporal_web && h("a.button", link, "Temporal", icon("outside")),
  ];
}

function sendMessage(run) {
  const fields = [field("The worker reads it at its next round", "message", { rows: 4, required: true })];
  askFor("Message to the worker", { fields, action: "Send", submit: (form) => run.act("say", form) });
}

function cancel(run) {
  const fields = [quiet("Its model request or command is stopped too. Its files stay, and a retry can resume it.")];
  const submit = () => run.act("cancel");
  askFor("Cancel this run?", { fields, action: "Cancel the run", tone: "danger", dismiss: "Let it go on", submit });
}

function retry(run) {
  const fields = [quiet("It goes on after its last finished call, with the same config and files and a fresh budget.")];
  askFor("Retry this run?", { fields, action: "Retry the run", submit: () => run.act("retry") });
}

function download(run) {
  const submit = async () => saveAs(`${run.id}.html`, (await run.get("export")).page, "text/html");
  const fields = [quiet("One offline page with all that the models read and wrote, and no configured credential.")];
  askFor("Export this run", { fields, action: "Download", submit });
}
