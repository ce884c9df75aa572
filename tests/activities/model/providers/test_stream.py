import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from activities.model.providers import PROVIDERS
from activities.model.providers.fields import Fields
from activities.model.providers.stream import StreamReader
from sklo.testing import Reply
from sklo.testing.wire import ENCODERS
from tests.activities.model.providers.wire import DONE, OFFERED, calls, delta, event, fragment, read

PATHS = {"ollama": "/api/chat", "openai": "/v1/chat/completions", "anthropic": "/v1/messages"}
providers = st.sampled_from(sorted(PATHS))
texts = st.text('ab \n\r"\\:ž😀\u2028\u2029\u0085', max_size=30)
replies = st.builds(
    Reply,
    text=texts.map("said {}".format),
    reasoning=texts,
    calls=st.lists(st.tuples(st.sampled_from(OFFERED), st.dictionaries(texts, texts, max_size=2)), max_size=3),
    seconds=st.sampled_from([0, 1]),
)
KEYS = (
    "choices delta message content tool_calls function name arguments index id finish_reason usage error code type "
    "done content_block input partial_json text stop_reason prompt_tokens timings"
)
WORDS = "message_start content_block_start content_block_delta input_json_delta tool_use message_stop stop pwd \ud83d {"
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(WORDS.split()),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=12,
)
noise = st.binary(max_size=40) | st.sampled_from([b"data: ", b"\n", b"\r", b"error:", b"event: error\n", b"{", DONE])
junk = st.lists(noise | values.map(lambda value: json.dumps(value).encode() + b"\n"), max_size=8).map(b"".join)


def encoded(provider, reply):
    body = b"".join(ENCODERS[PATHS[provider]][1](reply, 11, 7))
    for character in "ž😀\u2028\u2029\u0085":  # Real servers send these as they are.
        escaped = json.dumps(character)[1:-1].encode()
        body = body if reply.calls else body.replace(escaped, character.encode())
    return body


def split(body, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(body)), max_size=20)))
    return [body[start:end] for start, end in pairwise([0, *cuts, len(body)])]


@given(providers, replies, st.sampled_from([b"\n", b"\r\n", b"\r"]), st.data())
def test_any_split_of_the_bytes_gives_the_reply_that_was_sent(provider, sent, line_end, data):
    reply = read(*split(encoded(provider, sent).replace(b"\n", line_end), data), provider=provider)
    assert (reply.fault, reply.text, reply.reasoning) == (None, sent.text, sent.reasoning)
    assert calls(reply) == list(sent.calls)


@given(providers, junk, st.sampled_from([200, 302, 400, 500]), st.data())
def test_arbitrary_bytes_give_an_answer_or_a_classified_fault_however_they_are_split(provider, body, status, data):
    reply = read(body, provider=provider, status=status)
    assert reply == read(*split(body, data), provider=provider, status=status)
    if reply.fault:
        assert reply.fault.encode() and not reply.calls
    else:
        assert status == 200 and (reply.text.strip() or reply.calls)


@given(providers, st.binary(max_size=300))
def test_random_bytes_never_give_a_reply(provider, body):
    assert read(body, provider=provider).fault.kind in ("transient", "model")


@given(providers, replies, st.data())
def test_a_stream_that_is_cut_anywhere_gives_the_whole_reply_or_a_retry(provider, sent, data):
    body = encoded(provider, sent)
    reply = read(body[: data.draw(st.integers(0, len(body)))], provider=provider)
    if reply.fault:
        assert (reply.fault.kind, reply.calls) == ("transient", [])
    else:
        assert (reply.text, calls(reply)) == (sent.text, list(sent.calls))


