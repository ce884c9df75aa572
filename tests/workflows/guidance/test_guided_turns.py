import json

from sklo.testing import Raw, Reply, call, fail_verdict, pass_verdict, say, write
from tests.harness import DONE, TEXT, outcome

ORDER = {
    "type": "object",
    "properties": {"sku": {"type": "string"}, "quantity": {"type": "integer", "minimum": 1}},
    "required": ["sku", "quantity"],
}
RIGHT = say(sku="GL-7", quantity=24)


def order(sklo, **config):
    sklo.contract("order.v1", ORDER)
    (sklo.work / "mail.txt").write_text("Please send 24 glasses, article GL-7.\n")
    files = {"inputs": ["mail.txt"], "artifacts": [{"path": "order.json", "contract": "order.v1"}]}
    return {"guidance": "on", "provider": "ollama", **files, **config}


def written(sklo, name="order.json"):
    return json.loads((sklo.work / name).read_text())


def guided_only(native):
    return lambda request: native if request.tools or "End each turn" in request.prompt else RIGHT


async def test_the_runtime_reads_and_writes_and_is_credited_with_it(sklo):
    report = await sklo.run([RIGHT], **order(sklo))

    assert (outcome(report), report.guided, written(sklo)) == ("completed", True, {"sku": "GL-7", "quantity": 24})
    assert [(e["name"], e["by"]) for e in await sklo.events("tool.result")] == [
        ("read_file", "runtime"),
        ("write_file", "runtime"),
    ]
    assert not await sklo.events("model.tool_call") and not any(request.tools for request in sklo.asked())
    assert sklo.asked()[0].json["format"] == ORDER
    assert [event["pointer"] for event in await sklo.events("guidance.decided")] == ["/sku", "/quantity"]


async def test_a_value_in_doubt_fails_the_run_and_nothing_is_written(sklo):
    script = [say(sku="GL-7", quantity=1), RIGHT, Reply(text="It is 2."), say(answer=2), say(answer=3)]
    report = await sklo.run(script, **order(sklo))

    assert outcome(report) == "worker_gave_up" and '"quantity" is in doubt' in report.error.message
    assert not (sklo.work / "order.json").exists()


async def test_a_refused_draft_is_asked_for_again_with_the_reason(sklo):
    report = await sklo.run(lambda r: RIGHT if "refused" in r.prompt else say(sku="GL-7", quantity=0), **order(sklo))

    assert (outcome(report), report.metrics.repairs, written(sklo)["quantity"]) == ("completed", 1, 24)
    assert report.metrics.false_claims == 0
    assert "/quantity" in sklo.asked()[-1].prompt


async def test_a_verdict_reaches_the_next_draft(sklo):
    validator = [fail_verdict("order.json", "The article is wrong."), pass_verdict()]
    report = await sklo.run([RIGHT], **order(sklo, validator=validator))

    assert outcome(report) == "completed" and "The article is wrong." in sklo.asked()[-1].prompt


async def test_gates_and_approvals_hold_and_what_people_say_reaches_the_model(sklo):
    roles = {"worker": {"instruction": "Use capitals."}}
    await sklo.start([RIGHT], **order(sklo, required_signals=["GO"], approval="changes", roles=roles))
    assert (await sklo.waiting())["name"] == "GO" and not sklo.asked()
    await sklo.signal("GO", {"message": "Only the pint glasses."})
    await sklo.until_event("approval.requested")
    assert not (sklo.work / "order.json").exists()
    await sklo.signal("approve")

    assert outcome(await sklo.wait()) == "completed"
    assert all("Only the pint glasses." in r.prompt and "Use capitals." in r.prompt for r in sklo.asked())


async def test_auto_takes_over_when_the_server_refuses_tools(sklo):
    refusal = Raw(json.dumps({"error": "smol does not support tools"}).encode(), 400)
    report = await sklo.run(guided_only(refusal), **order(sklo, guidance="auto"))

    assert outcome(report) == "completed"
    assert [event["reason"] for event in await sklo.events("guidance.started")] == ["the model has no tool support"]


