"""Brings stored JSON up to today's format as it is parsed, so that no other code asks which format it has.

A format that renames a field of `RunState`, or changes what one means, adds a function to `_STEPS`. One that only adds
fields with defaults needs none.
"""

from collections.abc import Callable
from typing import Any

from sklo.upgrades.formats import FORMAT

State = dict[str, Any]


def _from_format_1(state: State) -> State:
    """A guided worker was asked outside its transcript, which holds only a briefing that is out of date."""
    if not state.get("guided"):
        return state
    worker = {"role": "worker", "round": state["worker"]["round"]}
    return state | {"worker": worker, "help": {"stall": "the run was being guided"}}


def _from_format_2(state: State) -> State:
    """Each drafted file came with the pointers of its computed values, where there now are sources."""
    help_ = state.get("help", {})
    return state | {"help": help_ | {"drafted": list(help_.get("drafted", ()))}}


_STEPS: dict[int, Callable[[State], State]] = {1: _from_format_1, 2: _from_format_2}
"""Each gives a state of the next format."""


def upgraded_state(state: object) -> object:
    """Formats 1 and 2 did not write their number, and only the second has `help`."""
    if not isinstance(state, dict):
        return state
    found: State = state
    for number in range(found.get("format") or (2 if "help" in found else 1), FORMAT):
        found = _STEPS.get(number, dict)(found) | {"format": number + 1}
    return found


def upgraded_tools(tools: dict[str, Any]) -> dict[str, Any]:
    """In format 1 a tool did not declare what it can touch."""

    def reach(name: str, source: str) -> str:
        return "anything" if source == "mcp" else "sandbox" if name == "run_command" else "files"

    return {
        name: {"reach": reach(name, traits["source"]), **traits} if isinstance(traits, dict) else traits
        for name, traits in tools.items()
    }
