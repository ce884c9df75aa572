// Each artifact as the checks saw it, version by version.

import { code, diff, jsonText } from "./code.js";
import { failedChecks, issue, skippedCheck } from "./completion.js";
import { h } from "./dom.js";
import { bytes } from "./format.js";
import { linking, marks, originList, statementList, tally, unsupportedList, withNumbers } from "./grounding.js";
import { nodeLink, nodeList, nodeName } from "./nodes.js";
import { artifactRow } from "./overview.js";
import { href, replaceRoute } from "./routes.js";
import { valueList } from "./values.js";
import { empty, facts, notice, quiet, section, switcher, unfolded } from "./widgets.js";

const TAGS = /^(h[1-6]|p|ul|ol|li|blockquote|pre|code|em|strong|s|hr|br|table|thead|tbody|tr|th|td)$/;

export function artifactsTab(run, { versions, writes, unchecked }, chosen, versionKey) {
  const { artifacts } = run.report;
  const others = Object.keys(writes).filter((path) => !artifacts.some((one) => one.path === path));
  const all = [...artifacts, ...others.map((path) => ({ path, violations: [] }))];
  if (!all.length && !chosen) return empty("No artifacts", "This run has declared no file and written none.");
  const path = chosen ?? all[0].path;
  const own = (byPath) => Object.hasOwn(byPath, path) && byPath[path];
  const calls = (own(writes) || []).map((key) => run.nodes.get(key)).filter(Boolean);
  const rows = all.map((one) => artifactRow(run, one, one.path === path));
  const shown = [
    h("h2.mono", path),
    valueList(run, path),
    own(versions) ? allVersions(run, path, own(versions), versionKey) : quiet("No check has read it."),
    own(unchecked) && section("At the last checkpoint", content(run, path, own(unchecked))),
    calls.length > 0 && section("Written by", nodeList(run, calls, { name: nodeName })),
  ];
  const unknown = notice("bad", h("span", "This run has no artifact ", h("code", path), "."));
  return h(".artifacts", h("nav.list", rows), h("", all.some((one) => one.path === path) ? shown : unknown));
}

/** Tabs whose choice outlasts a redraw. */
function choice(name, views) {
  return switcher(views, unfolded.get(name), (chosen) => unfolded.set(name, chosen));
}

/** A version is addressed by one of its checks, or by a completion whose last check it had. */
function allVersions(run, path, versions, key) {
  const shown = key ? versions.findLast((one) => [...one.keys, ...one.checks].includes(key)) : versions.at(-1);
  const button = (one) => {
    const onclick = () => replaceRoute(href("runs", run.id, "artifacts", path, one.checks[0]));
    const name = `${one.violations.length + one.issues.length ? "✕" : "✓"} Turn ${one.turns.join(", ")}`;
    return h("button", { role: "tab", "aria-selected": String(one === shown), onclick }, name);
  };
  return [
    h(".switcher", { role: "tablist" }, versions.map(button)),
    h(".switched", shown ? version(run, path, shown) : notice("bad", "It has no such version. Choose one above.")),
  ];
}

function version(run, path, { keys, sha256, size, violations, issues, skipped, unavailable, ...file }) {
  const faults = [failedChecks(violations), skipped.map(skippedCheck), issues.map(issue)].flat();
  const statements = file.statements.map((one) => ({ ...one, isRefused: issues.length > 0 }));
  return [
    facts({
      "Checked in": keys.map((key, at) => [at > 0 && "; ", nodeLink(run, key)]),
      Size: sha256 && bytes(size),
      "SHA-256": sha256 && h("span.mono", sha256),
    }),
    faults.length > 0 && h(".card", faults),
    unavailable && notice("bad", unavailable),
    unsupportedList(file.unsupported),
    statements.length > 0 && tally(statements),
    file.text != null
      ? content(run, path, { ...file, statements })
      : sha256 && !unavailable && quiet("It is binary, or too large to keep."),
    originList(run, file.origins),
  ];
}

function content(run, path, { text, rendered, diff: change, statements = [] }) {
  const linked = linking(run, statements);

  /** `own` has the statements of the block that the node is in. */
  function element(node, own) {
    const numbered = (part) => (typeof part === "string" ? withNumbers(run, own, part) : part);
    if (typeof node === "string") return [linked(node)].flat().map(numbered);
    const [tag, ...children] = node;
    if (tag === "statements") return children.map((index) => marks(run, statements[index]));
    const marked = children.filter((child) => Array.isArray(child) && child[0] === "statements");
    const inner = marked.length ? marked.flatMap(([, ...indexes]) => indexes.map((index) => statements[index])) : own;
    return h(
      TAGS.test(tag) ? tag : "span",
      children.map((child) => element(child, inner)),
    );
  }

  return choice("view", {
    Rendered:
      rendered &&
      (() =>
        h(
          ".document",
          rendered.map((node) => element(node, [])),
        )),
    Source: () => (/\.json$/i.test(path) ? jsonText : code)(text, { whole: true, colour: linked }),
    Statements: statements.length > 0 && (() => statementList(statements)),
    "Changes from the version before": change && (() => diff(change)),
  });
}
