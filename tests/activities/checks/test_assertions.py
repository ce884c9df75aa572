import json

import pytest

from activities.checks.sections import has_sections
from activities.checks.structure import parses
from activities.checks.subject import Subject
from activities.checks.substance import has_substance
from sklo.config import Artifact
from sklo.testing import call, write
from tests.harness import DONE, TEXT, outcome


def findings(assertion, text, **rules):
    subject = Subject(Artifact(path="out.md", **rules), text, evidence=None)
    return [finding.message for finding in assertion(subject)]


@pytest.mark.parametrize("text", ['{"a": NaN}', '{"a": 1} {}', '{"a": 1, "a": 2}', "```json\n{}\n```", "[1,]", "1e999"])
def test_json_is_parsed_strictly(text):
    assert findings(parses, text)


@pytest.mark.parametrize(
    "text",
    [
        "TODO",
        "# Report\n\n## Timeline\n\n## Cause\n",
        "# Report\n\nContent goes here.",
        "The file has been created.",
        "I have written the report to report.md. Let me know if you need anything else!",
        "Date: [date]\nHost: <host_name>",
        "Lorem ipsum dolor sit amet.",
        '{"host": "<host_name>", "note": "TBD"}',
        '{"action": "complete", "summary": "Wrote it."}',
    ],
)
def test_a_stand_in_is_caught_without_a_model(text):
    assert findings(has_substance, text)


@pytest.mark.parametrize(
    "text",
    [
        "42",
        "Devin",
        TEXT,
        "# Open work\n\n- TODO: rotate the key\n- The backup of 3 March is damaged.",
        "The account was created at 02:14 by root.",
        "See [the policy](POLICY.md).",
        '{"violations": []}',
        "Žltý kôň",
    ],
)
def test_short_real_content_is_no_stand_in(text):
    assert not findings(has_substance, text)


@pytest.mark.parametrize(
    ("text", "is_there"),
    [
        ("## Root cause\nA key leaked.", True),
        ("### 2. ROOT CAUSE analysis\r\nA key leaked.", True),
        ("Root cause\n----\nA key leaked.", True),
        ("## Root cause\n### First\nA key leaked.", True),
        ("## Root cause\n## Next\nA key leaked.", False),
        ("## Root cause\nTBD", False),
        ("## Root cause\n<!-- later -->", False),
        ("```\n## Root cause\nA key leaked.\n```", False),
        ("The root cause: a key leaked.", False),
    ],
)
def test_a_section_is_a_heading_with_real_text(text, is_there):
    assert (not findings(has_sections, text, sections=["Root cause"])) is is_there


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("At 02:14 from 10.0.0.1:22 and db.example.com:5432 (`logs/auth.log:2`).", None),
        ("See logs/old auth.log:1-2 and https://example.com/a.log:99.", None),
        ("See logs/auth.log:3.", "has lines 1 to 2"),
        ("See logs/auth.log:0.", "has lines 1 to 2"),
        ("See logs/auth.log:1 and logs/made-up.log:1.", "made-up.log:1 points to nothing"),
        ("See ../outside.log:1.", "points to nothing"),
        ("See other.md:1.", "cites no evidence"),
        ("It is all in the logs.", "cites no evidence"),
    ],
)
async def test_citations_must_exist(sklo, text, problem):
    (sklo.work / "logs").mkdir()
    for name in ("logs/auth.log", "logs/old auth.log", "../outside.log"):
        (sklo.work / name).write_text("one\n02:14 10.0.0.1:22 db.example.com:5432 https://example.com/a.log:99\n")
    artifacts = [{"path": "out.md", "cites_evidence": True}, "other.md"]
    script = [write("other.md", TEXT), write("out.md", text), DONE]
    report = await sklo.run(script, artifacts=artifacts, budget={"repairs": 0})

    assert [problem in found.message for found in report.artifacts[0].violations] == [True] * bool(problem)


async def test_each_way_of_not_being_a_written_file_is_named(sklo):
    (sklo.work / "old.md").write_text(TEXT)
    (sklo.work / "kept.md").write_bytes(TEXT.replace("\n", "\r\n").encode("utf-16"))
    (sklo.work / "folder.md").mkdir()
    (sklo.work / "link.md").symlink_to("old.md")
    kept = {"path": "kept.md", "may_preexist": True, "sections": ["Findings"]}
    artifacts = ["missing.md", "old.md", "folder.md", "link.md", "blank.md", kept]
    report = await sklo.run([write("blank.md", " \n"), DONE], artifacts=artifacts, budget={"repairs": 0})

    found = [[violation.assertion for violation in artifact.violations] for artifact in report.artifacts]
    assert found == [["exists"], ["written"], ["regular_file"], ["regular_file"], ["not_blank"], []]


async def test_every_violation_of_a_contract_reaches_the_model_with_its_pointer(sklo):
    sklo.contract("list.v1", {"type": "array", "items": {"type": "string", "format": "date"}})
    script = [write("out.json", json.dumps(["2026-02-30", 5])), DONE, write("out.json", '["2026-02-28"]'), DONE]
    report = await sklo.run(script, artifacts=[{"path": "out.json", "contract": "list.v1"}])

    assert outcome(report) == "completed"
    assert "at /0:" in sklo.asked()[2].prompt and "at /1:" in sklo.asked()[2].prompt


async def test_an_unread_input_blocks_completion(sklo):
    (sklo.work / "a.txt").write_text(TEXT)
    report = await sklo.run([call("list_files"), DONE, call("read_file", path="a.txt"), DONE], inputs=["a.txt"])

    assert (outcome(report), report.metrics.false_claims) == ("completed", 1)
