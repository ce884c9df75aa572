"""A batch's table follows reviews, corrections and audits."""

import csv
import json

import pytest
from python_calamine import CalamineWorkbook

from sklo.batches import batches
from sklo.batches.audit import upper_bound
from sklo.client import reviews
from sklo.review.calibration import Label, calibrated
from tests.harness import until
from tests.workflows.test_review import BILL, CONTRACT, SURE, UNSURE


def start(sklo, worker, names, *flags):
    (sklo.work / "in").mkdir()
    for name in names:
        (sklo.work / f"in/{name}.txt").write_text(BILL)
    sklo.contract("bill", CONTRACT)
    artifacts = [{"path": "out/{stem}.json", "contract": "bill"}]
    run_file = sklo.run_file(worker, goal="Record {item}.", guidance="on", artifacts=artifacts)
    done = sklo.cli("batch", run_file, "--each", "in/*.txt", "--json", *flags)
    return done.returncode, json.loads(done.stdout)


def totals(sklo):
    with (sklo.work / "all.csv").open(encoding="utf-8-sig") as file:
        return {row["item"]: float(row["total"]) for row in csv.DictReader(file)}


async def answer(sklo, run, given, **options):
    await reviews.answer(sklo.runs, await sklo.runs.open(run), given, **options)


async def test_what_is_sure_is_tabled_at_once_and_the_table_follows_answers_and_corrections(sklo):
    def worker(request):
        return (UNSURE if "in/b.txt" in request.prompt else SURE)(request)

    code, report = start(sklo, worker, "ab", "--collect", "all.csv")
    assert (code, totals(sklo), report["unseen"]) == (4, {"in/a.txt": 120}, 2)
    first, second = (item["run"] for item in report["items"])
    assert [one["run"] for one in json.loads(sklo.cli("review", report["id"], "--json").stdout)] == [second]

    await answer(sklo, second, {"/total": 20})
    await until(lambda: totals(sklo) == {"in/a.txt": 120, "in/b.txt": 20})
    await answer(sklo, first, {"/total": 121})
    await until(lambda: totals(sklo) == {"in/a.txt": 121, "in/b.txt": 20})


async def test_an_audit_bounds_the_error_of_the_rest_and_raises_the_threshold(sklo):
    code, report = start(sklo, SURE, "abc", "--collect", "all.xlsx", "--audit", 2)
    drawn = [item["run"] for item in report["items"] if item["status"] == "waiting"]
    assert (code, len(drawn), report["rows"]) == (4, 2, 3)

    await answer(sklo, drawn[0], {}, accept=True)
    await answer(sklo, drawn[1], {"/total": 100}, accept=True)
    batch = await batches.open_batch(sklo.runs, report["id"])

    async def ended():
        return None if (found := await batch.report()).is_open else found

    audit = (await until(ended)).audit
    assert (audit.checked, audit.wrong, audit.rest, audit.bound) == (2, 1, 1, upper_bound(1, 2))
    book = CalamineWorkbook.from_path(sklo.work / "all.xlsx")
    assert sorted(row[2] for row in book.get_sheet_by_name("Results").to_python()[1:]) == [100, 120, 120]
    assert ["/total", 120, "worker", 4] in [
        [*row[2:5], row[6]] for row in book.get_sheet_by_name("Sources").to_python()
    ]

    again = sklo.cli("batch", sklo.root / "run.toml", "--each", "in/a.txt", "--json")
    assert again.returncode == 4, "a model that was wrong at this confidence passes at it no more"


@pytest.mark.parametrize(("wrong", "of", "bound"), [(0, 59, 0.0496), (1, 20, 0.2162), (3, 3, 1)])
def test_the_bound_is_exact(wrong, of, bound):
    assert upper_bound(wrong, of) == pytest.approx(bound, abs=0.0001)


def test_the_threshold_rises_just_above_the_confidence_at_which_a_model_is_often_wrong():
    def labels(*pairs):
        return [Label(of=str(at), confidence=confidence, right=right) for at, (confidence, right) in enumerate(pairs)]

    assert calibrated(labels(*[(0.76, True)] * 30, (0.72, False))).threshold == 0.7
    assert calibrated(labels(*[(0.76, True)] * 30, (0.71, False), (0.73, False), (0.72, False))).threshold == 0.721
