"""A value is sure and has a source, or somebody is asked."""

import json

import pytest

import sklo as api
from sklo.client import reviews
from sklo.errors import SkloError
from sklo.testing import Raw, Reply, call, fail_verdict, pass_verdict, write
from tests.conftest import KEY
from tests.harness import DONE, outcome, until
from tests.small_model import letter_of, over_http, reading

BILL = "Invoice KX-4471\nNet 100.00\nTax 20.00\nTotal 120.00 EUR\n"
CONTRACT = {
    "type": "object",
    "properties": {"number": {"type": "string"}, "total": {"type": "number", "maximum": 9000}},
    "required": ["number", "total"],
}
RIGHT = {"number": "KX-4471", "total": 120}
SURE = over_http(reading(RIGHT, pick=["KX-4471", "120.00"]))
UNSURE = over_http(reading({"number": "KX-4471", "total": 100}, pick=["KX-4471", "120.00"]))


def bill(sklo, **config):
    sklo.contract("bill", CONTRACT)
    (sklo.work / "bill.txt").write_text(BILL)
    return {"guidance": "on", "inputs": ["bill.txt"], "artifacts": [{"path": "out.json", "contract": "bill"}], **config}


def by_hand(value):
    return [call("read_file", path="bill.txt"), write("out.json", json.dumps(value)), DONE]


def written(sklo):
    return json.loads((sklo.work / "out.json").read_text())


def values(report):
    return {one.pointer: (one.value, one.by, one.source and one.source.line) for one in report.artifacts[0].values}


async def answer(sklo, given, **options):
    await sklo.trace()
    return await reviews.answer(sklo.runs, sklo.reader, given, **options)


async def test_a_doubt_waits_with_the_sound_values_and_a_script_is_not_held(sklo):
    done = sklo.cli("run", sklo.run_file(UNSURE, **bill(sklo)), "--id", sklo.id)
    assert done.returncode == 4 and "bill.txt:4: Total 120.00 EUR" in done.stdout
    report, asked = await sklo.report(), len(sklo.asked())
    assert values(report) == {"/number": ("KX-4471", "worker", 1)} and not (sklo.work / "out.json").exists()
    listed = json.loads(sklo.cli("review", sklo.id, "--json").stdout)
    assert [(one["run"], one["pointer"], len(one["candidates"])) for one in listed] == [(sklo.id, "/total", 2)]

    for bad, why in (({"/total": 9001}, "breaks the contract"), ({"/totl": 1}, "/total"), ({"total": 1}, "names no")):
        with pytest.raises(SkloError, match=why):
            await answer(sklo, bad)
    assert sklo.cli("review", sklo.id, "--set", "/total=120", "--set", "/number=7730").returncode == 0
    report = await sklo.wait()

    assert (outcome(report), written(sklo)) == ("completed", {"number": "7730", "total": 120})
    assert values(report) == {"/number": ("7730", "person", None), "/total": (120, "person", 4)}
    assert len(sklo.asked()) == asked and "uncalibrated" in report.assurance


async def test_an_answer_is_kept_with_no_worker_and_the_first_of_two_stands(fragile, own_stack):
    await fragile.start(UNSURE, **bill(fragile))
    await fragile.waiting()
    own_stack.kill("worker")
    await fragile.signal("review", {"values": {"/total": 9001}})
    await answer(fragile, {"/total": 120})
    await fragile.signal("review", {"values": {"/total": 100}, "by": "late"})
    own_stack.start_worker()
    report = await fragile.wait()

    assert (outcome(report), written(fragile)) == ("completed", RIGHT)
    assert ["breaks the contract" in report.warnings[-2], "first answer stands" in report.warnings[-1]] == [True, True]


async def test_python_returns_on_a_doubt_and_answers_it(sklo):
    await sklo.start(UNSURE, **bill(sklo))
    run = api.Run(sklo.runs, await sklo.runs.open(sklo.id))
    assert (await run.wait()).waiting_for["kind"] == "review"
    await run.review(accept=True)
    assert values(await run.wait())["/total"][1] == "person"


async def test_with_no_review_a_doubt_fails_the_run(sklo):
    report = await sklo.run(UNSURE, **bill(sklo, review="never"))
    assert outcome(report) == "in_doubt" and "out.json#/total" in report.error.message


async def test_the_expert_settles_a_doubt_before_a_person_is_asked(sklo):
    report = await sklo.run(UNSURE, **bill(sklo, expert=SURE))
    assert values(report) == {"/number": ("KX-4471", "worker", 1), "/total": (120, "expert", 4)}


async def test_a_written_file_gets_its_sources_and_a_correction_outlives_the_models_next_write(sklo):
    (sklo.work / "check.sh").write_text("grep -q 120 out.json || test -f allowed")
    script = [*by_hand(RIGHT), write("allowed", "yes\n"), write("out.json", json.dumps(RIGHT)), DONE]
    report = await sklo.run(script, **bill(sklo, guidance="off", checks=["sh check.sh"], approval="none"))
    assert values(report) == {"/number": ("KX-4471", "worker", 1), "/total": (120, "worker", 4)}

    await answer(sklo, {"/total": 100})
    report = await sklo.wait()
    assert (outcome(report), report.metrics.repairs, written(sklo)["total"]) == ("completed", 1, 100)
    assert [event["reason"] for event in await sklo.events("run.retried")] == ["correction"]


