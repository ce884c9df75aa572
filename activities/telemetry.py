"""Optional OpenTelemetry spans, named by the GenAI conventions. They carry figures, never prompts or arguments."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from urllib.parse import urlsplit

from opentelemetry import trace
from temporalio import activity

from sklo import __version__
from sklo.config import Role
from sklo.errors import RunError, SkloError
from sklo.history.messages import ToolCall
from sklo.history.work import ModelResult, ToolOutcome

_tracer = trace.get_tracer("sklo", __version__)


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

    class OneTraceARun(RandomIdGenerator):
        def generate_trace_id(self) -> int:
            run = activity.info().workflow_id if activity.in_activity() else None
            return int.from_bytes(sha256(run.encode()).digest()[:16]) if run else super().generate_trace_id()

    service = {"service.name": os.environ.get("OTEL_SERVICE_NAME", "sklo"), "service.version": __version__}
    provider = TracerProvider(resource=Resource.create(service), id_generator=OneTraceARun())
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


@contextmanager
def _span(operation: str, subject: str, kind: trace.SpanKind) -> Iterator[trace.Span]:
    attributes = {"gen_ai.operation.name": operation, "gen_ai.conversation.id": activity.info().workflow_id or ""}
    span = _tracer.start_span(f"{operation} {subject}", kind=kind, attributes=attributes)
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
