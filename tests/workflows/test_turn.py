"""Turns, rounds and the reply protocol."""

import json
from dataclasses import replace

from sklo.testing import Raw, Reply, call, say, turn, write
from tests.harness import DONE, TEXT, outcome

OUT = ["out.md"]


async def test_a_turn_has_several_rounds_and_ends_in_a_checkpoint(sklo):
    (sklo.work / "a.txt").write_text("The spare key.\n")
    report = await sklo.run([call("read_file", path="a.txt"), write("out.md", TEXT), DONE], artifacts=OUT)

    assert (outcome(report), report.metrics.turns, report.metrics.rounds) == ("completed", 1, 3)
    assert [(e["turn"], e["round"]) for e in await sklo.events("provider.request")] == [(1, 0), (1, 1), (1, 2)]
    assert [event["files"] for event in await sklo.events("checkpoint.saved")] == [2]


async def test_tools_are_in_the_tools_array_and_in_no_prompt(sklo):
    await sklo.run([write("out.md", TEXT), DONE], artifacts=OUT)
    first = sklo.asked()[0]

    assert "write_file" in first.tools and "response_format" not in first.json
    assert not any(word in first.prompt for word in (*first.tools, "tool", str(sklo.work)))


async def test_an_invalid_reply_is_asked_for_again_under_a_schema_of_what_is_legal_now(sklo):
    script = [write("out.md", TEXT), Reply(text="All done!"), DONE]
    report = await sklo.run(script, artifacts=OUT, provider="ollama")
    again = sklo.asked()[-1]

    assert outcome(report) == "completed" and not again.tools
    forms = {action: form for form in again.json["format"]["anyOf"] for action in form["properties"]["action"]["enum"]}
    assert sorted(forms) == ["complete", "continue", "fail", "wait"]
    assert [action for action, form in forms.items() if "signal" in form["properties"]] == ["wait"]
    assert "signal" in forms["wait"]["required"]


async def test_a_slip_in_the_protocol_keeps_the_tools_and_with_them_the_prompt_cache_but_only_once(sklo):
    await sklo.run([turn("complete", signal="GO"), turn("wait"), DONE])
    assert [bool(request.tools) for request in sklo.asked()] == [True, True, False]


async def test_the_same_invalid_reply_three_times_ends_the_run_and_is_quoted(sklo):
    report = await sklo.run([Reply(text="As an assistant, I decline.")])

    assert (outcome(report), len(sklo.asked())) == ("no_progress", 3)
    assert "As an assistant" in report.error.message and "Try" in report.error.message


async def test_a_repeated_call_is_warned_of_before_it_ends_the_run(sklo):
    report = await sklo.run([call("list_files")])

    assert outcome(report) == "no_progress" and "list_files" in report.error.message
    assert "Warning" in sklo.asked()[-1].prompt


async def test_a_turn_that_uses_up_its_rounds_is_asked_to_wrap_up_without_tools(sklo):
    script = [write("a.md", TEXT), write("out.md", TEXT), DONE]
    report = await sklo.run(script, artifacts=OUT, budget={"rounds_per_turn": 2})

    assert outcome(report) == "completed"
    assert [bool(request.tools) for request in sklo.asked()] == [True, True, False]


async def test_a_call_made_during_the_wrap_up_is_not_run(sklo):
    script = [call("list_files"), write("late.md", TEXT), DONE]
    report = await sklo.run(script, budget={"rounds_per_turn": 1})

    assert (outcome(report), report.metrics.turns) == ("completed", 2)
    assert not (sklo.work / "late.md").exists()


async def test_memory_is_kept_and_a_later_value_replaces_an_earlier_one(sklo):
    script = [turn("continue", memory={"key": "lost", "door": "open"}), turn("complete", memory={"key": "found"})]
    assert (await sklo.run(script)).memory == {"key": "found", "door": "open"}


