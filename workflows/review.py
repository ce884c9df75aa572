"""What a run can't stand behind goes to a person. The run waits for the answers, and keeps them."""

from collections.abc import Sequence

from sklo.errors import RunError
from sklo.history.checks import ArtifactReport
from sklo.history.events import ReviewRequested, ReviewTaken, Warned
from sklo.history.operations import AMEND, FIND_SOURCES, TAKE_REVIEW
from sklo.history.review import Doubt, Reviewable, ReviewRequest, with_answers
from sklo.record import Body
from workflows import calls, endings, schedule, signals
from workflows.runtime import Runtime, perform


def checked(run: Runtime, reports: Sequence[ArtifactReport]) -> list[Reviewable]:
    return [report.reviewable(run.artifact(report.path), run.state.values.get(report.path)) for report in reports]


def left(run: Runtime, doubts: Sequence[Doubt]) -> list[Doubt]:
    return [doubt for doubt in doubts if not any(answer.settles(doubt) for answer in run.state.reviewed)]


async def ask(run: Runtime, files: Sequence[Reviewable], doubts: Sequence[Doubt]) -> None:
    """Returns once every doubt has an answer."""
    has_told = False
    while still := left(run, doubts):
        if run.config.review == "never" and not run.state.audited:
            raise RunError("in_doubt", endings.in_doubt(still))
        if not has_told:
            await schedule.release()
        if not run.state.reviews:
            run.note(ReviewRequested(doubts=tuple(still), files=tuple(files), turn=run.state.turn))
            await signals.until(run, lambda: bool(run.state.reviews), "A review", tell=not has_told)
            has_told = True
        await take(run, files, doubts)


async def take(run: Runtime, files: Sequence[Reviewable], doubts: Sequence[Doubt] = ()) -> None:
    """Holds what people have sent to the contract, and keeps what meets it."""
    state = run.state
    while state.reviews:
        asked = {"review": state.reviews[0], "doubts": tuple(left(run, doubts))}
        taken = await perform(TAKE_REVIEW, _request(run, files).model_copy(update=asked), "take a person's review")
        sender = state.reviews.pop(0).sender
        if taken.refusal:
            run.note(Warned(message=endings.review_refused(sender, taken.refusal)))
            continue
        state.reviewed = with_answers(state.reviewed, taken.answers)
        run.note(ReviewTaken(answers=taken.answers, sender=sender, turn=state.turn))


async def amend(run: Runtime, files: Sequence[Reviewable]) -> dict[str, Body]:
    """The writes that put people's answers into these files. An answer that was given on other inputs lapses."""
    state = run.state
    if not state.reviewed:
        return {}
    amended = await perform(AMEND, _request(run, files), "put people's answers into the files")
    if lapsed := [answer.address for answer in state.reviewed if answer.evidence != amended.evidence]:
        run.note(Warned(message=endings.lapsed(lapsed)))
        state.reviewed = [answer for answer in state.reviewed if answer.evidence == amended.evidence]
    return amended.writes


async def restore_answers(run: Runtime) -> None:
    """Whoever has written a file since, a person's values stand in it."""
    state = run.state
    files = [Reviewable(artifact=run.artifact(path)) for path in dict.fromkeys(one.artifact for one in state.reviewed)]
    for path, arguments in (await amend(run, files)).items():
        was_drafted = path in state.help.drafted
        await calls.make(run, state.worker, calls.runtime_call("read_file", path=path))  # A person may have edited it.
        call = calls.runtime_call("write_file").model_copy(update={"arguments": arguments})
        if not (outcome := await calls.make(run, state.worker, call)).ok:
            raise RunError("workspace_unavailable", endings.not_amended(path, outcome.output.text))
        if was_drafted:
            state.help.keep(path)


async def find_sources(run: Runtime, files: Sequence[Reviewable]) -> Sequence[Doubt]:
    """Records each value with its source. Gives those that a person has yet to confirm, if one is to confirm all."""
    state = run.state
    confirming = (run.config.review == "all" or state.audited) and not run.config.only
    if not (files := [file for file in files if confirming or file.has_values]):
        return ()
    more = {"transcripts": state.worker.heads, "confirming": confirming}
    found = await perform(FIND_SOURCES, _request(run, files).model_copy(update=more), "find each value's source")
    state.values |= found.values
    return found.unconfirmed


def _request(run: Runtime, files: Sequence[Reviewable]) -> ReviewRequest:
    answers = tuple(run.state.reviewed)
    return ReviewRequest(setup=run.prepared.setup, inputs=tuple(run.inputs), files=tuple(files), answers=answers)
