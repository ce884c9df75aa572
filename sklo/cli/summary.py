"""A report, as a person reads it."""

import shlex
from collections import Counter
from collections.abc import Sequence
from typing import TextIO

from pydantic import TypeAdapter

from sklo import jsontext
from sklo.cli.doubts import print_doubt
from sklo.cli.lines import describe_violation
from sklo.cli.output import Tone, duration, figure, indented, say, table
from sklo.history.review import Doubt
from sklo.record import JsonObject
from sklo.store.changes import Change
from sklo.text import count, one_line
from sklo.trace.metrics import Counters
from sklo.trace.report import Report, Status

_TONES: dict[Status, Tone] = {"completed": "good", "failed": "bad", "cancelled": "warn", "waiting": "warn"}
_COLUMNS = {
    "turns": "turns",
    "rounds": "rounds",
    "calls": "tool_calls",
    "retries": "retries",
    "repairs": "repairs",
    "false": "false_claims",
    "prompt": "prompt_tokens",
    "cached": "cached_tokens",
    "output": "output_tokens",
    "total": "total_tokens",
    "model s": "provider_seconds",
    "tool s": "tool_seconds",
    "TTFT s": "ttft_seconds",
    "tok/s": "tokens_per_second",
}


def print_outcome(report: Report) -> None:
    """The outcome first, then what stands behind it."""
    labels = (" [scripted model]" if report.scripted else "") + (" [guided]" if report.guided else "")
    say(f"{report.status.capitalize()}{labels}: {report.id}", _TONES.get(report.status, "bold"))
    if report.error:
        say(f"  {report.error.code}: {report.error.message}", "bad")
    for line in (report.doing, report.assurance):
        if line:
            say(f"  {line}", "bold")
    if report.sent_to:
        say(f"  Text from this run left this machine, for {', '.join(report.sent_to)}.", "warn")
    if report.summary and not report.waiting_for:
        say(f"  Last summary: {one_line(report.summary, 2000)}")
    for artifact in report.artifacts:
        passed = f"{figure(artifact.size)} bytes, sha256 {(artifact.sha256 or '')[:12]}"
        state = count(len(artifact.violations), "violation") if artifact.violations else passed
        say(f"  {report.config.get('work_dir')}/{artifact.path} ({state if artifact.checked else 'not checked yet'})")
        if artifact.values:
            authors = Counter(value.by for value in artifact.values)
            unsourced = sum(not value.source and value.by != "person" for value in artifact.values)
            parts = [f"{number} by the {by}".replace("the person", "a person") for by, number in authors.items()]
            parts += [f"{unsourced} with no source"] if unsourced else []
            say(f"    {count(len(artifact.values), 'value')}: {', '.join(parts)}", "dim")
        if values := list(dict.fromkeys(found.value for found in artifact.unsupported)):
            say(f"    in no evidence: {one_line(', '.join(values), 400)}", "warn")
    for violation in report.violations[:20]:
        say(f"    {describe_violation(violation, 300)}", "bad")
    issues = (report.verdict or {}).get("issues")
    for issue in issues if isinstance(issues, list) else ():
        if isinstance(issue, dict):
            say(f"    validator on {issue['artifact'] or 'the run'}: {one_line(str(issue['problem']), 300)}", "warn")
    if report.waiting_for and report.waiting_for["kind"] == "review":
        _print_doubts(report.id, report.waiting_for)
    if report.changes:
        run = shlex.quote(report.id)
        undo = "since undone" if report.undone else f"`sklo undo {run}`"
        say(f"  Changed {count(len(report.changes), 'file')} (`sklo diff {run}`, {undo}):")
        print_changes(report.changes, indent=4)
    metrics = report.metrics
    counted = {"turn": metrics.turns, "round": metrics.rounds, "tool call": metrics.tool_calls}
    counted |= {"runtime call": metrics.runtime_calls} if metrics.runtime_calls else {}
    counted |= {"repair": metrics.repairs, "false claim": metrics.false_claims}
    figures = [count(number, noun) for noun, number in counted.items()]
    say(f"  {', '.join(figures)}, {figure(metrics.total_tokens)} tokens, {duration(report.seconds)}", "dim")
    if report.status in ("failed", "cancelled"):
        run = shlex.quote(report.id)
        say(f"  See what happened with `sklo trace {run}`; go on with `sklo retry {run}`.", "dim")


def print_changes(changes: Sequence[Change], indent: int = 2) -> None:
    for change in changes[:20]:
        say(indented(f"{change.change:9}{change.path}", indent))
    if len(changes) > 20:
        say(indented(f"and {len(changes) - 20:,} more, which --json lists", indent), "dim")


def print_wait(run_id: str, waiting: JsonObject, to: TextIO | None = None) -> None:
    """What a person is asked to decide, whole, and the commands that decide it."""
    if waiting["kind"] == "review":
        return  # The outcome has them.
    run = shlex.quote(run_id)
    call = waiting if waiting["kind"] == "approval" else waiting["held_call"]
    if waiting.get("summary"):
        say(indented(f"The worker says: {waiting['summary']}", 2), to=to)
    if isinstance(call, dict):
        say(f"  Held: {call['tool']} with the arguments", to=to)
        say(indented(jsontext.pretty(call["arguments"])), to=to)
    for line in str(waiting["diff"] or "").splitlines():
        say(f"    {line}", diff_tone(line), to)
    if waiting["kind"] == "approval":
        say(f"  sklo approve {run} {waiting['call_id']}   or   sklo deny {run} {waiting['call_id']}", "bold", to)
    else:
        name = shlex.quote(str(waiting["name"]))
        say(f"  sklo signal {run} {name}   or   sklo reject {run} {name}", "bold", to)


def _print_doubts(run_id: str, waiting: JsonObject) -> None:
    doubts, run = TypeAdapter(list[Doubt]).validate_python(waiting["doubts"]), shlex.quote(run_id)
    for doubt in doubts[:20]:
        print_doubt(doubt)
    given = f"   or   sklo review {run} --set {shlex.quote(doubts[0].address + '=VALUE')}"
    say(f"  sklo review {run}{'' if doubts[0].sha256 else given}   or   sklo review {run} --accept", "bold")


def diff_tone(line: str) -> Tone:
    return "good" if line.startswith("+") else "bad" if line.startswith("-") else "dim"


def print_details(report: Report) -> None:
    say(f"\nGoal: {one_line(str(report.config.get('goal')), 500)}")
    for number, step in enumerate(report.steps, 1):
        say(f"  [{'x' if step.done else ' '}] {number}. {one_line(step.text)}")
    for key, text in report.memory.items():
        say(f"  memory {key}: {one_line(text, 200)}", "dim")
    if spent := [f"{allowance.used} of {allowance.limit} {name}" for name, allowance in report.budget_used.items()]:
        say(f"Budget used: {', '.join(spent)}")
    say()
    metrics = report.metrics
    print_counters(
        {**metrics.by_role, **{f"({model})": own for model, own in metrics.by_model.items()}, "all": metrics}
    )


def print_counters(rows: dict[str, Counters]) -> None:
    cells = [[name, *(getattr(counters, field) for field in _COLUMNS.values())] for name, counters in rows.items()]
    table(["", *_COLUMNS], cells)
