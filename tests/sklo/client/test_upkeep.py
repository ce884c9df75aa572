import json

import pytest

from sklo.client import upkeep
from sklo.client.runs import NoSuchRun
from sklo.errors import SkloError
from sklo.testing import Reply, call, fail_verdict, pass_verdict, turn, write
from tests.harness import DONE, TEXT, outcome

LONG = "".join(f"Line {number} of a long finding.\n" for number in range(1000))


def objects(sklo):
    return {path.parent.name + path.name for path in sklo.runs.store.root.glob("objects/*/*")}


async def test_verify_names_a_damaged_object(sklo):
    await sklo.run([write("out.md", LONG + sklo.id), DONE], limits={"history_events": 30})
    whole = json.loads(sklo.cli("verify", sklo.id, "--json").stdout)
    assert whole["ok"] and whole["objects"] > 5
    ref = (await sklo.trace()).events[4].arguments.sha256
    sklo.runs.store.path(ref).write_text("changed")
    damaged = sklo.cli("verify", sklo.id)
    assert damaged.returncode == 1 and f"{ref} is damaged" in damaged.stdout


async def test_delete_frees_all_that_only_that_run_used(fragile):
    sklo = fragile
    (sklo.work / "notes.txt").write_text(LONG)
    script = [call("read_file", path="notes.txt"), Reply(reasoning=LONG, calls=write("out.md", LONG + "!").calls), DONE]
    script += [write("out.md", LONG + "?"), DONE]
    verdicts = [fail_verdict("out.md", "Too long."), pass_verdict()]
    config = {"artifacts": ["out.md"], "inputs": ["notes.txt"], "limits": {"history_events": 60}}
    assert outcome(await sklo.run(script, validator=verdicts, **config)) == "completed"
    first, first_objects = await sklo.trace(), objects(sklo)
    sklo.model.close()

    sklo.id, sklo.reader = "second", None
    await sklo.start([call("read_file", path="notes.txt"), write("more.md", TEXT), turn("wait", signal="GO")])
    await sklo.waiting()
    with pytest.raises(SkloError, match="still open"):
        await upkeep.delete(sklo.runs, await sklo.trace())

    freed, _ = await upkeep.delete(sklo.runs, first)
    assert 0 < freed < len(first_objects)
    assert upkeep.check_store(await sklo.trace(), sklo.runs.store) == (len(objects(sklo)), [])
    with pytest.raises(NoSuchRun):
        await sklo.runs.open(first.id)

    await sklo.runs.cancel(await sklo.trace())
    await sklo.wait()
    assert "Deleted second" in sklo.cli("delete", "second").stdout
    assert not objects(sklo) and not list(sklo.runs.store.root.glob("receipts/*"))
    assert await sklo.runs.list() == [] and (sklo.work / "out.md").exists()
