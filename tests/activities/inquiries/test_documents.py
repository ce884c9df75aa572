"""Documents and plans on linked evidence, with the model's answers given by a function."""

import re
from pathlib import Path

import pytest

from activities.checks.files import check_files
from activities.inquiries.drafting.documents import UNSUPPORTED
from activities.inquiries.drafting.links import Links
from activities.inquiries.excerpts import Line
from activities.inquiries.inquiry import Answer
from activities.inquiries.judging.statements import is_supported
from sklo.config import RunConfig
from sklo.history.grounding import Violation

EVIDENCE = Path(__file__).parents[3] / "examples/incident/evidence"
FILES = {path.name: path.read_text() for path in sorted(EVIDENCE.rglob("*")) if path.is_file()}
LINES = {
    f"{name}:{n}": Line(name, n, row) for name, text in FILES.items() for n, row in enumerate(text.splitlines(), 1)
}
GOAL = "Investigate the incident on db-backup-01."
CITING = {"cites_evidence": True, "sections": ["Events", "Cause"]}


def places(lines):
    return [f"{line.path}:{line.number}" for line in lines]


@pytest.fixture
def links():
    return Links(list(LINES.values()), GOAL)


def scripted(**answers):
    def model(prompt):
        answer = ({"section_for_events": {"section": "Events"}} | answers).get(prompt.kind, "")
        return answer(prompt) if callable(answer) else answer

    return model


@pytest.mark.parametrize(
    ("seed", "chains"),
    [
        ("auth.log:6", [["changes.log:2", "auth.log:6"]]),
        ("auth.log:7", [["auth.log:7", "firewall.log:4"]]),
        ("auth.log:10", []),
        ("sudoers:3", []),
    ],
)
def test_an_event_leads_back_by_names_and_on_by_time(links, seed, chains):
    assert [places(chain) for chain in links.chains(LINES[seed])] == chains


def test_an_event_that_nothing_ties_to_the_rest_is_a_stray(links):
    assert places(links.strays()) == ["changes.log:4"]
    assert Links(list(LINES.values()), "Tell what happened.").strays() == []


def test_the_main_episode_is_the_longest_run_of_events(links):
    assert places(links.episode())[::10] == ["firewall.log:2", "auth.log:9"]


@pytest.mark.parametrize(("belongs", "is_kept"), [("no", False), ("yes", True), ("", True)])
def test_a_stray_is_left_out_only_if_the_model_agrees(draft, belongs, is_kept):
    text = draft(FILES, scripted(belongs=belongs), path="out.md", rules=CITING, goal=GOAL)
    assert ("web-02" in text) is is_kept


def test_a_section_cites_the_line_that_the_model_picks_and_goes_on_to_linked_ones(draft):
    def pick(prompt):
        return {"line": next(int(row[1]) for row in prompt.text.splitlines() if "Accepted" in row)}

    model = scripted(section="A successful attempt came from 203.0.113.77.", which_note=pick)
    first, second = draft(FILES, model, path="out.md", rules=CITING, goal=GOAL).partition("## Cause\n\n")[2].split("\n")

    assert first.endswith("(auth.log:6).")
    assert re.search(r"CHG-2291.* → .*Accepted password.*\(changes.log:2, auth.log:6\)", second)


@pytest.mark.parametrize(("second", "holds"), [("Bo left.", True), ("Bo stayed.", False)])
def test_each_part_of_a_chain_is_judged_by_its_own_line(second, holds):
    def validator(prompt):
        assert ("Ada" in prompt.text) != ("Bo" in prompt.text)
        return Answer("no" if "stayed" in prompt.text else "yes")

    assert is_supported(validator, f"Ada came → {second}", ["in=Ada", "out=Bo"]) is holds


def test_a_sentence_about_a_setting_cites_it(draft):
    model = scripted(section="The limit on auth tries is high.")
    assert draft(FILES, model, path="out.md", rules=CITING).endswith("is high (sshd_config:6).")


