// The tabs that list what a run keeps: its memory, its signals and its frozen config.

import { code, json } from "./code.js";
import { h } from "./dom.js";
import { heading, nodeLink } from "./nodes.js";
import { signalStory } from "./parts.js";
import { reviewStory } from "./reviewed.js";
import { toolList } from "./round.js";
import { empty, facts, fold, notice, section, table } from "./widgets.js";

const ROLE_KEYS = ["model", "provider", "endpoint", "context_size", "temperature", "seed", "prediction_limit"];

export function memoryTab(run, { events }) {
  const notes = events.flatMap(({ memory, turn }) =>
    Object.entries(memory).map(([key, text]) => ({ key, text, turn })),
  );
  if (!notes.length)
    return empty(
      "Nothing in memory",
      "What the worker saves at the end of a turn outlasts compaction, and shows here.",
    );
  const saved = ({ turn }) => nodeLink(run, `turn-${turn}`) ?? "inherited";
  return [...Map.groupBy(notes, (note) => note.key)].map(([key, versions]) => {
    const [latest, ...earlier] = versions.toReversed();
    const older = () => earlier.map((note) => section(saved(note), code(note.text)));
    return h(
      ".card.record",
      h(".lead", h("b.mono", key), saved(latest)),
      h("p.text", latest.text),
      earlier.length > 0 && fold(`memory ${key}`, `Earlier values (${earlier.length})`, older),
    );
  });
}

export function signalsTab(run, { nodes }) {
  const answered = nodes.flatMap((node) => node.events.map((event) => event.name));
  const due = (run.report.config.required_signals ?? []).filter((name) => !answered.includes(name));
  if (!nodes.length && !due.length)
    return empty("No signals", "Signals, approvals, reviews and messages show here, with who sent them.");
  const story = (node) => (node.kind === "review" ? reviewStory : signalStory)(run, node);
  return [
    due.map((name) =>
      notice("note", h("span", "The run can't complete without ", h("code", name), ", and has not yet asked for it.")),
    ),
    nodes.map((node) =>
      h(".card.record", heading(node, h("a", { href: run.href(node.key) }, node.label)), story(node)),
    ),
  ];
}

export function configTab(
  run,
  { config, version, sandboxed, inputs, tools, contracts, systems = {}, schemas = {}, unavailable },
) {
  const roles = Object.keys(systems).map((name) => [name, ...ROLE_KEYS.map((key) => run.role(name)[key] ?? "–")]);
  const folded = (name, note, render) => h(".message", fold(name, [h("b.mono", name), h("span.note", note)], render));
  const contract = ([name, hash]) => folded(name, `sha256 ${hash}`, () => json(schemas[name] ?? null, { whole: true }));
  const prompt = ([name, text]) => folded(name, text, () => code(text, { whole: true }));
  return [
    unavailable && notice("bad", unavailable),
    facts({
      "Frozen by": version && `Sklo ${version}`,
      Commands: sandboxed != null && (sandboxed ? "sandboxed" : "not sandboxed"),
      Folder: config.work_dir && h("span.mono", String(config.work_dir)),
    }),
    roles.length > 0 && [
      section("Roles", table(["role", ...ROLE_KEYS], roles, 4)),
      section("System prompts", Object.entries(systems).map(prompt)),
    ],
    Array.isArray(tools) && tools.length > 0 && section("Tools", toolList(tools.map((tool) => tool.function ?? tool))),
    Object.keys(contracts).length > 0 && section("Contracts", Object.entries(contracts).map(contract)),
    inputs.length > 0 && section("Inputs", code(inputs.join("\n"))),
    section("The effective config", json(config, { whole: true })),
  ];
}
