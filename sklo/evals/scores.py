"""An eval's report: each trial, and what the trials of each config add up to."""

from collections.abc import Callable, Sequence

from sklo.evals import statistics
from sklo.evals.records import Outcome, TrialResult
from sklo.evals.statistics import Mean, Rate
from sklo.evals.stored import Trial
from sklo.record import Record
from sklo.trace.report import Status


class TrialStatus(Trial):
    run: str | None = None
    """None until its run has started."""
    result: TrialResult | None = None


class Point(Record):
    """What would come of accepting every run whose values all have this confidence."""

    threshold: float
    accepted: float
    """As a share of all runs."""
    error: float
    """As a share of those."""


class Score(Record):
    config: str
    models: tuple[str, ...]
    scripted: bool
    runs: int
    right: Rate
    wrong: Rate
    asked: Rate
    failed: Rate
    wrong_of_completed: Rate
    among_candidates: Rate
    """Of the runs that asked, those in which a person had only to pick."""
    curve: tuple[Point, ...]
    false_claims: int
    false_passes: Rate
    """Of the validator's verdicts on wrong files."""
    false_fails: Rate
    """Of the validator's verdicts on right files."""
    tokens: Mean
    seconds: Mean


class EvalListing(Record):
    id: str
    status: Status
    suite: str
    started: str
    seconds: float
    done: int
    total: int


class EvalReport(EvalListing):
    error: str | None = None
    scores: tuple[Score, ...]
    trials: tuple[TrialStatus, ...]


def score(config: str, trials: Sequence[TrialStatus], models: Sequence[str], *, scripted: bool) -> Score:
    """What a config's finished trials add up to."""
    by_task: dict[str, list[TrialResult]] = {}
    for trial in trials:
        if trial.config == config and trial.result:
            by_task.setdefault(trial.task, []).append(trial.result)
    tasks = list(by_task.values())

    def rate(hits: Callable[[TrialResult], int], misses: Callable[[TrialResult], int]) -> Rate:
        return statistics.rate([(sum(map(hits, task)), sum(hits(r) + misses(r) for r in task)) for task in tasks])

    def share(outcome: Outcome) -> Rate:
        return rate(lambda result: result.outcome == outcome, lambda result: result.outcome != outcome)

    return Score(
        config=config,
        models=tuple(models),
        scripted=scripted,
        runs=sum(map(len, tasks)),
        right=share("right"),
        wrong=share("wrong"),
        asked=share("asked"),
        failed=share("failed"),
        wrong_of_completed=rate(lambda result: result.outcome == "wrong", lambda result: result.outcome == "right"),
        among_candidates=rate(lambda r: r.among_candidates is True, lambda r: r.among_candidates is False),
        curve=_curve([result for task in tasks for result in task]),
        false_claims=sum(result.false_claims for task in tasks for result in task),
        false_passes=rate(lambda result: result.verdicts.false_passes, lambda result: result.verdicts.true_fails),
        false_fails=rate(lambda result: result.verdicts.false_fails, lambda result: result.verdicts.true_passes),
        tokens=statistics.mean([[result.tokens for result in task if result.tokens is not None] for task in tasks]),
        seconds=statistics.mean([[result.seconds for result in task] for task in tasks]),
    )


def _curve(results: Sequence[TrialResult]) -> tuple[Point, ...]:
    """A run that completed with no value to settle is accepted at any threshold."""
    ranked = [(1 if r.confidence is None else r.confidence, bool(r.problems)) for r in results if r.outcome != "failed"]
    points = []
    for threshold in sorted({confidence for confidence, _ in ranked}, reverse=True):
        wrong = [is_wrong for confidence, is_wrong in ranked if confidence >= threshold]
        shares = {"accepted": len(wrong) / len(results), "error": sum(wrong) / len(wrong)}
        points.append(Point(threshold=threshold, **{name: round(share, 4) for name, share in shares.items()}))
    return tuple(points)
