"""`sklo eval`."""

import math
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from sklo.board.address import eval_link
from sklo.cli.flags import ModelFlags, given_settings
from sklo.cli.notices import TerminalNotices
from sklo.cli.output import Json, Tone, duration, figure, print_json, say, table, warn
from sklo.cli.sweeping import reports, say_deleted
from sklo.client import launch
from sklo.client.runs import Runs
from sklo.errors import SkloError
from sklo.evals import evals
from sklo.evals import suite as suites
from sklo.evals.evals import Evaluation
from sklo.evals.records import Outcome
from sklo.evals.scores import EvalReport, Score, TrialStatus
from sklo.evals.statistics import Mean, Rate
from sklo.text import count, one_line

_TONES: dict[Outcome, Tone] = {"right": "good", "wrong": "bad", "asked": "plain", "failed": "warn"}
_EARLIER = "An earlier eval"


async def evaluate(
    suite: Path | None = None,
    /,
    *,
    task: list[str] | None = None,
    tag: list[str] | None = None,
    config: list[Path] | None = None,
    vary: list[str] | None = None,
    seeds: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    parallel: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=100))] = 1,
    time_limit: Annotated[float | None, Parameter(validator=validators.Number(gt=0, lte=1e9))] = None,
    model_flags: ModelFlags | None = None,
    eval_id: Annotated[str | None, Parameter(name="--id")] = None,
    show: Annotated[str | None, Parameter(group=_EARLIER)] = None,
    cancel: Annotated[str | None, Parameter(group=_EARLIER)] = None,
    delete: Annotated[str | None, Parameter(group=_EARLIER)] = None,
    list_all: Annotated[bool, Parameter(name="--list", group=_EARLIER)] = False,
    detach: bool = False,
    timeout: float | None = None,
    as_json: Json = False,
) -> int:
    """Run a suite's tasks under one or more configs, and report how often each is right. Ctrl-C detaches.

    Parameters
    ----------
    suite
        A folder of tasks, each a folder with a task.toml.
    task
        Only the tasks of this name or pattern.
    tag
        Only the tasks with this tag.
    config
        A TOML file of run settings to try, named after the file.
    vary
        KEY=A,B tries each value, such as guidance=off,auto.
    seeds
        Repeat everything with the seeds 1 to this.
    parallel
        How many runs go at once.
    time_limit
        Stop a run after this many seconds, and count it as failed.
    eval_id
        The new eval's id.
    show
        Follow an eval again, or print its report: an id, a unique prefix of it, or `last`.
    cancel
        Stop an eval, and keep its results so far.
    delete
        Delete an ended eval, its runs and their folders.
    list_all
        List the evals.
    detach
        Return at once.
    timeout
        Stop waiting after this many seconds and exit 3. The eval goes on.
    """
    if sum([suite is not None, show is not None, cancel is not None, delete is not None, list_all]) != 1:
        raise SkloError("Give a suite's folder, or one of --show EVAL, --cancel EVAL, --delete EVAL and --list.")
    notices = TerminalNotices()
    if list_all:
        return await _list(as_json)
    if delete is not None:
        evaluation = await evals.open_eval(await Runs.connect(), delete)
        return say_deleted(evaluation.plan.id, *await evaluation.delete(), as_json=as_json)
    if suite is not None:
        evaluation = await evals.start(
            suites.root_of(suite),
            suites.load(suite, task or (), tag or ()),
            suites.configs(config or (), given_settings(model_flags), vary or ()),
            notices,
            eval_id=eval_id,
            seeds=seeds,
            parallel=parallel,
            time_limit=time_limit,
        )
        await _announce(evaluation)
    else:
        evaluation = await evals.open_eval(await launch.connect_with_worker(None, notices), show or cancel or "")
        if cancel is not None:
            await evaluation.cancel()
        elif (await evaluation.report()).status == "running":
            await evals.bring_up(evaluation.plan, notices)
    report = await (evaluation.report() if detach else _follow(evaluation, timeout))
    if as_json:
        print_json(report.model_dump(mode="json"))
    elif detach and suite:
        say(report.id)
    else:
        _print_report(report)
    asked_for = "completed" if cancel is None else "cancelled"
    return 0 if detach or report.status == asked_for else 3 if report.status == "running" else 1


