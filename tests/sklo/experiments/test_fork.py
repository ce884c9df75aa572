import asyncio
import json
from pathlib import Path

import pytest

from sklo import settings
from sklo.errors import SkloError
from sklo.experiments.fork import changed_config, fork, inherited_state
from sklo.history.messages import Transcript
from sklo.history.setup import Setup
from sklo.history.state import Conversation, RunState
from sklo.home import home
from sklo.services.notices import Notices
from sklo.testing import call, fail_verdict, pass_verdict, turn, write
from tests.harness import DONE, TEXT, outcome


async def switch_to_fork(sklo, number, *sets, folder="fork", run_id=None):
    """Forks the driver's run, and drives the fork from here on."""
    changes = settings.assignments(sets)
    forked = await fork(sklo.runs, await sklo.trace(), number, sklo.root / folder, changes, Notices(), run_id)
    sklo.id, sklo.reader = forked.id, None
    return forked


def second_model(sklo, script):
    sklo.model.scripts["other"] = script
    sklo.model.pages["/api/tags"]["models"].append({"name": "scripted-other"})
    return "roles.worker.model=scripted-other"


async def test_a_fork_goes_on_with_the_transcript_plan_memory_and_files_of_that_turn(sklo):
    (sklo.work / "log.txt").write_text("zeus7 rebooted\n")
    first = [call("read_file", path="log.txt"), write("notes.md", TEXT), turn("step_done", memory={"host": "zeus7"})]
    config = {"steps": ["Take notes", "Polish them"], "inputs": ["log.txt"], "artifacts": ["notes.md"]}
    await sklo.run([*first, write("notes.md", "Changed later."), write("late.md", TEXT), DONE], **config)
    original, before = sklo.id, await sklo.events()
    (sklo.work / "log.txt").unlink()

    other_protocol = "roles.worker.endpoint=" + sklo.model.url
    await switch_to_fork(sklo, 1, second_model(sklo, [DONE]), other_protocol)
    report = await sklo.wait()

    assert (outcome(report), report.memory, report.metrics.rounds) == ("completed", {"host": "zeus7"}, 1)
    assert (report.forked_from.run, report.forked_from.turn) == (original, 1)
    assert f"[fork of {original}]" in (await asyncio.to_thread(sklo.cli, "list")).stdout
    assert {path.name: path.read_text() for path in (sklo.root / "fork").iterdir()} == {
        "log.txt": "zeus7 rebooted\n",
        "notes.md": TEXT,
    }
    (request,) = sklo.asked("other")
    assert request.path == "/api/chat"
    assert "zeus7 rebooted" in request.prompt and "step 2 of 2" in request.prompt
    assert "Changed later" not in request.raw.decode()
    assert (await sklo.events("provider.request"))[0]["body"] == request.raw.decode()
    assert len((await sklo.runs.open(original)).trace.events) == len(before)
    assert (sklo.work / "notes.md").read_text() == "Changed later."


async def test_a_fork_from_turn_0_begins_with_the_files_that_the_run_found(sklo):
    (sklo.work / "a.md").write_text("As it was found.\n")
    await sklo.run([call("read_file", path="a.md"), write("a.md", TEXT), DONE], steps=["Rewrite it"])

    await switch_to_fork(sklo, 0, second_model(sklo, [write("b.md", TEXT), DONE]))
    report = await sklo.wait()

    assert (outcome(report), [change.path for change in report.changes]) == ("completed", ["b.md"])
    assert (sklo.root / "fork/a.md").read_text() == "As it was found.\n"
    assert "spare key" not in sklo.asked("other")[0].prompt


async def test_a_fork_asks_for_its_gates_again(sklo):
    await sklo.start([write("a.md", TEXT), turn("continue"), DONE], required_signals=["GO"])
    await sklo.waiting()
    await sklo.signal("GO")
    await sklo.wait()

    await switch_to_fork(sklo, 1, second_model(sklo, [write("b.md", TEXT), DONE]))

    assert (await sklo.waiting())["name"] == "GO"
    assert '"GO" has to be granted again' in sklo.asked("other")[0].prompt
    assert not (sklo.root / "fork/b.md").exists()
    await sklo.signal("GO")
    assert outcome(await sklo.wait()) == "completed"


async def test_another_validator_judges_the_same_claim_with_a_fresh_budget(sklo):
    strict = [fail_verdict("a.md", "Not good enough.")]
    report = await sklo.run([write("a.md", TEXT), DONE], validator=strict, artifacts=["a.md"], budget={"repairs": 0})
    assert outcome(report) == "budget_exhausted"
    sklo.model.scripts["lenient"] = [pass_verdict()]

    await switch_to_fork(sklo, None, "roles.validator.model=scripted-lenient")

    assert (outcome(await sklo.wait()), len(sklo.asked()), len(sklo.asked("lenient"))) == ("completed", 2, 1)


async def test_a_new_worker_that_may_never_be_asked_earns_a_warning(sklo):
    await sklo.run([write("a.md", TEXT), DONE])

    forked = await switch_to_fork(sklo, 1, second_model(sklo, [DONE]))

    assert "ended by claiming the goal" in forked.warnings[0]
    assert (outcome(await sklo.wait()), sklo.model.requests.get("other")) == ("completed", None)


