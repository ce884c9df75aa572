"""One attempt at one round: send the transcript, record the exact bytes both ways, and read the reply."""

import asyncio
import re
import secrets
import string

import structlog

from activities.model.providers.arguments import read_arguments
from activities.model.providers.choices import Choices
from activities.model.providers.dialect import Prompt, author
from activities.model.providers.draft import RawCall
from activities.model.providers.leaks import real_names, tool_name
from activities.model.providers.odds import odds_of
from activities.model.providers.reply import parse_response
from activities.model.providers.stream import StreamReader
from activities.model.providers.transport import Exchange, dialect_of, request_body
from activities.runtime import telemetry
from activities.runtime.heartbeats import report_progress
from activities.runtime.host import Host, Run
from sklo import jsontext
from sklo.history.messages import Message, PastCall, Reasoning, ToolCall, Transcript, estimate_tokens
from sklo.history.protocol import MAX_REPLY_CHARS
from sklo.history.rounds import Fault, ModelRequest, ModelResult, Progress, Usage
from sklo.record import Ref
from sklo.store.transcripts import Chain
from sklo.text import clip, well_formed

log = structlog.get_logger()

_LIVE_CHARS = 4000
_WITHHELD = b"[redacted: a configured credential was spread over several chunks of this response]"
_CUT_OFF = "the reply reached the token limit inside this call, so it may be incomplete. Send less at once."
_LEAST_OUTPUT = 1024
_THINNEST_TOKEN = 6
"""Characters a token, above which a server's count must be leaving out its cached tokens."""


async def call_model(host: Host, request: ModelRequest) -> ModelResult:
    attempt = _Attempt(host, host.run(request.setup), request)
    with telemetry.chat_span(attempt.role) as record:
        record(result := await attempt.make())
    log.info(
        "provider.response",
        **request.at.model_dump(),
        attempt=request.attempt,
        status=result.status,
        seconds=result.seconds,
        fault=result.fault and result.fault.message,
    )
    return result


