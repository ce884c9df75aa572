// The details of the nodes that hold others, and of those that mark a moment.

import { code, members } from "./code.js";
import { h } from "./dom.js";
import { forkButton } from "./fork.js";
import { count, duration, number } from "./format.js";
import { costs, heading, nodeList } from "./nodes.js";
import { heldCall } from "./pinned.js";
import { firstSent } from "./told.js";
import { facts, meter, notice, quiet, section } from "./widgets.js";

const MOST_LISTED = 200;
const AUTHORS = { config: "the run's config", model: "the planner", runtime: "the runtime" };

function tallies({ rounds, tool_calls, runtime_calls, retries, repairs, false_claims }) {
  return {
    Rounds: number(rounds),
    "Tool calls": number(tool_calls),
    "Runtime calls": runtime_calls || null,
    Retries: number(retries),
    Repairs: number(repairs),
    "False claims": number(false_claims),
  };
}

function contents(run, node, title) {
  const children = run.children(node.key);
  const rest =
    children.length > MOST_LISTED && quiet(`The tree has the other ${number(children.length - MOST_LISTED)}.`);
  return children.length > 0 && section(title, nodeList(run, children.slice(0, MOST_LISTED)), rest);
}

export function planDetail(run, node) {
  const plan = node.all("plan.created").at(-1);
  const step = ({ text, artifacts }) =>
    h(
      "li",
      text,
      artifacts.map((path) => [" ", h("code", path)]),
    );
  return [
    heading(node, node.label),
    node.metrics?.rounds > 0 && costs(node.metrics),
    plan &&
      facts({
        From: AUTHORS[plan.by],
        Inputs: plan.inputs.join(", ") || null,
        Artifacts: plan.artifacts.join(", ") || null,
        Contracts: Object.values(plan.contracts).join(", ") || null,
        Signals: plan.signals.join(", ") || null,
      }),
    section("Steps", plan ? h("ol", plan.steps.map(step)) : quiet("The planner has given none.")),
    contents(run, node, "Rounds"),
  ];
}

export function stepDetail(run, node) {
  const text = run.report.steps[parseInt(node.key.split("-")[1]) - 1]?.text ?? run.report.config.goal;
  return [
    heading(node, node.label),
    h("p.text", text),
    costs(node.metrics),
    facts({ Turns: number(node.metrics.turns), ...tallies(node.metrics) }),
    contents(run, node, "Turns"),
  ];
}

export function turnDetail(run, node) {
  const [[started], [finished], [saved]] = ["turn.started", "turn.finished", "checkpoint.saved"].map(node.all);
  const rounds = run.children(node.key).filter((child) => child.kind === "round" && child.form !== "aside").length;
  const limit = run.report.config.budget?.rounds_per_turn;
  const action = finished && [finished.action, finished.signal].filter(Boolean).join(" ");
  const claimsTheGoal = ["complete", "step_done"].includes(finished?.action) && started.step >= run.report.steps.length;
  return [
    heading(node, node.label, saved && forkButton(run, node.turn, claimsTheGoal)),
    h("p.text", `${started.repair ? "A repair of step" : "Step"} ${started.step}: ${started.step_text}`),
    costs(node.metrics),
    facts({ ...tallies(node.metrics), "Round budget": limit && rounds > 0 && meter(rounds, limit) }),
    finished &&
      section(
        finished.by === "runtime" ? "The runtime ended it" : "The model ended it",
        h(".card.claim", h("b.mono", action), h("blockquote", finished.summary)),
      ),
    node.all("memory.saved").map(({ memory }) => section("Saved to memory", members(memory))),
    contents(run, node, "What happened"),
    saved && section("Checkpoint", quiet(`${count(saved.files, "file")} kept, ${number(saved.left_out)} left out.`)),
  ];
}

export function signalDetail(run, node) {
  return [heading(node, node.label), signalStory(run, node)];
}

/** What was asked of a person, and what they answered. */
export function signalStory(run, { events, told }) {
  const asked = events.find((event) => ["signal.awaited", "approval.requested"].includes(event.type));
  const answer = events.find((event) => event.type === "signal.received");
  const call = asked?.held_call ?? (asked?.tool && asked);
  const [yes, no] = answer?.kind === "approval" ? ["approved", "denied"] : ["granted", "rejected"];
  const counted = () =>
    answer.kind === "unclear"
      ? "neither a yes nor a no"
      : h(`b.${answer.granted ? "good" : "bad"}`, answer.granted ? yes : no);
  const late = () => `${answer.granted ? "yes" : "no"}, too late to count: the first answer stands`;
  return [
    facts({
      Answer: answer?.kind !== "say" && (!answer ? "none" : answer.too_late ? late() : counted()),
      From: answer?.sender,
      "Sent to the worker": answer?.kind === "say" && firstSent(run, told),
      Waited: asked && answer && duration((new Date(answer.time) - new Date(asked.time)) / 1000),
      "Call id": call && h("span.mono", call.call_id),
      "Held because": asked?.reason,
    }),
    asked?.summary && section("The worker said", h("p.text", asked.summary)),
    call && section(`The held call to ${call.tool}`, heldCall(call.arguments, call.diff)),
    answer?.message && section("Message", code(answer.message)),
  ];
}

export function noteDetail(run, node) {
  const fields = ({ seq, time, type, role, turn, round, ...rest }) => section(type, members(rest));
  return [heading(node, node.label), node.events.map(fields)];
}

export function decisionDetail(run, node) {
  const [{ path, pointer, answers, chosen, how }] = node.events;
  const listed = answers.map((answer) => code(answer));
  return [
    heading(node, node.label),
    facts({ File: h("span.mono", path), Field: pointer ? h("span.mono", pointer) : null, How: how }),
    answers.length > 0 && section("What the model answered", listed),
    section("What the runtime chose", chosen == null ? quiet("Nothing.") : code(chosen)),
  ];
}

export function endDetail(run, node) {
  const [{ error, assurance, answer, checked_by }] = node.events;
  return [
    heading(node, node.label),
    error && notice("bad", h("b.mono", error.code), h("br"), error.message),
    assurance && h("p.text", assurance),
    checked_by.length > 0 && facts({ "Checked by": checked_by.join(", ") }),
    answer && section("Answer, unchecked", code(answer, { whole: true })),
  ];
}
