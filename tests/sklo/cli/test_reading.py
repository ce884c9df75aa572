"""`sklo trace` and `sklo status`, called in this process."""

import json

import pytest

from sklo.cli import reading
from sklo.errors import SkloError
from sklo.testing import Reply, call, fail_verdict, pass_verdict, turn, write
from tests.harness import DONE, TEXT

CONTROLS = "\x1b]0;title\x07\x9b2J\u202e"


@pytest.fixture
def printed(sklo, capsys):
    async def run(command, **flags):
        await command(sklo.id, **flags)
        return capsys.readouterr().out

    return run


async def test_the_trace_can_be_filtered_and_shown_whole(sklo, printed):
    long = TEXT + "".join(f"Line {number} of many.\n" for number in range(900))
    validator = [fail_verdict("out.md", "It is thin.", "Name the key."), pass_verdict()]
    await sklo.run(
        [write("out.md", long), DONE, write("out.md", f"{long}Key 7.\n"), DONE],
        validator=validator,
        artifacts=["out.md"],
    )

    async def events(**flags):
        return [json.loads(line) for line in (await printed(reading.trace, as_json=True, **flags)).splitlines()]

    assert [event["seq"] for event in await events()] == list(range(len(await sklo.events())))
    first = await events(turn=1, round_number=0, role="worker", types=["provider", "model.tool_call"])
    assert [event["type"] for event in first] == ["provider.request", "provider.response", "model.tool_call"]
    assert first[0]["body"] == sklo.asked()[0].raw.decode() and first[2]["arguments"]["content"] == long
    assert first[1]["ttft_seconds"] > 0, "a reply with only a tool call has a first token too"
    assert await events(turn=9) == []

    brief, raw = await printed(reading.trace), await printed(reading.trace, raw=True)
    assert "It is thin." in brief and "Line 899" not in brief
    assert "Name the key." in raw and all(request.raw.decode() in raw for request in sklo.asked())


async def test_a_mistyped_event_type_is_refused_with_the_nearest():
    with pytest.raises(SkloError, match=r"Did you mean 'tool\.result'"):
        await reading.trace("last", types=["tool.results"])


async def test_status_has_the_outcome_first_and_then_the_metrics(sklo, printed):
    def costing(reply):
        return Reply(text=reply.text, calls=reply.calls, prompt_tokens=1000, output_tokens=10)

    await sklo.run([costing(reply) for reply in (DONE, write("out.md", TEXT), DONE)], artifacts=["out.md"])
    text = await printed(reading.status, by="round")
    rows = {line.split()[0]: line.split()[1:] for line in text.splitlines() if line.strip()}

    assert text.startswith(f"Completed [scripted model]: {sklo.id}") and "2 of 30 turns, 1 of 5 repairs" in text
    assert rows["all"][:10] == ["2", "3", "1", "0", "1", "1", "3,000", "-", "30", "3,030"]
    assert {"worker", "(scripted-worker)", "1.0", "2.0", "2.1"} <= rows.keys()
    report = json.loads(await printed(reading.status, by="turn", as_json=True))
    assert [turn["rounds"] for turn in report["by_turn"].values()] == [1, 2]
    assert report["budget_used"]["turns"] == {"used": 2, "limit": 30}


async def test_control_characters_never_reach_the_terminal(sklo, printed, capsys):
    (sklo.work / "notes.txt").write_text(f"{'plain text ' * 20}{CONTROLS}\n")
    script = [call("read_file", path="notes.txt"), turn("continue", CONTROLS, memory={CONTROLS: CONTROLS})]
    await sklo.start([*script, write("out.md", CONTROLS)], goal=f"Read {CONTROLS}", approval="changes")
    await sklo.waiting()
    await reading.list_runs(status="waiting")

    texts = [capsys.readouterr().out, await printed(reading.trace, raw=True)]
    texts += [await printed(c, as_json=as_json) for c in (reading.trace, reading.status) for as_json in (False, True)]
    for text in texts:
        assert "title" in text and not set("\x1b\x07\x9b\u202e") & set(text)
