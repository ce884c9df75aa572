from hashlib import sha256

from sklo.testing import pass_verdict, write
from tests.harness import DONE, TEXT, outcome

CHECK = "grep -q night out.md || { echo the hour is $((1 + 1)), and missing; exit 4; }"


async def test_a_failed_check_feeds_its_output_into_the_repair(sklo):
    script = [write("out.md", "# Findings\n\nThe key was used.\n"), DONE, write("out.md", TEXT), DONE]
    report = await sklo.run(script, checks=[CHECK], approval="none")
    assert (outcome(report), report.checked_by, report.metrics.false_claims) == ("completed", ("checks",), 1)
    assert "the hour is 2, and missing\n[Exit code 4.]" in sklo.asked()[2].prompt


async def test_a_check_that_keeps_failing_is_a_repair_loop_though_its_timings_differ(sklo):
    report = await sklo.run([DONE], checks=["echo 1 failed in 0.$RANDOM s; false"], approval="none", tools="no-tools")
    assert outcome(report) == "repair_loop" and "1 failed" in report.error.message


async def test_an_unsandboxed_check_needs_approval_and_a_denied_one_has_not_passed(sklo):
    await sklo.start([DONE], checks=["touch ran"], sandbox="off", budget={"repairs": 0})
    held = await sklo.waiting()
    await sklo.signal("deny", held["call_id"])
    assert held["arguments"] == {"command": "touch ran"}
    assert outcome(await sklo.wait()) == "budget_exhausted" and not (sklo.work / "ran").exists()


async def test_the_reported_hash_is_of_the_file_as_the_checks_left_it(sklo):
    script = [write("out.md", TEXT), DONE]
    report = await sklo.run(script, artifacts=["out.md"], checks=["echo Formatted. >> out.md"], approval="none")
    assert report.artifacts[0].sha256 == sha256(f"{TEXT}Formatted.\n".encode()).hexdigest()


async def test_a_file_that_changes_while_it_is_judged_is_judged_again(sklo):
    def validator(_request):
        (sklo.work / "out.md").write_text(TEXT + "Changed.\n")
        return pass_verdict()

    report = await sklo.run([write("out.md", TEXT), DONE], validator=validator, artifacts=["out.md"])
    assert outcome(report) == "completed" and ["Changed." in r.prompt for r in sklo.asked("validator")] == [False, True]
