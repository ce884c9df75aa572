import json
from urllib.parse import quote

import pytest

from sklo.config import RunConfig
from sklo.config.credentials import Credentials
from sklo.testing import Raw, Reply, call, turn, write
from tests.conftest import KEY, SIGNALLED_KEY
from tests.harness import DONE, outcome

ODD_KEY = 'k3y/with+"odd"=marks'
KEYED = {"worker": {"api_key_env": "TEST_API_KEY"}}


@pytest.mark.parametrize("spelling", [ODD_KEY, json.dumps(ODD_KEY)[1:-1], quote(ODD_KEY, safe="")])
def test_a_key_is_masked_however_it_is_escaped(spelling):
    assert Credentials([ODD_KEY]).mask(f"a {spelling} b") == "a [redacted] b"


def test_the_start_of_a_key_is_dropped_where_a_text_was_cut():
    assert Credentials([KEY]).mask_around_cuts(f"it is {KEY[:15]}…") == "it is …"


def test_a_placeholder_key_is_an_ordinary_word():
    assert Credentials(["ollama", ""]).mask("ollama pull") == "ollama pull"


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("GITHUB_TOKEN", "plain-words-only", "plain-words-only"),
        ("Authorization", "Bearer abcdefghij", "abcdefghij"),
        ("LAB", "9f8e7d6c5b4a39281706", "9f8e7d6c5b4a39281706"),
        ("DATABASE_HOST", "postgres://me:hunter2hunter2@db/app", "hunter2hunter2"),
        ("LOG_LEVEL", "informative", None),
        ("OLLAMA_URL", "http://127.0.0.1:11434/v1", None),
        ("EMBEDDING_MODEL", "qwen3-embedding:0.6b", None),
        ("GIT_AUTHOR_NAME", "Release Automation", None),
    ],
)
def test_an_mcp_servers_credentials_are_told_from_its_settings(tmp_path, name, value, secret):
    (path := tmp_path / "mcp.json").write_text(
        json.dumps({"mcpServers": {"a": {"command": "a", "env": {name: value}}}})
    )
    mask = Credentials.of(RunConfig(goal="g", mcp_config=str(path))).mask
    assert mask(secret or value) == ("[redacted]" if secret else value)


async def test_a_key_reaches_the_server_and_nothing_else_however_it_is_echoed(sklo, stack):
    (sklo.work / ".env").write_text(f"API_KEY={KEY}\n")
    halves = [{"choices": [{"delta": {"content": half}}]} for half in (KEY[:12], KEY[12:])]
    script = [
        Raw(json.dumps({"error": f"busy, {KEY}"}).encode(), 503),
        Reply(text=KEY, reasoning=KEY, calls=[("read_file", {"path": ".env"}), ("search_files", {"pattern": KEY})]),
        call("run_command", command="cat .env; env"),
        write(".env", "API_KEY=[redacted]\nMORE=1\n"),
        Raw("".join(f"data: {json.dumps(half)}\n\n" for half in halves).encode() + b"data: [DONE]\n\n"),
        turn("continue", summary=KEY, memory={"key": KEY}),
        Raw(json.dumps({"error": {"message": f"Incorrect API key: {KEY}"}}).encode(), 401),
    ]
    report = await sklo.run(script, roles=KEYED, approval="none")

    assert outcome(report) == "provider_rejected" and "Incorrect API key: [redacted]" in report.error.message
    assert {request.headers["authorization"] for request in sklo.asked()} == {f"Bearer {KEY}"}
    assert (sklo.work / ".env").read_text() == f"API_KEY={KEY}\n"
    assert any(event.redacted for event in (await sklo.trace()).events if event.type == "provider.response")
    kept = (path.read_bytes() for path in stack.folder.rglob("*") if path.is_file())  # History, store and logs.
    assert not any(KEY[:12].encode() in data or KEY[12:].encode() in data for data in kept)


async def test_a_variable_that_the_worker_lacks_is_named(sklo):
    report = await sklo.run([DONE], roles={"worker": {"api_key_env": "NO_SUCH_KEY"}})
    assert outcome(report) == "provider_rejected" and "NO_SUCH_KEY is not set" in report.error.message


async def test_a_key_that_was_signalled_past_sklos_client_is_not_stored_by_a_compaction(sklo):
    for n in range(8):
        (sklo.work / f"{n}.log").write_text(f"entry {n} of a dull log\n" * 100)
    script = [turn("wait", signal="GO"), *(call("read_file", path=f"{n}.log") for n in range(8)), DONE]
    await sklo.start(script, roles={"worker": {"api_key_env": "SIGNALLED_KEY", "context_size": 4096}})
    await sklo.waiting()
    await sklo.signal("say", f"The key is {SIGNALLED_KEY}.")
    await sklo.signal("GO")

    assert outcome(await sklo.wait()) == "completed" and await sklo.events("context.compacted")
    assert "The key is [redacted]." in sklo.asked()[-1].prompt
    assert not any(SIGNALLED_KEY.encode() in request.raw for request in sklo.asked())
