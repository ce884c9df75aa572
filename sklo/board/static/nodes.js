// How a node is named, linked to and headed, wherever it appears.

import { h } from "./dom.js";
import { duration, moment, number } from "./format.js";
import { icon } from "./icons.js";
import { facts, runtimeTag, tag } from "./widgets.js";

export function nodeIcon({ kind, tone, role }) {
  const name = tone && ["step", "completion", "end"].includes(kind) && tone !== "warn" ? tone : kind;
  return h(`span.glyph.${tone ?? (kind === "round" ? role : "")}`, icon(name));
}

const FORMS = {
  aside: ["aside", "runtime", "A question of the runtime's own, outside the transcript."],
  schema: ["schema", "", "The reply was held to a schema."],
};

export function nodeTags({ kind, role, by, form }) {
  return [
    kind === "round" && role !== "worker" && tag(role, role),
    form && tag(...FORMS[form]),
    by === "runtime" && runtimeTag(),
  ];
}

export function nodeName({ kind, label, turn, role }) {
  if (kind === "round")
    return role === "planner" ? `Planner's ${label.toLowerCase()}` : `Turn ${turn}, ${role} ${label.toLowerCase()}`;
  return ["call", "completion"].includes(kind) && turn ? `Turn ${turn}, ${label}` : label;
}

export function nodeLink(run, key) {
  const node = run.nodes.get(key);
  return node && h("a", { href: run.href(key) }, nodeName(node));
}

/** Rows that each open a node. */
export function nodeList(run, nodes, { name = (node) => node.label, note = (node) => node.note } = {}) {
  const row = (node) =>
    h(
      "a",
      { href: run.href(node.key) },
      nodeIcon(node),
      h("b", name(node)),
      nodeTags(node),
      h("span.note", note(node)),
    );
  return h(".list", nodes.map(row));
}

export function heading(node, title, ...more) {
  const time = node.events[0]?.time;
  return h("header.heading", nodeIcon(node), h("h2", title), nodeTags(node), more, time && h("time", moment(time)));
}

export function costs(metrics, more = {}) {
  return facts({
    TTFT: duration(metrics.ttft_seconds),
    Prompt: number(metrics.prompt_tokens),
    Cached: number(metrics.cached_tokens),
    Output: number(metrics.output_tokens),
    Total: number(metrics.total_tokens),
    "Tokens/s": number(metrics.tokens_per_second, 1),
    Provider: duration(metrics.provider_seconds),
    Tools: duration(metrics.tool_seconds),
    ...more,
  });
}
