"""One worker turn, from its opening message to its checkpoint."""

from sklo.errors import RunError
from sklo.history.checkpoints import CheckpointRequest
from sklo.history.events import TurnFinished, TurnStarted
from sklo.history.messages import Transcript
from sklo.history.operations import CHECKPOINT
from sklo.history.protocol import AgentTurn, InvalidReply, read_reply
from sklo.history.rounds import ModelResult
from sklo.history.state import Claim, StepRecord
from sklo.text import clip
from workflows import endings, guidance, memory, moves, prompts, signals
from workflows.dialogue import converse, text_of
from workflows.runtime import Runtime, perform

MAX_OWED = 200


async def take_turn(run: Runtime) -> Claim:
    """Begins a turn, or goes on with the one that is open."""
    if not run.state.in_turn:
        _begin(run)
    _open_transcript(run)
    claim = await _work(run)
    await finish(run, claim)
    return claim


def _begin(run: Runtime) -> None:
    state, talk, budget = run.state, run.state.worker, run.config.budget
    if state.spent.turns >= budget.turns and not state.must_hear:  # A person's words always get their turn.
        raise RunError("budget_exhausted", endings.out_of_turns(budget.turns, state))
    run.renew_if_long()
    state.turn, state.in_turn, state.acted = state.turn + 1, True, False
    state.spent.turns += 1
    talk.repeats.idle_turns += 1  # Any call sets it back.
    talk.round = talk.rounds_used = 0
    talk.correcting = talk.wrapping_up = False
    started = TurnStarted(step=state.step + 1, step_text=run.step.text, repair=bool(state.repair))
    run.note(started.model_copy(update={"role": "worker", "turn": state.turn, "round": 0}))
    if not _open_transcript(run):
        is_follow_up = state.turn == 1  # The transcript is an earlier run's, and the goal is new.
        talk.transcript = talk.transcript.tell(_recap(run) if is_follow_up else prompts.next_turn(state))
    state.briefed_step = state.step


def _open_transcript(run: Runtime) -> bool:
    """Begins an empty transcript with all that the worker has to know. False if it isn't empty."""
    talk = run.state.worker
    if talk.transcript.head or talk.transcript.unsent:
        return False
    talk.transcript = Transcript(tokens=run.prepared.overhead_tokens["worker"]).tell(_recap(run))
    return True


def _recap(run: Runtime) -> str:
    return prompts.recap(run.config, run.state, run.inputs, run.prepared.schemas)


async def _work(run: Runtime) -> Claim:
    """The turn's rounds. `converse` makes them and their calls, and comes back here for what is the worker's own."""
    state, talk = run.state, run.state.worker

    async def before_round() -> Claim | None:
        """A claim, if guidance has ended the turn in the model's place."""
        if talk.round:
            run.renew_if_long()
        signals.deliver(run)
        if "worker" in state.toolless and run.has_tools("worker") and not guidance.is_available(run):
            raise RunError("provider_rejected", endings.no_tool_support(run.config))
        return None if talk.wrapping_up or talk.moves else await guidance.before_round(run)

    def schema() -> str | None:
        return None if run.config.ask else moves.replies(run)

    claim = await converse(run, talk, lambda result: _read(run, result), schema, before_round)
    if not claim and run.config.ask:
        raise RunError("budget_exhausted", endings.out_of_turns(1, state))
    return claim or Claim(reply=AgentTurn(action="continue", summary="The turn used up its rounds."), by="runtime")


def _read(run: Runtime, result: ModelResult) -> Claim:
    """The reply, if it is one that is legal at this point of the run."""
    config, state = run.config, run.state
    if config.ask:  # `sklo ask`, whose reply is prose.
        return Claim(reply=AgentTurn(action="complete", summary=clip(text_of(result), 2000)), answer=result.text)
    reply = read_reply(AgentTurn, text_of(result))
    if reply.signal and run.gates and reply.signal not in run.gates:
        names = ", ".join(f'"{name}"' for name in run.gates)
        raise InvalidReply(f'there is no signal "{reply.signal}". The signals are, exactly: {names}')
    if claimed_input := next((path for path in reply.artifacts if path in run.inputs), None):
        raise InvalidReply(f'"{claimed_input}" is an input, which can\'t be an artifact')
    if len({*state.owed, *reply.artifacts}) > MAX_OWED:
        raise InvalidReply(f"a run has at most {MAX_OWED} artifacts")
    memory.require_room(run, reply.memory)
    return Claim(reply=reply)


async def finish(run: Runtime, claim: Claim) -> None:
    """Ends the turn, not the run: the claim is recorded, and left for the loop to act on."""
    state, reply = run.state, claim.reply
    where = run.position(state.worker, last=True).model_dump()
    memory.save(run, reply.memory)
    state.owed = list(dict.fromkeys([*state.owed, *reply.artifacts]))
    state.summary = reply.summary
    state.records.setdefault(state.step, StepRecord()).summary = clip(reply.summary, 1000)
    state.claim, state.in_turn, state.repair = claim, False, None
    run.note(TurnFinished(**reply.model_dump(exclude={"memory"}), by=claim.by, **where))
    run.show()
    if not run.config.ask:
        await checkpoint(run)


async def checkpoint(run: Runtime) -> None:
    request = CheckpointRequest(setup=run.prepared.setup, state=run.state)
    run.state.snapshot = (await perform(CHECKPOINT, request, f"checkpoint after turn {run.state.turn}")).snapshot