async def test_a_value_is_credited_only_to_a_query_that_came_before_it_was_written(sklo):
    queries = [f"select count(*) as {name} from 'bill.txt'" for name in ("total", "later")]
    script = by_hand({"number": "KX-4471", "total": 4})
    script[1:2] = [call("query_files", sql=queries[0]), script[1], call("query_files", sql=queries[1])]
    report = await sklo.run(script, **bill(sklo, guidance="off", offer_tools=["*"]))
    assert report.artifacts[0].values[1].source.query == queries[0]


async def test_a_person_can_confirm_every_value(sklo):
    await sklo.start(SURE, **bill(sklo, review="all"))
    assert [doubt["pointer"] for doubt in (await sklo.waiting())["doubts"]] == ["/number", "/total"]
    await answer(sklo, {}, accept=True)
    assert {by for _, by, _ in values(await sklo.wait()).values()} == {"person"}


async def test_a_credential_beside_a_value_is_in_no_source(sklo):
    config = bill(sklo, review="all", roles={"worker": {"api_key_env": "TEST_API_KEY"}})
    (sklo.work / "bill.txt").write_text(BILL.replace("EUR", f"EUR {'.' * 100} {KEY}"))
    await sklo.start(SURE, **config)
    doubts = json.dumps((await sklo.waiting())["doubts"])
    assert "Total 120.00" in doubts and KEY[:10] not in doubts


async def test_a_small_validators_no_sends_a_file_back_once_and_is_then_a_doubt(sklo):
    def confirm(prompt):
        return "no" if "100" in prompt.rpartition("120.00 EUR")[2] else "yes"

    validator = over_http(reading(None, pick=["120.00"], confirm=confirm))
    config = bill(sklo, guidance="off", validator=validator, judging="statements")
    await sklo.start(by_hand({"number": "KX-4471", "total": 100}), **config)
    [doubt] = (await sklo.waiting())["doubts"]
    assert [one["value"] for one in doubt["candidates"]] == [100, 120] and "bill.txt:4" in sklo.asked()[-1].prompt
    assert [one["holds"] for one in (await sklo.events("validator.verdict"))[-1]["judged"]] == [True, False]

    asked = len(sklo.asked("validator"))
    await answer(sklo, {"/total": 120})
    assert (outcome(await sklo.wait()), written(sklo), len(sklo.asked("validator"))) == ("completed", RIGHT, asked)


async def test_a_refusal_stands_until_the_work_changes(sklo):
    validator = [fail_verdict("out.json", "The total is wrong."), pass_verdict()]
    await sklo.start(SURE, **bill(sklo, validator=validator))
    [doubt] = (await sklo.waiting())["doubts"]
    assert "The total is wrong." in doubt["reason"] and len(sklo.asked("validator")) == 1
    await answer(sklo, {}, accept=True)
    report = await sklo.wait()
    assert outcome(report) == "completed" and "validator" not in report.checked_by


async def test_a_doubted_statement_is_reworded_by_a_person(sklo):
    (sklo.work / "a.log").write_text("ana opened the gate\n")
    text = "# Night\n\n- Ana opened the gate (a.log:1).\n- Ana stole the van (a.log:1).\n"
    validator = over_http(reading(None, supports=lambda prompt: "no" if "stole" in prompt else "yes"))
    files = {"inputs": ["a.log"], "artifacts": [{"path": "out.md", "cites_evidence": True}]}
    script = [call("read_file", path="a.log"), write("out.md", text), DONE]
    await sklo.start(script, validator=validator, judging="statements", **files)
    assert [doubt["line"] for doubt in (await sklo.waiting())["doubts"]] == [4]
    await answer(sklo, {"L4": ""})

    assert outcome(await sklo.wait()) == "completed"
    assert (sklo.work / "out.md").read_text() == "# Night\n\n- Ana opened the gate (a.log:1).\n"


@pytest.mark.parametrize("provider", ["ollama", "openai"])
async def test_a_pick_that_the_server_calls_unlikely_is_a_doubt(sklo, provider):
    def worker(request):
        if request.kind != "pick" or "KX-4471" in request.prompt.rpartition("?")[2]:
            return SURE(request)
        right, rival = (letter_of(request.prompt, [amount]) for amount in ("120.00", "100.00"))
        return Reply(text=right, odds={right: 0.5, rival: 0.4} if request.json.get("logprobs") else None)

    await sklo.start(worker, **bill(sklo, provider=provider))
    [doubt] = (await sklo.waiting())["doubts"]
    assert [one["value"] for one in doubt["candidates"]] == [120, 100]


async def test_a_server_that_refuses_probabilities_is_asked_without(sklo):
    refusal = Raw(json.dumps({"error": {"message": "logprobs is not supported"}}).encode(), 400)
    report = await sklo.run(lambda request: refusal if "logprobs" in request.json else SURE(request), **bill(sklo))
    assert outcome(report) == "completed" and sum("logprobs" in request.json for request in sklo.asked()) == 1


async def test_a_run_in_review_does_not_hold_up_its_schedule(sklo):
    assert not sklo.cli(
        "schedule", "add", sklo.id, sklo.run_file(UNSURE, **bill(sklo)), "--cron", "0 3 1 1 *"
    ).returncode
    handle = sklo.runs.client.get_schedule_handle(sklo.id)

    async def in_review():
        await handle.trigger()
        found = [one.run for one in await reviews.queue(sklo.runs) if one.run.startswith(sklo.id)]
        return found if len(found) > 1 else None

    try:
        await until(in_review)
    finally:
        await handle.delete()
        for run in await sklo.runs.list(only_open=True):
            if run.id.startswith(sklo.id):
                await sklo.runs.client.get_workflow_handle(run.id).terminate()
