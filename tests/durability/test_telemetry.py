import signal
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from sklo.testing import Raw, call
from tests.harness import DONE


@pytest.fixture
def collector():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


async def test_a_run_is_one_trace_of_genai_spans_that_hold_no_text(sklo, workers, collector):
    await workers.start(OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{collector.server_port}")
    await sklo.run([Raw(b"{}", 503), call("read_file", path="private.txt"), DONE], goal="A private goal.")
    assert workers.kill("first", signal.SIGTERM) == 0

    exported = ExportTraceServiceRequest.FromString(b"".join(collector.received))
    spans = [span for resource in exported.resource_spans for scope in resource.scope_spans for span in scope.spans]
    root = spans.pop()
    assert (root.name, root.parent_span_id) == ("invoke_agent sklo", b"")
    assert {(span.trace_id, span.parent_span_id) for span in spans} == {(root.trace_id, root.span_id)}
    assert root.start_time_unix_nano < spans[0].start_time_unix_nano
    busy, chat, tool, _ = [{a.key: a.value.ListFields()[0][1] for a in span.attributes} for span in spans]
    assert [span.name for span in spans] == [*["chat scripted-worker"] * 2, "execute_tool read_file", spans[0].name]
    assert len({span.trace_id for span in spans}) == 1
    assert (chat["gen_ai.operation.name"], chat["gen_ai.conversation.id"]) == ("chat", sklo.id)
    assert chat["gen_ai.usage.input_tokens"] == (await sklo.events("provider.response"))[1]["prompt_tokens"]
    assert (busy["error.type"], tool["error.type"], tool["gen_ai.tool.name"]) == (
        "transient",
        "tool_error",
        "read_file",
    )
    assert b"private" not in b"".join(collector.received)
