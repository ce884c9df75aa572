"""`sklo board` and `sklo export`."""

import asyncio
import signal
import sys
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

from sklo.board.address import link
from sklo.board.server import listen
from sklo.cli.board import board, export
from sklo.errors import SkloError
from sklo.services.service import Service, answers, exclusively
from sklo.testing import Reply
from tests.conftest import KEY
from tests.harness import DONE, free_port


async def test_the_board_prints_a_link_that_opens_it_and_stops_quietly(sklo):
    pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(sys.executable, "-P", "-m", "sklo", "board", "--port", "0", **pipes)
    try:
        url = urlsplit((await process.stdout.readline()).decode().split()[-1])
        headers = {"authorization": f"Bearer {parse_qs(url.query)['token'][0]}"}
        async with httpx.AsyncClient(base_url=f"http://{url.netloc}", timeout=90) as client:
            statuses = [(await client.get("/api/runs", headers=given)).status_code for given in (headers, {})]
    finally:
        process.send_signal(signal.SIGINT)
        _, errors = await process.communicate()
    assert (url.hostname, statuses) == ("127.0.0.1", [200, 401]) and b"Traceback" not in errors


def test_a_link_is_given_only_once_a_board_that_is_starting_answers(monkeypatch, tmp_path):
    port = free_port()
    monkeypatch.setenv("SKLO_HOME", str(tmp_path))
    monkeypatch.setenv("SKLO_PORT", str(port - 1001))
    with exclusively():
        Service("board").start([sys.executable, "-P", "-m", "sklo", "board", "--quiet"], mark=str(port))
    try:
        assert answers(urlsplit(link("some-run")).port)
    finally:
        Service("board").stop()


async def test_a_port_that_cannot_be_had_is_named():
    with listen("127.0.0.1", 0) as taken, pytest.raises(SkloError, match=r"is taken.*--port"):
        await board(port=taken.getsockname()[1])
    with pytest.raises(SkloError, match="no port 70000"):
        await board(port=70000)


async def test_a_token_that_no_browser_could_send_is_refused(monkeypatch):
    monkeypatch.setenv("SKLO_BOARD_TOKEN", "tajné heslo")
    with pytest.raises(SkloError, match="SKLO_BOARD_TOKEN"):
        await board(port=0)


async def test_an_export_holds_the_run_and_not_its_key(sklo, monkeypatch):
    echo = Reply(text=DONE.text, reasoning=f"I was called with {KEY}")
    await sklo.run([echo], roles={"worker": {"api_key_env": "TEST_API_KEY"}})
    monkeypatch.chdir(sklo.root)
    await export(sklo.id)

    page = (sklo.root / f"{sklo.id}.html").read_text()
    assert "I was called with" in page and KEY not in page
    with pytest.raises(SkloError, match="a folder that exists"):
        await export(sklo.id, output=sklo.root / "missing" / "run.html")
