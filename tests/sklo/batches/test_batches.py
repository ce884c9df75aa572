import csv
import json
import re
import subprocess

import pytest

from sklo import settings
from sklo.batches import batches
from sklo.batches.collecting import as_table
from sklo.batches.items import fill_command
from sklo.errors import SkloError
from sklo.services.notices import Notices
from sklo.store.snapshots import Snapshot
from sklo.testing import call, turn, write
from tests.harness import DONE, until

TASK = {"goal": "Extract {item}.", "artifacts": ["out/{stem}.json"], "budget": {"repairs": 0}}


def mail(sklo, *names):
    (sklo.work / "mail").mkdir(exist_ok=True)
    for name in names:
        (sklo.work / "mail" / f"{name}.txt").write_text(json.dumps({"order": name}))


def clerk(folder, first=lambda name: []):
    """Copies each mail into its artifact, after whatever `first` gives for it."""

    def worker(request):
        name = re.search(r"Extract mail/(.+?)\.txt", request.prompt)[1]
        copy = write(f"out/{name}.json", (folder / "mail" / f"{name}.txt").read_text())
        script = [*first(name), call("read_file", path=f"mail/{name}.txt"), copy, DONE]
        return script[min(sum(m["role"] == "assistant" for m in request.json["messages"]), len(script) - 1)]

    return worker


async def start(sklo, worker, each="mail/*.txt", task=TASK, **options):
    return (await batches.start(settings.resolve(sklo.layer(worker, **task)), each, Notices(), **options))[0]


async def reaches(batch, status):
    async def report():
        return found if (found := await batch.report()).status == status or not found.is_open else None

    found = await until(report)
    assert found.status == status, found
    return found


def orders(path):
    return [json.loads(line)["order"] for line in path.read_text().splitlines()]


async def test_a_batch_goes_past_a_failure_retries_only_that_and_can_be_deleted(sklo):
    mail(sklo, "a", "b [1]", "c")
    (sklo.work / "mail/b [1].txt").write_text("{oops")
    done = sklo.cli(
        "batch", sklo.run_file(clerk(sklo.work), **TASK), "--each", "mail", "--collect", "all.csv", "--json"
    )
    first = json.loads(done.stdout)
    assert (done.returncode, first["status"]) == (1, "failed")
    assert [item["status"] for item in first["items"]] == ["completed", "failed", "completed"]
    assert (sklo.work / "all.csv").read_text() == "item,order\nmail/a.txt,a\nmail/c.txt,c\n"

    mail(sklo, "b [1]")
    (sklo.work / "out/a.json").write_text('{"order": "never checked"}')
    asked = len(sklo.asked())
    again = sklo.cli("batch", "--retry", first["id"])
    assert again.returncode == 0 and "3 of 3 items completed" in again.stdout
    assert all("b [1]" in request.prompt for request in sklo.asked()[asked:])
    assert [row["order"] for row in csv.DictReader((sklo.work / "all.csv").open())] == ["a", "b [1]", "c"]

    async def its_runs():
        return [run for run in await sklo.runs.list() if run.batch == first["id"]]

    runs = await its_runs()
    assert len(runs) == 4
    assert sklo.cli("delete", first["id"]).returncode == 0
    assert [await sklo.runs.read(run.id) for run in runs] == [None] * 4
    assert sklo.cli("batch", "--show", first["id"]).returncode == 2 and (sklo.work / "all.csv").exists()


async def test_an_item_that_waits_holds_up_no_other_and_sees_only_its_own_files(sklo):
    mail(sklo, "a", "b", "c")
    detours = {"a": [turn("wait", signal="GO")], "c": [write("mail/a.txt", "Not mine.")]}
    batch = await start(sklo, clerk(sklo.work, lambda name: detours.get(name, [])), collect="all.jsonl")
    report = await reaches(batch, "waiting")
    assert [(item.status, item.waiting_for) for item in report.items] == [("waiting", "GO"), *[("completed", None)] * 2]
    await until((sklo.work / "all.jsonl").exists)
    assert orders(sklo.work / "all.jsonl") == ["b", "c"]
    with pytest.raises(SkloError, match="still open"):
        await batch.delete()

    sklo.id = report.items[0].run
    await sklo.signal("GO")
    await reaches(batch, "completed")
    assert orders(sklo.work / "all.jsonl") == ["a", "b", "c"]
    last = (await sklo.events("checkpoint.saved"))[-1]
    assert set(sklo.runs.store.load(Snapshot, last["snapshot"]).entries) == {"mail/a.txt", "out/a.json"}
    assert [change.path for change in (await sklo.report()).changes] == ["out/a.json"]


async def test_cancelling_a_batch_stops_its_runs(sklo):
    mail(sklo, "a", "b")
    batch = await start(sklo, [turn("wait", signal="GO")], parallel=2)
    await reaches(batch, "waiting")
    await batch.cancel()
    await reaches(batch, "cancelled")

    async def all_cancelled():
        return {item.status for item in (await batch.report()).items} == {"cancelled"}

    await until(all_cancelled)


@pytest.mark.parametrize(
    ("artifact", "options", "words"),
    [
        ("out.json", {}, "both write the artifact out.json. Put {stem}"),
        ("{stem}.json", {"each": "mail"}, "Put {item}"),
        ("{item}", {}, "would replace the item"),
        ("{stem}.json", {"each": "post/*"}, "matches no file"),
        ("{stem}.json", {"collect": "all.pdf"}, "ends in .csv, .xlsx or .jsonl"),
        ("{stem}.csv", {"collect": "a.csv"}, "also an input or an artifact"),
    ],
)
async def test_a_batch_that_cannot_work_is_refused_before_any_run(sklo, artifact, options, words):
    mail(sklo, "a", "b")
    (sklo.work / "mail/a.pdf").write_text("Another a.")
    with pytest.raises(SkloError, match=re.escape(words)):
        await start(sklo, [DONE], task={"artifacts": [artifact]}, **options)


@pytest.mark.parametrize("command", ["printf %s {item}", 'printf %s "{item}"', "printf %s '{item}'"])
@pytest.mark.parametrize("item", ["mail/a.txt", 'it\'s "$(echo two)" words;*.txt'])
def test_an_items_name_stays_text_in_a_check(command, item):
    assert subprocess.check_output(["sh", "-c", fill_command(command, item)], text=True) == item


def test_no_text_in_a_collected_table_is_a_formula():
    texts = ["=1+1", " +A1", "-2+3", "@SUM(A1)", "\t=1", "a;=1"]
    rows = [{"item": "a", "=name": text, "sum": {"net": -5, "text": "-5.5"}} for text in texts]
    header, *body = csv.reader(as_table(rows).splitlines())
    assert header == ["item", "'=name", "sum.net", "sum.text"]
    assert [row[1] for row in body] == ["'=1+1", "' +A1", "'-2+3", "'@SUM(A1)", "'\t'=1", "a;'=1"]
    assert body[0][2:] == ["-5", "-5.5"]
