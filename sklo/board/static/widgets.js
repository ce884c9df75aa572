// The small parts that every page is made of.

import { fill, h } from "./dom.js";
import { capitalised, number } from "./format.js";
import { icon } from "./icons.js";

const STATUS_ICONS = { completed: "good", failed: "bad" };

/** What a person has opened or closed, which outlasts a redraw of the same selection. */
export const unfolded = new Map();

export function status(name) {
  return h(`span.status.${name}`, icon(STATUS_ICONS[name] ?? name), capitalised(name));
}

export function tag(text, tone = "", title = null) {
  return h(`span.tag.${tone}`, { title }, text);
}

export function scriptedTag() {
  return tag("scripted model", "warn", "The replies are fixed by a script, and are no model's work.");
}

export function guidedTag() {
  return tag("guided", "runtime", "The runtime took steps for the model. The trace marks them.");
}

export function undoneTag() {
  return tag("undone", "warn", "Changes of this run have since been taken back, so its files are not as it left them.");
}

export function runtimeTag() {
  return tag("runtime", "runtime", "Sklo did this itself. The model didn't choose it.");
}

export function section(title, ...content) {
  return h("section.section", h("h3", title), content);
}

/** Pairs of a name and a value, side by side. A pair without a value is left out. */
export function facts(pairs) {
  const given = Object.entries(pairs).filter(([, value]) => value != null && value !== false);
  return h(
    "dl.facts",
    given.map(([name, value]) => h("", h("dt", name), h("dd", [value]))),
  );
}

export function meter(used, limit, text = `${number(used)} / ${number(limit)}`) {
  const share = limit ? Math.min(used / limit, 1) : 0;
  return h("span.gauge", h(`span.meter.${share >= 0.8 ? "warn" : ""}`, { "--share": share }), text);
}

/** Sklo's own messages mark commands with backticks. */
export function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));
}

export function notice(tone, ...content) {
  const shown = content.map((part) => (typeof part === "string" ? prose(part) : part));
  return h(`.notice.${tone}`, { role: tone === "bad" ? "alert" : null }, icon(tone), h("", shown));
}

/** Why an action failed. If the cause was an outage, `follow` removes this once it is over. */
export function refused(error) {
  return h(`.${error.status === 503 ? "outage" : ""}`, notice("bad", error.message));
}

export function empty(title, text, ...more) {
  return h(".empty", icon("glass"), h("h2", title), h("p", prose(text)), more);
}

export function failure(error, ...more) {
  const title = { 401: "The Board is locked", 404: "Not found" }[error.status] ?? "This can't be shown";
  return h(".empty.failure", { role: "alert" }, icon("warn"), h("h2", title), h("p", prose(error.message)), more);
}

export function quiet(text) {
  return h("p.quiet", text);
}

/** A summary that opens. Its content is made only then. */
export function fold(name, summary, render, open = false) {
  const body = h(".fold-body");
  const details = h("details.fold", { open: unfolded.get(name) ?? open }, h("summary", icon("chevron"), summary), body);
  const show = () => details.open && !body.firstChild && fill(body, render());
  details.addEventListener("toggle", () => {
    unfolded.set(name, details.open);
    show();
  });
  show();
  return details;
}

/** Buttons that each show one view below them. */
export function switcher(views, chosen, onChoose = () => {}) {
  const bar = h(".switcher", { role: "tablist" });
  const body = h(".switched");
  function choose(name) {
    for (const button of bar.children) button.ariaSelected = button.value === name;
    fill(body, views[name]());
  }
  const names = Object.keys(views).filter((name) => views[name]);
  const button = (name) =>
    h("button", { role: "tab", value: name, onclick: () => (onChoose(name), choose(name)) }, name);
  fill(bar, names.map(button));
  choose(names.includes(chosen) ? chosen : names[0]);
  return [bar, body];
}

/** Holds the place of something that is on its way. */
export function later(promise) {
  const place = h("", quiet("Loading…"));
  promise.then((content) => fill(place, content)).catch((error) => fill(place, notice("bad", error.message)));
  return place;
}

/** The columns after the first `texts` hold figures. */
export function table(header, rows, texts = 1) {
  const cells = (name, row) =>
    h(
      "tr",
      row.map((cell, at) => h(`${name}.${at < texts ? "" : "figure"}`, [cell])),
    );
  return h(
    ".scrolls",
    h(
      "table.table",
      h("thead", cells("th", header)),
      h(
        "tbody",
        rows.map((row) => cells("td", row)),
      ),
    ),
  );
}

export function saveAs(name, content, type) {
  const url = URL.createObjectURL(new Blob([content], { type }));
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

export function copyButton(label, text) {
  const words = h("span", label);
  async function copy() {
    const copied = await navigator.clipboard?.writeText(text()).then(
      () => true,
      () => false,
    );
    fill(words, copied ? "Copied" : "The browser won't copy here");
    setTimeout(() => fill(words, label), 1500);
  }
  return h("button.button.small", { onclick: copy }, icon("copy"), words);
}
