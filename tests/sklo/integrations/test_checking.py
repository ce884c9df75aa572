"""`sklo check` and `sklo hook`, as a user's shell and an agent call them."""

import io
import json
import os
import subprocess
from contextlib import redirect_stdout
from pathlib import Path
from xml.etree import ElementTree as ET

import pytest
import yaml

from sklo.cli import build
from sklo.errors import SkloError
from sklo.testing import say
from tests.harness import DONE, ROOT, cli

WRONG = "# Report\n\n192.0.2.99 logged in (a.log:1).\n"
RIGHT = WRONG.replace("99", "41")
RUN_FILE = """inputs = ["a.log"]
artifacts = [{ path = "out.md", cites_evidence = true }]
budget = { repairs = 2 }
"""


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Gives the exit code and the output of a command in a folder with a log and a wrong report."""
    monkeypatch.chdir(tmp_path)
    Path("a.log").write_text("03:14:55 sshd: Accepted password for deploy from 192.0.2.41\n")
    Path("out.md").write_text(WRONG)

    def command(*words, event=None):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
        with redirect_stdout(printed := io.StringIO()):
            code = build()(words, exit_on_error=False)
        assert not Path(os.environ["SKLO_HOME"], "temporal.db").exists()
        return code or 0, printed.getvalue()

    return command


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("out.md", WRONG, 3),
        ("out.md", RIGHT, None),
        ("out.md", RIGHT.replace(":1", ":7"), 3),
        ("notes.txt", "The login came from 192.0.2.41 that night.\n", None),
        ("notes.txt", "It was night.\n\nThe login came from 192.0.2.99.\n", 3),
        ("found.json", '{\n"from": "192.0.2.99"}', 2),
        ("found.toml", 'from = "192.0.2.41"', None),
        ("absent.md", None, 1),
    ],
)
def test_a_file_is_held_to_the_inputs(here, name, text, line):
    if text:
        Path(name).write_text(text)
    code, printed = here("check", name, "--input", "*.log")
    assert (code, printed.partition(" ")[0]) == ((1, f"{name}:{line}:") if line else (0, ""))


def test_a_model_in_the_user_config_starts_nothing(here):
    Path(os.environ["SKLO_HOME"], "config.toml").write_text('[roles.worker]\nmodel = "large"')
    found = json.loads(here("check", "out.md", "--input", "a.log", "--json")[1])
    assert (found["status"], [violation["line"] for violation in found["violations"]]) == ("failed", [3])


def test_what_cant_be_checked_says_why(here):
    Path("run.toml").write_text('goal = "unclosed')
    for words, says in [([], "nothing to check"), (["../out.md"], "no file in the folder"), (["run.toml"], "TOML")]:
        with pytest.raises(SkloError, match=says):
            here("check", *words)


def test_ci_gets_each_violation_with_its_place_and_as_text(here):
    Path("sub dir").mkdir()
    Path("run.toml").write_text(
        RUN_FILE + "validation = 'off'\napproval = 'none'\nchecks = ['printf \"\\033<a>\"; false']"
    )
    Path("a & b.md").write_text(RIGHT)
    os.chdir("sub dir")
    words = ["check", "../run.toml", "../out.md", "../a & b.md", "--work-dir", "..", "--format"]
    code, printed = here(*words, "junit")
    cases = {case.get("name"): case.findtext("failure") for case in ET.fromstring(printed).iter("testcase")}
    assert code == 1 and cases["../a & b.md"] is None and cases["../out.md"].startswith("../out.md:3: ")
    assert "\\x1b<a>" in cases["the work as a whole"]
    places = [
        result["locations"][0]["physicalLocation"]
        for result in json.loads(here(*words, "sarif")[1])["runs"][0]["results"]
    ]
    assert [(at["artifactLocation"]["uri"], at["region"]["startLine"]) for at in places] == [
        ("../out.md", 3),
        ("../run.toml", 1),
    ]


def test_the_pre_commit_hook_is_a_command_that_takes_files(here):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert here(*hook["entry"].split()[1:], "--input", "a.log", "out.md")[1].startswith("out.md:3:")


def test_a_hook_blocks_each_session_a_limited_number_of_times(here, tmp_path):
    Path("run.toml").write_text(RUN_FILE)
    Path("deep").mkdir()

    def stop(session):
        return json.loads(here("hook", event={"session_id": session, "cwd": str(tmp_path / "deep")})[1] or "{}")

    answers = [stop(session) for session in ("a", "a", "a", "../b")]
    assert [answer.get("decision") for answer in answers] == ["block", "block", None, "block"]
    assert "../out.md:3: " in answers[0]["reason"] and "192.0.2.99" in answers[2]["systemMessage"]
    (tmp_path / "out.md").write_text(RIGHT)
    assert stop("c") == {}


@pytest.mark.parametrize(
    ("run_file", "event", "says"),
    [
        (RUN_FILE, "stop", "agent's event"),
        ("goal = ", {"session_id": "a"}, "TOML"),
        ("checks = ['touch ran']\nsandbox = 'off'", {"session_id": "a"}, "allow_tools"),
    ],
)
def test_a_hook_that_cant_check_tells_the_user_and_blocks_nothing(here, run_file, event, says):
    Path("run.toml").write_text(run_file)
    code, printed = here("hook", event=event)
    assert code == 0 and says in json.loads(printed)["systemMessage"] and not Path("ran").exists()


def test_a_hooks_usage_error_is_not_the_exit_code_that_blocks():
    assert cli("hook", "--nonsense").returncode == 1


def test_a_validator_sees_the_git_diff_and_what_the_checks_printed(sklo):
    for name in ("fares.py", "wages.csv"):
        (sklo.work / name).write_text("RATE = 1\n")
    commit = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm first"
    subprocess.run(commit, shell=True, cwd=sklo.work, check=True)
    for name, text in {"fares.py": "RATE = 2", "new.py": "ADDED = 3", "wages.csv": "8841", ".env": "A=8841"}.items():
        (sklo.work / name).write_text(f"{text}\n")
    refusal = say(verdict="fail", issues=[{"artifact": "fares.py", "problem": "The rate is wrong.", "fix": ""}])
    config = {"checks": ["echo $((6 * 7)) passed"], "hidden": ["wages.*"], "approval": "none"}
    done = sklo.cli("check", sklo.run_file([DONE], validator=[refusal], **config), "--format", "junit")
    shown = sklo.asked("validator")[0].prompt
    assert [part for part in ("-RATE = 1\n+RATE = 2", "+ADDED = 3", "42 passed") if part not in shown] == []
    assert "8841" not in shown and done.returncode == 1 and "fares.py:1: The rate is wrong." in done.stdout
