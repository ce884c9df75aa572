"""What a contract asks of one value."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from jsonpointer import JsonPointer
from pydantic import JsonValue

from sklo import jsontext
from sklo.contracts import shapes
from sklo.contracts.registry import Contract

_FORMATS = {"date": "YYYY-MM-DD", "time": "HH:MM:SS", "date-time": "YYYY-MM-DDTHH:MM:SS"}
"""A server forces these on a reply. A model that isn't told starts with the day, and is made to call that the year."""
_CHOICES_TOLD = 12


@dataclass(frozen=True)
class Wanted:
    schema: Any
    pointer: str = ""
    name: str = ""
    may_lack: bool = False
    """Whether the file may leave it out."""
    entry: str = ""
    """What tells its entry in a list from the others."""

    def inside(self, step: str | int) -> "Wanted":
        pointer = self.pointer + jsontext.pointer([step])
        if isinstance(step, int):
            return replace(self, schema=self._said("items") or {}, pointer=pointer, may_lack=False)
        is_required = any(step in branch.get("required", ()) for branch in shapes.branches(self.schema))
        return Wanted(self.properties.get(step, {}), pointer, step, not is_required, self.entry)

    def at(self, pointer: str) -> "Wanted":
        found = self
        for step in JsonPointer(pointer).parts:
            found = found.inside(int(step) if step.isdecimal() and step not in found.properties else step)
        return found

    def leaves(self, value: JsonValue) -> Iterator[tuple["Wanted", JsonValue]]:
        """The plain values inside a value."""
        if not isinstance(value, dict | list):
            yield self, value
            return
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from self.inside(step).leaves(item)

    @cached_property
    def properties(self) -> dict[str, Any]:
        found = (branch.get("properties", {}).items() for branch in shapes.branches(self.schema))
        return {name: schema for each in found for name, schema in each}

    @cached_property
    def types(self) -> set[str]:
        return shapes.types(self.schema) - {"null"}

    @property
    def is_whole_number(self) -> bool:
        return any("integer" in str(branch.get("type")) for branch in shapes.branches(self.schema))

    @property
    def format(self) -> str | None:
        return str(name) if (name := self._said("format")) else None

    @cached_property
    def choices(self) -> list[JsonValue]:
        listed: list[JsonValue] = [
            one for branch in shapes.branches(self.schema) for one in shapes.choices(branch) if one is not None
        ]
        return listed or ([True, False] if self.types == {"boolean"} else [])

    @property
    def label(self) -> str:
        """The contract's own words for it."""
        return f"{self.name.replace('_', ' ')} {self._said('description') or self._said('title') or ''}"

    @property
    def subject(self) -> str:
        """As a question names it."""
        own = f"the {self.name.replace('_', ' ')}" if self.name else "the answer to my task"
        text = str(self._said("description") or self._said("title") or own).strip().rstrip(".?")
        text = text[:1].lower() + text[1:] if text[1:2].islower() else text
        return f"{text}, for {self.entry}" if self.entry else text

    @property
    def with_form(self) -> str:
        """For a question that has the model write it."""
        text = self.subject
        if (form := _FORMATS.get(self.format or "")) and form not in text:
            text += f", as {form}"
        is_listed = 0 < len(self.choices) <= _CHOICES_TOLD and self.types != {"boolean"}
        return f"{text}, one of: {', '.join(map(str, self.choices))}" if is_listed else text

    def allows(self, value: JsonValue) -> bool:
        return self.schema == {} or (value is None and self.may_lack) or not self._contract.violations(value)

    @cached_property
    def _contract(self) -> Contract:
        return Contract(self.name, {"": self.schema})

    def _said(self, keyword: str) -> Any:
        return next((branch[keyword] for branch in shapes.branches(self.schema) if keyword in branch), None)
