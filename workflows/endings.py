"""What a run tells its user when it ends: what stands behind a success, or what went wrong and what to try."""

from collections.abc import Sequence

from sklo.config import RunConfig
from sklo.history.events import VerdictGiven
from sklo.history.grounding import Violation
from sklo.history.review import Doubt
from sklo.history.setup import Prepared, Score
from sklo.history.state import Decision, RunState
from sklo.record import RoleName
from sklo.text import count, one_line

UNCHECKED = "Unchecked: this is the model's own answer, and nothing has tested it."
PLANNED = "Only planned: nothing was done or checked."
_UNMEASURED = "How many errors it catches has not been measured; `sklo doctor` does that."


def assurance(config: RunConfig, artifacts: int, verdict: VerdictGiven | None, score: Score | None) -> str:
    passed = [
        *([f"assertions on {count(artifacts, 'artifact')}"] if artifacts else []),
        *([count(len(config.checks), "check command")] if config.checks else []),
    ]
    if verdict and not verdict.advisory and verdict.verdict != "pass":
        return f"Let stand by a person, though the validator refused it. It passed {' and '.join(passed)}."
    if verdict and not verdict.advisory:
        both = " and ".join([*passed, f"the validator ({config.roles.validator.model})"])
        is_weak = not score.is_good if score else verdict.narrow
        measured = f"In `sklo doctor` it {score.summary}." if score else _UNMEASURED
        how = f", which judged {count(len(verdict.judged), 'statement')} one by one" if verdict.narrow else ""
        return f"{'Weakly validated' if is_weak else 'Validated'}: passed {both}{how}. {measured}"
    judged = {
        None: "Validation was off, so nothing judged whether the content is right.",
        "pass": "The validator passed it, but only as advice.",
        "fail": "The advisory validator FAILED it, which blocks nothing.",
        "unavailable": "The advisory validator gave no verdict.",
    }[verdict.verdict if verdict else None]
    if not passed:
        return f"Unchecked: there was no artifact for assertions to test. {judged}"
    return f"{'Checked' if config.checks else 'Assertions only'}: passed {' and '.join(passed)}. {judged}"


def reviewed(state: RunState, prepared: Prepared) -> str:
    """What people have answered, and what the threshold for the other values rests on."""
    given = f"A person gave or confirmed {count(len(state.reviewed), 'answer')}." if state.reviewed else ""
    if not any(path in state.values for path in state.help.drafted):
        return given
    labels = sum(found.labels for found in prepared.calibrations.values())
    rests = f"is calibrated on {count(labels, 'audited value')}" if labels else "is uncalibrated for this model"
    return f"{given} The threshold for a sure value {rests}.".lstrip()


def in_doubt(doubts: Sequence[Doubt]) -> str:
    listed = "; ".join(f"{doubt.address}: {one_line(doubt.reason, 200)}" for doubt in doubts[:5])
    cure = 'Leave out review = "never" to be asked, or set roles.expert or a stronger model.'
    return f"{count(len(doubts), 'doubt')} left: {listed.rstrip('.')}. {cure}"


def refusal_stands(objections: Sequence[Violation]) -> str:
    why = one_line(" ".join(found.message for found in objections), 1000)
    return f"the validator refused it, and the repair changed nothing: {why}"


def review_refused(sender: str | None, why: str) -> str:
    return f"A review{f' by {sender}' if sender else ''} was not taken: {why}"


def lapsed(addresses: Sequence[str]) -> str:
    return f"The inputs have changed, so these answers no longer count: {one_line(', '.join(addresses), 400)}"


def not_amended(path: str, why: str) -> str:
    return f"A person's answer could not be written to {path}, and is kept for a retry. {one_line(why, 400)}"


def gave_up(summary: str) -> str:
    return f"The worker gave up: {one_line(summary, 1000).rstrip('.')}. Remove the obstacle, or try another model."


def repair_loop(times: int, problem: str, account: str | None) -> str:
    cure = 'Try a clearer goal or roles.worker.instruction, guidance = "on", or a stronger model.'
    return _refused(f"The work was refused {times} times for the same reason", problem, account, cure)


def out_of_repairs(repairs: int, problem: str, account: str | None) -> str:
    cure = "Raise budget.repairs, or try a stronger model."
    return _refused(f"The work was still refused after {count(repairs, 'repair')}", problem, account, cure)


def work_refused(problems: int, first: str) -> str:
    return _refused(f"The files were refused, with {count(problems, 'problem')}. The first", first, None, "Mend them.")


def _refused(what: str, problem: str, account: str | None, cure: str) -> str:
    if account:
        cure = f'The worker says: "{one_line(account, 600)}" If the check can\'t pass here, mend that and retry. {cure}'
    return f"{what}: {one_line(problem, 400).rstrip('.')}. {cure}"


def inbox_full(text: str) -> str:
    return f"A message was not passed on, since too many were waiting. Send it again later: {one_line(text, 200)}"


def contract_unapplied(name: str) -> str:
    return f"The goal names the contract {name}, but no file is held to it. Pass --artifact PATH:{name}."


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


def no_tool_support(config: RunConfig) -> str:
    cure = "use `sklo run`, whose guidance needs none" if config.ask else 'set guidance = "on"'
    return f"The model {config.roles.worker.model} doesn't support tools. Choose one that does, or {cure}."


def unclear_signal(name: str, said: str | None) -> str:
    payload = f" ({one_line(said, 80)!r})" if said else ""
    return (
        f"The payload of the signal {one_line(name, 200)!r}{payload} is neither a yes nor a no, so it decides nothing. "
        'Send it again with no payload, or with {"approved": true} or {"approved": false} and any "message".'
    )
