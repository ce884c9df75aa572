"""Each event as a line that a person reads."""

from sklo.cli.output import Tone, figure, indented
from sklo.history import events as ev
from sklo.history.grounding import Violation
from sklo.text import count, one_line

Line = tuple[str, Tone]
_LISTED = 10


def describe(event: ev.Event) -> Line:
    return _of_the_model(event) or _of_the_checks(event) or _of_people(event) or _of_the_run(event)


def describe_violation(violation: Violation, limit: int) -> str:
    """A failed check command, for one, names no file."""
    file = f"{violation.artifact}:{violation.line}" if violation.line else violation.artifact
    where, message = f"{file} {violation.pointer}".strip(), one_line(violation.message, limit)
    return f"{where}: {message}" if where else message


def _of_the_model(event: ev.Event) -> Line | None:
    match event:
        case ev.ProviderRequest():
            aside = ", aside," if event.aside else ""
            return f"  {event.role} asks {event.model}{aside} at {event.url} (attempt {event.attempt})", "dim"
        case ev.ProviderResponse(fault=fault) if fault:
            return f"  {event.role}: no usable reply, {fault.message}", "warn"
        case ev.ProviderResponse():
            tokens = f"{figure(event.prompt_tokens)} tokens in, {figure(event.output_tokens)} out"
            return f"  {event.role} round {event.round}: {tokens}, {event.seconds or 0:.1f} s", "dim"
        case ev.ProviderWaiting():
            return f"  waiting {event.seconds:g} s for the model server: {event.reason}", "warn"
        case ev.ReplyRejected():
            return f"  invalid reply: {event.problem}", "warn"
        case ev.ToolCalled():
            arguments = one_line(event.raw_arguments.text, 110) if event.raw_arguments else ""
            by = "runtime: " if event.type == "runtime.tool_call" else ""
            return f"  {by}{event.name} {arguments}", "plain"
        case ev.ToolReturned():
            return (
                f"    {'ok' if event.ok else 'failed'}: {one_line(event.output.text, 110)}",
                "dim" if event.ok else "warn",
            )
        case ev.ContextCompacted():
            return f"  context compacted from about {event.tokens_before:,} to {event.tokens_after:,} tokens", "dim"
    return None


def _of_the_checks(event: ev.Event) -> Line | None:
    match event:
        case ev.AssertionsChecked() if event.violations:
            rows = [describe_violation(violation, 200) for violation in event.violations]
            skipped = "".join(f"\n    {path}: skipped {', '.join(names)}" for path, names in event.skipped.items())
            return f"  assertions: {count(event.total, 'violation')}\n{_listed(rows, event.total)}{skipped}", "bad"
        case ev.AssertionsChecked():
            paths = ", ".join(artifact.path for artifact in event.artifacts)
            return (f"  assertions passed: {paths}", "good") if paths else ("  no artifact to check", "dim")
        case ev.VerdictGiven():
            rows = [f"{issue.artifact}: {one_line(issue.problem, 300)}" for issue in event.issues]
            head = f"  validator (advisory): {event.verdict}" if event.advisory else f"  validator: {event.verdict}"
            return f"{head}\n{_listed(rows, len(rows))}".rstrip(), "good" if event.verdict == "pass" else "bad"
        case ev.ClaimRefused():
            return f"  the {event.by}'s {event.action!r} is refused", "warn"
        case ev.RepairRequested():
            return f"  repair requested: {one_line(event.message, 200)}", "warn"
    return None


def _of_people(event: ev.Event) -> Line | None:
    match event:
        case ev.SignalAwaited():
            return f"Waiting for the signal {event.name!r}", "warn"
        case ev.ApprovalRequested():
            return f"Waiting for approval of {event.tool} ({event.call_id}): {event.reason}", "warn"
        case ev.ReviewRequested():
            return f"Waiting for a review of {count(len(event.doubts), 'doubt')}", "warn"
        case ev.ReviewTaken():
            return f"{event.sender or 'A person'} answered {', '.join(one.address for one in event.answers)}", "plain"
        case ev.SignalReceived(too_late=True):
            answer = f"{'yes' if event.granted else 'no'} to {event.call_id or event.name!r}"
            return f"{event.sender} said {answer} too late: the first answer stands", "warn"
        case ev.SignalReceived(kind="say"):
            when = f", after round {event.during.round} was sent" if event.during else ""
            return f"{event.sender} says{when}: {one_line(event.message or '', 300)}", "plain"
        case ev.SignalReceived(kind="approval" | "review" | "unclear"):
            return f"{event.sender} sent {event.name} {event.call_id or ''}".rstrip(), "dim"
        case ev.SignalReceived():
            said = f": {one_line(event.message, 300)}" if event.message else ""
            return (
                f"Signal {event.name!r} {'granted' if event.granted else 'rejected'} by {event.sender}{said}",
                "plain",
            )
        case ev.ApprovalDecided():
            return f"Call {event.call_id} {'approved' if event.approved else 'denied'}", "plain"
    return None


def _of_the_run(event: ev.Event) -> Line:
    match event:
        case ev.RunCreated():
            scripted = " [scripted model]" if event.config.get("scripted") is True else ""
            return f"Goal{scripted}: {one_line(str(event.config.get('goal')), 300)}", "bold"
        case ev.PlanCreated():
            rows = [f"{n}. {one_line(step.text)}" for n, step in enumerate(event.steps, 1)]
            files = {"inputs": event.inputs, "artifacts": event.artifacts}
            rows += [f"{kind}: {', '.join(paths)}" for kind, paths in files.items() if paths]
            return f"Plan, from the {event.by}:\n" + indented("\n".join(rows), 2), "plain"
        case ev.TurnStarted():
            step = "repairing step" if event.repair else "step"
            return f"Turn {event.turn}, {step} {event.step}: {one_line(event.step_text, 90)}", "bold"
        case ev.TurnFinished():
            by = "runtime: " if event.by == "runtime" else ""
            return f"  {by}{event.action}: {one_line(event.summary, 200)}", "plain"
        case ev.StepFinished():
            return f"  step {event.step} is done", "good"
        case ev.GuidanceStarted():
            return f"  guidance: {event.reason}", "warn"
        case ev.GuidanceDecided():
            chosen = "" if event.chosen is None else f" = {one_line(event.chosen, 80)}"
            is_in_doubt = event.answers and event.chosen is None
            return f"  runtime: {event.path}{event.pointer}{chosen}: {event.how}", "warn" if is_in_doubt else "plain"
        case ev.MemorySaved():
            return f"  memory saved: {', '.join(event.memory)}", "dim"
        case ev.CheckpointSaved():
            left_out = f", {event.left_out} left out" if event.left_out else ""
            return f"  checkpoint: {count(event.files, 'file')}{left_out}", "dim"
        case ev.RunHandedOver():
            return f"Handed over to Sklo {event.version}", "bold"
        case ev.Warned():
            return f"warning: {event.message}", "warn"
        case ev.RunRetried():
            opened = {"correction": "Opened again for a correction", "audit": "Opened again for an audit"}
            return opened.get(event.reason, "Retried, with a fresh budget"), "bold"
        case ev.RunFinished():
            error = f": {event.error.code}: {event.error.message}" if event.error else ""
            return f"Run {event.status}{error}", "bold"
    return event.type, "dim"


def _listed(rows: list[str], total: int) -> str:
    more = [f"and {total - _LISTED} more"] if total > _LISTED else []
    return indented("\n".join([*(row.removeprefix(": ") for row in rows[:_LISTED]), *more]))
