"""Which way of ending a turn a real model manages: python -m benchmarks.turn_endings --endpoint URL --model NAME

The transcript is one in which the work is done. The model is told to end its turn with a JSON reply, or with a call.
"""

import argparse
import asyncio
from collections import Counter

from activities.model.providers.dialect import Prompt
from activities.tools.built_in import LOCAL_TOOLS
from benchmarks.asking import reply_to
from sklo import settings
from sklo.history.messages import Message, PastCall, ToolSpec
from sklo.history.protocol import ACTIONS, AgentTurn, InvalidReply, read_reply
from workflows.prompts import _TURN_PROTOCOL, _WORKER

TOOLS = [LOCAL_TOOLS[name].spec for name in ("read_file", "write_file")]
END_TURN = ToolSpec(
    name="end_turn",
    description="Ends your turn.",
    parameters={
        "type": "object",
        "properties": {"action": {"enum": list(ACTIONS)}, "summary": {"type": "string"}},
        "required": ["action", "summary"],
    },
)
BY_CALL = "End each turn by calling end_turn.\n" + _TURN_PROTOCOL.partition("\n")[2].rpartition("\n")[0]
WAYS = {"a JSON reply": (_TURN_PROTOCOL, TOOLS), "a tool call": (BY_CALL, [*TOOLS, END_TURN])}
JOBS = [
    ("Read in.txt and write who is on call on Thursday to out.txt.", "Wednesday: team A\nThursday: team B", "team B"),
    ("Prečítaj in.txt a zapíš číslo objednávky do out.txt.", "Objednávka OB-2291, 12 kusov", "OB-2291"),
    ("Translate in.txt into German, in out.txt.", "The shop is closed.", "Der Laden ist geschlossen."),
]


def finished(goal, read, written):
    messages = [Message(role="user", content=goal)]
    calls = [
        ("read_file", {"path": "in.txt"}, read),
        ("write_file", {"path": "out.txt", "content": written}, f"Wrote out.txt ({len(written)} bytes)."),
    ]
    for number, (name, arguments, result) in enumerate(calls):
        call = PastCall(id=f"call0000{number}", name=name, arguments=arguments)
        messages.append(Message(role="assistant", content="", calls=(call,)))
        messages.append(Message(role="tool", content=result, call_id=call.id, tool=name))
    return messages


def outcome(reply, by_call):
    """An ending in the other form counts too, since Sklo would take both."""
    if reply.calls and not (by_call and reply.calls[0].name == END_TURN.name):
        return "another call"
    try:
        turn = read_reply(AgentTurn, reply.calls[0].arguments if reply.calls else reply.text)
    except InvalidReply:
        return "no ending"
    return "ended" if turn.action in ("complete", "step_done") else "a wrong action"


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--endpoint", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--seeds", type=int, default=4)
    options = parser.parse_args()
    worker = {"endpoint": options.endpoint, "model": options.model, "prediction_limit": 150}
    config = settings.resolve({"goal": "-", "roles": {"worker": worker}}, user={})
    for way, (protocol, tools) in WAYS.items():
        tally = Counter()
        for job in JOBS:
            for seed in range(1, options.seeds + 1):
                role = config.roles.worker.model_copy(update={"seed": seed})
                prompt = Prompt(role, f"{_WORKER}\n\n{protocol}", finished(*job), tools)
                tally[outcome(await reply_to(prompt, config.limits), END_TURN in tools)] += 1
        print(f"{way}: {', '.join(f'{number} {what}' for what, number in tally.most_common())}", flush=True)


if __name__ == "__main__":
    asyncio.run(main())
