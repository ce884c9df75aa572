import pytest

from activities.checks.sections import has_sections
from activities.checks.subject import Subject
from activities.checks.substance import has_substance
from sklo.config import Artifact
from sklo.contracts.registry import Contract
from sklo.testing import write
from tests.harness import DONE


def passes(assertion, text, path="out.md", schema=None, **rules):
    contract = Contract("c", {"": schema}) if schema else None
    return not list(assertion(Subject(Artifact(path=path, **rules), text, evidence=None, contract=contract)))


@pytest.mark.parametrize(
    "heading",
    [
        "## 1: Timeline",
        "## Section 1: Timeline",
        "## Časť II - Timeline",
        "### 2.3 Timeline",
        "## **1. Timeline**",
        "**Timeline**",
        "2. __Timeline__:",
        "**Timeline:** It began.",
    ],
)
def test_headings_are_found_as_people_write_them(heading):
    assert passes(has_sections, f"Intro.\n\n{heading}\n\n**03:12:** The disk filled.\n", sections=["Timeline"])


@pytest.mark.parametrize(
    ("names", "text"),
    [
        (["60 day plan"], "## 30 day plan\nMeet the team."),
        (["2031 results"], "## 1. 2030 results\nGood."),
        (["Phase 1"], "## Phase 1.5\nMeet the team."),
        (["1. Plan", "2. Plan"], "## 1. Plan\nMeet the team."),
        (["Plan", "Plan B"], "## Plan B\nMeet the team."),
        (["C#"], "## C++\nIt is fast."),
        (["Cause", "Fix"], "**Cause**\n\n**Fix**\n\nRotate the key."),
        (["Cause"], "## Cause\n_TBD_\n\n---\n"),
        (["Cause"], "<!--\n## Cause\nA key leaked.\n-->"),
    ],
)
def test_nothing_else_stands_in_for_a_section(names, text):
    assert not passes(has_sections, text, sections=names)


@pytest.mark.parametrize("text", ["**A key leaked**", "**Leak**\n\n---", "```\nkey leaked\n```", "A key\nleaked.\n---"])
def test_a_sections_text_may_be_bold_or_code(text):
    assert passes(has_sections, f"## 1. 60 day plan\n\n{text}\n", sections=["60 day plan"])


@pytest.mark.parametrize(
    "text",
    [
        "Report\n======\n\nTODO\n",
        "_TBD_",
        "**Cause**\n\n*To be determined.*",
        "\u200b\0\n",
        "<!-- later -->",
        "## Cause\nTODO: describe the cause\n## Fix\n- TODO: fill this in later",
        "The incident report has been created.",
        "The task was completed successfully.",
    ],
)
def test_a_dressed_up_placeholder_is_caught(text):
    assert not passes(has_substance, text)


@pytest.mark.parametrize(
    "text",
    [
        "# TODO\n\n- TODO: add retries to the uploader\n",
        "TODO: write the migration\nTODO: add tests for parse()",
        "FIXME: the retry loop never ends",
        "The nightly backup task was completed successfully.",
        "The swap file was created at 03:12.",
        "More rain to come.",
        "**Paris**",
        "✓",
    ],
)
def test_tasks_and_short_answers_are_content(text):
    assert passes(has_substance, text)


@pytest.mark.parametrize(("path", "text"), [("a.json", '{"status": "todo"}'), ("a.yaml", "status: todo")])
def test_a_choice_of_the_contract_is_content(path, text):
    assert passes(has_substance, text, path, {"properties": {"status": {"enum": ["todo", "done"]}}})
    assert not passes(has_substance, text, path, {"properties": {"status": {"type": "string"}}})


async def test_a_file_that_does_not_parse_is_refused_and_its_contract_gets_no_tick(sklo):
    sklo.contract("rows", {"type": "array", "items": {"properties": {"n": {"type": "integer"}}}})
    files = {"a.csv": 'n\n"1', "b.csv": "n\nmany\n", "c.yaml": "a: [1", "d.md": "\0" * 10}
    artifacts = [{"path": path, "contract": "rows"} if path.endswith("csv") else path for path in files]
    report = await sklo.run([*map(write, files, files.values()), DONE], artifacts=artifacts, budget={"repairs": 0})

    found = [[(found.assertion, found.pointer) for found in artifact.violations] for artifact in report.artifacts]
    assert found == [[("csv", "")], [("contract", "/0/n")], [("yaml", "")], [("not_blank", "")]]
    (checked,) = await sklo.events("assertions.checked")
    assert ["contract" in artifact["asserted"] for artifact in checked["artifacts"][:2]] == [False, True]
