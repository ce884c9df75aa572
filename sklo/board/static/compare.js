// Two runs side by side: how they ended, what was set differently, where they part, their files and their costs.

import { diff, reply } from "./code.js";
import { h, paint } from "./dom.js";
import { count, duration, number, percent } from "./format.js";
import { COUNTERS } from "./metrics.js";
import { href } from "./routes.js";
import { follow, setPlace } from "./shell.js";
import { source } from "./source.js";
import {
  fold,
  guidedTag,
  notice,
  prose,
  quiet,
  scriptedTag,
  section,
  status,
  table,
  tag,
  unfolded,
} from "./widgets.js";

const FILES = { same: "the same", differs: "differs", only_a: "only in A", only_b: "only in B", neither: "in neither" };

export function comparePage({ parts: [, a = "", b = ""] }, signal) {
  const element = h(".sheet.compare");
  setPlace("Compare");
  unfolded.clear();

  async function refresh() {
    const compared = await source.get("compare", { a, b });
    paint(element, compared, () => comparison(compared));
    return compared.a.finished && compared.b.finished ? 30_000 : 2000;
  }

  return { element: follow(element, signal, refresh) };
}

function comparison({ a, b, config, shared_rounds, parting, artifacts, same_start }) {
  const value = (given) =>
    given == null
      ? h("span.faint", "not set")
      : h("span.mono", typeof given === "string" ? given : JSON.stringify(given));
  const settings = config.map((setting) => [h("span.mono", setting.key), value(setting.a), value(setting.b)]);
  const alike = count(shared_rounds, "round");
  const idle = Object.entries({ A: a, B: b }).find(([, one]) => one.forked_from && wasNotAsked(one));
  const same = `Nowhere: the replies and results are the same through ${alike}.`;
  const inherited = idle && `${idle[0]} inherited all of the worker's rounds, and its own model wasn't asked.`;
  return [
    h(".lead", h("h1", "Compare"), h("a.button", { href: href("compare", b.id, a.id) }, "Swap")),
    h(".sides", outcome("A", a), outcome("B", b)),
    inherited && notice("warn", inherited),
    section(
      "Config differences",
      config.length ? h(".settings", table(["Key", "A", "B"], settings, 3)) : quiet("None."),
    ),
    parting
      ? section(`Where they part, after ${alike} alike`, h(".sides", move("A", parting.a), move("B", parting.b)))
      : section("Where they part", quiet(inherited ? "Nowhere, since only one of them did the work." : same)),
    section("Artifacts, from A to B", artifacts.length ? artifacts.map(file) : quiet("Neither run has any.")),
    section(
      "Metrics",
      !same_start && quiet("A fork's figures leave out the turns that it inherited, so these don't compare."),
      table(["", "A", "B", ...(same_start ? ["B against A"] : [])], figures(a, b, same_start)),
    ),
  ];
}

function wasNotAsked({ finished, metrics }) {
  return Boolean(finished) && !metrics.by_role.worker?.rounds;
}

function outcome(side, report) {
  const { id, status: name, error, assurance, doing, config, scripted, guided } = report;
  const labels = [scripted && scriptedTag(), guided && guidedTag(), status(name)];
  return h(
    ".card",
    h(".lead", h("b.side", side), h("a.mono", { href: href("runs", id) }, id), labels),
    h("p", error ? [h("code.bad", error.code), " ", prose(error.message)] : (assurance ?? doing)),
    h("p.faint", String(config.roles?.worker?.model ?? ""), wasNotAsked(report) && " (not asked)"),
  );
}

function move(side, given) {
  if (!given) return h(".card", h(".lead", h("b.side", side)), quiet("It has nothing more."));
  const { run, key, kind, role, turn, round, text } = given;
  const place = `Turn ${turn}, ${role} round ${round}`;
  const what = h("span.faint", kind === "reply" ? "the model's reply" : "a tool's result");
  return h(
    ".card",
    h(".lead", h("b.side", side), h("a", { href: href("runs", run, "trace", key) }, place), what),
    reply(text),
  );
}

function file({ path, status: state, diff: change }) {
  const summary = [h("b.mono", path), tag(FILES[state], { same: "good", neither: "" }[state] ?? "warn")];
  if (!change) return h(".message.flat", summary);
  return h(
    ".message",
    fold(path, summary, () => diff(change), true),
  );
}

function figures(a, b, withChange) {
  const rows = { seconds: ["Duration", duration], turns: ["Turns", number], ...COUNTERS };
  return Object.entries(rows).map(([name, [label, read]]) => {
    const [one, other] = [a, b].map((report) => report[name] ?? report.metrics[name]);
    return [label, read(one), read(other), ...(withChange ? [h("span.quiet", change(one, other, read))] : [])];
  });
}

function change(one, other, read) {
  if (one == null || other == null || one === other) return "";
  const [sign, size] = [other > one ? "+" : "−", Math.abs(other - one)];
  return `${sign}${read(size)}${one ? ` (${percent(size / one)})` : ""}`;
}
