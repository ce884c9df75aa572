// Where the time went, and how the context grew. Every mark opens what it stands for.

import { h, svg } from "./dom.js";
import { duration, number, percent } from "./format.js";
import { nodeName } from "./nodes.js";
import { quiet, section } from "./widgets.js";

const PARTS = {
  prompt: "Until the first token",
  generation: "Generating",
  tools: "Tools",
  people: "Waiting for a person",
  other: "Checks, queues and Temporal",
};
const [WIDTH, LEFT, RIGHT, TOP, BOTTOM] = [600, 52, 8, 10, 22];
const MOST_DOTS = 150;
const TONES = ["worker", "planner", "validator", "runtime", "warn", "good"];

const sum = (parts) => Object.values(parts).reduce((total, seconds) => total + seconds, 0);
const most = (values) => values.reduce((a, b) => Math.max(a, b), 0);

export function timeInAll(time) {
  const parts = Object.keys(PARTS).filter((name) => time[name] > 0);
  const share = (name) => time[name] / sum(time);
  const entry = (name) => [
    h(`i.${name}`),
    PARTS[name],
    h("b", duration(time[name])),
    h("span.faint", percent(share(name))),
  ];
  return [
    h(
      ".stack",
      parts.map((name) => h(`i.${name}`, { "--share": share(name), title: PARTS[name] })),
    ),
    h(
      ".legend",
      parts.map((name) => h("span", entry(name))),
    ),
  ];
}

/** A bar for each turn, or for each round where a run has too few turns to compare. */
export function timeByPart(run, turns, rounds) {
  const parts = turns.length < 3 ? rounds : turns;
  const title = `Model and tool time of each ${parts === turns ? "turn" : "round"}`;
  const plot = frame(150, most(parts.map((part) => sum(part.time))), duration, title);
  const slot = (WIDTH - LEFT - RIGHT) / Math.max(parts.length, 4);
  const width = Math.min(slot * 0.7, 40);
  const bar = ({ key, time }, at) => {
    const middle = LEFT + slot * (at + 0.5);
    let below = 0;
    const pieces = Object.entries(time).map(([name, seconds]) => {
      const [bottom, top] = [plot.y(below), plot.y((below += seconds))];
      return svg(`rect.${name}`, { x: middle - width / 2, width, y: top, height: bottom - top });
    });
    const name = parts === turns ? (run.nodes.get(key)?.turn ?? "plan") : at + 1;
    const label = at % Math.ceil(parts.length / 15) === 0 && plot.label(middle, name);
    return [mark(run, key, duration(sum(time)), pieces), label];
  };
  return [plot.around(parts.map(bar)), h("p.caption", title)];
}

export function contextChart(run, rounds, compactions) {
  const roleOf = (round) => run.nodes.get(round.key)?.role ?? "worker";
  const points = rounds.map((round, at) => ({ ...round, at })).filter((round) => round.context_tokens != null);
  if (!points.length) return quiet("The provider gave no token counts.");
  const [peak, size] = [most(points.map((point) => point.context_tokens)), run.role("worker").context_size];
  const showsLimit = size && size <= peak * 3;
  const plot = frame(210, showsLimit ? Math.max(size, peak) : peak, number, "Prompt tokens of each round");
  const x = (at) => LEFT + 8 + ((WIDTH - LEFT - RIGHT - 16) * at) / Math.max(rounds.length - 1, 1);
  const place = (point) => `${x(point.at).toFixed(1)},${plot.y(point.context_tokens).toFixed(1)}`;
  const worker = points.filter((point) => roleOf(point) === "worker");
  const dot = (point) => {
    const circle = svg(`circle.${roleOf(point)}`, { cx: x(point.at), cy: plot.y(point.context_tokens), r: 3 });
    const isFaint = points.length > MOST_DOTS && roleOf(point) === "worker";
    return svg(
      `g.${isFaint ? "on-hover" : ""}`,
      mark(run, point.key, `${number(point.context_tokens)} tokens`, circle),
    );
  };
  const cut = (seq) => {
    const at = x(rounds.findLastIndex((round) => round.seq < seq) + 0.5);
    return svg("line.compaction", { x1: at, x2: at, y1: plot.y(0) - 10, y2: plot.y(0) });
  };
  const ticks = [...new Set([0, 0.25, 0.5, 0.75, 1].map((share) => Math.round((rounds.length - 1) * share)))];
  const keys = [...new Set(points.map(roleOf)), compactions.length > 0 && "compaction", showsLimit && "limit"];
  const fullness =
    size && `, ${percent(most(worker.map((point) => point.context_tokens)) / size)} of the worker's ${number(size)}`;
  return [
    h(
      ".legend",
      keys.filter(Boolean).map((name) => h("span", h(`i.${name}`), name === "limit" ? "context size" : name)),
    ),
    plot.around(
      worker.length > 1 && [
        svg("polygon.area", {
          points: `${x(worker[0].at)},${plot.y(0)} ${worker.map(place).join(" ")} ${x(worker.at(-1).at)},${plot.y(0)}`,
        }),
        svg("polyline", { points: worker.map(place).join(" ") }),
      ],
      showsLimit && svg("line.limit", { x1: LEFT, x2: WIDTH - RIGHT, y1: plot.y(size), y2: plot.y(size) }),
      compactions.map(cut),
      points.map(dot),
      ticks.map((at) => plot.label(x(at), at + 1)),
    ),
    h("p.caption", `Prompt tokens of each round. The most is ${number(peak)}${fullness || ""}.`),
  ];
}