def test_a_section_that_only_names_files_lists_the_evidence(draft, tmp_path):
    model = scripted(section="These:\n- `sudoers`\n- auth.log\n- the cron logs")
    (tmp_path / "out.md").write_text(text := draft(FILES, model, path="out.md", rules=CITING))

    config = RunConfig(goal="-", work_dir=str(tmp_path), inputs=list(FILES), artifacts=[{"path": "out.md", **CITING}])
    assert "- auth.log:1-10\n" in text and not check_files(config)[0].violations


CONCLUSION = "Sudo was left too wide for svc_backup (sudoers:3)."


@pytest.mark.parametrize(
    ("again", "verdict", "expected"),
    [
        ("svc_backup may run all.", "yes", "svc_backup may run all (sudoers:3)."),
        ("svc_backup may run all.", "no", CONCLUSION),
        ("svc_backup ALL=(ALL) NOPASSWD: ALL.", "yes", CONCLUSION),
    ],
)
def test_a_refused_conclusion_stays_for_review_unless_a_better_one_passes(draft, tmp_path, again, verdict, expected):
    (tmp_path / "out.md").write_text(f"## Events\n\n- A (auth.log:1).\n\n## Cause\n\n- {CONCLUSION}\n")
    refused = [Violation(artifact="out.md", assertion="validator", message="No.", statement=CONCLUSION)]
    text = draft(
        FILES, scripted(restate=again), path="out.md", rules=CITING, validator=lambda _: verdict, objections=refused
    )
    assert text.endswith(f"- {expected}\n")


def test_a_section_with_nothing_founded_says_so(draft):
    text = draft(FILES, scripted(section="The password failed 4,600 times."), path="out.md", rules=CITING)
    assert text.endswith(f"## Cause\n\n- {UNSUPPORTED}")


def test_a_repeated_line_is_counted_by_a_query_that_the_checks_run_again(draft, tmp_path):
    log = "".join(f"2026-01-05 10:{n:02}:00 door (east) didn't shut, try {n}\n" for n in range(57))
    model = scripted(section="The door didn't shut 57 times.")
    (tmp_path / "out.md").write_text(text := draft({"a.log": log}, model, path="out.md", rules=CITING))

    config = RunConfig(goal="-", work_dir=str(tmp_path), inputs=["a.log"], artifacts=[{"path": "out.md", **CITING}])
    [inspected] = check_files(config)
    assert not inspected.violations and "57 times" in text
    assert [(number.written, number.how) for number in inspected.statements[-1].numbers] == [("57", "computed")]


STEP = {"type": "object", "required": ["action"], "properties": {"action": {"type": "string"}}}
PLAN = {"type": "object", "properties": {"summary": {"type": "string"}, "steps": {"type": "array", "items": STEP}}}


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ({"action": "Remove the key."}, '"action": "Remove the key."'),
        ({"action": 1}, '"summary": "Open: `sudo'),
        ({"action": "Block 192.0.2.99."}, '"summary": "Open: `sudo'),
    ],
)
def test_a_finding_that_the_plan_leaves_gets_a_step_or_is_named_as_open(draft, tmp_path, step, expected):
    (tmp_path / "report.md").write_text("## Events\n\n- A (auth.log:1).\n\n## Cause\n\n- Sudo is open (sudoers:3).\n")
    model = scripted(
        whole_file={"steps": [{"action": "Narrow sudo."}]},
        is_plan="yes",
        section_for_findings={"section": "Cause"},
        was_stopped=lambda prompt: "no" if "authorized_keys" in prompt.text else "yes",
        is_answered="yes",
        step_for=step,
    )
    plan = draft(FILES, model, PLAN, goal=GOAL, beside=[{"path": "report.md", **CITING}])
    assert expected in plan.replace("db-backup-01 ", "")
    assert any("Finding: Sudo is open." in prompt.text for prompt in draft.asked)
