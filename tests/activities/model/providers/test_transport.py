import asyncio
import itertools
import json
import threading
import time

import httpx
import pytest

from activities.model.providers.stream import StreamReader
from activities.model.providers.transport import Exchange, describe, dialect_of, headers_for
from sklo.config import Limits, Role
from sklo.errors import RunError
from sklo.testing import Raw, ScriptedModel
from tests.activities.model.providers.wire import DONE, delta
from tests.harness import free_port


@pytest.fixture
async def http():
    async with httpx.AsyncClient(timeout=None, trust_env=False) as client:
        yield client


@pytest.fixture
def model():
    with ScriptedModel(worker=[]) as model:
        yield model


async def exchange(http, model, chunks, **limits):
    model.scripts["worker"] = [Raw(chunks)]
    role = Role(provider="openai", endpoint=model.url, model="worker", prediction_limit=100)
    made = Exchange(role, Limits(**limits), StreamReader(dialect_of(role)))
    await made.send(http, b'{"model": "worker"}')
    return made


def pings():
    while True:
        time.sleep(0.05)
        yield b": still here\n\n"


async def test_a_stream_that_goes_silent_times_out_despite_keep_alives(http, model):
    made = await exchange(http, model, itertools.chain([delta(content="Half")], pings()), silence_seconds=0.3)
    assert made.fault.kind == "transient" and "limits.silence_seconds" in made.fault.message
    assert b"Half" in made.stream.received


async def test_a_server_that_never_begins_times_out(http, model):
    made = await exchange(http, model, pings(), first_token_seconds=0.3)
    assert "limits.first_token_seconds" in made.fault.message


async def test_a_slow_prompt_is_not_silence(http, model):
    def slow():
        yield delta(role="assistant", content="")
        time.sleep(0.5)
        yield delta("stop", content="At last.") + DONE

    made = await exchange(http, model, slow(), silence_seconds=0.1)
    assert (made.fault, made.stream.draft.text) == (None, ["At last."]) and made.first_token_seconds >= 0.5


async def test_a_finished_reply_counts_though_its_connection_stays_open(http, model):
    over = threading.Event()

    def lingering():
        yield delta("stop", content="All of it.")
        over.wait()

    made = await exchange(http, model, lingering(), silence_seconds=0.2)
    over.set()
    assert made.fault is None and made.stream.draft.ended


@pytest.mark.parametrize(
    "chunk",
    [delta(content="again " * 500), delta(reasoning="hmm " * 500), b"x" * 5000],
    ids=["text", "reasoning", "one line"],
)
async def test_a_runaway_stream_is_stopped_as_the_models_fault(http, model, chunk):
    made = await exchange(http, model, itertools.repeat(chunk), reply_bytes=1_000_000)
    assert made.fault.kind == "model" and len(made.stream.received) < 2_000_000


async def test_a_full_cache_is_no_overflow_while_other_requests_share_it(http, model):
    full = b'{"error": {"code": 500, "message": "Context size has been exceeded."}}'
    together = await asyncio.gather(exchange(http, model, full), exchange(http, model, full))
    assert [made.fault.kind for made in together] == ["transient"] * 2
    assert (await exchange(http, model, full)).fault is None


SHOWN = {"model_info": {"llama.context_length": 40960}, "capabilities": ["completion"]}
LOADED = {"models": [{"name": "m:latest", "context_length": 32768}]}


@pytest.mark.parametrize(
    ("provider", "pages", "context_size", "supports_tools"),
    [
        ("ollama", {"/api/show": SHOWN}, 16384, False),
        ("ollama", {"/api/show": {"model_info": {"llama.context_length": 2048}}}, 2048, None),
        ("ollama", {"/api/show": SHOWN | {"parameters": "stop x\nnum_ctx    8192"}}, 8192, False),
        ("ollama", {"/api/show": SHOWN, "/api/ps": LOADED}, 32768, False),
        ("openai", {"/api/ps": LOADED}, 32768, None),
        ("openai", {"/api/ps": {"models": []}}, 4096, None),
        (
            "openai",
            {"/v1/models": {"data": [{"id": "x", "max_model_len": 1}, {"id": "m", "max_model_len": 9000}]}},
            9000,
            None,
        ),
        (
            "openai",
            {"/v1/models": {"data": [{"id": "m", "context_length": 9000, "supported_parameters": ["tools"]}]}},
            9000,
            True,
        ),
        (
            "openai",
            {
                "/props": {
                    "default_generation_settings": {"n_ctx": 9000},
                    "chat_template_caps": {"supports_tools": False},
                }
            },
            9000,
            False,
        ),
        (
            "openai",
            {"/api/v1/models": {"models": [{"key": "m", "loaded_instances": [{"config": {"context_length": 9000}}]}]}},
            9000,
            None,
        ),
        ("openai", {"/v1/models": {"data": [{"id": "m", "meta": {"n_ctx_train": 131072}}]}}, None, None),
        ("anthropic", {"/v1/models/m": {"max_input_tokens": 200_000}}, 200_000, True),
    ],
)
async def test_the_context_size_is_learnt_from_each_kind_of_server(
    http, model, provider, pages, context_size, supports_tools
):
    model.pages = pages
    facts = await describe(http, Role(provider=provider, endpoint=model.url, model="m"))
    assert (facts.context_size, facts.supports_tools) == (context_size, supports_tools)
    assert bool(facts.caution) == (provider == "openai" and "/api/ps" in pages)


async def test_a_server_that_is_down_or_loading_is_waited_for(http, model):
    role = Role(provider="openai", endpoint=f"http://127.0.0.1:{free_port()}/v1", model="m")
    assert (await describe(http, role)).kind == "transient"
    model.pages = {"/v1/models": {"data": [{"id": "m"}]}, "/props": Raw(b'{"error": "Loading model"}', 503)}
    assert "Loading model" in (await describe(http, role.model_copy(update={"endpoint": model.url}))).message


async def test_a_refusal_is_reported_without_the_key_that_it_echoes(http, model, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "sk-0123456789")
    model.pages = {"/v1/models": Raw(json.dumps({"error": "sk-0123456789 is wrong"}).encode(), 401)}
    facts = await describe(http, Role(provider="openai", endpoint=model.url, model="m", api_key_env="LAB_KEY"))
    assert facts.refusal.startswith("HTTP 401: [redacted] is wrong")


@pytest.mark.parametrize(("value", "words"), [("", "is not set"), ("sk-1\nX-Other: 2", "characters that no key has")])
def test_an_unusable_key_is_named_and_never_sent(monkeypatch, value, words):
    monkeypatch.setenv("LAB_KEY", value)
    with pytest.raises(RunError, match=f"LAB_KEY .*{words}"):
        headers_for(Role(provider="openai", api_key_env="LAB_KEY"))
