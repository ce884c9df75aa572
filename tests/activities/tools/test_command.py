import asyncio
import secrets
import socket
import sys

import psutil
import pytest

from activities.tools.commands import sandbox
from activities.tools.commands.command import run_command
from tests.harness import until

needs_sandbox = pytest.mark.skipif(bool(sandbox.problem()), reason=sandbox.problem() or "")
either_way = pytest.mark.parametrize("sandboxed", [False, pytest.param(True, marks=needs_sandbox)])


@pytest.fixture
def sleeper():
    """A command that never ends, and a way to see whether it is running."""
    words = ["sleep", f"600.{secrets.randbelow(10**9)}"]
    return " ".join(words), lambda: any(p.info["cmdline"] == words for p in psutil.process_iter(["cmdline"]))


@either_way
async def test_a_command_runs_in_work_dir_with_a_clean_environment(work, scope, monkeypatch, sandboxed):
    monkeypatch.setenv("LAB_TOKEN", "private")
    output = await run_command(scope(sandboxed=sandboxed), 'pwd; echo "[$LAB_TOKEN]" >&2; cat; echo hi > made; exit 3')
    assert (output.text, output.ok) == (f"{work}\n[]\n[Exit code 3.]", False) and (work / "made").exists()


async def test_long_output_keeps_its_start_and_its_end(scope):
    text = (await run_command(scope(chars=500), "seq 200000")).text
    assert text.startswith("1\n2\n") and text.endswith("200000\n[Exit code 0.]")
    assert "bytes are cut here" in text and len(text) < 650


@either_way
async def test_a_timeout_ends_everything_that_the_command_started(scope, sleeper, sandboxed):
    command, is_running = sleeper
    output = await run_command(scope(seconds=0.5, sandboxed=sandboxed), f"{command} & {command}")
    assert "timed out after 0.5 s" in output.text and not output.ok
    await until(lambda: not is_running())


@either_way
async def test_a_cancel_ends_the_process_group(scope, sleeper, sandboxed):
    command, is_running = sleeper
    task = asyncio.create_task(run_command(scope(sandboxed=sandboxed), f"{command} & wait"))
    await until(is_running)
    task.cancel()
    await until(lambda: task.cancelled() and not is_running())


@either_way
async def test_a_background_job_holds_nothing_up(scope, sleeper, sandboxed):
    command, is_running = sleeper
    assert (await run_command(scope(sandboxed=sandboxed), f"{command} & echo started")).ok
    await until(lambda: not is_running())


@needs_sandbox
@pytest.mark.parametrize(
    "command",
    [
        "echo x > logs/a.log",
        "rm logs/a.log",
        "mv logs moved",
        "echo x > .git/config",
        "cat ../home/diary",
        "cat ../beside",
        "echo x > ../lent/tool",
    ],
)
async def test_the_sandbox_keeps_a_command_to_its_own_files(work, scope, monkeypatch, command):
    files = [work / name for name in ("logs/a.log", ".git/config", "../home/diary", "../beside", "../lent/tool")]
    for file in files:
        file.parent.mkdir(exist_ok=True)
        file.write_text("as it was")
    monkeypatch.setenv("HOME", str(work.parent / "home"))
    inside = scope(inputs=["logs/a.log"], sandboxed=True, config={"sandbox_paths": [str(work.parent / "lent")]})
    assert not (await run_command(inside, command)).ok
    assert {file.read_text() for file in files} == {"as it was"}
    assert (await run_command(inside, "cat logs/a.log ../lent/tool > logs/copy")).ok


@needs_sandbox
async def test_thousands_of_inputs_are_protected_by_their_folder(work, scope):
    inputs = [f"logs/{n}/a.log" for n in range(2000)]
    for name in inputs:
        (work / name).parent.mkdir(parents=True)
        (work / name).touch()
    output = await run_command(scope(inputs=inputs, sandboxed=True), "touch made; rm logs/7/a.log")
    assert "Read-only file system" in output.text and (work / "made").exists()


@needs_sandbox
async def test_the_sandbox_has_python_but_no_network(scope):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"""'{sys.executable}' -c "import socket; socket.create_connection({server.getsockname()})" """
        assert (await run_command(scope(), connect)).ok
        assert "ConnectionRefusedError" in (await run_command(scope(sandboxed=True), connect)).text


@needs_sandbox
async def test_before_the_signals_a_command_can_only_look(work, scope):
    output = await run_command(scope(sandboxed=True, read_only=True), "touch made")
    assert "read-only until the required signals" in output.text and not (work / "made").exists()


@needs_sandbox
async def test_a_hidden_folder_is_empty_though_its_parent_is_shared(work, scope):
    (hidden := work.parent / "shared/answers").mkdir(parents=True)
    (hidden / "key").touch()
    config = {"sandbox_paths": [str(hidden.parent)], "sandbox_hidden": [str(hidden)]}
    output = await run_command(scope(sandboxed=True, config=config), f"ls -A '{hidden}'")
    assert output.text == "[Exit code 0.]"
