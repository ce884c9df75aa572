"""A run completes on true work, and only on true work."""

import json
import os
import threading
import tomllib

import pytest

from sklo.testing import Raw, Reply, call, pass_verdict, say, turn, write
from tests.harness import DONE, TEXT, outcome, until

LOG = "09:01:07 refused ana from 192.0.2.41\n09:04:55 accepted ana from 192.0.2.41\n09:20:02 sent to 198.51.100.7\n"
READ = call("read_file", path="a.log")
CITING = {"inputs": ["a.log"], "artifacts": [{"path": "out.md", "cites_evidence": True}], "budget": {"repairs": 0}}


@pytest.fixture(autouse=True)
def log(sklo):
    (sklo.work / "a.log").write_text(LOG)


def shell(line):
    return call("run_command", command=line)


async def test_each_violation_says_what_was_claimed_what_the_line_holds_and_where_the_value_stands(sklo):
    text = "Ana got in at 09:04 (a.log:2).\n\n- Data left for 198.51.100.7 (a.log:1).\n- She left at 10:30 (a.log:3).\n"
    report = await sklo.run([READ, write("out.md", text), DONE], **CITING)

    elsewhere, nowhere = (violation.message for violation in report.violations)
    assert all(words in elsewhere for words in ("Data left for", "a.log:1 says: 09:01:07", "in a.log:3"))
    assert [violation.line for violation in report.violations] == [3, 4]
    assert "10:30" in nowhere and "in no evidence" in nowhere
    assert [(found.value, found.line) for found in report.artifacts[0].unsupported] == [("10:30", 4)]


@pytest.mark.parametrize(
    "text", ["Someone came.\n\n- a.log:1\n- a.log:2\n", "Root came (notes.txt:1).", "So (a.log:1,9)."]
)
async def test_a_bare_list_a_file_of_its_own_and_a_line_too_many_are_no_evidence(sklo, text):
    report = await sklo.run([READ, write("notes.txt", "root came\n"), write("out.md", text), DONE], **CITING)
    assert [violation.assertion for violation in report.violations] == ["cites_evidence"]


async def test_a_file_that_the_run_changed_is_cited_as_it_was(sklo):
    (sklo.work / "app.conf").write_text("host = db-01\n")
    text = "It pointed at db-01 (app.conf:1). It always pointed at db-02 (app.conf:1).\n"
    change = call("edit_file", path="app.conf", old="db-01", new="db-02")
    report = await sklo.run([READ, change, write("out.md", text), DONE], **CITING)
    assert ["db-02" in violation.message for violation in report.violations] == [True]


async def test_what_a_command_found_is_evidence_and_an_echo_is_not(sklo):
    script = [shell("echo JOB-$((6 * 7)); echo JOB-99"), write("out.json", '["JOB-42", "JOB-99"]'), DONE]
    artifacts = [{"path": "out.json", "grounded": True}]
    report = await sklo.run(script, artifacts=artifacts, approval="none", budget={"repairs": 0})
    assert [(violation.assertion, violation.pointer) for violation in report.violations] == [("grounded", "/1")]


async def test_unsupported_values_are_in_the_closing_summary(sklo):
    await sklo.run([write("out.md", "It came from 192.0.2.99.\n"), DONE], artifacts=["out.md"])
    assert "in no evidence: 192.0.2.99" in sklo.cli("status", sklo.id).stdout


async def test_a_quoted_stack_trace_is_no_citation(sklo):
    (sklo.work / "a.log").write_text("at Backup.run(Backup.java:42)\n")
    report = await sklo.run([READ, write("out.md", "It broke in Backup.java:42 (a.log:1).\n"), DONE], **CITING)
    assert outcome(report) == "completed"


async def test_a_run_whose_input_changed_does_not_complete(sklo):
    os.link(sklo.work / "a.log", sklo.work / "twin.log")
    script = [READ, shell("seq 50 > twin.log"), write("out.md", "Forged (a.log:44).\n"), DONE]
    report = await sklo.run(script, approval="none", **CITING)
    assert outcome(report) == "input_changed" and "a.log" in report.error.message


async def test_the_validator_gets_cited_lines_changes_and_unsupported_values(sklo):
    (sklo.work / "a.log").write_text("request served\n" * 9000 + "ledger damaged\n")
    (sklo.work / "old.txt").write_text("keep me\n")
    text = "The books broke (a.log:9001). Call 192.0.2.99.\n"
    script = [READ, shell("rm old.txt"), write("out.md", text), DONE]
    roles = {"validator": {"context_size": 8192}}
    await sklo.run(script, validator=[pass_verdict()], approval="none", roles=roles, **CITING)

    (asked,) = sklo.asked("validator")
    assert all(
        words in asked.prompt for words in ("a.log:9001: ledger damaged", "-keep me", "evidence =====\n192.0.2.99")
    )


async def test_a_part_of_the_goal_that_a_small_validator_misses_becomes_a_repair(sklo):
    def validator(request):
        if "copy the few words" in request.prompt:
            return say(part="name the receiver")
        return Reply(text="yes" if "Does the evidence say" in request.prompt else "no")

    goal = "Say who came, and name the receiver."
    script = [READ, write("out.md", "Ana came (a.log:2).\n"), DONE]
    report = await sklo.run(script, validator=validator, goal=goal, judging="statements", **CITING)

    assert "name the receiver" in report.error.message
    assert "sent to 198.51.100.7" in sklo.asked("validator")[-1].prompt


