"""What the tools may see and change."""

import os
import subprocess
import sys

import pytest

from activities.setup import project
from activities.tools.commands import sandbox
from activities.tools.commands.command import run_command
from activities.tools.files.listing import list_files
from activities.tools.files.reading import read_file
from activities.tools.files.searching import search_files
from activities.tools.files.writing import write_file
from activities.tools.hiding import with_all_hidden
from activities.tools.workspace import ToolError
from sklo import settings
from sklo.config.inputs import find_inputs
from sklo.errors import SkloError
from sklo.home import home
from tests.activities.tools.test_command import either_way, needs_sandbox

HIDDEN = {"hidden": ["wages.*", "private/"]}


def fill(work, files):
    for name, text in files.items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(text)


@pytest.fixture
def payroll(work):
    fill(work, {"hr/Wages.csv": "pay 8841\n", "private/diary": "pay 8841\n", "open.txt": "pay day\n"})
    (work / "alias").symlink_to("private/diary")


@pytest.mark.parametrize("path", ["hr/Wages.csv", "private/diary", "private", "alias", "hr/../private/absent"])
def test_no_file_tool_shows_or_writes_what_is_hidden(payroll, scope, path):
    hiding = scope(config=HIDDEN)
    for attempt in (read_file, list_files, lambda scope, path: write_file(scope, path, "text")):
        with pytest.raises(ToolError, match="hidden"):
            attempt(hiding, path)
    assert list_files(hiding).text == "alias (link)\nhr/\nopen.txt (8 bytes)"
    assert search_files(hiding, "pay").text == "open.txt:1: pay day"


@needs_sandbox
async def test_no_command_shows_what_is_hidden(payroll, work, scope):
    output = await run_command(scope(sandboxed=True, config=HIDDEN), "grep -r pay .; cat alias; rm -rf hr private")
    assert "pay day" in output.text and "8841" not in output.text
    assert (work / "hr/Wages.csv").exists() and (work / "private/diary").exists()


def test_a_pattern_of_inputs_passes_over_hidden_files(payroll, scope):
    assert find_inputs(scope(config=HIDDEN | {"inputs": ["**/*.*"]}).workspace.config) == ["open.txt"]
    with pytest.raises(SkloError, match="is hidden"):
        find_inputs(scope(config=HIDDEN | {"inputs": ["hr"]}).workspace.config)


def hiding(work, entry, user=None):
    layer = settings.anchored({"goal": "Go.", "work_dir": work.name, "hidden": [entry]}, work.parent)
    return {"hidden": with_all_hidden(settings.resolve(layer, user=user or {}))[0].hidden}


@pytest.mark.parametrize(
    "entry",
    [
        *("work dir/hr", "{work}/hr/", "{work}/HR/*.csv", "./work dir/hr/../hr", "hr\\pay*", "hr\\", "HR"),
        *("hr/pay [2031].csv", "pay \\[2031\\].csv", "work dir\\hr\\pay [2031].csv", "link", "link/pay*", "l?nk"),
    ],
)
async def test_a_hidden_entry_hides_however_it_is_spelled(work, scope, entry):
    fill(work, {"hr/pay [2031].csv": "pay 8841\n", "open.txt": "pay day\n"})
    (work / "link").symlink_to("hr")
    hidden = scope(sandboxed=True, config=hiding(work, entry.format(work=work)))
    assert search_files(hidden, "pay").text == "open.txt:1: pay day"
    with pytest.raises(ToolError, match="hidden"):
        read_file(hidden, "link/pay [2031].csv")
    if not sandbox.problem():
        assert (await run_command(hidden, "cat */* open.txt 2>&-")).text.startswith("pay day\n[")


def test_an_entry_that_hides_all_of_work_dir_is_an_error(work):
    with pytest.raises(SkloError, match="hides all of work_dir"):
        hiding(work, str(work.parent))


