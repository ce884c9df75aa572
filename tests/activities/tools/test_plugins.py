import hashlib
import json

import psutil
import pytest

from sklo.testing import Reply, call, turn, write
from tests.conftest import KEY
from tests.harness import DONE, outcome, until

HARBOUR = """
import datetime, os, pathlib, sys, time
import sklo

print("noise at import")

@sklo.tool(read_only=True)
async def tide(port: str, day: datetime.date, metres: bool = True) -> dict:
    "Give the high tide."
    print("noise in a call")
    return {"port": port, "weekday": day.strftime("%A"), "metres": metres}

@sklo.tool
def book(berth: int) -> str:
    "Book a berth."
    with open("bookings.txt", "a") as bookings:
        bookings.write(f"{berth} {os.getpid()}\\n")
    while pathlib.Path("hold").exists():
        time.sleep(0.05)
    return "Booked."

@sklo.tool(writes=True)
def notice(path: str, words: str) -> str:
    "Write a notice."
    return words.upper() + "\\n"

@sklo.tool(read_only=True)
def broken(how: str) -> str:
    if how == "exit":
        os._exit(3)
    while how == "hang":
        pass
    raise KeyError(os.environ["TEST_API_KEY"])

@sklo.assertion
def balanced(artifact):
    if artifact.data["total"] != sum(artifact.data["parts"]):
        yield f"The parts in {artifact.path} don't add up."

@sklo.assertion
def signed(artifact):
    return "Signed" in artifact.text

@sklo.assertion
def endless(artifact):
    while True:
        pass
"""


def plugin(driver, source=HARBOUR, name="harbour.py"):
    (path := driver.work / name).write_text(source)
    return str(path)


async def test_tools_have_typed_arguments_and_are_held_and_previewed_by_what_they_declare(sklo):
    script = [
        call("tide", port="Riga", day="2027-01-04"),
        call("notice", path="n.txt", words="closed"),
        call("book", berth=4),
        DONE,
    ]
    await sklo.start(script, plugins=[plugin(sklo)])
    held = await sklo.waiting()
    assert (held["tool"], held["diff"], (sklo.work / "bookings.txt").exists()) == ("book", None, False)
    await sklo.signal("approve")
    report = await sklo.wait()

    assert json.loads(sklo.asked()[-1].tool_results[0]) == {"port": "Riga", "weekday": "Monday", "metres": True}
    offered = {tool["function"]["name"]: tool["function"] for tool in sklo.asked()[0].json["tools"]}
    assert offered["tide"]["description"] == "Give the high tide."
    assert offered["tide"]["parameters"]["required"] == ["port", "day"]
    assert [change.path for change in report.changes] == ["bookings.txt", "n.txt"]


async def test_a_tool_that_writes_is_previewed_and_kept_from_protected_files(sklo):
    script = [call("notice", path="harbour.py", words="x"), call("notice", path="n.txt", words="closed"), DONE]
    await sklo.start(script, plugins=[plugin(sklo)], approval="changes")
    assert "+CLOSED" in (await sklo.waiting())["diff"] and "read-only" in sklo.asked()[-1].tool_results[0]


async def test_a_tool_that_declares_nothing_waits_for_the_gates_too(sklo):
    await sklo.start([call("book", berth=4), DONE], plugins=[plugin(sklo)], approval="none", required_signals=["GO"])
    assert (await sklo.waiting())["held_call"]["tool"] == "book" and not (sklo.work / "bookings.txt").exists()


async def test_a_tool_that_declares_nothing_is_never_repeated(fragile, own_stack):
    (fragile.work / "hold").touch()
    await fragile.start([call("book", berth=4), DONE], plugins=[plugin(fragile)], allow_tools=["book"])
    bookings = fragile.work / "bookings.txt"
    await until(lambda: bookings.exists() and bookings.read_text())
    own_stack.kill("worker")
    (fragile.work / "hold").unlink()
    own_stack.start_worker()

    assert outcome(await fragile.wait()) == "completed" and "unknown" in fragile.asked()[-1].tool_results[0]
    assert len(bookings.read_text().splitlines()) == 1


async def test_a_cancelled_run_stops_its_tool(sklo):
    (sklo.work / "hold").touch()
    await sklo.start([call("book", berth=4)], plugins=[plugin(sklo)], approval="none")
    bookings = sklo.work / "bookings.txt"
    _, pid = (await until(lambda: bookings.exists() and bookings.read_text())).split()
    await sklo.runs.cancel(await sklo.trace())
    assert outcome(await sklo.wait()) == "cancelled" and not psutil.pid_exists(int(pid))


