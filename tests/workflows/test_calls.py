import psutil
import pytest

from activities.tools.commands import sandbox
from sklo.config import RunConfig
from sklo.errors import SkloError
from sklo.history.commands import why_held
from sklo.history.setup import ToolTraits
from sklo.testing import Reply, call, write
from tests.harness import DONE, TEXT, outcome, until
from workflows.calls import traits_of

CALLS = {
    "read": ("read_file", traits_of("read_file", None), True),
    "write": ("write_file", traits_of("write_file", None), True),
    "sandboxed": ("run_command", traits_of("run_command", None), True),
    "unsandboxed": ("run_command", traits_of("run_command", None), False),
    "MCP read": ("lab__look", ToolTraits(source="mcp", changes=False, reach="anything"), True),
    "MCP change": ("lab__add", ToolTraits(source="mcp", changes=True, reach="anything"), True),
}


@pytest.mark.parametrize(
    ("settings", "held"),
    [
        ({"approval": "none"}, []),
        ({}, ["unsandboxed", "MCP change"]),
        ({"approval": "changes"}, ["write", "sandboxed", "unsandboxed", "MCP change"]),
        ({"approval": "changes", "allow_tools": ["run_command", "lab__add"]}, ["write"]),
    ],
)
def test_which_calls_are_held(settings, held):
    config = RunConfig(goal="g", **settings)
    assert held == [label for label, made in CALLS.items() if why_held(config, *made)]


async def test_a_decision_is_bound_to_the_one_call_that_was_shown(sklo):
    (sklo.work / "a.md").write_text("old\n")
    both = Reply(calls=[*write("a.md", "new\n").calls, *write("b.md", "more\n").calls])
    await sklo.start([both, DONE], approval="changes")
    first = await sklo.waiting()
    assert first["arguments"] == {"path": "a.md", "content": "new\n"} and "-old\n+new\n" in first["diff"]
    assert (sklo.work / "a.md").read_text() == "old\n"

    await sklo.signal("approve", first["call_id"])
    second = await sklo.waiting()
    await sklo.signal("approve", first["call_id"])
    await sklo.runs.decide_call(await sklo.trace(), second["call_id"], approved=False, message="One file is enough.")

    assert outcome(await sklo.wait()) == "completed"
    assert [path.read_text() for path in sklo.work.iterdir()] == ["new\n"]
    assert "One file is enough." in sklo.asked()[-1].tool_results[1]


async def test_a_yes_to_an_old_diff_does_not_approve_the_new_one(sklo):
    (file := sklo.work / "a.md").write_text("one\n")
    await sklo.start([call("edit_file", path="a.md", old="one", new="two"), DONE], approval="changes")
    old = await sklo.waiting()
    file.write_text("one\nmine\n")
    await sklo.signal("approve", old["call_id"])
    new = await sklo.waiting()
    with pytest.raises(SkloError, match="changed since that diff"):
        await sklo.runs.decide_call(await sklo.trace(), old["call_id"], approved=True)
    await sklo.signal("approve", old["call_id"])
    assert "mine" in new["diff"] and await sklo.waiting() == new
    await sklo.signal("approve", new["call_id"])
    assert (outcome(await sklo.wait()), file.read_text()) == ("completed", "two\nmine\n")


async def test_nobody_is_asked_to_approve_a_write_that_would_fail(sklo):
    report = await sklo.run([write("../out.md", TEXT), call("write_file", path="a"), DONE], approval="changes")
    outside, incomplete = sklo.asked()[-1].tool_results
    assert outcome(report) == "completed" and "outside" in outside and "'content' is a required" in incomplete


@pytest.mark.parametrize("mode", [{"tools": "no-tools"}, {"roles": {"worker": {"tools": "only-mcp"}}}])
async def test_a_mode_holds_for_a_model_that_calls_what_it_was_not_offered(sklo, mode):
    await sklo.run([write("out.md", TEXT), call("run_command", command="touch ran"), DONE], approval="none", **mode)
    assert not any(request.tools for request in sklo.asked()) and not list(sklo.work.iterdir())
    assert [event.ok for event in (await sklo.trace()).events if event.type == "tool.result"] == [False, False]


@pytest.mark.skipif(bool(sandbox.problem()), reason="needs bubblewrap")
async def test_a_sandboxed_command_needs_no_approval_and_earns_credit_for_what_it_reads_and_writes(sklo):
    (sklo.work / "notes.txt").write_text(TEXT)
    script = [call("run_command", command="tee out.md < notes.txt"), DONE]
    report = await sklo.run(script, inputs=["notes.txt"], artifacts=["out.md"])
    assert (outcome(report), report.metrics.repairs) == ("completed", 0)


@pytest.mark.skipif(bool(sandbox.problem()), reason="needs bubblewrap")
async def test_the_sandboxs_rules_are_told_and_only_a_person_lets_a_command_out(sklo):
    (sklo.work / ".git").mkdir()
    out = call("run_outside_sandbox", command="touch .git/mark", reason="It is read-only.")
    script = [call("run_command", command="touch .git/mark"), out, out, DONE]
    await sklo.start(script, approval="none", allow_tools=["run_outside_sandbox"])
    assert (await sklo.waiting())["arguments"]["reason"] == "It is read-only."
    assert sandbox.RULES in sklo.asked()[0].json["messages"][0]["content"]
    assert sandbox.RULES in sklo.asked()[1].tool_results[0]
    await sklo.signal("deny")
    await sklo.waiting()
    assert not (sklo.work / ".git/mark").exists()
    await sklo.signal("approve")
    assert outcome(await sklo.wait()) == "completed" and (sklo.work / ".git/mark").exists()


async def test_cancelling_a_run_ends_its_command(sklo):
    script = [call("run_command", command="sleep 600 & echo $! > pid.tmp; mv pid.tmp pid; wait"), DONE]
    await sklo.start(script, sandbox="off", allow_tools=["run_command"])
    await until((sklo.work / "pid").exists)
    sleeper = psutil.Process(int((sklo.work / "pid").read_text()))
    await sklo.runs.cancel(await sklo.trace())
    assert outcome(await sklo.wait()) == "cancelled"
    await until(lambda: not sleeper.is_running() or sleeper.status() == psutil.STATUS_ZOMBIE)


async def test_what_was_normalised_is_recorded_beside_the_raw_form(sklo):
    (sklo.work / "a.log").write_text("one\ntwo\n")
    await sklo.run([Reply('<tool_call>{"name": "read_file", "arguments": {"path": "a.log", "offset": "2"}}'), DONE])
    (called,) = [event for event in (await sklo.trace()).events if event.type == "model.tool_call"]
    assert '"offset":"2"' in called.raw_arguments.text and '"offset":2' in called.arguments.text
    assert len(called.normalised) == 2 and sklo.asked()[-1].tool_results == ["2: two"]
