"""Who may talk to the Board, and what it does with a bad request."""

import httpx
import pytest

from sklo.board.actions import ACTIONS
from sklo.board.address import token
from sklo.board.app import board
from sklo.board.tabs import TABS
from sklo.home import home
from sklo.testing import write
from tests.harness import DONE, TEXT, free_port

READS = ["health", "runs", "run", "compare", "evals", "eval", *(f"run/{name}" for name in ("node", "export", *TABS))]
BEARER = {"authorization": "Bearer open-sesame"}


@pytest.fixture
async def client():
    """Speaks to the application itself, through no socket."""
    transport = httpx.ASGITransport(board("open-sesame", ["Lab.Example"]))
    async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1:8234") as client:
        yield client


@pytest.mark.parametrize("given", [{}, {"authorization": "Bearer open"}, {"authorization": b"Bearer \xff"}])
async def test_nothing_is_read_or_done_without_the_token(client, given):
    answers = [await client.get(f"/api/{path}?token=open-sesame", headers=given) for path in READS]
    answers += [await client.post(f"/api/actions/{name}", headers=given, json={}) for name in ACTIONS]
    assert {answer.status_code for answer in answers} == {401}


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:9000", 200),
        ("[::1]:8234", 200),
        ("[::1]", 200),
        ("lab.example:8234", 200),
        ("other.example:8234", 403),
        ("127.0.0.1.other.example", 403),
        ("localhost:80@other.example", 403),
        ("", 403),
    ],
)
async def test_only_its_own_host_names_are_answered(client, host, status):
    assert (await client.get("/", headers={**BEARER, "host": host})).status_code == status


@pytest.mark.parametrize("origin", ["http://other.example", "http://127.0.0.1:9000", "null"])
async def test_another_page_is_refused_even_with_the_token(client, origin):
    for method in ("POST", "OPTIONS"):
        answer = await client.request(method, "/api/actions/start", headers={**BEARER, "origin": origin}, json={})
        assert answer.status_code == 403 and "access-control-allow-origin" not in answer.headers


async def test_every_answer_has_the_policy_and_none_has_the_token(client):
    for path in ("/", "/static/main.js", "/static/nothing.js", "/api/runs"):
        answer = await client.get(path)
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert "open-sesame" not in answer.text


async def test_only_the_pages_own_files_are_served(client):
    assert (await client.get("/static/%2e%2e/guard.py")).status_code == 404


@pytest.mark.parametrize(
    ("action", "body", "status", "cause"),
    [
        ("start", b"{", 400, "not valid JSON"),
        ("start", b"\xff", 400, "not valid JSON"),
        ("start", b"[]", 400, "not valid"),
        ("start", b'{"goal": "Go."}', 400, "Fill in Folder"),
        ("start", b'{"work_dir": "/tmp"}', 400, "Fill in Goal"),
        ("start", b'{"goal": "Go.", "work_dir": "here"}', 400, "full path"),
        ("start", b" " * 1_000_001, 413, "at most 1 MB"),
        ("approval", b'{"run": "last", "granted": true}', 400, "call_id is missing"),
        ("explode", b"{}", 404, "The actions are"),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_a_bad_request_is_told_its_cause(client, action, body, status, cause):
    answer = await client.post(f"/api/actions/{action}", headers=BEARER, content=body)
    assert answer.status_code == status and cause in answer.json()["error"]


async def test_without_temporal_the_page_still_loads_and_is_told_why(client, monkeypatch):
    monkeypatch.setenv("TEMPORAL_ADDRESS", f"127.0.0.1:{free_port()}")
    assert (await client.get("/")).status_code == 200
    assert "Can't reach Temporal" in (await client.get("/api/runs", headers=BEARER)).json()["error"]


async def test_a_stale_page_cannot_approve_the_call_that_is_held_now(sklo, api):
    await sklo.start([write("out.md", TEXT), DONE], approval="changes")
    held = await sklo.waiting()
    answer = await api.post("/api/actions/approval", json={"run": sklo.id, "call_id": "earlier", "granted": True})

    assert answer.status_code == 400 and held["call_id"] in answer.json()["error"]
    assert not await sklo.events("signal.received")


def test_the_token_is_kept_where_only_its_owner_can_read_it():
    assert token() == token() and len(token()) >= 24
    assert (home() / "board.token").stat().st_mode & 0o077 == 0
