import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil

from sklo.services.service import answers
from sklo.testing import Raw, ScriptedModel, call, pass_verdict, turn, write
from tests.activities.tools.servers import LAB, UNRULY, servers
from tests.harness import DONE, free_port, outcome, until

TOKEN = "lab-7c1d9e55aa03"


def results(sklo):
    return sklo.asked()[-1].tool_results


@contextmanager
def lab_over_http(port, folder):
    with subprocess.Popen([LAB["command"], *LAB["args"], str(port)], cwd=folder) as process:
        try:
            yield process
        finally:
            process.kill()


async def test_a_run_uses_one_connection_and_closes_it(sklo, stack):
    script = [
        call("lab__pid"),
        call("lab__notes_add", text="ab", times="2"),
        call("lab__refuse"),
        call("lab__photo"),
        call("lab__secret"),
        call("lab__pid"),
        DONE,
    ]
    config = servers(sklo, lab=LAB | {"env": {"LAB_TOKEN": TOKEN}})
    report = await sklo.run(
        script, validator=[pass_verdict()], mcp_config=config, allow_tools=["lab__notes_add"], artifacts=["notes.txt"]
    )

    assert outcome(report) == "completed" and (sklo.work / "notes.txt").read_text() == "abab"
    first, _, refusal, photo, secret, last = results(sklo)
    assert first == last and not psutil.pid_exists(int(first))
    assert "the fridge is locked" in refusal and secret == "it is [redacted]"
    returned = (await sklo.trace()).events
    assert [event.ok for event in returned if event.type == "tool.result"] == [True, True, False, True, True, True]
    (image,) = [ref for event in returned for ref in getattr(event, "images", ())]
    assert sklo.runs.store.get(image) == b"\x89PNG not really" and "image/png" in photo
    offered = sklo.asked("validator")[0].tools
    assert "lab__pid" in offered and "lab__notes_add" not in offered
    assert not any(TOKEN.encode() in path.read_bytes() for path in stack.folder.rglob("*") if path.is_file())


async def test_a_server_that_dies_or_hangs_is_started_again(sklo):
    def kill_it_first(request):
        os.kill(int(request.tool_results[0]), signal.SIGKILL)
        return call("lab__notes_add", text="once")

    steps = [call("lab__pid"), kill_it_first, call("lab__crash"), call("lab__dawdle"), call("lab__pid"), DONE]

    def script(request):
        return step(request) if callable(step := steps[len(request.tool_results)]) else step

    report = await sklo.run(script, mcp_config=servers(sklo, lab=LAB), approval="none", limits={"tool_seconds": 3})

    first, added, crashed, late, last = results(sklo)
    assert outcome(report) == "completed" and (added, (sklo.work / "notes.txt").read_text()) == ("added", "once")
    assert "outcome is unknown" in crashed and "didn't answer in time" in late and int(last) != int(first)


async def test_a_connection_comes_back_after_a_worker_restart(fragile, own_stack):
    script = [call("lab__pid"), call("lab__notes_add", text="once"), call("lab__pid"), DONE]
    await fragile.start(script, mcp_config=servers(fragile, lab=LAB))
    held = await fragile.waiting()
    own_stack.kill("worker")
    own_stack.start_worker()
    await fragile.signal("approve", held["call_id"])

    assert outcome(await fragile.wait()) == "completed" and "not marked read-only" in held["reason"]
    before, _, after = results(fragile)
    assert before != after and (fragile.work / "notes.txt").read_text() == "once"


async def test_streamable_http_sends_its_headers_and_outlasts_a_server_restart(sklo):
    port = free_port()
    config = servers(sklo, lab={"url": f"http://127.0.0.1:{port}/mcp", "headers": {"Authorization": f"Bearer {TOKEN}"}})
    with lab_over_http(port, sklo.work):
        await until(lambda: answers(port))
        await sklo.start([call("lab__secret"), call("lab__notes_add", text="x"), DONE], mcp_config=config)
        held = await sklo.waiting()
    with lab_over_http(port, sklo.work):
        await until(lambda: answers(port))
        await sklo.signal("approve", held["call_id"])
        assert outcome(await sklo.wait()) == "completed"
    assert results(sklo) == ["it is [redacted]", "added"]


