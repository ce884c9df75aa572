// Each artifact as the checks saw it, version by version.

import { code, diff, jsonText } from "./code.js";
import { failedChecks, issue } from "./completion.js";
import { h } from "./dom.js";
import { bytes } from "./format.js";
import { nodeLink, nodeList, nodeName } from "./nodes.js";
import { artifactRow } from "./overview.js";
import { empty, facts, notice, quiet, section, switcher, unfolded } from "./widgets.js";

const TAGS = /^(h[1-6]|p|ul|ol|li|blockquote|pre|code|em|strong|s|hr|br|table|thead|tbody|tr|th|td)$/;

export function artifactsTab(run, { versions, writes, unchecked }, chosen) {
  const { artifacts } = run.report;
  const others = Object.keys(writes).filter((path) => !artifacts.some((one) => one.path === path));
  const all = [...artifacts, ...others.map((path) => ({ path, violations: [] }))];
  if (!all.length) return empty("No artifacts", "This run has declared no file and written none.");
  const { path } = all.find((one) => one.path === chosen) ?? all[0];
  const own = (byPath) => Object.hasOwn(byPath, path) && byPath[path];
  const calls = (own(writes) || []).map((key) => run.nodes.get(key)).filter(Boolean);
  const rows = all.map((one) => artifactRow(run, one, one.path === path));
  const shown = [
    h("h2.mono", path),
    own(versions) ? allVersions(run, path, own(versions)) : quiet("No check has read it."),
    own(unchecked) && section("At the last checkpoint", content(path, own(unchecked))),
    calls.length > 0 && section("Written by", nodeList(run, calls, { name: nodeName })),
  ];
  return h(".artifacts", h("nav.list", rows), h("", shown));
}

/** Tabs whose choice outlasts a redraw. */
function choice(name, views, fallback) {
  return switcher(views, unfolded.get(name) ?? fallback, (chosen) => unfolded.set(name, chosen));
}

function allVersions(run, path, versions) {
  const name = (one) => `${one.violations.length + one.issues.length ? "✕" : "✓"} Turn ${one.turns.join(", ")}`;
  const views = Object.fromEntries(versions.map((one) => [name(one), () => version(run, path, one)]));
  return choice("version", views, name(versions.at(-1)));
}

function version(run, path, { key, sha256, size, violations, issues, unavailable, ...file }) {
  return [
    facts({
      "Judged in": nodeLink(run, key),
      Size: sha256 && bytes(size),
      "SHA-256": sha256 && h("span.mono", sha256),
    }),
    violations.length + issues.length > 0 && h(".card", failedChecks(violations), issues.map(issue)),
    unavailable && notice("bad", unavailable),
    file.text != null ? content(path, file) : sha256 && !unavailable && quiet("It is binary, or too large to keep."),
  ];
}

function content(path, { text, rendered, diff: change }) {
  return choice("view", {
    Rendered: rendered && (() => h(".document", rendered.map(element))),
    Source: () => (/\.json$/i.test(path) ? jsonText : code)(text, { whole: true }),
    "Changes from the version before": change && (() => diff(change)),
  });
}

function element(node) {
  if (typeof node === "string") return node;
  const [tag, ...children] = node;
  return h(TAGS.test(tag) ? tag : "span", children.map(element));
}
