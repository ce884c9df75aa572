"""Help for one round, by what is legal now. Once the model has moved, it is free again.

Where only one move is legal, the runtime takes it: it reads an input, waits at a gate, or has a file drafted from the
model's answers to small questions. Where several are, the model chooses, under a reply schema that allows no other.
"""

from sklo.config import Artifact
from sklo.contracts.formats import format_of
from sklo.history.events import GuidanceDecided, GuidanceStarted
from sklo.history.inquiries import Drafted, DraftRequest, Inquiry
from sklo.history.messages import Message, PastCall
from sklo.history.operations import DRAFT, READ_GOAL
from sklo.history.protocol import Action, AgentTurn
from sklo.history.review import Reviewable
from sklo.history.state import Claim, Repeats
from sklo.record import Body
from sklo.text import clip
from workflows import calls, moves, plans, prompts, review, signals
from workflows.inquiry import inquire, room_chars
from workflows.runtime import Runtime

_READ_CHARS = 6000
_FREE_ROUNDS = 2
"""A turn, for a model whose files are drafted. Left to itself, it wanders until its rounds run out."""
_FILES_OFFERED = 40
_FILES_ASKED_ABOUT = 10


async def before_round(run: Runtime) -> Claim | None:
    """Guides the next round if that is called for. Gives a claim if the runtime's moves have ended the turn."""
    state, help_, talk = run.state, run.state.help, run.state.worker
    if state.turn == 1 and not talk.round and not (state.owed and run.has_evidence) and _is_small_and_plain(run):
        await _take_files_if_only_read(run)
    reason, help_.stall = _reason(run), None
    if not reason:
        return None
    if not state.owed or not run.has_evidence:
        await plans.take_files_from_goal(run)
    state.guided = True
    run.note(GuidanceStarted(reason=reason, **run.position(talk).model_dump()))
    can_call = run.can_call("worker") and not help_.cannot_choose
    files = await plans.other_files(run, _FILES_OFFERED) if can_call and not run.has_evidence else ()
    must_choose = can_call and not run.has_evidence and bool(files or help_.has_called)
    goes_on_by_itself = can_call and run.config.guidance == "auto" and not drafts_for_the_model(run)
    if must_choose or (goes_on_by_itself and not _unfinished(run)):
        await _read_inputs(run, into_transcript=True)
        talk.moves = moves.legal_now(run, files, _unfinished(run))
        talk.transcript = talk.transcript.tell(prompts.choose_a_move(_unfinished(run)))
        return None
    await _read_inputs(run, into_transcript=False)
    talk.repeats = Repeats(refusals=talk.repeats.refusals)
    paths = _unfinished(run) or (_due(run) if state.objections or run.step.artifacts or len(state.steps) == 1 else [])
    return await (_write(run, paths) if paths else _answer(run))


def is_available(run: Runtime) -> bool:
    config = run.config
    allowed = config.guidance == "on" or (config.guidance == "auto" and "local" in config.sources("worker"))
    return allowed and not config.ask


def drafts_for_the_model(run: Runtime) -> bool:
    """Whether a small model has only files to make of its inputs. By itself it would skip evidence and count by eye."""
    owed = [run.artifact(path) for path in run.state.owed]
    return _is_small_and_plain(run) and bool(run.has_evidence and owed) and all(map(_is_made_afresh, owed))


def _is_made_afresh(artifact: Artifact) -> bool:
    """Source code, and a file that may stand as it is, are edited. A draft would replace them unseen."""
    is_data = format_of(artifact.path, artifact.contract is not None) or artifact.path.lower().endswith((".md", ".txt"))
    return bool(is_data) and not artifact.may_preexist


def _is_small_and_plain(run: Runtime) -> bool:
    is_plain = not run.config.checks and all(tool.source == "local" for tool in run.prepared.tools.values())
    return is_available(run) and "worker" in run.prepared.small and is_plain


async def _take_files_if_only_read(run: Runtime) -> None:
    """A goal that makes new files of existing ones needs no declarations. One that edits is left to the tools."""
    found = await plans.survey_goal(run)
    named = tuple(name for name in found.files if name not in (*run.inputs, *run.state.owed))
    if run.can_call("worker") and (found.absent or run.state.owed) and len(named) <= _FILES_ASKED_ABOUT:
        request = Inquiry(setup=run.prepared.setup, room_chars=0, sources=named)
        read = await inquire(run, run.state.worker, READ_GOAL, request, "read the goal")
        if read.only_reads and (named or run.has_evidence):
            await plans.take_files_from_goal(run)


def _reason(run: Runtime) -> str | None:
    state = run.state
    if not is_available(run):
        return None
    if run.config.guidance == "on":
        return "guidance is on"
    if not run.can_call("worker"):
        return "the model has no tool support"
    if drafts_for_the_model(run) and any(path not in state.help.drafted for path in _due(run)):
        return "the model is small, so it is asked for its files piece by piece"
    if drafts_for_the_model(run) and state.worker.rounds_used >= _FREE_ROUNDS:
        return "the model is small, and has not ended a step that owes no file"
    return state.help.stall