def test_a_hidden_link_that_is_made_later_is_not_read(work, scope):
    fill(work, {"real": "pay 8841\n"})
    (work / ".env").symlink_to("real")
    with pytest.raises(ToolError, match="hidden"):
        read_file(scope(config={"hidden": [".env"]}), ".env")


def test_the_lists_that_protect_files_add_up(work):
    fill(work, {"a": "", "b": ""})
    user = settings.anchored({"hidden": ["wages.*"], "read_only": ["a", "*.lock"], "checks": ["x"]}, home())
    layer = {"goal": "Go.", "work_dir": ".", "hidden": ["drafts/"], "read_only": ["b"], "checks": ["y"]}
    config = settings.resolve(settings.anchored(layer, work), user=user)
    assert (config.hidden, config.read_only, config.checks) == (("wages.*", "drafts/"), ("a", "*.lock", "b"), ("y",))


@needs_sandbox
@pytest.mark.parametrize("repository", [".", "app"])
async def test_git_is_hidden_once_it_has_held_a_hidden_file(work, scope, repository):
    fill(folder := work / repository, {"private/diary": "pay 8841\n", "open.txt": "pay day\n"})
    commit = "git -c user.name=a -c user.email=a@example.com commit -qm files"
    subprocess.run(f"git init -q && git add open.txt && {commit}", shell=True, cwd=folder, check=True)
    show = f"cd {repository}; git log -p; git diff; touch .git/mine"
    output = await run_command(scope(sandboxed=True, config=hiding(work, "private/")), show)
    assert "+pay day" in output.text and "Read-only" in output.text
    forget = f"git add . && {commit} && git rm -rq --cached private && {commit}"
    subprocess.run(forget, shell=True, cwd=folder, check=True)
    assert "8841" not in (await run_command(scope(sandboxed=True, config=hiding(work, "private/")), show)).text


@pytest.mark.parametrize("offset", range(0, 40, 7))
async def test_a_cut_through_a_key_shows_no_part_of_it(work, scope, monkeypatch, offset):
    monkeypatch.setenv("LAB_KEY", key := "sk-QW7ZR4TP9LM2XC8VB5NH3JD6GS1YK0UE")
    keyed = scope(chars=500, config={"roles": {"worker": {"api_key_env": "LAB_KEY"}}})
    fill(work, {"a.log": f"{'x' * 700}{key}{'y' * (163 + offset)}fault{'y' * 360}{key}{'z' * (212 + offset)}"})
    shown = [
        search_files(keyed, "fault"),
        read_file(keyed, "a.log", column=701 + offset),
        read_file(keyed, "a.log", column=201 + offset),
        await run_command(keyed, "cat a.log"),
    ]
    assert not [part for output in shown for part in (key[:4], key[-3:]) if part in output.text]


def protecting(work, entry):
    layer = settings.anchored({"goal": "Go.", "work_dir": work.name, "read_only": [entry]}, work.parent)
    return {"read_only": settings.resolve(layer).read_only}


@pytest.mark.parametrize(
    "entry", ["tests", "tests/", "work dir/tests", "work dir/tests/*.sh", "*.sh", "work dir", "TESTS"]
)
async def test_read_only_starts_at_the_run_file_or_at_work_dir(work, scope, entry):
    fill(work, {"tests/check.sh": "exit 1\n", "../tests/other": ""})
    guarded = scope(sandboxed=True, config=protecting(work, entry))
    for path in ("tests/check.sh", "tests/new.sh"):
        with pytest.raises(ToolError, match="read-only"):
            write_file(guarded, path, "exit 0\n")
    if not sandbox.problem():
        assert "Read-only" in (await run_command(guarded, "echo 'exit 0' > tests/check.sh")).text


@pytest.mark.parametrize("entry", ["tets", "*.rs", "../beside"])
def test_a_read_only_entry_that_protects_nothing_is_an_error(work, entry):
    with pytest.raises(SkloError, match="protects nothing"):
        protecting(work, entry)