async def test_a_tool_that_raises_dies_or_hangs_is_an_error_for_the_model(sklo):
    calls = [*(("broken", {"how": how}) for how in ("raise", "exit", "hang")), ("tide", {"port": "R", "day": "soon"})]
    keyed = {"worker": {"api_key_env": "TEST_API_KEY"}}
    report = await sklo.run([Reply(calls=calls), DONE], plugins=[plugin(sklo)], limits={"tool_seconds": 4}, roles=keyed)

    raised, died, hung, mistyped = sklo.asked()[-1].tool_results
    assert "KeyError: '[redacted]' (harbour.py, line 33)" in raised and KEY not in raised
    assert "status 3" in died and "timed out" in hung and "day" in mistyped and outcome(report) == "completed"


async def test_an_assertion_is_repaired_against_and_the_run_keeps_the_source_that_it_began_with(sklo):
    drafts = ({"total": 3}, {"total": 3, "parts": [1, 1]}, {"total": 3, "parts": [1, 2]})
    script = [
        turn("wait", signal="GO"),
        *(reply for draft in drafts for reply in (write("o.json", json.dumps(draft)), DONE)),
    ]
    path = plugin(sklo)
    await sklo.start(script, plugins=[path], artifacts=[{"path": "o.json", "assertions": ["balanced"]}])
    await sklo.waiting()
    plugin(sklo, "import sklo\n@sklo.assertion\ndef balanced(artifact): pass")
    await sklo.signal("GO")

    assert outcome(await sklo.wait()) == "completed"
    raised, found, passed = await sklo.events("assertions.checked")
    assert "KeyError: 'parts'" in raised["violations"][0]["message"]
    assert [(v["assertion"], v["message"]) for v in found["violations"]] == [
        ("balanced", "The parts in o.json don't add up.")
    ]
    assert "balanced" in passed["artifacts"][0]["asserted"]
    assert (await sklo.events())[0]["plugins"] == {path: hashlib.sha256(HARBOUR.encode()).hexdigest()}


@pytest.mark.parametrize(
    ("name", "code", "says"), [("signed", "repair_loop", "must yield"), ("endless", "tools_unavailable", "stopped")]
)
async def test_an_assertion_that_gives_no_answer_fails_closed(sklo, name, code, says):
    artifacts = [{"path": "o.md", "assertions": [name]}]
    script = [write("o.md", "It is deep enough. Signed, the pilot.\n"), DONE]
    report = await sklo.run(script, plugins=[plugin(sklo)], artifacts=artifacts, limits={"tool_seconds": 8})
    assert outcome(report) == code and says in report.error.message


@pytest.mark.parametrize(
    ("source", "says"),
    [
        ("def f(:\n", "SyntaxError"),
        ("\nimport beside\n", "No module named 'beside' (harbour.py, line 2)"),
        ("raise SystemExit(0)", "SystemExit"),
        ("while True: pass", "took more than 4 s"),
        ("import sklo\n@sklo.tool(read_only=True)\ndef run_command(command): pass", "so has Sklo itself"),
        ("import sklo\n@sklo.tool\ndef f(*words): pass", "by its name"),
        ("import sklo\n@sklo.assertion\ndef singed(artifact): pass", "Did you mean 'singed'"),
    ],
)
async def test_a_plugin_that_cant_be_used_fails_the_run_before_any_model_is_asked(sklo, source, says):
    plugin(sklo, "", "beside.py")
    artifacts = [{"path": "o.md", "assertions": ["signed"]}]
    report = await sklo.run([DONE], plugins=[plugin(sklo, source)], artifacts=artifacts, limits={"tool_seconds": 4})
    assert (outcome(report), sklo.asked()) == ("invalid_config", []) and says in report.error.message


async def test_a_file_from_windows_imports_one_named_before_it_and_nothing_else_of_work_dir(sklo):
    plugin(sklo, "raise SystemExit('picked up')", "csv.py")
    plugin(sklo, "DEPTH = 28", "depths.py")
    source = (
        'import csv, depths, sklo\n@sklo.tool(read_only=True)\ndef depth():\n    "Hĺbka."\n    return depths.DEPTH\n'
    )
    (sklo.work / "email.py").write_bytes(source.replace("\n", "\r\n").encode("utf-8-sig"))
    run_file = sklo.run_file([call("depth"), DONE], plugins=["work dir/depths.py", "work dir\\email.py"])

    assert sklo.cli("run", run_file).returncode == 0 and sklo.asked()[-1].tool_results == ["28"]
    missing = sklo.cli("run", run_file, "--set", 'plugins=["none.py"]')
    assert missing.returncode == 2 and "Can't read the plugin" in missing.stderr
