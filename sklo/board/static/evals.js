// The evals, and one eval: each config's scores, and a grid whose cells open the runs.

import { errorCurve } from "./charts.js";
import { askFor } from "./dialog.js";
import { h, paint } from "./dom.js";
import { ago, count, duration, moment, number, percent } from "./format.js";
import { icon } from "./icons.js";
import { href } from "./routes.js";
import { follow, setPlace } from "./shell.js";
import { source } from "./source.js";
import { empty, facts, notice, quiet, scriptedTag, section, status, table, tag } from "./widgets.js";

/** Each outcome's words, tone and icon. */
export const OUTCOMES = {
  right: ["right", "good", "good"],
  wrong: ["completed but wrong", "bad", "bad"],
  asked: ["asked a person", "worker", "review"],
  failed: ["failed", "warn", "cancelled"],
};

export function evalsPage({ parts: [, id] }, signal) {
  const element = h(".sheet");
  const [head, body] = [h(""), h(".eval")];
  setPlace(id ?? "Evals");
  element.append(head, body);

  async function refreshAll() {
    const { evals } = await source.get("evals");
    const coarse = evals.map((one) => ({ ...one, seconds: one.status === "running" ? null : one.seconds }));
    paint(body, coarse, () => listing(coarse));
    return 2000;
  }

  async function refreshOne() {
    const { seconds, ...report } = await source.get("eval", { id });
    paint(head, [report.status, report.done], () => progress(report, seconds));
    paint(body, [report.scores, report.trials, report.status], () => results(report));
    return report.status === "running" ? 1000 : 30_000;
  }

  return { element: follow(element, signal, id ? refreshOne : refreshAll) };
}

function results(report) {
  return [scores(report.scores), errorCurve(report.scores), grid(report), mistakes(report.trials)];
}

function listing(evals) {
  if (!evals.length)
    return empty("No evals yet", "`sklo eval SUITE` runs tasks × configs × seeds, and scores each run.");
  const row = ({ id, status: name, suite, done, total, started, seconds }) => [
    status(name),
    h("a", { href: href("evals", id) }, id),
    h("span.mono.quiet", suite),
    `${number(done)} / ${number(total)}`,
    h("span", { title: moment(started) }, ago(started)),
    duration(seconds),
  ];
  return [
    h("h1", "Evals"),
    h(".runs", table(["Status", "Eval", "Suite", "Runs", "Started", "Took"], evals.map(row), 3)),
  ];
}

function progress({ id, status: name, suite, done, total, started, error }, seconds) {
  const fields = [quiet("Its open runs are cancelled too. The results so far stay.")];
  const submit = () => source.act("cancel_eval", { id });
  const cancel = () =>
    askFor("Cancel this eval?", { fields, action: "Cancel the eval", tone: "danger", dismiss: "Let it go on", submit });
  return [
    h(
      ".lead",
      h(".title", status(name), h("h1", id)),
      name === "running" && h("button.button", { onclick: cancel }, "Cancel"),
    ),
    facts({
      "Runs done": `${number(done)} / ${number(total)}`,
      Suite: h("span.mono", suite),
      Started: moment(started),
      Took: name !== "running" && duration(seconds),
    }),
    error && notice("bad", error),
  ];
}

function scores(all) {
  const estimate = (text, low, high, read) => [
    h("b", text),
    h("small", low == null ? "\xa0" : `${read(low)} – ${read(high)}`),
  ];
  const rate = ({ rate: share, count: hits, of, low, high }) =>
    of ? [h("span.faint", `${hits}/${of} `), estimate(percent(share), low, high, percent)] : "–";
  const mean = ({ mean: value, low, high }, read) => (value == null ? "–" : estimate(read(value), low, high, read));
  const shares = (score) =>
    Object.entries(OUTCOMES)
      .filter(([name]) => score[name].count)
      .map(([name, [words, tone]]) => h(`i.${tone}`, { "--share": score[name].rate, title: words }));
  const row = (score) => [
    [h("b", score.config), " ", score.scripted && scriptedTag(), h("small", score.models.join(", "))],
    h(".stack", shares(score)),
    ...[score.right, score.wrong, score.asked, score.failed, score.wrong_of_completed].map(rate),
    number(score.false_claims),
    ...[score.false_passes, score.false_fails].map(rate),
    mean(score.tokens, number),
    mean(score.seconds, duration),
  ];
  const header = [
    "Config",
    "",
    "Right",
    "Completed but wrong",
    "Asked",
    "Failed",
    "Wrong, of those completed",
    "False claims caught",
    "False passes",
    "False fails",
    "Tokens",
    "Model and tool time",
  ];
  const note =
    "The ranges are 95% intervals. False passes and false fails are the validator's. Tokens and time are means.";
  return section("Scores", h(".scores", table(header, all.map(row), 2)), h("p.faint", note));
}

function grid({ trials, scores: all, status: name }) {
  const unscored = name === "running" ? ["running", "running", "running"] : ["stopped, not scored", "", "cancelled"];
  const cell = (trial) => trialCell(trial, unscored);
  const configs = all.map((score) => score.config);
  const row = ([task, own]) => [
    task,
    ...configs.map((config) => h(".trials", own.filter((one) => one.config === config).map(cell))),
  ];
  const byTask = [...Map.groupBy(trials, (trial) => trial.task)];
  return section(
    `${count(byTask.length, "task")}, with a cell for each run`,
    table(["Task", ...configs], byTask.map(row), Infinity),
  );
}

/** Why each run that isn't right isn't. */
function mistakes(trials) {
  const row = ({ run, task, config, result }) => {
    const [words, tone, glyph] = OUTCOMES[result.outcome];
    const why = [result.error, ...result.problems].filter(Boolean).join("; ") || words;
    const link = { href: run && href("runs", run), title: why };
    return h("a", link, h(`span.glyph.${tone}`, icon(glyph)), h("b", task), tag(config), h("span.note", why));
  };
  const others = trials.filter(({ result }) => result && result.outcome !== "right");
  return others.length > 0 && section("What went wrong, or was asked", h(".list", others.map(row)));
}

function trialCell({ run, seed, result }, unscored) {
  if (!run) return h("span.tag", "not started");
  const [words, tone, glyph] = result ? OUTCOMES[result.outcome] : unscored;
  const about = [
    seed != null && `seed ${seed}`,
    result?.guided && "guided",
    result?.error,
    ...(result?.problems ?? []),
  ];
  return h(`a.tag.${tone}`, { href: href("runs", run), title: about.filter(Boolean).join("\n") }, icon(glyph), words);
}
