import json

import pytest

from sklo import settings
from sklo.testing import Raw, Reply, call, fail_verdict, pass_verdict, say, turn, write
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


@pytest.mark.parametrize("artifact", [{"path": "fares.py"}, {"path": "fares.md", "may_preexist": True}])
@pytest.mark.parametrize(("lines", "ending"), [(1, "completed"), (20_000, "worker_gave_up")])
async def test_a_file_to_be_edited_is_shown_to_the_model_or_left_alone(sklo, artifact, lines, ending):
    (file := sklo.work / artifact["path"]).write_text(before := "ADULT = 400\n" * lines)

    def worker(request):
        return Reply(text="ADULT = 450\n" if before in request.prompt else "UNSEEN = 1\n")

    report = await sklo.run(worker, guidance="on", artifacts=[artifact])

    assert (outcome(report), file.read_text()) == (ending, "ADULT = 450\n" if ending == "completed" else before)


@pytest.mark.parametrize(("path", "is_cut_out"), [("fares.py", True), ("fares.rst", False)])
async def test_code_is_taken_out_of_the_words_around_it(sklo, path, is_cut_out):
    (file := sklo.work / path).write_text("ADULT = 400\n")
    reply = "It is:\n\n```python\nADULT = 450  # In cents.\n```\n\nThat mends it."

    await sklo.run([Reply(text=reply)], guidance="on", artifacts=[path])

    assert file.read_text() == ("ADULT = 450  # In cents.\n" if is_cut_out else f"{reply}\n")


async def test_a_refused_draft_is_asked_for_again_with_the_reason(sklo):
    def worker(request):
        return RIGHT if "refused" in request.prompt else say(sku="glasses", quantity=24)

    validator = [fail_verdict("order.json", "No article."), pass_verdict()]
    report = await sklo.run(worker, **order(sklo, validator=validator))

    assert (outcome(report), report.metrics.repairs, written(sklo)["sku"]) == ("completed", 1, "GL-7")
    assert report.metrics.false_claims == 0 and "No article." in sklo.asked()[-1].prompt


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


async def test_auto_helps_when_the_server_refuses_tools(sklo):
    refusal = Raw(json.dumps({"error": "smol does not support tools"}).encode(), 400)
    report = await sklo.run(guided_only(refusal), **order(sklo, guidance="auto"))

    assert outcome(report) == "completed"
    assert [event["reason"] for event in await sklo.events("guidance.started")] == ["the model has no tool support"]


async def test_auto_helps_a_model_that_only_claims(sklo):
    report = await sklo.run(guided_only(DONE), **order(sklo, guidance="auto"))
    assert (outcome(report), report.guided) == ("completed", True)


async def test_auto_helps_a_model_that_loops(sklo):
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
    document = "# Findings\n\n" + "The door was opened with the spare key, see log.txt:1.\n" * 900
    (sklo.work / "log.txt").write_text("spare key used\n")
    artifacts = [{"path": "out.md", "sections": ["Findings"], "cites_evidence": True}]
    script = [Reply(text=f"```markdown\n{document}```")]
    report = await sklo.run(script, inputs=["log.txt"], artifacts=artifacts, guidance="on")

    assert (outcome(report), (sklo.work / "out.md").read_text()) == ("completed", document)
    assert "1: spare key used" in sklo.asked()[-1].prompt


async def test_later_steps_see_the_notes_and_files_of_earlier_ones(sklo):
    steps = ["Think", {"text": "First", "artifacts": ["a.md"]}, {"text": "Second", "artifacts": ["b.md"]}]
    script = [Reply(text="It was the butler."), Reply(text=TEXT), Reply(text="He used the spare key.")]
    report = await sklo.run(script, steps=steps, guidance="on")

    assert outcome(report) == "completed"
    assert "the butler" in sklo.asked()[-1].prompt and "used at night" in sklo.asked()[-1].prompt


async def test_a_validator_that_answers_neither_way_passes_nothing(sklo):
    report = await sklo.run([RIGHT], **order(sklo, validation="required"))
    assert outcome(report) == "validator_unavailable"


def is_free(request):
    return request.tools and "response_format" not in request.json