@pytest.mark.parametrize(
    "body",
    [
        b": hello\n\n" + delta(content="ok") + b":\n\ndata: ping\n\nid: 4\nretry: 100\n\n" + DONE,
        b"\xef\xbb\xbf" + delta("stop", content="ok"),
        delta("stop", content="ok") + delta("stop") + b'data: {"choices": [], "usa',
        b'data:{"choices": [{"delta":\ndata: {"content": "ok"}}]}\n\ndata:[DONE]',
        delta(content="ok").strip() + b"\n" + delta("stop").strip(),
        delta(content=[{"type": "text", "text": "ok"}]) + DONE,
        delta(content="ok")
        + event({"choices": [{"delta": {}, "message": {"content": "ok"}, "finish_reason": "stop"}]}),
        json.dumps({"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}]}, indent=2).encode(),
    ],
    ids=["keep-alives", "BOM", "cut usage", "two data lines", "no blank lines", "parts", "repeated whole", "no stream"],
)
def test_framings_that_servers_use(body):
    reply = read(body)
    assert (reply.fault, reply.text) == (None, "ok")


def test_an_emoji_may_be_split_between_two_events():
    halves = (b'data: {"choices":[{"delta":{"content":"\\%s"}}]}\n\n' % half for half in (b"ud83d", b"ude00"))
    assert read(*halves, DONE).text == "😀"


def test_a_lost_event_is_retried_though_the_stream_ends_well():
    assert read(delta(content="a"), b'data: {"choi\n\n', delta("stop", content="c")).fault.kind == "transient"


@pytest.mark.parametrize(
    ("ending", "kind"),
    [
        (event({"error": {"code": 502, "message": "upstream went away"}}), "transient"),
        (event({"error": {"code": "401", "message": "who are you?"}}), "permanent"),
        (event({"message": "maximum context length is 2048 tokens"}), "overflow"),
        (event({"type": "error", "error": {"type": "overloaded_error"}}, "error"), "transient"),
        (b'error: {"code": 400, "message": "the prompt exceeds the context"}\n\n', "overflow"),
        (delta("error"), "transient"),
        (delta("abort"), "transient"),
        (delta("content_filter"), "model"),
    ],
)
def test_an_error_inside_a_200_runs_no_call(ending, kind):
    reply = read(fragment(0, "a", "pwd", "{}"), ending, DONE)
    assert (reply.fault.kind, reply.calls) == (kind, [])


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        (delta("stop", content=" \n"), "model", "empty"),
        (delta("stop", reasoning="Hmm."), "model", "reasoning but no answer"),
        (delta("length", content="The report is"), "model", "token limit"),
        (b"".join(fragment(n, "", "pwd", "{}") for n in range(65)) + DONE, "model", "more than 64"),
        (b"", "transient", "context_size"),
    ],
    ids=["blank", "only reasoning", "cut off", "too many calls", "nothing"],
)
def test_a_reply_with_nothing_to_use_says_why(body, kind, words):
    fault = read(body).fault
    assert fault.kind == kind and words in fault.message


def test_a_web_page_is_a_wrong_endpoint():
    fault = read(b"<html>Sign in</html>", headers={"content-type": "text/html"}).fault
    assert fault.kind == "permanent" and "Check the endpoint" in fault.message


@pytest.mark.parametrize(
    ("limits", "cut_off"), [({"token_limit": 24}, True), ({"context_size": 1024}, True), ({"token_limit": 25}, False)]
)
def test_token_counts_give_away_a_cut_call(limits, cut_off):
    usage = event({"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 24}})
    assert read(fragment(0, "a", "list_files", "{}"), delta("tool_calls"), usage, **limits).cut_off is cut_off


@pytest.mark.parametrize(
    ("provider", "sent"),
    [
        ("ollama", {"done": True, "prompt_eval_count": 90, "eval_count": 5, "eval_duration": 250_000_000}),
        ("openai", {"usage": {"prompt_tokens": 90, "completion_tokens": 5}, "timings": {"predicted_ms": 250}}),
        ("openai", {"usage": {"prompt_tokens": 90, "completion_tokens": 5}, "metrics": {"generation_time_ms": 250}}),
    ],
)
def test_usage_is_read_in_each_servers_units(provider, sent):
    draft = StreamReader(PROVIDERS[provider]).draft
    PROVIDERS[provider].read(Fields(sent), draft)
    assert (draft.usage.prompt_tokens, draft.usage.output_tokens, draft.usage.generation_seconds) == (90, 5, 0.25)


def test_anthropic_counts_cached_input_and_reports_a_full_window():
    usage = {"input_tokens": 3, "cache_read_input_tokens": 80, "cache_creation_input_tokens": 7}
    stream = StreamReader(PROVIDERS["anthropic"])
    stream.feed(event({"type": "message_start", "message": {"usage": usage}}))
    assert (stream.draft.usage.prompt_tokens, stream.draft.usage.cached_tokens) == (90, 80)
    full = event({"type": "message_delta", "delta": {"stop_reason": "model_context_window_exceeded"}})
    assert read(full, event({"type": "message_stop"}), provider="anthropic").fault.kind == "overflow"