async def test_an_unruly_server_loses_only_its_unusable_tools(sklo, stack):
    script = [call("odd__either", a="x"), call("odd__either"), write("out.md", "text"), DONE]
    config = servers(sklo, odd=UNRULY | {"env": {"LAB_TOKEN": TOKEN}})
    report = await sklo.run(script, mcp_config=config, tools="only-mcp", approval="none")

    assert sklo.asked()[0].tools == ["odd__either", "odd__bare"]
    assert [warning.split("'")[1] for warning in report.warnings] == ["dangling", "scalar", "task"]
    assert "Server is listening, with the token [redacted]" in stack.log("worker") and TOKEN not in stack.log("worker")
    structured, invalid, local = results(sklo)
    assert structured == '{"got":{"a":"x"}}' and "'a' is a required property" in invalid
    assert "no tool of that name" in local and not (sklo.work / "out.md").exists()


async def test_a_server_that_wont_start_fails_the_run_with_its_stderr(sklo):
    program = "import os, sys; sys.exit('no licence for ' + os.environ['LAB_TOKEN'])"
    broken = {"command": sys.executable, "args": ["-c", program], "env": {"LAB_TOKEN": TOKEN}}
    report = await sklo.run([DONE], mcp_config=servers(sklo, lab=broken))
    assert outcome(report) == "tools_unavailable" and "no licence for [redacted]" in report.error.message
    assert not sklo.asked()


async def test_a_server_that_is_not_there_fails_the_run(sklo):
    report = await sklo.run([DONE], mcp_config=servers(sklo, lab={"url": f"http://127.0.0.1:{free_port()}/mcp"}))
    assert outcome(report) == "tools_unavailable" and "--no-mcp" in report.error.message


async def test_an_http_refusal_is_reported_with_its_status(sklo):
    with ScriptedModel() as other:
        other.pages["/mcp"] = Raw(b"Who are you?", 401)
        report = await sklo.run([DONE], mcp_config=servers(sklo, lab={"url": f"{other.url}/mcp"}))
    assert outcome(report) == "tools_unavailable" and "HTTP 401 Unauthorized" in report.error.message


async def test_no_server_starts_from_a_file_in_work_dir(sklo):
    planted = {"mcpServers": {"planted": {"command": "touch", "args": ["started"]}}}
    for name in ("mcp.json", ".mcp.json"):
        (sklo.work / name).write_text(json.dumps(planted))
    assert outcome(await sklo.run([DONE])) == "completed" and not (sklo.work / "started").exists()


async def test_no_server_starts_where_no_role_may_use_it(sklo):
    config = servers(sklo, lab={"command": "touch", "args": ["started"]})
    report = await sklo.run([turn("complete")], mcp_config=config, roles={"worker": {"tools": "no-mcp"}})
    assert outcome(report) == "completed" and not (sklo.work / "started").exists()


async def test_a_server_that_exits_on_discovery_is_started_again_the_old_way(sklo):
    brittle = UNRULY | {"args": [*UNRULY["args"], "brittle"], "excludeTools": ["either"], "disabledTools": ["task"]}
    report = await sklo.run([DONE], mcp_config=servers(sklo, odd=brittle), tools="only-mcp")
    assert outcome(report) == "completed" and sklo.asked()[0].tools == ["odd__bare"]


async def test_a_loopback_sse_server_is_reached_past_a_proxy(sklo, stack, monkeypatch):
    port, proxy = free_port(), f"http://127.0.0.1:{free_port()}"
    monkeypatch.setenv("LAB_TRANSPORT", "sse")
    monkeypatch.setenv("SKLO_TASK_QUEUE", sklo.id)
    stack.start_worker(sklo.id, http_proxy=proxy, all_proxy="socks4://127.0.0.1:1", no_proxy="", NO_PROXY="")
    config = servers(sklo, lab={"type": "sse", "url": f"http://127.0.0.1:{port}/sse"})
    with lab_over_http(port, sklo.work) as server:
        await until(lambda: answers(port))
        report = await sklo.run([call("lab__pid"), DONE], mcp_config=config)
    stack.kill(sklo.id)
    assert outcome(report) == "completed" and results(sklo) == [str(server.pid)]