class _Attempt:
    def __init__(self, host: Host, run: Run, request: ModelRequest) -> None:
        self.host, self.run, self.request = host, run, request
        role = run.setup.config.roles[request.at.role]
        self.choices = Choices(role, request, run.quirks[request.at.role])
        self.role = self.choices.role
        self.tools = {tool.name: tool for tool in run.setup.offered(request.at.role)}
        self.stream = StreamReader(dialect_of(role), self.tools if request.with_tools else ())
        self.exchange = Exchange(self.role, run.setup.config.limits, self.stream)
        self.stored: Ref | None = None
        self.queued = False

    async def make(self) -> ModelResult:
        report_progress(self._progress)
        chain, prompt, body = await asyncio.to_thread(self._compose)
        line = self.host.queue(self.role.endpoint or "", self.run.setup.config.limits.requests_per_endpoint)
        self.queued = True
        try:
            async with line:
                self.queued = False
                await self.exchange.send(self.host.http, body.encode(), self.request.kind)
        except asyncio.CancelledError:  # What had arrived by then belongs on the record too.
            self.exchange.fault = Fault(kind="transient", message="the request was stopped by a cancel or a shutdown")
        return await asyncio.to_thread(self._record, chain, prompt, len(body))

    def _compose(self) -> tuple[Chain, Prompt, str]:
        """Stores the request before it is sent."""
        request = self.request
        chain = self.host.transcripts.extend(request.transcript.head, self.run.masked(request.transcript.unsent))
        prompt = Prompt(
            role=self.role,
            system=self.run.setup.systems[request.at.role] if request.system is None else request.system,
            messages=[message for _, message in chain],
            tools=list(self.tools.values()) if request.with_tools else (),
            reply_schema=request.reply_schema and jsontext.parse(request.reply_schema),
            without=self.run.quirks[request.at.role].without,
            weighed=bool(request.weighed),
            output_limit=self._output_limit(),
        )
        body = request_body(prompt)
        self.stored = self.host.requests.save(body, request.transcript.request, chain)
        return chain, prompt, body

    def _output_limit(self) -> int | None:
        limit, context = self.run.setup.output_limits.get(self.request.at.role), self.role.context_size
        if not limit or not context:
            return limit
        return min(limit, max(context - self.request.transcript.tokens, _LEAST_OUTPUT))

    def _progress(self) -> Progress:
        def tail(pieces: list[str]) -> str:
            return self.run.credentials.mask_unfinished(well_formed("".join(pieces)))[-_LIVE_CHARS:]

        draft = self.stream.draft
        calls = [piece for call in draft.calls for piece in (f"\n{call.name} ", *call.pieces)]
        return Progress(
            request=self.stored,
            url=self.exchange.url,
            queued=self.queued,
            text=tail(draft.text + calls),
            reasoning=tail(draft.reasoning),
            chunks=draft.chunks,
        )

    def _record(self, chain: Chain, prompt: Prompt, sent_chars: int) -> ModelResult:
        store, exchange, mask = self.host.store, self.exchange, self.run.credentials.mask
        reply = parse_response(
            self.stream,
            exchange.status or 200,
            exchange.headers,
            token_limit=self.role.prediction_limit,
            context_size=self.role.context_size,
            attempt=self.request.attempt,
            reads=[name for name, tool in self.tools.items() if not tool.changes],
            schema_bound=bool(self.request.reply_schema),
        )
        error = str(self.stream.draft.error or self.stream.received[:20_000].decode(errors="replace"))
        fault = exchange.fault or self.choices.reconsider(prompt, reply, error) or reply.fault
        if reply.reasoning and self.run.setup.config.roles[self.request.at.role].thinking is False:
            reply.notes.append("the model reasoned although thinking is false: this server can't turn it off")
        text, reasoning = mask(reply.text), mask(reply.reasoning)
        calls = [] if fault else [self._call(c, reply.cut_off and c is reply.calls[-1]) for c in reply.calls]
        usage = self._usage()
        tokens = max(usage.prompt_tokens or estimate_tokens(sent_chars), sent_chars // _THINNEST_TOKEN)
        if not fault:
            made = tuple(past for _, past in calls)
            # Servers want back the reasoning of each reply in a stretch of tool use, and have no use for the rest.
            kept = self._reasoning(reasoning, reply.calls, made) if made or chain[-1][1].role == "tool" else None
            said = Message(role="assistant", content=text, calls=made or None, reasoning=kept)
            chain = self.host.transcripts.extend(chain[-1][0], [said])
            tokens += estimate_tokens(said.size)
        received = self._masked_response()
        shown = store.body(text) if text else None
        objects = "\n".join(map(jsontext.compact, jsontext.objects_in(text))) if shown and shown.sha256 else None
        overlong = len(objects or "") > 2 * MAX_REPLY_CHARS
        return ModelResult(
            transcript=Transcript(head=chain[-1][0], request=self.stored, tokens=tokens),
            url=exchange.url,
            response=store.put(received) if exchange.status else None,
            status=exchange.status,
            redacted=received != self.stream.received or None,
            text=shown,
            answer="" if overlong else objects,
            overlong=overlong or None,
            reasoning=store.body(reasoning) if reasoning else None,
            odds=odds_of(self.stream.draft.tokens, text) if text == reply.text else None,
            calls=tuple(call for call, _ in calls),
            finish_reason=self.stream.draft.finish_reason and mask(clip(self.stream.draft.finish_reason, 100)),
            normalised=tuple(reply.notes) or None,
            fault=fault and fault.model_copy(update={"message": self.run.credentials.mask_around_cuts(fault.message)}),
            usage=usage,
            seconds=round(exchange.seconds, 4),
            ttft_seconds=exchange.first_token_seconds and round(exchange.first_token_seconds, 4),
        )

    def _reasoning(self, text: str, calls: list[RawCall], made: tuple[PastCall, ...]) -> Reasoning | None:
        draft = self.stream.draft
        signatures = {past.id: call.signature for call, past in zip(calls, made, strict=True) if call.signature}
        plain = Reasoning(by=author(self.role), text=text, field=draft.reasoning_field)
        if not (draft.sealed or signatures):
            return plain if text else None
        sealed = well_formed(jsontext.compact({**plain.model_dump(), "sealed": draft.sealed, "signatures": signatures}))
        # Masking would break the seal, so what holds a credential is not kept.
        return Reasoning.model_validate_json(sealed) if self.run.credentials.mask(sealed) == sealed else plain

    def _call(self, raw: RawCall, cut_off: bool) -> tuple[ToolCall, PastCall]:
        store, mask = self.host.store, self.run.credentials.mask
        name, written, notes = clip(mask(raw.name), 200), mask(raw.arguments), list(dict.fromkeys(raw.notes))
        if (bare := tool_name(name, self.tools)) != name:
            name, notes = bare, [*notes, f"took the name {name!r} as {bare!r}"]
        arguments = read_arguments(written, self.tools.get(name))
        problem = _CUT_OFF if cut_off else arguments.problem
        if name not in self.tools:
            problem = f"no tool of that name is offered.{real_names(name, self.tools)}"
        parsed = None if arguments.value is None else jsontext.compact(arguments.value)
        call = ToolCall(
            id=_new_call_id(),
            name=name,
            arguments=None if parsed is None else store.body(parsed),
            raw_arguments=None if written == parsed else store.body(written),
            normalised=tuple(clip(note, 200) for note in (notes + arguments.notes)[:20]) or None,
            problem=problem,
        )
        # Servers refuse a history with a name or arguments that they couldn't have produced.
        safe_name = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:64] or "unnamed"
        return call, PastCall(id=call.id, name=safe_name, arguments=arguments.value or {})

    def _usage(self) -> Usage:
        """The provider's figures. Without its timing, generation is timed from the first token to the last."""
        usage, exchange = self.stream.draft.usage, self.exchange
        if usage.generation_seconds or exchange.first_token_seconds is None:
            return usage
        streamed = exchange.last_token_seconds - exchange.first_token_seconds
        return usage.model_copy(update={"generation_seconds": round(streamed or exchange.seconds, 4)})

    def _masked_response(self) -> bytes:
        credentials, draft = self.run.credentials, self.stream.draft
        tokens = [token.text("token") for token in draft.tokens]
        for pieces in (draft.text, draft.reasoning, tokens, *(call.pieces for call in draft.calls)):
            if credentials.mask(joined := "".join(map(credentials.mask, pieces))) != joined:
                return _WITHHELD
        return credentials.mask_bytes(bytes(self.stream.received))


def _new_call_id() -> str:
    """Nine letters and digits, the only form that Mistral's templates take."""
    return "".join(secrets.choice(string.ascii_lowercase + string.digits) for _ in range(9))