/** For each config of an eval, what a lower threshold would accept, and how much of that would be wrong. */
export function errorCurve(scores) {
  const drawn = scores
    .filter((score) => score.curve.length)
    .map((score, at) => ({ ...score, tone: TONES[at % TONES.length] }));
  if (!drawn.length) return null;
  const peak = most([0.1, ...drawn.flatMap(({ curve }) => curve.map((point) => point.error))]);
  const plot = frame(210, peak, percent, "Error against the share accepted");
  const x = (share) => LEFT + (WIDTH - LEFT - RIGHT - 16) * share;
  const line = ({ config, curve, tone }) => [
    svg(`polyline.${tone}`, {
      points: curve.map(({ accepted, error }) => `${x(accepted)},${plot.y(error)}`).join(" "),
    }),
    curve.map(({ threshold, accepted, error }) => {
      const words = `${config}: a threshold of ${threshold} accepts ${percent(accepted)}, with ${percent(error)} wrong`;
      return svg(`circle.${tone}`, { cx: x(accepted), cy: plot.y(error), r: 3 }, svg("title", words));
    }),
  ];
  const keys = drawn.map(({ config, tone }) => h("span", h(`i.${tone}`), config));
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => plot.label(x(share), percent(share)));
  const caption = h(
    "p.caption",
    "To the right, the share of all runs accepted. Upwards, the share of those that are wrong.",
  );
  const chart = h(".curve", h(".legend", keys), plot.around(drawn.map(line), ticks), caption);
  const picked = drawn.filter(({ among_candidates: rate }) => rate.of);
  const among = picked.map(({ config, among_candidates: { count: hits, of } }) =>
    h("p.faint", `${config}: the right values were among the candidates in ${hits} of the ${of} that asked.`),
  );
  return section("Error against the share accepted", chart, among);
}

function mark(run, key, text, shapes) {
  const node = run.nodes.get(key);
  return svg("a", { href: run.href(key) }, svg("title", `${node ? nodeName(node) : key}: ${text}`), shapes);
}

/** A plot with a scale from 0 to a round figure at or above `peak`. */
function frame(height, peak, read, title) {
  const unit = 10 ** Math.floor(Math.log10((peak || 1) / 4));
  const step = [1, 2, 5, 10].map((times) => times * unit).find((size) => size * 4 >= peak);
  const steps = Math.max(Math.ceil(peak / step), 1);
  const y = (value) => height - BOTTOM - ((height - BOTTOM - TOP) * value) / (step * steps);
  const rule = (value) => [
    svg("line.rule", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value) }),
    svg("text", { x: LEFT - 6, y: y(value) + 3.5, "text-anchor": "end" }, read(value)),
  ];
  const rules = Array.from({ length: steps + 1 }, (_, at) => rule(at * step));
  return {
    y,
    label: (x, text) => svg("text", { x, y: height - 6, "text-anchor": "middle" }, text),
    around: (...marks) => svg("svg.chart", { viewBox: `0 0 ${WIDTH} ${height}`, "aria-label": title }, rules, marks),
  };
}
