import json
import time
from email.utils import formatdate

import pytest

from activities.model.providers.faults import classify

KINDS = {
    "transient": [
        (503, {"error": {"code": 503, "message": "Loading model", "type": "unavailable_error"}}),
        (429, {"error": {"message": "Slow down", "type": "invalid_request_error"}}),
        (529, {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
        (500, {"error": "model runner has unexpectedly stopped"}),
        (500, {"error": {"message": "Context size has been exceeded."}}),
        (502, "<html>Bad gateway</html>"),
        (400, {"error": "Model reloaded."}),
        (400, {"error": {"code": 502, "message": "The provider failed"}}),
        (408, ""),
        (409, ""),
    ],
    "model": [
        (500, {"error": "error parsing tool call: raw='the maximum context length is'"}),
        (200, {"error": "XML syntax error on line 3"}),
        (200, {"error": "prediction aborted, token repeat limit reached"}),
        (500, {"error": {"message": "Failed to parse input at pos 17"}}),
    ],
    "overflow": [
        (400, {"error": {"code": "context_length_exceeded", "message": "Too much."}}),
        (400, {"error": "the input is longer than the context length"}),
        (500, {"error": "no user query found in messages"}),
        (400, {"error": "The number of tokens to keep from the initial prompt is greater than the context length"}),
        (400, {"error": "Cannot truncate prompt with n_keep (9000) >= n_ctx (4096)"}),
        (400, {"error": {"message": "prompt is too long: 210000 tokens > 200000 maximum"}}),
        (413, ""),
        (429, {"error": {"message": "Request too large for m on tokens per min (TPM): Limit 30000, Requested 41000"}}),
        (400, [{"error": {"message": "The input token count (9) exceeds the maximum number of tokens allowed (8)."}}]),
    ],
    "no_tools": [
        (400, {"error": "tiny does not support tools"}),
        (500, {"error": {"message": "tools param requires --jinja flag"}}),
        (400, {"message": '"auto" tool choice requires --enable-auto-tool-choice'}),
    ],
    "no_schema": [(400, {"error": {"message": "Invalid schema for response_format 'reply'"}})],
    "permanent": [
        (401, {"error": {"message": "Bad key"}}),
        (404, {"error": "model 'x' not found"}),
        (429, {"error": {"code": "insufficient_quota", "message": "Pay up"}}),
        (500, {"error": {"message": "Conversation roles must alternate user/assistant"}}),
        (500, {"error": {"message": "System message must be at the beginning."}}),
        (500, {"error": "model requires more system memory (40 GiB) than is available"}),
        (500, {"error": {"code": 400, "message": "temperature is out of range"}}),
        (400, {"error": "Error loading model."}),
        (200, {"error": {"code": "invalid_api_key", "message": "Bad key"}}),
        (200, {"error": "Unexpected endpoint or method. Returning 200 anyway"}),
        (301, ""),
        (500, {"error": "model failed to load, this may be due to resource limitations or an internal error"}),
        (500, {"error": "llama runner process has terminated: CUDA error: out of memory"}),
    ],
}


@pytest.mark.parametrize(("kind", "status", "body"), [(kind, *case) for kind in KINDS for case in KINDS[kind]])
def test_an_error_is_classified_by_its_body_first(kind, status, body):
    assert classify(status, body if isinstance(body, str) else json.dumps(body), {}).kind == kind


def test_a_full_shared_cache_is_an_overflow_the_second_time():
    assert classify(500, "Context size has been exceeded.", {}, attempt=2).kind == "overflow"


@pytest.mark.parametrize(
    "body",
    [
        {"error": "No such model"},
        {"error": {"message": "No such model"}},
        {"message": "No such model"},
        {"detail": "No such model"},
        [{"error": {"message": "No such model"}}],
        {"error": json.dumps({"error": {"message": "No such model"}})},
    ],
)
def test_a_permanent_error_has_the_servers_words_and_a_cure(body):
    assert classify(404, json.dumps(body), {}).message.startswith("HTTP 404: No such model. Check the endpoint")


@pytest.mark.parametrize(
    "body",
    [
        json.dumps({"error": json.dumps({"error": {"type": "exceed_context_size_error", "n_ctx": 4096}})}),
        "This model's maximum context length is 4096 tokens.",
        "prompt is too long: 5000 tokens > 4096 maximum",
    ],
)
def test_an_overflow_teaches_the_real_context_size(body):
    assert classify(400, body, {}).context_size == 4096


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after-ms": "1500", "retry-after": "7"}, 1.5),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "inf"}, None),
        ({"retry-after": "-3"}, 0),
    ],
)
def test_retry_after(headers, seconds):
    assert classify(429, "", headers).retry_after == seconds


def test_retry_after_may_be_a_date():
    assert 3000 < classify(503, "", {"retry-after": formatdate(time.time() + 3600, usegmt=True)}).retry_after <= 3600


def test_x_should_retry_outranks_the_status():
    assert classify(400, "", {"x-should-retry": "true"}).kind == "transient"
    assert classify(500, "", {"x-should-retry": "false"}).kind == "permanent"
