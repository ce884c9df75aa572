"""What an eval's workflow asks of its activities, and what they answer. History holds these."""

from typing import Literal

from sklo.history.operations import Operation
from sklo.history.setup import Resume
from sklo.record import JsonObject, Record

EVAL_WORKFLOW = "Evaluation"
SENDER = "sklo eval"

Outcome = Literal["right", "wrong", "asked", "failed"]
"""Completed with the right files; completed with wrong ones; left to a person, with a doubt; or none of these."""


class Sweep(Record):
    """The workflow's input. The plan itself, with the oracles, is in the eval's folder."""

    trials: int
    batch: int
    """How many trials one execution holds before it continues as new."""
    parallel: int = 1
    time_limit: float | None = None
    first: int = 0
    """The trial at which this execution takes over."""


class TrialRequest(Record):
    trial: int
    timed_out: bool = False
    asked: bool = False


class TrialRun(Record):
    run: str
    config: JsonObject
    resume: Resume | None = None


class WatchRequest(Record):
    trial: int
    seconds: float | None = None


class Answer(Record):
    """A Temporal signal for a run that waits."""

    name: str
    values: tuple[str, ...] = ()


class Sighting(Record):
    ended: bool = False
    asked: bool = False
    """Whether it has a doubt, which nobody answers in an eval."""
    answer: Answer | None = None
    seconds: float
    """How long the run was watched."""


class Verdicts(Record):
    """The validator's verdicts, by what the oracle says of the same files."""

    true_passes: int = 0
    false_passes: int = 0
    true_fails: int = 0
    false_fails: int = 0


class TrialResult(Record):
    trial: int
    outcome: Outcome
    error: str | None = None
    """Why the run didn't complete: its error code, `time_limit` or `cancelled`."""
    problems: tuple[str, ...] = ()
    """What the oracle found wrong with the files at the end, or with the first candidates of a run that asked."""
    confidence: float | None = None
    """That of its least sure value."""
    among_candidates: bool | None = None
    """For a run that asked: whether some choice among its candidates is right."""
    guided: bool = False
    false_claims: int
    verdicts: Verdicts
    tokens: int | None = None
    seconds: float
    """Spent in models and tools, so that an outage doesn't count."""


SET_UP_TRIAL = Operation("set_up_trial", TrialRequest, TrialRun)
WATCH_TRIAL = Operation("watch_trial", WatchRequest, Sighting)
SCORE_TRIAL = Operation("score_trial", TrialRequest, TrialResult)