async def test_a_short_answer_that_was_stopped_at_its_limit_and_taken_is_no_fault(sklo):
    chunk = {"choices": [{"index": 0, "delta": {"content": "Yes, since the"}, "finish_reason": "length"}]}
    cut = Raw(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())
    script = [cut, READ, write("out.md", "Ana came (a.log:2).\n"), DONE]
    report = await sklo.run(script, validator=lambda _: cut, judging="statements", **CITING)

    first, *_, last = await sklo.events("provider.response")
    assert report.status == "completed"
    assert "token limit" in first["fault"]["message"]
    assert not last.get("fault") and "read what there was" in last["normalised"][-1]


def test_check_holds_anyones_files_to_the_run_file(sklo):
    run_file = sklo.run_file([DONE], required_signals=["GO"], **CITING)
    for address, code in (("192.0.2.41", 0), ("192.0.2.99", 1)):
        (sklo.work / "out.md").write_text(f"{address} got in (a.log:2).\n")
        done = sklo.cli("check", run_file, "--json")
        assert done.returncode == code
    assert json.loads(done.stdout)["error"]["code"] == "work_refused" and not sklo.asked()


GOAL = "Počkaj na ÁNO, prečítaj a.log a zapíš p.json podľa os.test.v1."
PLAN = say(
    steps=["Zapíš"],
    inputs=["a.log"],
    signals=["ÁNO", "INVENTED"],
    artifacts=[{"path": "p.json", "contract": "os.test.v1"}, {"path": "q.json", "contract": "os.release.manifest.v1"}],
)


async def test_the_planner_adds_only_gates_and_contracts_that_stand_in_the_goal(sklo):
    script = [READ, write("p.json", "[1]"), write("q.json", "[1]"), DONE]
    await sklo.start(script, planner=[PLAN], goal=GOAL, budget={"repairs": 0})
    assert (await sklo.waiting())["name"] == "ÁNO"
    await sklo.signal("ÁNO")
    assert {(found.artifact, found.assertion) for found in (await sklo.wait()).violations} == {("p.json", "contract")}


def test_plan_drafts_a_run_file_and_does_no_work(sklo):
    endpoint = sklo.layer([DONE], planner=[PLAN])["roles"]["planner"]["endpoint"]
    flags = ["--endpoint", endpoint, "--model", "scripted-planner", "--work-dir", sklo.work]
    assert sklo.cli("plan", GOAL, "-o", "run.toml", *flags).returncode == 0

    drafted = tomllib.loads((sklo.root / "run.toml").read_text())
    assert (drafted["work_dir"], drafted["inputs"], drafted["required_signals"]) == ("work dir", ["a.log"], ["ÁNO"])
    assert drafted["artifacts"][0] == {"path": "p.json", "contract": "os.test.v1"} and not sklo.asked()
    assert "is there already" in sklo.cli("plan", GOAL, "-o", "run.toml", *flags).stderr


async def test_without_a_planner_a_named_contract_is_applied(sklo):
    report = await sklo.run([write("p.json", "[1]"), DONE], goal=GOAL, budget={"repairs": 0})
    assert [violation.assertion for violation in report.violations] == ["contract"]


async def test_a_named_contract_that_fits_no_one_file_is_warned_of(sklo):
    report = await sklo.run([DONE], goal="Write a.json and b.json, one of them by os.test.v1.")
    assert "--artifact PATH:os.test.v1" in report.warnings[-1]


async def test_a_check_that_changes_a_file_sends_earlier_checks_back_and_earns_no_credit(sklo):
    (sklo.work / "out.md").write_text(TEXT)
    checks = ["grep -q spare out.md", "echo Other words. > out.md"]
    report = await sklo.run([DONE], artifacts=["out.md"], checks=checks, approval="none", budget={"repairs": 0})
    assert [violation.assertion for violation in report.violations] == ["written", "check"]


async def test_ask_keeps_declared_checks(sklo):
    report = await sklo.run([Reply(text="All done.")], ask=True, checks=["false"], approval="none")
    assert outcome(report) == "repair_loop"


@pytest.mark.parametrize("payload", ["no", "Reject.", {"granted": False}])
async def test_a_plain_refusal_opens_no_gate(sklo, payload):
    await sklo.start([write("out.md", TEXT), DONE], required_signals=["GO"])
    await sklo.signal("GO", payload)
    assert outcome(await sklo.wait()) == "signal_rejected" and not (sklo.work / "out.md").exists()


async def test_a_message_in_the_last_turn_gets_a_turn_of_its_own(sklo):
    release = threading.Event()
    await sklo.start([DONE], validator=lambda _: release.wait(60) and pass_verdict(), budget={"turns": 1})
    await until(lambda: sklo.asked("validator"))
    await sklo.signal("say", "That is the wrong host.")
    release.set()
    assert outcome(await sklo.wait()) == "completed" and "wrong host" in sklo.asked()[-1].prompt


async def test_a_message_past_the_limit_is_warned_of_and_a_shorter_one_is_heard(sklo):
    await sklo.start([turn("wait", signal="GO"), DONE], roles={"worker": {"context_size": 1_000_000}})
    await sklo.waiting()
    for text in [*["x" * 19_000] * 11, "the last word"]:
        await sklo.signal("say", text)
    await sklo.signal("GO")
    report = await sklo.wait()
    assert "the last word" in sklo.asked()[-1].prompt and "not passed on" in report.warnings[-1]


async def test_a_loop_is_seen_through_timings(sklo):
    failing = shell('seq 3000; echo "$(date +%T.%N) 1 failed in 0.$(date +%N)s"')
    assert outcome(await sklo.run([failing], approval="none")) == "no_progress" and len(sklo.asked()) < 8