async def test_a_model_that_was_helped_once_is_free_again(sklo):
    (sklo.work / "a.log").write_text("the pump stopped\n")

    def worker(request):
        if not (sklo.work / "out.md").exists():
            return turn("continue") if is_free(request) else Reply(text=TEXT)
        return turn("step_done") if request.tool_results else call("list_files")

    steps = [{"text": "Write the note", "artifacts": ["out.md"]}, "Look around"]
    report = await sklo.run(worker, guidance="auto", inputs=["a.log"], steps=steps)

    assert outcome(report) == "completed" and len(await sklo.events("guidance.started")) == 1
    assert [event["name"] for event in await sklo.events("model.tool_call")] == ["list_files"]


async def test_a_guided_round_keeps_the_transcript_and_the_tools_and_allows_only_legal_moves(sklo):
    config = order(sklo, guidance="auto", provider="openai", inputs=[])

    def worker(request):
        if is_free(request):
            return DONE if (sklo.work / "order.json").exists() else call("pwd")
        return say(name="write_file", arguments={"path": "order.json", "content": {"sku": "GL-7", "quantity": 24}})

    report = await sklo.run(worker, **config)

    assert (outcome(report), written(sklo)) == ("completed", {"sku": "GL-7", "quantity": 24})
    before, guided, after = sklo.asked()[-3:]
    assert guided.tools == before.tools and is_free(after)
    assert guided.json["messages"][: len(before.json["messages"])] == before.json["messages"]
    read, writing = (
        move["properties"]["arguments"]["properties"]
        for move in guided.json["response_format"]["json_schema"]["schema"]["anyOf"]
    )
    assert (read["path"]["enum"], writing["path"]["enum"], writing["content"]) == (["mail.txt"], ["order.json"], ORDER)


@pytest.mark.parametrize("goal", ["Look into server.log and explain the crash.", "Zapíš do server.log, čo zlyhalo."])
async def test_an_existing_file_is_never_taken_for_an_artifact(sklo, goal):
    (sklo.work / "server.log").write_text("the pump stopped\n")
    report = await sklo.run([Reply(text="The pump stopped.")], goal=goal, guidance="on")

    assert (outcome(report), report.summary, report.changes) == ("completed", "The pump stopped.", [])
    assert "the pump stopped" in sklo.asked()[0].prompt


async def test_every_message_reaches_a_guided_model(sklo):
    await sklo.start([RIGHT], **order(sklo, required_signals=["GO"]))
    await sklo.waiting()
    for number in range(15):
        await sklo.signal("say", f"note-{number}-end")
    await sklo.signal("GO")

    assert outcome(await sklo.wait()) == "completed"
    assert all(f"note-{number}-end" in sklo.asked()[0].prompt for number in range(15))


async def test_a_model_that_explains_a_broken_check_keeps_its_tools_and_is_quoted(sklo):
    script = [write("out.md", TEXT), turn("complete", "The linter is not installed here.")]
    report = await sklo.run(script, artifacts=["out.md"], checks=["no-such-linter"], guidance="auto", approval="none")

    assert (outcome(report), report.guided) == ("repair_loop", False)
    assert "The linter is not installed here." in report.error.message and all(map(is_free, sklo.asked()))


def cut_off(calls):
    made = [{"function": {"name": name, "arguments": arguments}} for name, arguments in calls]
    return Raw(json.dumps({"message": {"tool_calls": made}, "done": True, "done_reason": "length"}).encode())


@pytest.mark.parametrize(
    "loop",
    [
        Reply(calls=[("read_file", {"path": "prices.txt"})] * 4 + [("read_fi", {})]),
        cut_off([("read_file", {"path": "prices.txt", "limit": limit}) for limit in (10, 20, 30)]),
    ],
)
async def test_a_small_model_that_loops_to_its_limit_has_its_code_drafted_until_the_check_passes(sklo, loop):
    (sklo.work / "fares.py").write_text("ADULT = 400\n")
    (sklo.work / "prices.txt").write_text("An adult pays 450.\n")

    def worker(request):
        if request.tools:
            return loop
        return Reply(text="ADULT = 450\n" if "refused" in request.prompt else "ADULT = 540\n")

    config = {"inputs": ["prices.txt"], "artifacts": ["fares.py"], "checks": ["grep 450 fares.py"], "approval": "none"}
    layer = sklo.layer(worker, provider="ollama", guidance="auto", **config)
    sklo.model.pages["/api/show"]["model_info"] = {"general.parameter_count": 3_000_000_000}
    await sklo.runs.start(settings.resolve(layer), sklo.id)

    assert (outcome(await sklo.wait()), sum(bool(request.tools) for request in sklo.asked())) == ("completed", 1)