async def test_a_fork_says_what_the_snapshot_left_out_and_works_without_it(sklo):
    (sklo.work / "huge.log").write_text("line\n" * 1000)
    script = [call("read_file", path="huge.log", limit=1), write("a.md", TEXT), turn("continue"), DONE]
    await sklo.run(script, inputs=["huge.log"], limits={"snapshot_bytes": 1000})

    forked = await switch_to_fork(sklo, 1)
    report = await sklo.wait()

    assert report.forked_from.missing == ("huge.log (past limits.snapshot_bytes)",)
    assert "huge.log" in forked.warnings[0] and "huge.log (past" in sklo.asked()[-1].prompt
    assert (outcome(report), (sklo.root / "fork/a.md").read_text()) == ("completed", TEXT)


async def test_a_refused_fork_leaves_the_folder_as_it_was(sklo):
    await sklo.run([write("a.md", TEXT), DONE])
    (sklo.root / "empty").mkdir()

    for problem, number, sets, options in [
        ("no checkpoint after turn 2. Choose from turns 0 to 1", 2, [], {}),
        ("in use", 1, [], {"folder": "work dir"}),
        ("can't change goal", 1, ["goal=Something else"], {}),
        ("Did you mean 'model'", 1, ["roles.worker.modle=x"], {}),
        ("already a run", 1, [], {"run_id": sklo.id}),
        ("already a run", 1, [], {"run_id": sklo.id, "folder": "empty"}),
    ]:
        with pytest.raises(SkloError, match=problem):
            await switch_to_fork(sklo, number, *sets, **options)

    assert not (sklo.root / "fork").exists() and not list((sklo.root / "empty").iterdir())
    assert (sklo.work / "a.md").read_text() == TEXT


async def test_a_fork_that_was_killed_halfway_can_be_run_again(sklo):
    await sklo.run([write("a.md", TEXT), write("b.md", TEXT), DONE])
    (folder := sklo.root / "fork").mkdir()
    for name in (".sklo-tmp-fork", "a.md", "mine.md"):
        (folder / name).touch()

    with pytest.raises(SkloError, match=r"holds mine\.md"):
        await switch_to_fork(sklo, 1)
    (folder / "mine.md").unlink()
    await switch_to_fork(sklo, 1)

    assert {path.name: path.read_text() for path in folder.iterdir()} == {"a.md": TEXT, "b.md": TEXT}


async def test_the_commands_fork_and_compare(sklo):
    await sklo.run([write("a.md", TEXT), turn("continue"), write("a.md", "From the first model.\n"), DONE])
    swap = second_model(sklo, [write("a.md", "From the \x1b[2Jsecond model.\n"), DONE])

    forked = json.loads(sklo.cli("fork", sklo.id, "--turn", 1, "--work-dir", "fork", "--set", swap, "--json").stdout)
    printed = sklo.cli("compare", sklo.id, forked["id"]).stdout

    assert forked["status"] == "completed"
    assert "roles.worker.model" in printed and "They part at turn 2, round 0, after 2 rounds" in printed
    assert "-From the first model.\n    +From the \\x1b[2Jsecond model." in printed


def frozen(**worker):
    role = {"provider": "openai", "endpoint": "https://one.example/v1", "model": "m", "api_key_env": "ONE_KEY"}
    layer = {"goal": "Go.", "work_dir": "/old", "read_only": ["/old/run.toml"], "roles": {"worker": role | worker}}
    empty = {"systems": {}, "inputs": (), "contracts": {}, "tools": (), "servers": {}, "sandboxed": False}
    return Setup(version="1", config=settings.resolve(layer), **empty)


def changed(setup, *sets):
    return changed_config(setup, Path("/new"), settings.assignments(sets))


@pytest.mark.parametrize(
    ("sets", "expected"),
    [
        (["model=n"], ("openai", "https://one.example/v1", "ONE_KEY")),
        (["endpoint=https://two.example/v1"], ("openai", "https://two.example/v1", None)),
        (["endpoint=https://two.example/v1", "api_key_env=TWO_KEY"], ("openai", "https://two.example/v1", "TWO_KEY")),
        (["provider=anthropic"], ("anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY")),
        (["provider=ollama"], ("ollama", None, None)),
        (["profile=laptop"], ("ollama", "http://laptop.example:11434", None)),
    ],
)
def test_a_key_never_follows_a_role_to_another_server(sets, expected):
    (home() / "config.toml").write_text('[profiles.laptop]\nendpoint = "http://laptop.example:11434"\n')
    setup = frozen()

    roles = changed(setup, *(f"roles.worker.{pair}" for pair in sets)).roles

    assert (roles.worker.provider, roles.worker.endpoint, roles.worker.api_key_env) == expected
    assert roles.validator == setup.config.roles.validator


def test_a_learnt_context_size_is_learnt_again_and_a_configured_one_stays():
    setup = frozen(context_size=4096)
    learnt = setup.model_copy(update={"learnt_context": ("worker",)})

    assert [changed(s, "roles.worker.model=n").roles.worker.context_size for s in (setup, learnt)] == [4096, None]


def test_the_copy_of_a_protected_file_is_protected_too():
    assert "/new/run.toml" in changed(frozen()).read_only


@pytest.mark.parametrize(
    ("change", "guided"), [("roles.worker.seed=1", True), ("roles.worker.model=n", False), ("guidance=off", False)]
)
def test_guidance_stays_only_with_the_worker_that_needed_it(change, guided):
    setup, briefed = frozen(), Conversation(role="worker", transcript=Transcript().tell("Signals already granted"))
    state = RunState(guided=True, worker=briefed, context_sizes={"worker": 512})

    inherited = inherited_state(state, setup.config, changed(setup, change), ())

    assert (inherited.guided, inherited.worker, inherited.context_sizes) == (guided, state.worker, {})