def test_an_input_is_protected_in_any_spelling_that_leads_to_it(work, scope):
    fill(work, {"door.log": "opened\n"})
    if not (work / "DOOR.log").exists():
        assert write_file(scope(inputs=["door.log"]), "DOOR.log", "another file")
        os.link(work / "door.log", work / "DOOR.log")  # As a file system that ignores case has it.
    with pytest.raises(ToolError, match="an input"):
        write_file(scope(inputs=["door.log"]), "DOOR.log", "forged")


def test_a_name_that_looks_the_same_finds_its_file_and_makes_no_twin(work, scope):
    fill(work, {(real := "za\u0301pisy/z\u00a0porady.txt"): "The roof.\n"})
    assert read_file(scope(), "zápisy/z porady.txt").text == "1: The roof."
    assert write_file(scope(), "zápisy/z porady.txt", "text").path.samefile(work / real)
    assert write_file(scope(), "zápisy/new.txt", "text").path.parent.samefile((work / real).parent)


def test_a_broad_search_withholds_secrets_that_a_narrow_one_shows(work, scope):
    key = "-----BEGIN PRIVATE KEY-----\n" + "walrus" * 10
    fill(work, {".env": "A=walrus\n", "app/.env.local": "A=walrus\n", "deploy": key, ".env.example": "A=walrus\n"})
    shown = search_files(scope(), "walrus")
    assert shown.shown == [".env.example"] and shown.text.count("walrus") == 1 and "app/.env.local" in shown.text
    assert search_files(scope(), "walrus", ".env").text == ".env:1: A=walrus"


def test_what_git_ignores_comes_last(work, scope):
    fill(work, dict.fromkeys(["a.log", "dist/a.js", "src/deep/b.js", "src/a.tmp", "src/keep.log"], "fare\n"))
    fill(work, {".gitignore": "dist/\n*.log\n", "src/.gitignore": "/a.tmp\n!keep.log\n"})
    assert search_files(scope(), "fare").shown == ["src/keep.log", "src/deep/b.js", "a.log", "src/a.tmp", "dist/a.js"]
    assert list_files(scope()).text.endswith("a.log (5 bytes)\ndist/\ndist/a.js (5 bytes)\nsrc/a.tmp (5 bytes)")


@either_way
async def test_a_command_has_the_folders_virtualenv_and_then_the_runs_own_path(work, scope, sandboxed):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", work / ".venv"], check=True)
    fill(work, {"../bin/greet": "#!/bin/sh\necho hello\n"})
    (work.parent / "bin/greet").chmod(0o755)
    own = scope(sandboxed=sandboxed, config={"path": f"{work.parent}/bin:{os.defpath}"})
    output = await run_command(own, "greet; python -c 'import sys; print(sys.prefix)'")
    assert output.text == f"hello\n{work}/.venv\n[Exit code 0.]"


@pytest.mark.parametrize(("line", "told"), [("sleep 9 &", True), ("true && true 2>&1", False), ("true & wait", False)])
async def test_the_model_is_told_that_a_background_job_has_ended(scope, line, told):
    assert ("Background jobs" in (await run_command(scope(), line)).text) == told


def test_apparmor_is_named_with_its_cure(tmp_path):
    (switch := tmp_path / "switch").write_text("1\n")
    assert "apparmor_parser" in sandbox.explain("setting up uid map: Permission denied", switch)
    assert "AppArmor" not in sandbox.explain("no user namespaces", tmp_path / "absent")


def test_the_projects_instructions_are_bounded_and_can_be_refused(work, scope):
    (work / "agents.md").write_bytes("Indent with tabs.\r\n".encode("utf-16") * 500)
    text, (warning,) = project.instructions(scope().workspace.config, 2048)
    assert "Indent with tabs.\n" in text and len(text) < 850 and "only the first" in warning
    for config in ({"project_instructions": False}, {"hidden": ["*.md"]}):
        assert project.instructions(scope(config=config).workspace.config, 2048) == (None, [])
