import json
import re

import pytest

from sklo.testing import Raw, Reply, call, fail_verdict, pass_verdict, write
from tests.harness import DONE, TEXT, outcome

WRITTEN = [write("out.md", TEXT), DONE]
LONG = "".join(f"Finding {n} is that the door was open at night.\n" for n in range(500))


def findings(requests):
    return [int(n) for request in requests for n in re.findall(r"^Finding (\d+) is", request.prompt, re.MULTILINE)]


async def test_the_validator_sees_the_real_files_and_record_and_can_only_look(sklo):
    (sklo.work / "door.log").write_bytes("opened at 02:00\r\n".encode("utf-16"))
    (sklo.work / "huge.log").write_text("nothing new\n" * 100_000)
    worker = [call("read_file", path="door.log"), call("read_file", path="huge.log", limit=1), *WRITTEN]
    validator = [write("out.md", "Mended."), call("read_file", path="huge.log", limit=1), pass_verdict()]
    report = await sklo.run(worker, validator=validator, artifacts=["out.md"], inputs=["*.log"])

    first, *_, last = sklo.asked("validator")
    assert report.checked_by == ("assertions", "validator") and (sklo.work / "out.md").read_text() == TEXT
    assert TEXT in first.prompt and "1: opened at 02:00" in first.prompt and "write_file" in first.prompt
    assert "Inputs that aren't shown here: huge.log" in first.prompt
    assert sorted(first.tools) == ["list_files", "pwd", "query_files", "read_file", "search_files"]
    assert "no tool of that name" in last.tool_results[0] and "nothing new" in last.tool_results[1]


async def test_a_failed_verdict_becomes_a_repair(sklo):
    validator = [fail_verdict("out.md", "No time is given.", "Add the hour."), pass_verdict()]
    report = await sklo.run(
        [*WRITTEN, write("out.md", TEXT + "At two.\n"), DONE], validator=validator, artifacts=["out.md"]
    )
    assert (outcome(report), report.metrics.repairs) == ("completed", 1)
    assert "No time is given. Fix: Add the hour." in sklo.asked()[-1].prompt


@pytest.mark.parametrize(
    ("validation", "reply", "ending", "verdict"),
    [
        ("required", Reply("Looks fine to me!"), "validator_unavailable", None),
        ("required", Raw(b'{"error": "Bad key"}', 401), "validator_unavailable", None),
        ("advisory", Raw(b'{"error": "Bad key"}', 401), "completed", "unavailable"),
        ("advisory", fail_verdict("out.md", "Too short."), "completed", "fail"),
    ],
)
async def test_only_an_advisory_validator_can_be_done_without(sklo, validation, reply, ending, verdict):
    report = await sklo.run(WRITTEN, validator=[reply], validation=validation, artifacts=["out.md"])
    assert (outcome(report), report.verdict and report.verdict["verdict"]) == (ending, verdict)
    assert "validator" not in report.checked_by and not report.metrics.repairs


async def test_a_large_artifact_is_judged_in_parts_of_which_any_can_fail_it(sklo):
    def validator(request):
        return fail_verdict("out.md", "499 is wrong.") if 499 in findings([request]) else pass_verdict()

    report = await sklo.run(
        [write("out.md", LONG), DONE],
        validator=validator,
        validation="advisory",
        artifacts=["out.md"],
        roles={"validator": {"context_size": 4096}},
    )
    asked = sklo.asked("validator")
    assert findings(asked) == list(range(500)) and max(len(request.raw) for request in asked) < 4096 * 3
    assert (report.verdict["verdict"], report.verdict["parts"]) == ("fail", len(asked))
    assert f"request 2 of {len(asked)}" in asked[1].prompt


async def test_parts_are_cut_smaller_when_the_server_finds_them_too_large(sklo):
    judged = []

    def validator(request):
        if len(request.raw) > 20_000:
            return Raw(json.dumps({"error": "prompt is too long"}).encode(), 400)
        judged.append(request)
        return pass_verdict()

    report = await sklo.run([write("out.md", LONG), DONE], validator=validator, artifacts=["out.md"])
    assert outcome(report) == "completed" and findings(judged) == list(range(500))


async def test_an_artifact_of_too_many_parts_is_refused_rather_than_sampled(sklo):
    (sklo.work / "out.md").write_text(LONG * 100)
    artifact, small = {"path": "out.md", "may_preexist": True}, {"validator": {"context_size": 4096}}
    report = await sklo.run([DONE], validator=[pass_verdict()], artifacts=[artifact], roles=small)
    assert outcome(report) == "validator_unavailable" and not sklo.asked("validator")


async def test_the_validator_gets_what_the_work_rests_on_and_little_else(sklo):
    (sklo.work / "sales.csv").write_text("amount\n" + "1234567\n" * 2000)
    line = f"{'true; ' * 40}awk '{{s += $1}} END {{print s}}' sales.csv; seq 100; seq 30000 > build.$((1 + 1))"
    worker = [call("run_command", command=line), *WRITTEN]
    await sklo.run(worker, validator=[pass_verdict()], artifacts=["out.md"], inputs=["sales.csv"], approval="none")

    (asked,) = sklo.asked("validator")
    assert "sales.csv; seq 100" in asked.prompt and "99\n100" in asked.prompt and "build.2" in asked.prompt
    assert len(asked.prompt) < 10_000
