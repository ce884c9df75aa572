// What the run cost: in all, by role and model, by turn and by round.

import { contextChart, timeByPart, timeInAll } from "./charts.js";
import { h } from "./dom.js";
import { duration, number } from "./format.js";
import { nodeLink, nodeTags } from "./nodes.js";
import { empty, facts, fold, meter, quiet, section, table } from "./widgets.js";

/** Each counter's name, and how it reads. */
export const COUNTERS = {
  rounds: ["Rounds", number],
  tool_calls: ["Tool calls", number],
  runtime_calls: ["Runtime calls", number],
  retries: ["Retries", number],
  repairs: ["Repairs", number],
  false_claims: ["False claims", number],
  prompt_tokens: ["Prompt", number],
  cached_tokens: ["Cached", number],
  output_tokens: ["Output", number],
  total_tokens: ["Total", number],
  ttft_seconds: ["TTFT", duration],
  tokens_per_second: ["Tokens/s", (rate) => number(rate, 1)],
  provider_seconds: ["Provider", duration],
  tool_seconds: ["Tools", duration],
};
const NOT_OF_A_ROUND = ["rounds", "runtime_calls", "repairs", "false_claims"];

export function metricsTab(run, { time, turns, rounds, compactions }) {
  const { metrics, budget_used: budget } = run.report;
  if (!rounds.length) return empty("Nothing to measure yet", "The figures start with the model's first reply.");
  const names = Object.keys(COUNTERS).filter((name) => name !== "runtime_calls" || metrics.runtime_calls);
  const ofRounds = names.filter((name) => !NOT_OF_A_ROUND.includes(name));
  const linked = (rows) =>
    rows.map((row) => [[nodeLink(run, row.key), " ", row.turns > 0 && nodeTags(run.nodes.get(row.key) ?? {})], row]);
  return [
    h(
      ".headline",
      facts({
        "Total tokens": number(metrics.total_tokens),
        "Tokens/s": number(metrics.tokens_per_second, 1),
        "Mean TTFT": duration(metrics.ttft_seconds),
        "Provider time": duration(metrics.provider_seconds),
        "Tool time": duration(metrics.tool_seconds),
        "Turn budget used": budget.turns && meter(budget.turns.used, budget.turns.limit),
      }),
    ),
    h(
      ".charts",
      section("Where the time went", timeInAll(time), timeByPart(run, turns, rounds)),
      section("How the context grew", contextChart(run, rounds, compactions)),
    ),
    section("By role", counters([...Object.entries(metrics.by_role), [h("b", "the run"), metrics]], names)),
    section(
      "By model",
      counters(
        Object.entries(metrics.by_model),
        names.filter((name) => name !== "runtime_calls"),
      ),
    ),
    section("By turn", counters(linked(turns), names)),
    section(
      "By round",
      fold("rounds", `All ${number(rounds.length)}`, () => counters(linked(rounds), ofRounds), rounds.length <= 100),
    ),
    quiet("Tokens/s is all output over all generation time. TTFT is a mean. A dash is a figure that wasn't given."),
  ];
}

function counters(rows, names) {
  const cell = (value, read) => (value ? read(value) : h("span.faint", read(value)));
  const cells = ([label, figures]) => [label, ...names.map((name) => cell(figures[name], COUNTERS[name][1]))];
  return table(["", ...names.map((name) => COUNTERS[name][0])], rows.map(cells));
}