async def _announce(evaluation: Evaluation) -> None:
    plan = evaluation.plan
    sizes = f"{count(len(plan.trials), 'run')} of {count(len(plan.tasks), 'task')}"
    say(f"Eval {plan.id}: {sizes}. `sklo eval --show {plan.id}` follows it again.", "dim", sys.stderr)
    for warning in await launch.worker_warnings(evaluation.runs):
        warn(warning)


async def _follow(evaluation: Evaluation, timeout: float | None) -> EvalReport:
    """Prints a line as each trial ends."""
    shown: set[str | None] = set()
    async for report in reports(evaluation.report, timeout):
        for trial in report.trials:
            if trial.result and trial.run not in shown:
                shown.add(trial.run)
                progress = f"[{len(shown):{len(str(report.total))}}/{report.total}]"
                say(f"{progress} {_describe(trial, report)}", _TONES[trial.result.outcome], sys.stderr)
        if report.status != "running":
            break
    return report


def _describe(trial: TrialStatus, report: EvalReport) -> str:
    assert trial.result
    result = trial.result
    setting = [trial.config] if len(report.scores) > 1 else []
    if trial.seed is not None:
        setting.append(f"seed {trial.seed}")
    if result.error:
        why = result.error if result.problems else f"{result.error}, though its files are right"
    elif result.outcome == "asked":
        why = "its first candidates are right" if not result.problems else one_line("; ".join(result.problems), 200)
    else:
        why = one_line("; ".join(result.problems), 200)
    return f"{result.outcome:6} {trial.run} ({', '.join([*setting, duration(result.seconds)])}){why and f': {why}'}"


def _print_report(report: EvalReport) -> None:
    say(f"\nEval {report.id} is {report.status}: {report.done} of {report.total} runs in {duration(report.seconds)}.")
    if report.error:
        say(report.error, "bad")
    if scripted := [score.config for score in report.scores if score.scripted]:
        say(f"On a SCRIPTED model: {', '.join(scripted)}.", "warn")
    columns = [
        {
            "models": ", ".join(score.models),
            "right": _rate(score.right),
            "completed but wrong": _rate(score.wrong),
            "asked": _rate(score.asked),
            "failed": _rate(score.failed),
            "wrong, of those completed": _rate(score.wrong_of_completed),
            "asked, with the right candidates": _rate(score.among_candidates),
            "false claims caught": figure(score.false_claims),
            "validator's false passes": _rate(score.false_passes),
            "validator's false fails": _rate(score.false_fails),
            "tokens a run": _mean(score.tokens),
            "seconds a run": _mean(score.seconds),
        }
        for score in report.scores
    ]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    say()
    table(["", *(score.config for score in report.scores)], rows, text_columns=len(columns) + 1)
    for score in report.scores:
        _print_curve(score)
    say(f"\nIn brackets: 95% confidence intervals. Each run: {eval_link(report.id)}", "dim")


def _print_curve(score: Score) -> None:
    """The last point in each tenth of the runs."""
    if len(points := {math.ceil(point.accepted * 10): point for point in score.curve}) > 1:
        say(f"\nError against the share accepted, for {score.config}:")
        say("confidence  accepted  wrong", "dim")
        for point in points.values():
            bar = "#" * round(point.error * 50)
            say(f"{point.threshold:10.2f}  {point.accepted:8.0%}  {point.error:5.0%} {bar}".rstrip())


def _rate(rate: Rate) -> str:
    return f"{rate.count}/{rate.of} {rate.rate:.0%} [{rate.low:.0%}, {rate.high:.0%}]" if rate.of else "-"


def _mean(mean: Mean) -> str:
    return figure(mean.mean) + (f" [{figure(mean.low)}, {figure(mean.high)}]" if mean.low is not None else "")


async def _list(as_json: bool) -> int:
    listings = await evals.list_evals(await Runs.connect())
    if as_json:
        print_json([listing.model_dump(mode="json") for listing in listings])
    elif listings:
        rows = [[e.id, e.status, e.suite, f"{e.done}/{e.total}", duration(e.seconds)] for e in listings]
        table(["id", "status", "suite", "runs", "time"], rows, text_columns=3)
    else:
        say("There are no evals yet. Start one with `sklo eval SUITE`.")
    return 0
