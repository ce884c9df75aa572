"""The providers against real Ollama and real llama-server. The model is tiny, so only the wire is tested."""

import json
import subprocess
from contextlib import contextmanager
from dataclasses import replace

import httpx
import pytest

from activities.model.providers.dialect import Prompt
from activities.model.providers.reply import parse_response
from activities.model.providers.stream import StreamReader
from activities.model.providers.transport import Exchange, describe, dialect_of
from activities.setup.template_check import template_fault
from activities.tools.built_in import LOCAL_TOOLS
from sklo import settings
from sklo.config import Limits, Role
from sklo.history.messages import Message, PastCall
from tests.conftest import KEY
from tests.harness import free_port, installed, outcome, until

pytestmark = pytest.mark.live
CONTEXT = 1024
HELLO = [Message(role="user", content="Say hello.")]


@contextmanager
def llama_server(gguf, port):
    options = [
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--ctx-size",
        str(CONTEXT),
        "--parallel",
        "1",
        "--threads",
        "1",
    ]
    command = [installed("llama-server"), "--model", gguf, "--jinja", "--api-key", KEY, "--log-disable", *options]
    with subprocess.Popen(command) as server:
        try:
            yield
        finally:
            server.kill()


def llama_role(port):
    return Role(provider="openai", endpoint=f"http://127.0.0.1:{port}/v1", model="tiny", api_key_env="TEST_API_KEY")


@pytest.fixture(scope="module")
def llama_port(ollama):
    with llama_server(ollama.gguf, port := free_port()):
        yield port


@pytest.fixture
async def http():
    async with httpx.AsyncClient(timeout=None, trust_env=False) as client:
        yield client


@pytest.fixture
async def roles(http, ollama, llama_port, monkeypatch):
    monkeypatch.setenv("TEST_API_KEY", KEY)

    async def loaded():
        return (await describe(http, llama_role(llama_port))).context_size

    await until(loaded)
    own = Role(provider="ollama", endpoint=ollama.endpoint, model=ollama.model, context_size=CONTEXT)
    return {"ollama": own, "llama.cpp": llama_role(llama_port)}


@pytest.fixture(params=["ollama", "llama.cpp"])
def role(request, roles):
    return roles[request.param]


async def ask(http, role, messages, limit=40, **options):
    role = role.model_copy(
        update={"temperature": 0, "prediction_limit": limit, "top_p": 0.9, "top_k": 5, "thinking": False}
    )
    exchange = Exchange(role, Limits(), StreamReader(dialect_of(role)))
    await exchange.send(http, json.dumps(dialect_of(role).body(Prompt(role, "", messages, **options))).encode())
    assert exchange.fault is None
    return parse_response(exchange.stream, exchange.status, exchange.headers), exchange.stream.draft.usage


async def test_a_reply_keeps_to_its_schema_and_comes_with_usage_and_timings(http, role):
    schema = {
        "type": "object",
        "properties": {"word": {"enum": ["žltý"]}},
        "required": ["word"],
        "additionalProperties": False,
    }
    reply, usage = await ask(http, role, HELLO, reply_schema=schema)
    assert json.loads(reply.text) == {"word": "žltý"}
    assert usage.prompt_tokens and usage.output_tokens and usage.generation_seconds


async def test_a_reply_that_the_limit_cuts_is_the_models_fault(http, role):
    reply, usage = await ask(http, role, HELLO, limit=2)
    assert (reply.fault.kind, usage.output_tokens) == ("model", 2)


async def test_a_prompt_past_the_context_is_refused_rather_than_cut(http, role):
    long = [*HELLO, Message(role="assistant", content="Hello. " * CONTEXT), *HELLO]
    assert (await ask(http, role, long))[0].fault.kind == "overflow"


async def test_a_history_with_calls_is_accepted(http, role):
    called = Message(role="assistant", content="", calls=(PastCall(id="a1b2c3d4e", name="pwd", arguments={}),))
    result = Message(role="tool", content="/srv", call_id="a1b2c3d4e", tool="pwd")
    _, usage = await ask(http, role, [*HELLO, called, result, *HELLO], limit=2)
    assert usage.output_tokens


async def test_the_context_size_and_the_lack_of_tool_support_are_learnt(http, roles):
    facts = [await describe(http, role) for role in roles.values()]
    assert [(known.context_size, known.supports_tools) for known in facts] == [(8192, False), (CONTEXT, False)]


async def test_ollama_refuses_tools_and_an_unknown_model(http, roles):
    assert (await ask(http, roles["ollama"], HELLO, tools=[LOCAL_TOOLS["read_file"].spec]))[0].fault.kind == "no_tools"
    fault = (await ask(http, roles["ollama"].model_copy(update={"model": "absent"}), HELLO))[0].fault
    assert fault.kind == "permanent" and "ollama pull" in fault.message


async def test_ollama_is_recognised_behind_v1(http, roles):
    assert (await describe(http, roles["ollama"].model_copy(update={"provider": "openai"}))).caution


async def test_llama_server_refuses_a_wrong_key(http, roles, monkeypatch):
    monkeypatch.setenv("TEST_API_KEY", "wrong")
    fault = (await ask(http, roles["llama.cpp"], HELLO))[0].fault
    assert fault.kind == "permanent" and "api_key_env" in fault.message
    assert (await describe(http, roles["llama.cpp"])).refusal.startswith("HTTP 401")


async def test_a_run_waits_for_llama_server_to_start_and_load(sklo, ollama):
    worker = llama_role(port := free_port()).model_dump(exclude_none=True) | {"temperature": 0}
    layer = {"goal": "Say hello.", "ask": True, "tools": "no-tools", "validation": "off", "roles": {"worker": worker}}
    await sklo.runs.start(settings.resolve(layer | {"work_dir": str(sklo.work)}), sklo.id)
    await sklo.until_event("provider.waiting")
    with llama_server(ollama.gguf, port):
        report = await sklo.wait()
    assert outcome(report) == "completed", report.error
    assert report.summary and report.config["roles"]["worker"]["context_size"] == CONTEXT


async def test_llama_server_shows_what_its_template_drops(http, roles):
    facts = replace(await describe(http, roles["llama.cpp"]), supports_tools=None, template_fault=None)
    assert (await template_fault(http, roles["llama.cpp"], facts)).startswith("drops the tools")
