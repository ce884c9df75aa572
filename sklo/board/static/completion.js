// A completion: the claim beside what the checks found, and the repair that followed.

import { h } from "./dom.js";
import { bytes, count } from "./format.js";
import { icon } from "./icons.js";
import { heading, nodeList, nodeName } from "./nodes.js";
import { href } from "./routes.js";
import { repairSent } from "./told.js";
import { notice, quiet, section, tag } from "./widgets.js";

export function completionDetail(run, node) {
  const [claim] = node.all("turn.finished");
  const [refused] = node.all("claim.refused");
  const [repair] = node.all("repair.requested");
  const [finished] = node.all("step.finished");
  const checks = node.all("assertions.checked");
  const verdicts = node.all("validator.verdict");
  const step = run.nodes.get(run.nodes.get(node.parent)?.parent);
  const isLastStep = step?.label === `Step ${run.report.steps.length || 1}`;
  const isUnjudged = refused && isLastStep && !verdicts.length && run.report.config.validation !== "off";
  const below = run.children(node.key);
  const isFalse = refused?.action === "complete" && refused.by === "model";
  const endsOnlyAStep = finished && claim?.action === "complete" && finished.step < run.report.steps.length;
  return [
    heading(
      node,
      nodeName(node),
      refused && tag(isFalse ? "false claim" : "refused", "bad"),
      finished && tag("accepted", "good"),
    ),
    endsOnlyAStep && notice("note", `Steps were still open, so this ended step ${finished.step} and not the run.`),
    h(
      ".beside",
      section(node.by === "runtime" ? "The runtime's claim" : "The model's claim", claimed(claim)),
      h(
        "",
        section("Assertions", checks.length ? checks.map((one) => assertions(run, one)) : nothingChecked(node)),
        verdicts.map(verdict),
        isUnjudged && section("The validator's verdict", quiet("It wasn't asked, since an assertion had failed.")),
      ),
    ),
    below.length > 0 && section("While it was judged", nodeList(run, below)),
    refused && repairSent(run, node.told, repair?.message),
    node.sequel && section("The turn that answered", nodeList(run, [run.nodes.get(node.sequel)].filter(Boolean))),
    refused && !repair && !node.sequel && !run.live && notice("bad", "No repair followed: the run ended here."),
  ];
}

function claimed(claim) {
  if (!claim) return quiet("It was made before this run's first event.");
  const files = claim.artifacts.map((path) => h(".mono", icon("file"), path));
  return h(".card.claim", h("b.mono", claim.action), h("blockquote", claim.summary), files);
}

function nothingChecked(node) {
  return quiet(node.tone ? "Nothing was checked: the step has no artifacts of its own." : "Not checked yet.");
}

function assertions(run, { artifacts, violations, skipped, seq }) {
  const paths = new Set([...artifacts.map((one) => one.path), ...violations.map((one) => one.artifact)]);
  if (!paths.size) return quiet("The run has no artifact to check.");
  return [...paths].map((path) => {
    const artifact = artifacts.find((one) => one.path === path);
    const own = violations.filter((one) => one.artifact === path);
    const notRun = Object.hasOwn(skipped, path) ? skipped[path] : [];
    const others = [...notRun, ...own.map((one) => one.assertion)];
    const passed = (artifact?.asserted ?? []).filter((name) => !others.includes(name));
    const link = { href: href("runs", run.id, "artifacts", path, `check-${seq}`) };
    const title = artifact ? h("a.mono", link, path) : h("b.mono", path || "The run");
    const size = artifact?.sha256 && h("span.faint", { title: `sha256 ${artifact.sha256}` }, bytes(artifact.size));
    const ticks = passed.map((name) => h(".check.good", icon("good"), h("span.mono", name)));
    const lead = h(".lead", title, size);
    return h(".card", lead, ticks.length > 0 && h(".passed", ticks), failedChecks(own), notRun.map(skippedCheck));
  });
}

export function skippedCheck(name) {
  return h(".check.skipped", icon("cancelled"), h("span.mono", name), "skipped: there was nothing to run it on");
}

export function failedChecks(violations) {
  const place = ({ pointer, line }) => (pointer ? [h("code", pointer), " "] : line && `Line ${line}: `);
  const problem = (one) => h("p", place(one), one.message);
  const failed = ([name, own]) => h(".check.bad", icon("bad"), h("", h("span.mono", name), own.map(problem)));
  return [...Map.groupBy(violations, (one) => one.assertion)].map(failed);
}

export function issue({ artifact, problem, fix }) {
  return h(
    ".check.bad",
    icon("bad"),
    h("", h("span.mono", artifact || "the run"), h("p", problem), fix && h("p.quiet", `Fix: ${fix}`)),
  );
}

function verdict({ verdict: given, issues, advisory, parts, judged }) {
  const remarks = [
    advisory && "advisory, so it blocks nothing",
    parts > 1 && `judged in ${count(parts, "part")}`,
    judged.length > 0 && `${count(judged.length, "statement")} judged one by one`,
  ];
  const lead = h(
    ".lead",
    tag(given, given === "pass" ? "good" : "bad"),
    h("span.faint", remarks.filter(Boolean).join("; ")),
  );
  return section("The validator's verdict", h(".card", lead, issues.map(issue)));
}
