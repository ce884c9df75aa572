"""Short requests that tell whether a model can serve as worker, and how good a validator it is."""

from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial

from activities.inquiries.inquiry import Answer
from activities.inquiries.judging import planted, questions
from activities.model.providers.dialect import ModelFacts, Prompt
from activities.model.providers.reply import Reply, parse_response
from activities.model.providers.stream import StreamReader
from activities.model.providers.transport import Exchange, describe, dialect_of, request_body
from activities.runtime.host import Host
from activities.tools.built_in import LOCAL_TOOLS
from sklo.config import Role, RunConfig
from sklo.history import protocol
from sklo.history.inspection import Diagnosis
from sklo.history.messages import Message, PastCall, ToolSpec

_NOTE = "The old host was atlas. The backups have moved to the host borealis."
_TASK = "Which host has the backups now? The answer is in notes.txt."
_WORKER = (
    'Use the tools to find the answer. Then reply with one JSON object: {"action": "complete", "summary": "the answer"}'
)
_VALIDATOR = (
    'Judge whether the statement agrees with the evidence. Reply with one JSON object: {"verdict": "pass" or "fail", '
    '"issues": [{"artifact": "statement", "problem": "...", "fix": "..."}]}'
)


async def probe(host: Host, config: RunConfig) -> AsyncIterator[Diagnosis]:
    tests = (("worker", config.roles.worker, _as_worker), ("validator", config.roles.validator, _as_validator))
    for name, role, test in tests:
        if not role.model or name not in config.active_roles:
            continue
        try:
            detail, cure = await test(_Model(host, config, role))
        except _NoReply as fault:
            cure = "Check the endpoint, the model's name and the key."
            yield Diagnosis(check=f"{name} probe", status="fault", detail=f"no reply: {fault}", cure=cure)
        else:
            yield Diagnosis(check=f"{name} probe", status="warning" if cure else "ok", detail=detail, cure=cure)


class _NoReply(Exception):
    pass


class _Model:
    def __init__(self, host: Host, config: RunConfig, role: Role) -> None:
        self.host, self.config, self.role, self._limits = host, config, role, config.limits
        self._role = role.model_copy(update={"prediction_limit": role.prediction_limit or 1500})

    async def reply(
        self, system: str, messages: list[Message], *tools: ToolSpec, temperature: float | None = None
    ) -> Reply:
        role = self._role
        role = role if role.temperature is not None else role.model_copy(update={"temperature": temperature})
        dialect = dialect_of(self._role)
        exchange = Exchange(self._role, self._limits, StreamReader(dialect, [tool.name for tool in tools]))
        await exchange.send(self.host.http, request_body(Prompt(role, system, messages, tools)).encode())
        reply = parse_response(exchange.stream, exchange.status or 200, exchange.headers)
        if (fault := exchange.fault or reply.fault) and fault.kind in ("transient", "permanent"):
            raise _NoReply(fault.message)
        return Reply(fault=fault) if fault else reply


async def _as_worker(model: _Model) -> tuple[str, str | None]:
    """What the model did, and a cure if that wasn't enough."""
    guide = 'Use it with guidance = "on" and declared inputs and artifacts, or choose a stronger model.'
    task = Message(role="user", content=_TASK)
    first = await model.reply(_WORKER, [task], LOCAL_TOOLS["read_file"].spec)
    if not any(call.name == "read_file" and "notes.txt" in call.arguments for call in first.calls):
        return "it didn't call the tool that it needed", guide
    call = PastCall(id="probe0001", name="read_file", arguments={"path": "notes.txt"})
    exchange = [
        Message(role="assistant", content="", calls=(call,)),
        Message(role="tool", content=_NOTE, call_id=call.id, tool=call.name),
    ]
    with suppress(protocol.InvalidReply):
        second = await model.reply(_WORKER, [task, *exchange], LOCAL_TOOLS["read_file"].spec)
        if "borealis" in protocol.read_reply(protocol.AgentTurn, second.text).summary.lower():
            return "it called a tool, used the result and kept to the protocol", None
    return "it called the tool, but then gave no valid, right reply", guide


async def _as_validator(model: _Model) -> tuple[str, str | None]:
    """Asks in the way that a run would, and keeps the score for the closing summaries of later runs."""
    cure = 'Give roles.validator a stronger model, or set validation = "advisory" or "off".'
    facts, judging = await describe(model.host.http, model.role), model.config.judging
    is_small = isinstance(facts, ModelFacts) and facts.is_small
    by_statement = judging == "statements" or (judging == "auto" and is_small)
    try:
        score = await planted.measure(partial(_statement_holds if by_statement else _verdict_passes, model))
    except protocol.InvalidReply as problem:
        return f"it gave no usable verdict: {problem}", cure
    planted.keep(model.host.store, model.role, score)
    return f"it {score.summary}", None if score.is_good else cure


async def _statement_holds(model: _Model, evidence: str, statement: str) -> bool:
    prompt = questions.supports(evidence, statement)
    reply = await model.reply(prompt.system, prompt.messages, temperature=0)
    if (holds := Answer(reply.text).yes) is None:
        raise protocol.InvalidReply(reply.fault.message if reply.fault else "it said neither yes nor no")
    return holds


async def _verdict_passes(model: _Model, evidence: str, statement: str) -> bool:
    case = Message(role="user", content=f"Evidence: {evidence}\nStatement: {statement}")
    if (reply := await model.reply(_VALIDATOR, [case])).fault:
        raise protocol.InvalidReply(reply.fault.message)
    return protocol.read_reply(protocol.Verdict, reply.text).verdict == "pass"
