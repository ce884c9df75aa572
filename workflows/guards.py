"""Counts what repeats. These are pure functions of the state: the workflow decides what follows."""

from hashlib import sha256

from sklo.history.calls import ToolOutcome
from sklo.history.messages import ToolCall
from sklo.history.state import Repeats
from sklo.record import Body
from sklo.text import one_line, without_accidents

SAME_REFUSALS = 3
SAME_INVALID = 3
ANY_INVALID = 8
CALLS_BEFORE_WARNING = 3
SAME_CALLS = 5
IDLE_TURNS = 3
"""Turns without a call after which a worker has stalled, so that its next round is guided."""
NEEDLESS_WAITS = 5
_CALLS_REMEMBERED = 8


def fingerprint(*parts: Body | str | None) -> str:
    texts = [(part.sha256 or part.text) if isinstance(part, Body) else part or "" for part in parts]
    return sha256("\0".join(texts).encode()).hexdigest()[:12]


def count_refusal(repeats: Repeats, gist: str) -> int:
    """How often the checks have now refused for this very reason."""
    key = fingerprint(" ".join(without_accidents(gist.casefold()).split()))
    repeats.refusals[key] = repeats.refusals.get(key, 0) + 1
    return repeats.refusals[key]


def count_invalid(repeats: Repeats, problem: str, text: Body | None) -> str | None:
    """Says how the model has stalled, once it has."""
    key = fingerprint(problem, text)
    repeats.invalid[key] = repeats.invalid.get(key, 0) + 1
    if repeats.invalid[key] >= SAME_INVALID:
        said = f": {one_line(text.text, 120)}" if text else ""
        return f"sent the same invalid reply {SAME_INVALID} times ({problem}){said}"
    if sum(repeats.invalid.values()) >= ANY_INVALID:
        return f"sent {ANY_INVALID} invalid replies in a row (the last: {problem})"
    return None


def is_lost(repeats: Repeats, *, is_small: bool) -> bool:
    """Whether invalid replies call for a guided round. A capable model gets a plain correction first."""
    return sum(repeats.invalid.values()) > (0 if is_small else 1)


def is_idle(repeats: Repeats, *, is_small: bool) -> bool:
    return repeats.idle_turns >= (1 if is_small else IDLE_TURNS)


def count_call(repeats: Repeats, call: ToolCall, outcome: ToolOutcome) -> None:
    """A call counts as repeated only while nothing new happens, so a loop of several calls is caught too.

    One that couldn't be made is nothing new. A loop that runs into the token limit ends with such a call.
    """
    arguments, output = call.arguments or call.raw_arguments, outcome.gist or without_accidents(outcome.output.text)
    key = (
        f"{fingerprint(call.name, arguments, output)} {call.name}({one_line(arguments.text, 60) if arguments else ''})"
    )
    if key not in repeats.calls:
        kept = dict(list(repeats.calls.items())[1 - _CALLS_REMEMBERED :])
        repeats.calls = kept if call.problem else dict.fromkeys(kept, 0)
        repeats.invalid.clear()
    repeats.calls[key] = repeats.calls.pop(key, 0) + 1


def repeated_call(repeats: Repeats) -> tuple[str, int] | None:
    """The call that has been repeated most and how often, if that deserves a warning."""
    key = max(repeats.calls, key=repeats.calls.__getitem__, default=None)
    if key is None or repeats.calls[key] < CALLS_BEFORE_WARNING:
        return None
    return key.partition(" ")[2], repeats.calls[key]