async def test_auto_takes_over_from_a_model_that_only_claims(sklo):
    report = await sklo.run(guided_only(DONE), **order(sklo, guidance="auto"))
    assert (outcome(report), report.guided) == ("completed", True)


async def test_auto_takes_over_from_a_model_that_loops(sklo):
    report = await sklo.run(guided_only(call("read_file", path="mail.txt")), **order(sklo, guidance="auto"))
    assert (outcome(report), report.guided) == ("completed", True)


async def test_auto_costs_a_capable_model_nothing(sklo):
    report = await sklo.run([write("out.md", TEXT), DONE], artifacts=["out.md"], guidance="auto")
    assert (outcome(report), report.guided, report.metrics.rounds) == ("completed", False, 2)


async def test_a_goal_alone_names_the_inputs_and_the_artifacts(sklo):
    (sklo.work / "the mail.txt").write_text("Please send 24 glasses, article GL-7.\n")
    goal = "Read 'the mail.txt' and write the order to order.json."
    report = await sklo.run([RIGHT], goal=goal, guidance="on")

    assert (outcome(report), written(sklo)) == ("completed", {"sku": "GL-7", "quantity": 24})
    assert "24 glasses" in sklo.asked()[0].prompt


async def test_a_document_longer_than_history_takes_is_written_whole_and_unfenced(sklo):
    document = "# Findings\n\n" + "".join(
        f"Door {n} was opened with the spare key, see log.txt:1.\n" for n in range(900)
    )
    (sklo.work / "log.txt").write_text("spare key used\n")
    artifacts = [{"path": "out.md", "sections": ["Findings"], "cites_evidence": True}]
    script = [Reply(text=f"```markdown\n{document}```")]
    report = await sklo.run(script, inputs=["log.txt"], artifacts=artifacts, guidance="on")

    assert (outcome(report), (sklo.work / "out.md").read_text()) == ("completed", document)
    assert "1: spare key used" in sklo.asked()[0].prompt


async def test_later_steps_see_the_notes_and_files_of_earlier_ones(sklo):
    steps = ["Think", {"text": "First", "artifacts": ["a.md"]}, {"text": "Second", "artifacts": ["b.md"]}]
    script = [Reply(text="It was the butler."), Reply(text=TEXT), Reply(text="He used the spare key.")]
    report = await sklo.run(script, steps=steps, guidance="on")

    assert outcome(report) == "completed"
    assert "the butler" in sklo.asked()[-1].prompt and "used at night" in sklo.asked()[-1].prompt


def judged_by_itself(sklo, objection):
    """The worker's model as the validator. It says no to the quantity, and then objects in this way."""

    def script(request):
        if "someone answered" in request.prompt:
            return objection
        if '"yes" or "no"' in request.prompt:
            return say(answer="no" if "is 12 the quantity" in request.prompt else "yes")
        return RIGHT if "refused" in request.prompt else say(sku="GL-7", quantity=12)

    return sklo.run(script, **order(sklo, validation="required"))


async def test_a_guided_models_objection_counts_if_it_quotes_a_real_line(sklo):
    report = await judged_by_itself(sklo, say(right=24, line="Please send 24 glasses"))

    assert (outcome(report), written(sklo)["quantity"]) == ("completed", 24)
    assert [event["verdict"] for event in await sklo.events("validator.verdict")] == ["fail", "pass"]
    assert "narrow questions" in report.assurance


async def test_an_objection_with_an_invented_quote_is_recorded_and_overruled(sklo):
    report = await judged_by_itself(sklo, say(right=99, line="Please send 99 glasses"))

    assert (outcome(report), report.metrics.repairs) == ("completed", 0)
    assert "quotes nothing" in (await sklo.events("guidance.decided"))[-1]["how"]


async def test_a_validator_that_answers_neither_way_passes_nothing(sklo):
    report = await sklo.run([RIGHT], **order(sklo, validation="required"))
    assert outcome(report) == "validator_unavailable"
