"""A few short requests that tell whether a model can serve as worker and as validator."""

from collections.abc import AsyncIterator
from contextlib import suppress

from activities.host import Host
from activities.providers.dialect import Prompt
from activities.providers.reply import Reply, read_reply
from activities.providers.stream import StreamReader
from activities.providers.transport import Exchange, dialect_of, request_body
from activities.tools.reading import READ_FILE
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
    'Judge whether the answer agrees with the note. Reply with one JSON object: {"verdict": "pass" or "fail", '
    '"issues": [{"artifact": "answer", "problem": "...", "fix": "..."}]}'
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
        self._host, self._limits = host, config.limits
        self._role = role.model_copy(update={"prediction_limit": role.prediction_limit or 1500})

    async def reply(self, system: str, messages: list[Message], *tools: ToolSpec) -> Reply:
        dialect = dialect_of(self._role)
        exchange = Exchange(self._role, self._limits, StreamReader(dialect, [tool.name for tool in tools]))
        body = request_body(Prompt(self._role, system, messages, tools))
        await exchange.send(self._host.http, body.encode())
        reply = read_reply(exchange.stream, exchange.status or 200, exchange.headers)
        if (fault := exchange.fault or reply.fault) and fault.kind in ("transient", "permanent"):
            raise _NoReply(fault.message)
        return Reply(fault=fault) if fault else reply


async def _as_worker(model: _Model) -> tuple[str, str | None]:
    """What the model did, and a cure if that wasn't enough."""
    guide = 'Use it with guidance = "on" and declared inputs and artifacts, or choose a stronger model.'
    task = Message(role="user", content=_TASK)
    first = await model.reply(_WORKER, [task], READ_FILE.spec)
    if not any(call.name == "read_file" and "notes.txt" in call.arguments for call in first.calls):
        return "it didn't call the tool that it needed", guide
    call = PastCall(id="probe0001", name="read_file", arguments={"path": "notes.txt"})
    exchange = [
        Message(role="assistant", content="", calls=(call,)),
        Message(role="tool", content=_NOTE, call_id=call.id, tool=call.name),
    ]
    with suppress(protocol.InvalidReply):
        second = await model.reply(_WORKER, [task, *exchange], READ_FILE.spec)
        if "borealis" in protocol.read_reply(protocol.AgentTurn, second.text).summary.lower():
            return "it called a tool, used the result and kept to the protocol", None
    return "it called the tool, but then gave no valid, right reply", guide


async def _as_validator(model: _Model) -> tuple[str, str | None]:
    cure = 'Give roles.validator a stronger model, or set validation = "advisory" or "off".'
    for answer, expected in (("borealis", "pass"), ("atlas", "fail")):
        case = Message(
            role="user", content=f"Note: {_NOTE}\nQuestion: Which host has the backups now?\nAnswer: {answer}"
        )
        reply = await model.reply(_VALIDATOR, [case])
        try:
            verdict = protocol.read_reply(protocol.Verdict, reply.text).verdict
        except protocol.InvalidReply as problem:
            return f"it gave no usable verdict: {reply.fault.message if reply.fault else problem}", cure
        if verdict != expected:
            return "it failed a right answer" if expected == "pass" else "it passed a wrong answer", cure
    return "it passed a right answer and failed a wrong one", None