DOOR_LOG = "2026-01-05T21:40:00Z door-3 opened card=C-881\n2026-01-05T21:02:00Z door-1 locked card=C-102\n"


def small_model(request):
    """It misreads one line, makes up a card, and as the validator notices the misreading."""
    asked = request.json["messages"][-1]["content"]
    if request.kind == "note":
        return Reply(text="C-881 locked door-3." if "C-881" in asked else "C-102 locked door-1.")
    if request.kind == "section_for_events":
        return say(section="Events")
    if request.kind == "question_behind":
        return Reply(text="Which rules were broken?")
    if request.kind == "section":
        return Reply(text="These were broken:\n1. C-999 came in. C-881 came after nine.")
    if request.kind in ("supports", "is_covered", "belongs"):
        return Reply(text="no" if "C-881 locked" in asked else "yes")
    return Reply(text="C-881 opened door-3.")


async def test_a_small_model_is_walked_through_the_evidence_and_only_a_refused_statement_is_rewritten(sklo):
    (sklo.work / "door.log").write_text(DOOR_LOG)
    (sklo.work / "rules.md").write_text("Nobody enters after nine.\n")
    artifacts = [{"path": "out.md", "sections": ["Events", "Breaches"], "cites_evidence": True}]
    config = {"inputs": ["door.log", "rules.md"], "artifacts": artifacts, "guidance": "auto", "validation": "required"}
    layer = sklo.layer(small_model, provider="ollama", limits={"history_events": 60}, **config)
    sklo.model.pages["/api/show"]["model_info"] = {"general.parameter_count": 3_000_000_000}
    await sklo.runs.start(settings.resolve(layer), sklo.id)
    report = await sklo.wait()

    assert (outcome(report), report.metrics.repairs) == ("completed", 1)
    assert (sklo.work / "out.md").read_text().split("\n\n")[1:] == [
        "## Events",
        "- 2026-01-05T21:02:00Z: C-102 locked door-1 (door.log:2).\n"
        "- 2026-01-05T21:40:00Z: C-881 opened door-3 (door.log:1).",
        "## Breaches",
        "- C-881 came after nine (door.log:1, rules.md:1).\n",
    ]
    bodies = [request.raw for request in sklo.asked()]
    assert len(set(bodies)) == len(bodies), "a question was asked twice"
    assert len((await sklo.trace()).executions) > 1
    assert "judged 3 statements" in report.assurance


async def test_a_model_that_cannot_even_choose_a_move_is_asked_for_the_content_alone(sklo):
    (sklo.work / "other.txt").write_text("Nothing of note.\n")
    report = await sklo.run([Reply(text=TEXT)], artifacts=["out.md"], guidance="auto")
    assert (outcome(report), (sklo.work / "out.md").read_text()) == ("completed", TEXT)


@pytest.mark.parametrize(("edits", "guided"), [("no", True), ("yes", False)])
async def test_a_small_model_says_whether_a_goal_only_reads_the_files_that_it_names(sklo, edits, guided):
    (sklo.work / "a.txt").write_text("The pump stopped at night.\n")

    def worker(request):
        if request.kind == "is_changed":
            return Reply(text=edits)
        return DONE if request.tools else say(values=["pump"], text="The pump stopped at night.")

    layer = sklo.layer(worker, provider="ollama", guidance="auto", goal="Use a.txt and write b.txt.")
    sklo.model.pages["/api/show"]["model_info"] = {"general.parameter_count": 3_000_000_000}
    await sklo.runs.start(settings.resolve(layer), sklo.id)
    report = await sklo.wait()

    assert (outcome(report), report.guided, (sklo.work / "b.txt").exists()) == ("completed", guided, guided)