async def test_memory_that_doesnt_fit_is_not_dropped_in_silence(sklo):
    notes = [json.dumps({"memory": {f"note {number}": "x" * 14_000}}) for number in range(5)]
    searches = [replace(call("search_files", pattern=f"a{at}"), text=text) for at, text in enumerate(notes)]
    report = await sklo.run([*searches, DONE])

    result, told = sklo.asked("worker")[-1].messages[-2:]
    assert (len(report.memory), result["role"]) == (4, "tool") and "not saved: memory holds at most" in told["content"]


async def test_json_too_long_for_history_is_refused_as_too_long_with_or_without_calls(sklo):
    notes = {"note": "x" * 70_000}
    script = [replace(call("list_files"), text=json.dumps({"memory": notes})), turn("complete", memory=notes), DONE]
    report = await sklo.run(script)

    beside, alone = (request.messages[-1]["content"] for request in sklo.asked("worker")[1:])
    assert "not saved: it is longer than" in beside and "it is longer than" in alone
    assert (outcome(report), report.memory) == ("completed", {})


async def test_a_claimed_file_stays_owed(sklo):
    report = await sklo.run([turn("complete", artifacts=["extra.md"]), DONE])

    assert outcome(report) == "repair_loop" and "extra.md" in report.error.message


async def test_an_input_cant_be_claimed_as_an_artifact(sklo):
    (sklo.work / "a.txt").write_text(TEXT)
    await sklo.run([call("read_file", path="a.txt"), turn("complete", artifacts=["a.txt"]), DONE], inputs=["a.txt"])

    assert "is an input" in (await sklo.events("reply.rejected"))[0]["problem"]


async def test_steps_are_taken_in_order_whatever_the_model_claims(sklo):
    steps = ["Look around", {"text": "Write it", "artifacts": OUT}, "Read it back"]
    report = await sklo.run([DONE, DONE, write("out.md", TEXT), DONE], steps=steps)

    assert outcome(report) == "completed"
    started = [(event["step"], event["repair"]) for event in await sklo.events("turn.started")]
    assert started == [(1, False), (2, False), (2, True), (3, False)]


async def test_a_plan_adds_checks_and_drops_inputs_that_dont_exist(sklo):
    (sklo.work / "a.txt").write_text(TEXT)
    planner = [say(steps=["Read", "Write"], inputs=["a.txt", "invented.txt", "../up.txt"], artifacts=["b.md"])]
    worker = [
        call("read_file", path="a.txt"),
        turn("step_done"),
        write("out.md", TEXT),
        DONE,
        write("b.md", TEXT),
        DONE,
    ]
    report = await sklo.run(worker, planner=planner, artifacts=OUT)

    assert (outcome(report), report.metrics.false_claims) == ("completed", 1)
    assert [artifact.path for artifact in report.artifacts] == ["out.md", "b.md"]
    assert (await sklo.events("plan.created"))[0]["inputs"] == ["a.txt"]
    assert not sklo.asked("planner")[0].tools


async def test_each_role_has_its_own_options_and_instruction(sklo):
    roles = {
        "worker": {"temperature": 0.7, "seed": 7, "context_size": 9000, "instruction": "Write in Slovak."},
        "validator": {"temperature": 0, "prediction_limit": 99, "prompt": "Be strict."},
    }
    validator = [say(verdict="pass", issues=[])]
    await sklo.run([write("out.md", TEXT), DONE], validator=validator, artifacts=OUT, provider="ollama", roles=roles)
    worker, judge = sklo.asked()[0], sklo.asked("validator")[0]

    assert worker.json["options"] == {"temperature": 0.7, "seed": 7, "num_ctx": 9000}
    assert judge.json["options"] == {"temperature": 0, "num_ctx": 9000, "num_predict": 99}
    assert "Write in Slovak." in worker.prompt and "Write in Slovak." not in judge.prompt
    assert judge.prompt.startswith("Be strict.")


async def test_a_server_that_takes_no_reply_schema_is_asked_without_one(sklo):
    def script(request):
        if "response_format" in request.json:
            return Raw(json.dumps({"error": {"message": "response_format is not supported"}}).encode(), 400)
        return DONE

    assert outcome(await sklo.run(script, tools="no-tools")) == "completed"
    assert ["response_format" in request.json for request in sklo.asked()] == [True, False]
