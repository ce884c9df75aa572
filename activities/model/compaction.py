"""Makes room in a full context, in one step and without a model: old rounds become one-line notes."""

import asyncio
from collections.abc import Sequence

from activities.runtime.host import Host
from sklo.history.messages import Message, PastCall, Transcript, estimate_tokens
from sklo.history.rounds import Compaction, CompactRequest
from sklo.jsontext import compact as compact_json
from sklo.text import one_line

NOTES = "\n\nEarlier rounds, shortened to fit the context:\n"
_SHARE_FOR_NOTES, _LEAST_FOR_NOTES = 0.3, 0.1
_MOST_NOTES = 200


async def compact(host: Host, request: CompactRequest) -> Compaction:
    def work() -> Compaction:
        run = host.run(request.setup)
        before = [m for _, m in host.transcripts.extend(request.transcript.head, run.masked(request.transcript.unsent))]
        opening = request.opening and run.credentials.mask(request.opening)
        # The transcript's own count is the best guide to how many characters a token takes in this run.
        own_tokens = max(request.transcript.tokens - request.overhead_tokens, 1)
        chars_per_token = min(max(sum(message.size for message in before) / own_tokens, 1), 4)
        after = shorten(before, opening, int(request.target_tokens * chars_per_token))
        host.transcripts.forget(request.transcript.head)
        chain = host.transcripts.extend(None, after)
        size = sum(message.size for message in after)
        tokens = request.overhead_tokens + max(estimate_tokens(size), int(size / chars_per_token))
        return Compaction(
            transcript=Transcript(head=chain[-1][0], request=request.transcript.request, tokens=tokens),
            messages_before=len(before),
            messages_after=len(after),
            changed=after != before and any(message.role == "assistant" for message in before),
        )

    return await asyncio.to_thread(work)


def shorten(messages: Sequence[Message], opening: str | None, room: int) -> list[Message]:
    """The opening, notes on old rounds, and as many of the latest rounds as fit in `room` characters."""
    first, _, old_notes = messages[0].content.partition(NOTES)
    opening = opening or first
    rounds = _rounds(messages)
    room = max(room - len(opening), 600)
    left = room * (1 - _SHARE_FOR_NOTES)
    kept: list[Message] = []
    while rounds and (size := sum(message.size for message in rounds[-1])) <= left:
        kept[:0], left = rounds.pop(), left - size
    if rounds and not kept:  # The model must still see how its last reply was answered.
        kept = _squeezed(rounds.pop(), int(room * (1 - _LEAST_FOR_NOTES)))
    spare = room - sum(message.size for message in kept)
    notes, left = [], min(room * _SHARE_FOR_NOTES, max(spare, room * _LEAST_FOR_NOTES))
    for note in reversed([*old_notes.splitlines(), *(n for r in rounds for n in _notes(r))][-_MOST_NOTES:]):
        if (left := left - len(note)) < 0:
            break
        notes.append(note)
    return [Message(role="user", content=opening + (NOTES + "\n".join(reversed(notes)) if notes else "")), *kept]


def _rounds(messages: Sequence[Message]) -> list[list[Message]]:
    """Each reply with all that answered it, so that no call is parted from its result."""
    rounds: list[list[Message]] = []
    for message in messages:
        if message.role == "assistant":
            rounds.append([])
        if rounds:
            rounds[-1].append(message)
    return rounds


def _notes(messages: list[Message]) -> list[str]:
    reply, results = messages[0], {message.call_id: message for message in messages}
    if not reply.calls:
        return [f"- You replied: {one_line(reply.content, 160)}"]
    return [
        f"- {call.name} {one_line(compact_json(call.arguments), 80)} -> {one_line(results[call.id].content, 60)}"
        for call in reply.calls
        if call.id in results
    ]


def _squeezed(messages: list[Message], room: int) -> list[Message]:
    """One round in `room` characters. Short messages stay whole, and the long ones share what is left."""
    squeezed = list(messages)
    for done, index in enumerate(sorted(range(len(messages)), key=lambda index: messages[index].size)):
        if messages[index].size > (share := room // (len(messages) - done)):
            squeezed[index] = _cut(messages[index], share)
        room -= squeezed[index].size
    return squeezed


def _cut(message: Message, room: int) -> Message:
    def text(value: str, limit: int) -> str:
        limit = max(limit, 200)
        note = "\n[The rest was cut to fit the context. Ask for a smaller part to see it.]"
        return value if len(value) <= limit + len(note) else value[:limit] + note

    def call(past: PastCall) -> PastCall:
        cut = {k: text(v, 200) if isinstance(v, str) else v for k, v in past.arguments.items()}
        return past.model_copy(update={"arguments": cut if len(str(cut)) < 4000 else {}})

    calls = message.calls and tuple(map(call, message.calls))
    reasoning = message.reasoning and message.reasoning.shortened(room - len(message.content))
    return message.model_copy(update={"content": text(message.content, room), "calls": calls, "reasoning": reasoning})
