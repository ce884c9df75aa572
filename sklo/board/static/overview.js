// What the trace shows before anything is selected: the run at a glance, with ways into it.

import { changesSection } from "./changes.js";
import { h } from "./dom.js";
import { forkButton } from "./fork.js";
import { bytes, count, number } from "./format.js";
import { icon } from "./icons.js";
import { liveReply } from "./live.js";
import { nodeList, nodeName } from "./nodes.js";
import { href } from "./routes.js";
import { startWarnings } from "./start.js";
import { notice, quiet, section } from "./widgets.js";

const MOST_FAULTS = 50;

export function overview(run) {
  const { status, config, summary, steps, artifacts, warnings, forked_from: origin } = run.report;
  const faults = [...run.nodes.values()].filter((node) => node.fault);
  const missing =
    origin?.missing.length > 0 && `The fork lacks these files of its origin: ${origin.missing.join(", ")}`;
  const lastTurn = [...run.nodes.values()].findLast((node) => node.kind === "turn" && node.by);
  const folder = h("p.mono.faint", String(config.work_dir ?? ""));
  const place = h(".lead", folder, run.checkpoints.includes(0) && forkButton(run, 0));
  return [
    [...warnings, ...(startWarnings.get(run.id) ?? []), missing].filter(Boolean).map((text) => notice("warn", text)),
    section("Goal", h("p.text", String(config.goal ?? "")), place),
    status === "running" && section("Now", liveReply()),
    summary &&
      section(
        lastTurn?.by === "runtime" ? "The runtime's last summary" : "The worker's last words",
        h("p.text", summary),
      ),
    artifacts.length > 0 &&
      section(
        "Artifacts",
        h(
          ".list",
          artifacts.map((one) => artifactRow(run, one)),
        ),
      ),
    changesSection(run, run.report.changes),
    faults.length > 0 &&
      section(
        `Faults · ${number(faults.length)}`,
        nodeList(run, faults.slice(0, MOST_FAULTS), { name: nodeName, note: (node) => node.fault }),
        faults.length > MOST_FAULTS && quiet("The key f goes through all of them."),
      ),
    steps.length > 0 &&
      section(
        "Plan",
        h(
          ".list",
          steps.map((step, at) => stepRow(run, step, at + 1)),
        ),
      ),
  ];
}

export function artifactRow(run, { path, checked, violations, size }, isChosen = false) {
  const { artifacts, verdict } = run.report;
  const concerns = ({ artifact }) => artifact === path || !artifacts.some((one) => one.path === artifact);
  const isRefused = checked && verdict?.verdict === "fail" && verdict.issues.some(concerns);
  const total = violations.length + (checked ? run.report.violations.filter((one) => !one.artifact).length : 0);
  const fault = total ? count(total, "violation") : isRefused && "validator: fail";
  const doubts = run.report.waiting_for?.doubts?.filter((doubt) => doubt.artifact === path) ?? [];
  const tone = doubts.length ? "warn" : fault ? "bad" : checked ? "good" : "";
  const state = doubts.length ? count(doubts.length, "doubt") : fault || (checked ? bytes(size) : "not checked yet");
  const link = { href: href("runs", run.id, "artifacts", path), "aria-current": isChosen && "page", title: path };
  return h("a", link, h(`span.glyph.${tone}`, icon(tone || "file")), h("b.mono", path), h("span.note", state));
}

function stepRow(run, { text, done }, place) {
  const link = run.nodes.has(`step-${place}`) ? run.href(`step-${place}`) : null;
  const glyph = h(`span.glyph.${done ? "good" : ""}`, icon(done ? "good" : "step"));
  return h("a", { href: link, title: text }, glyph, h("b", `Step ${place}`), h("span.note", text));
}