def _due(run: Runtime) -> list[str]:
    """The artifacts that this step owes. A later step that owes none has them only to check."""
    state = run.state
    return [path for path in state.owed if run.on_last_step or path in run.step.artifacts]


def _unfinished(run: Runtime) -> list[str]:
    state = run.state
    refused = {found.artifact for found in state.objections}
    if "worker" in run.prepared.small and any(found.assertion == "check" for found in state.objections):
        refused.update(state.help.rewrites)
    finished = set(state.help.drafted) if drafts_for_the_model(run) else set(state.written) - refused
    return [path for path in _due(run) if path not in finished]


async def _read_inputs(run: Runtime, *, into_transcript: bool) -> None:
    talk = run.state.worker
    for path in list(run.state.unread):
        call = calls.runtime_call("read_file", path=path)
        if into_transcript:
            past = PastCall(id=call.id, name=call.name, arguments={"path": path})
            talk.transcript = talk.transcript.add(Message(role="assistant", content="", calls=(past,)))
        await calls.make(run, talk, call, output_chars=_READ_CHARS, into_transcript=into_transcript)


async def _write(run: Runtime, paths: list[str]) -> Claim:
    state = run.state
    await signals.pass_gates(run)
    held: list[tuple[Reviewable, Drafted]] = []
    for path in paths:
        drafted = await _draft(run, path)
        if not (drafted.file and drafted.arguments):
            return _claim("fail", f"{path} was not written, since {drafted.doubt}")
        state.values = {name: one for name, one in (state.values | {path: drafted.file.values}).items() if one}
        if drafted.revises:  # Puts on record that the run has seen what it replaces.
            await calls.make(run, state.worker, calls.runtime_call("read_file", path=path), output_chars=_READ_CHARS)
        if drafted.doubts or state.reviewed:
            held.append((drafted.file, drafted))
        else:
            await _write_one(run, path, drafted.arguments)
    files = [file for file, _ in held]
    if state.reviewed:
        await review.amend(run, ())  # So that an answer which has lapsed settles nothing.
    await review.ask(run, files, [doubt for _, drafted in held for doubt in drafted.doubts])
    amended = await review.amend(run, files)
    for file, drafted in held:
        await _write_one(run, file.artifact.path, amended.get(file.artifact.path, drafted.arguments))
    return _claim(_done(run), f"The runtime asked the model for {', '.join(paths)} and wrote what it gave.")


async def _write_one(run: Runtime, path: str, arguments: Body | None) -> None:
    state, talk = run.state, run.state.worker
    outcome = await calls.make(run, talk, calls.runtime_call("write_file").model_copy(update={"arguments": arguments}))
    if not outcome.ok:
        signals.remember(run, f"Writing {path} failed. {outcome.output.text}")
        return
    state.help.rewrites[path] = state.help.rewrites.get(path, -1) + 1
    state.help.keep(path)
    state.objections = [found for found in state.objections if found.artifact != path]
    talk.transcript = talk.transcript.tell(prompts.written_for_you(path))


async def _answer(run: Runtime) -> Claim:
    """A step that owes no file gets a short answer."""
    drafted = await _draft(run, None)
    if drafted.answer is None:
        return _claim("fail", f"the step was not done, since {drafted.doubt}")
    run.state.worker.transcript = run.state.worker.transcript.tell(prompts.answered_for_you(drafted.answer))
    memory = {} if run.on_last_step else {f"step {run.state.step + 1}": clip(drafted.answer, 1500)}
    return Claim(reply=AgentTurn(action=_done(run), summary=drafted.answer, memory=memory), by="runtime")


async def _draft(run: Runtime, path: str | None) -> Drafted:
    state, talk = run.state, run.state.worker
    signals.deliver(run)
    request = DraftRequest(
        setup=run.prepared.setup,
        room_chars=room_chars(run, "worker"),
        sources=tuple(run.inputs or [name for name in state.owed if name in state.written and name != path]),
        said=tuple(state.heard),
        artifact=run.artifact(path) if path else None,
        step=run.step.text if len(state.steps) > 1 or run.config.steps else None,
        memory=state.memory,
        objections=tuple(
            found for found in state.objections if found.artifact == path or found.artifact not in state.owed
        ),
        rewrites=state.help.rewrites.get(path or "", 0),
        values=state.values.get(path or ""),
        validates=run.config.validation == "required" and run.judges_statements,
    )
    drafted = await inquire(run, talk, DRAFT, request, f"draft {path or 'an answer'}", run.renew_if_long)
    for decided in drafted.decided:
        run.note(GuidanceDecided(path=path or "", **dict(decided), **run.position(talk, last=True).model_dump()))
    return drafted


def _done(run: Runtime) -> Action:
    return "complete" if run.on_last_step else "step_done"


def _claim(action: Action, summary: str) -> Claim:
    return Claim(reply=AgentTurn(action=action, summary=summary), by="runtime")
