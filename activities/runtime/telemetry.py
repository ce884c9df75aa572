"""Optional OpenTelemetry spans, named by the GenAI conventions. They carry figures, never prompts or arguments."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from hashlib import sha256
from urllib.parse import urlsplit

from opentelemetry import trace
from temporalio import activity

from sklo import __version__
from sklo.config import Role
from sklo.errors import RunError, SkloError
from sklo.history.calls import ToolOutcome
from sklo.history.checkpoints import FinishRequest
from sklo.history.messages import ToolCall
from sklo.history.rounds import ModelResult

_tracer = trace.get_tracer("sklo", __version__)
_making_root = ContextVar("making_root", default=False)


@contextmanager
def exporting() -> Iterator[None]:
    """Exports spans over OTLP/HTTP if one of OpenTelemetry's standard variables names an endpoint."""
    if not (os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT") or os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")):
        yield
        return
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
        from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
    except ImportError:
        raise SkloError("An OTLP endpoint is set, but the exporter is missing. Install Sklo's `otel` extra.") from None

    class RootsByRun(RandomIdGenerator):
        """A run's root is made last, on any worker, and has to get the ids that its children were given."""

        def generate_trace_id(self) -> int:
            return _root().trace_id if _making_root.get() else super().generate_trace_id()

        def generate_span_id(self) -> int:
            return _root().span_id if _making_root.get() else super().generate_span_id()

    service = {"service.name": os.environ.get("OTEL_SERVICE_NAME", "sklo"), "service.version": __version__}
    provider = TracerProvider(resource=Resource.create(service), id_generator=RootsByRun())
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    try:
        yield
    finally:
        provider.shutdown()


@contextmanager
def chat_span(role: Role) -> Iterator[Callable[[ModelResult], None]]:
    def record(result: ModelResult) -> None:
        endpoint = urlsplit(role.endpoint or "")
        attributes = {
            "gen_ai.provider.name": role.provider,
            "gen_ai.request.model": role.model,
            "gen_ai.request.temperature": role.temperature,
            "gen_ai.request.seed": role.seed,
            "gen_ai.request.max_tokens": role.prediction_limit,
            "gen_ai.response.finish_reasons": [result.finish_reason] if result.finish_reason else None,
            "gen_ai.usage.input_tokens": result.usage.prompt_tokens,
            "gen_ai.usage.cache_read.input_tokens": result.usage.cached_tokens,
            "gen_ai.usage.output_tokens": result.usage.output_tokens,
            "server.address": endpoint.hostname,
            "server.port": endpoint.port,
        }
        span.set_attributes({name: value for name, value in attributes.items() if value is not None})
        if result.fault:
            _mark_failed(span, result.fault.kind)

    with _span("chat", role.model or "", trace.SpanKind.CLIENT) as span:
        yield record


@contextmanager
def tool_span(call: ToolCall) -> Iterator[Callable[[ToolOutcome], None]]:
    with _span("execute_tool", call.name, trace.SpanKind.INTERNAL) as span:
        span.set_attributes(
            {"gen_ai.tool.name": call.name, "gen_ai.tool.call.id": call.id, "gen_ai.tool.type": "function"}
        )
        yield lambda outcome: None if outcome.ok else _mark_failed(span, "tool_error")


def end_run(request: FinishRequest) -> None:
    """Exports the run's root span, now that its end is known."""
    run, started = activity.info().workflow_id or "", request.state.started
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "sklo", "gen_ai.conversation.id": run}
    start_time = int(datetime.fromisoformat(started).timestamp() * 1e9) if started else None
    token = _making_root.set(True)
    span = _tracer.start_span("invoke_agent sklo", attributes=attributes, start_time=start_time)
    _making_root.reset(token)
    if not request.completed:
        _mark_failed(span, "not_completed")
    span.end()


def _root() -> trace.SpanContext:
    digest = sha256((activity.info().workflow_id or "").encode()).digest()
    sampled = trace.TraceFlags(trace.TraceFlags.SAMPLED)
    return trace.SpanContext(int.from_bytes(digest[:16]), int.from_bytes(digest[16:24]), False, sampled)


@contextmanager
def _span(operation: str, subject: str, kind: trace.SpanKind) -> Iterator[trace.Span]:
    attributes = {"gen_ai.operation.name": operation, "gen_ai.conversation.id": activity.info().workflow_id or ""}
    parent = trace.set_span_in_context(trace.NonRecordingSpan(_root()))
    span = _tracer.start_span(f"{operation} {subject}", parent, kind, attributes)
    try:
        yield span
    except BaseException as error:  # Only its kind is recorded: a message may quote anything.
        _mark_failed(span, error.code if isinstance(error, RunError) else type(error).__name__)
        raise
    finally:
        span.end()


def _mark_failed(span: trace.Span, kind: str) -> None:
    span.set_attribute("error.type", kind)
    span.set_status(trace.StatusCode.ERROR)
