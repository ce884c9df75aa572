import json
import re

import pytest

from sklo.cli import build
from sklo.client.runs import new_id
from sklo.home import temporal_port
from sklo.testing import ScriptedModel, turn, write
from tests.harness import DONE, TEXT, cli, outcome, until


async def test_exit_on_wait_returns_at_each_wait_and_the_run_goes_on(sklo):
    run_file = sklo.run_file([turn("wait", signal="GO"), write("out.md", TEXT), DONE], approval="changes")
    done = sklo.cli("run", run_file, "--id", sklo.id, "--exit-on-wait", "--json")
    assert (done.returncode, json.loads(done.stdout)["waiting_for"]["name"]) == (4, "GO")

    await sklo.signal("GO")
    done = sklo.cli("wait", sklo.id, "--exit-on-wait")
    assert done.returncode == 4 and "sklo approve" in done.stderr
    await sklo.runs.cancel(await sklo.trace())
    await sklo.wait()
    assert sklo.cli("retry", sklo.id, "--exit-on-wait").returncode == 4
    await sklo.signal("approve")
    assert sklo.cli("wait", sklo.id, "--exit-on-wait").returncode == 0


async def test_a_schedule_starts_ordinary_runs_until_it_is_removed(sklo):
    run_file = sklo.run_file([write("out.md", TEXT), DONE], inputs=["late.txt"], goal="Look at the night's log.")
    add = ("schedule", "add", sklo.id, run_file, "--cron", "0 3 * * *", "--timezone", "Asia/Tokyo")
    assert "03:00 JST" in sklo.cli(*add).stdout
    assert "already a schedule" in sklo.cli(*add).stderr

    (sklo.work / "late.txt").write_text("It came after the schedule was made.")
    await sklo.runs.client.get_schedule_handle(name := sklo.id).trigger()

    def started():
        return [found for found in json.loads(sklo.cli("schedule", "list", "--json").stdout) if found["last_run"]]

    [listed] = await until(started)
    assert (listed["name"], listed["cron"], listed["goal"]) == (name, "0 3 * * *", "Look at the night's log.")
    sklo.id = listed["last_run"]
    assert (await sklo.until_event("tool.result"))[0]["written"] == ["out.md"]
    assert (await sklo.events())[0]["inputs"] == ["late.txt"]
    assert sklo.cli("schedule", "remove", name).returncode == 0
    assert "no schedule" in sklo.cli("schedule", "remove", name).stderr


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (("nightly", "--cron", "at three"), "0 3 * * *"),
        (("nightly", "--cron", "0 3 30 2 *"), "never comes"),
        (("nightly", "--cron", "@daily", "--timezone", "Europe/Bratislva"), "Europe/Bratislava"),
        (("a night", "--cron", "@daily"), "can't be a schedule's name"),
    ],
)
async def test_a_bad_schedule_is_refused_and_not_kept(sklo, words, says):
    done = sklo.cli("schedule", "add", words[0], sklo.run_file([DONE]), *words[1:])
    assert done.returncode == 2 and says in done.stderr
    assert "no schedule" in sklo.cli("schedule", "remove", words[0]).stderr


async def test_the_largest_config_and_contracts_run_with_json_alone_and_stay_whole(sklo):
    for name in "abc":
        sklo.contract(name, {"properties": {f"p{number}": {"description": name * 4000} for number in range(200)}})
    steps = [f"Step {number}. " + "Do the work. " * 550 for number in range(120)]
    run_file = sklo.run_file(
        [turn("step_done"), turn("step_done"), turn("fail")],
        steps=steps,
        artifacts=[{"path": f"{name}.json", "contract": name} for name in "abc"],
        limits={"history_events": 30},
        roles={"worker": {"context_size": 5_000_000}},
    )
    report = json.loads(sklo.cli("run", run_file, "--id", sklo.id, "--json").stdout)

    assert report["error"]["code"] == "worker_gave_up" and len((await sklo.trace()).executions) > 1
    assert [step["text"] for step in report["steps"]] == [step.strip() for step in steps]
    await sklo.runs.retry(sklo.reader)
    assert outcome(await sklo.wait()) == "worker_gave_up"
    assert sklo.cli("verify", sklo.id).returncode == 0
    assert json.loads(sklo.cli("delete", sklo.id, "--json").stdout)["bytes"] > 10_000_000


def test_a_taken_port_is_named_as_the_cause():
    with ScriptedModel(port=temporal_port()):
        done = cli("up")
    assert done.returncode == 2 and "is taken" in done.stderr and "sklo up" not in done.stderr


def test_the_help_describes_every_command():
    shown = cli("--help").stdout
    assert [name for name in build() if name[0] != "-" and not re.search(rf" {name} +\w", shown)] == []


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ("Vyšetri bezpečnostný incident", "-vysetri-bezpecnostny-incident"),
        ("Größe prüfen", "-grosse-prufen"),
        ("Проверь auth.log", "-auth-log"),
        ("Summarise internationalisation requirements", "-summarise-internationalisation"),
        ("调查", ""),
    ],
)
def test_an_id_holds_whole_words_of_the_goal(goal, words):
    assert new_id(goal)[6:] == words
