"""What a run tells its user when it ends: what stands behind a success, or what went wrong and what to try."""

from sklo.config import RunConfig
from sklo.history.events import VerdictGiven
from sklo.history.state import Decision, RunState
from sklo.record import RoleName
from sklo.text import count, one_line

UNCHECKED = "Unchecked: this is the model's own answer, and nothing has tested it."
_WEAKLY = "That is the guided model itself, answering narrow questions, and a small one passes most wrong values."


def assurance(config: RunConfig, artifacts: int, verdict: VerdictGiven | None) -> str:
    passed = [
        *([f"assertions on {count(artifacts, 'artifact')}"] if artifacts else []),
        *([count(len(config.checks), "check command")] if config.checks else []),
    ]
    if verdict and not verdict.advisory:
        both = " and ".join([*passed, f"the validator ({config.roles.validator.model})"])
        return f"Weakly validated: passed {both}. {_WEAKLY}" if verdict.narrow else f"Validated: passed {both}."
    judged = {
        None: "Validation was off, so nothing judged whether the content is right.",
        "pass": "The validator passed it, but only as advice.",
        "fail": "The advisory validator FAILED it, which blocks nothing.",
        "unavailable": "The advisory validator gave no verdict.",
    }[verdict.verdict if verdict else None]
    if not passed:
        return f"Unchecked: there was no artifact for assertions to test. {judged}"
    return f"{'Checked' if config.checks else 'Assertions only'}: passed {' and '.join(passed)}. {judged}"


def gave_up(summary: str) -> str:
    return f"The worker gave up: {one_line(summary, 1000).rstrip('.')}. Remove the obstacle, or try another model."


def repair_loop(times: int, problem: str) -> str:
    return (
        f"The work was refused {times} times for the same reason: {one_line(problem, 400).rstrip('.')}. "
        'Try a clearer goal or roles.worker.instruction, guidance = "on", or a stronger model.'
    )


def out_of_repairs(repairs: int, problem: str) -> str:
    return (
        f"The work was still refused after {count(repairs, 'repair')}: {one_line(problem, 400).rstrip('.')}. "
        "Raise budget.repairs, or try a stronger model."
    )


def out_of_turns(turns: int, state: RunState) -> str:
    return (
        f"The worker used its {count(turns, 'turn')} and is on step {state.step + 1} of {len(state.steps)}. "
        "Raise budget.turns or budget.rounds_per_turn, or split the goal."
    )


def stalled(role: RoleName, how: str) -> str:
    cure = 'guidance = "on", another temperature' if role == "worker" else "another temperature"
    return f"The {role} {how}. Try {cure} or a stronger model."


def rejected(name: str, decision: Decision) -> str:
    by = f" by {decision.sender}" if decision.sender else ""
    why = f": {decision.message.rstrip('.')}" if decision.message else ""
    return f"The signal {name!r} was rejected{by}{why}. A retry asks for it again."


def overflow(role: RoleName, reason: str) -> str:
    return (
        f"The {role}'s prompt doesn't fit its context, and nothing more can be compacted ({reason.rstrip('.')}). "
        f"Raise roles.{role}.context_size and the server's own, or shorten the goal and the tools."
    )


def no_tool_support(config: RunConfig, reason: str) -> str:
    cure = "use `sklo run`, whose guidance needs none" if config.ask else 'set guidance = "on"'
    return f"The model {config.roles.worker.model} doesn't support tools ({reason}). Choose one that does, or {cure}."
