import asyncio
import json
import os
import subprocess
import sys

import pytest

import sklo as api
from sklo.services import embedded
from sklo.testing import call, turn, write
from tests.harness import DONE, TEXT, Driver, outcome


def own_modules(folder):
    """What a Temporal application has in its folder, under the very names of Sklo's."""
    for name in ("workflows", "activities", "worker"):
        (folder / f"{name}.py").write_text("OURS = True\n")


def test_importing_sklo_imports_nothing_else():
    program = "import sys, sklo; print([m for m in sys.modules if m.startswith(('sklo.', 'pydantic', 'temporalio'))])"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
    assert all(getattr(api, name) for name in api.__all__)


async def test_one_call_runs_a_job_even_inside_an_event_loop(sklo):
    run_file = sklo.run_file([write("out.md", TEXT), DONE])
    report = api.run(run_file, id=sklo.id, goal="Find the key.", work_dir=sklo.work, artifacts=("out.md",))

    assert (report.id, report.status, report.config["goal"]) == (sklo.id, "completed", "Find the key.")
    assert report.artifacts[0].size == len(TEXT)


@pytest.mark.parametrize(
    ("keys", "says"),
    [({"gaol": "x"}, "Did you mean 'goal'"), ({"goal": object()}, "no run file could"), ({}, "goal is missing")],
)
def test_bad_keywords_are_refused_before_anything_starts(keys, says):
    with pytest.raises(api.SkloError, match=says):
        api.run(**keys)


async def test_a_run_is_steered_and_its_events_are_followed(sklo):
    script = [turn("wait", signal="GO"), call("run_command", command="rm -r ."), write("out.md", TEXT), DONE]
    async with api.connect() as client:
        run = await client.start(id=sklo.id, **sklo.layer(script, approval="changes"))

        async def follow():
            return [event async for event in (await client.get(sklo.id[:-1])).events()]

        following = asyncio.create_task(follow())
        assert (await run.wait(until_waiting=True)).waiting_for["name"] == "GO"
        assert (await run.wait(timeout=0.01)).is_open
        await run.say("Be brief.")
        await run.signal("GO")
        await run.deny((await run.wait(until_waiting=True)).waiting_for["call_id"], "Not that.")
        assert (await run.wait(until_waiting=True)).waiting_for["tool"] == "write_file"
        await run.approve()
        assert outcome(await run.wait()) == "completed"

    assert await following == await sklo.events()
    assert "Be brief." in sklo.asked()[-1].prompt and (sklo.work / "out.md").read_text() == TEXT


async def test_a_run_is_cancelled_retried_and_rejected(sklo):
    async with api.connect() as client:
        run = await client.start(id=sklo.id, **sklo.layer([turn("wait", signal="GO")]))
        await run.wait(until_waiting=True)
        await run.cancel()
        assert outcome(await run.wait()) == "cancelled"
        await run.retry()
        await run.reject("GO")
        assert outcome(await run.wait()) == "signal_rejected"


def test_a_program_with_modules_of_sklos_names_starts_the_services_and_two_runs_at_once(tmp_path):
    driver = Driver(tmp_path, None)
    own_modules(tmp_path)
    (tmp_path / "main.py").write_text("""
import asyncio, json, sys
import activities, sklo, worker, workflows

async def one():
    async with sklo.connect() as client:
        return await (await client.start("run.toml")).wait()

async def two():
    return await asyncio.gather(one(), one())

reports = [*asyncio.run(two()), sklo.run("run.toml")]
print(json.dumps([[report.status for report in reports], activities.OURS, worker.OURS, workflows.OURS]))
""")
    driver.run_file([DONE])
    try:
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}  # As an IDE sets it.
        done = subprocess.run(
            [sys.executable, "main.py"], cwd=tmp_path, env=environment, capture_output=True, timeout=200
        )
    finally:
        embedded.down()
        driver.model.close()
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [["completed"] * 3, True, True, True]
