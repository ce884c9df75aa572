"""A reply while it arrives, and how fragments of tool calls are put together."""

from collections.abc import Collection
from dataclasses import dataclass, field

from pydantic import JsonValue

from activities.model.providers.fields import Fields
from sklo import jsontext
from sklo.history.rounds import Usage
from sklo.record import JsonObject
from sklo.text import well_formed


@dataclass
class RawCall:
    """A call as the model wrote it."""

    name: str = ""
    id: str = ""
    pieces: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    named_again: bool = False
    signature: JsonObject = field(default_factory=dict)

    @property
    def arguments(self) -> str:
        return well_formed("".join(self.pieces))

    @property
    def is_whole(self) -> bool:
        if not any(piece.rstrip().endswith("}") for piece in self.pieces[-2:]):
            return False
        try:
            jsontext.parse(self.arguments, lenient=True)
        except ValueError:
            return False
        return True


@dataclass
class Draft:
    offered: Collection[str] = ()
    text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    tokens: list[Fields] = field(default_factory=list)
    """With their probabilities, where those were asked for."""
    reasoning_field: str | None = None
    sealed: list[JsonObject] = field(default_factory=list)
    calls: list[RawCall] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    finish_reason: str | None = None
    ended: bool = False
    error: JsonValue = None
    reasoning_tokens: int | None = None
    chars: int = 0
    chunks: int = 0
    """How many events have brought part of the reply."""
    _by_index: dict[int, RawCall] = field(default_factory=dict)

    def add_text(self, text: str, reasoning: str = "") -> None:
        for pieces, piece in ((self.text, text), (self.reasoning, reasoning)):
            if piece:
                pieces.append(piece)
                self._count(piece)

    def add_usage(self, **figures: float | None) -> None:
        self.usage = self.usage.model_copy(update={name: n for name, n in figures.items() if n is not None})

    def add_call(self, name: str, arguments: JsonValue) -> RawCall:
        """A call that arrives in one piece."""
        self.calls.append(RawCall(name=name, pieces=[piece := _as_text(arguments)]))
        self._count(name + piece)
        return self.calls[-1]

    def start_call(self, index: int | None, name: str) -> None:
        """A call whose beginning the protocol announces."""
        self._by_index[index or 0] = self.add_call(name, None)

    def finish_call(self, index: int | None, name: str, arguments: JsonValue) -> None:
        """A call in its final form, which replaces whatever came of it before."""
        if index is None or index not in self._by_index:
            self.add_call(name, arguments)
        elif arguments:
            self._by_index[index].pieces = [_as_text(arguments)]

    def add_fragment(self, index: int | None, call_id: str, name: str, arguments: JsonValue) -> RawCall:
        """A piece of a call. Its index and its id may each be missing, repeated or new every time."""
        piece = _as_text(arguments)
        call = self._continued(index, call_id, name, piece)
        if call is None:
            self.calls.append(call := RawCall(id=call_id))
        elif call.named_again and piece.lstrip().startswith("{") and call.is_whole:
            self.calls.append(call := RawCall(id=call_id, name=call.name))
        if index is not None:
            self._by_index[index] = call
        call.named_again = bool(name and name == call.name and not piece)
        if name:
            call.name = name if name.startswith(call.name) else call.name + name
        if piece and call.pieces == [piece] and name and call.is_whole:
            call.notes.append("ignored a second copy of the whole call")
        elif piece:
            call.pieces.append(piece)
        if isinstance(arguments, dict):
            call.notes.append("arguments came as an object, not as a string")
        self._count(name + piece)
        return call

    def _continued(self, index: int | None, call_id: str, name: str, piece: str) -> RawCall | None:
        """The call that a fragment belongs to, or None if it starts one."""
        if not self.calls:
            return None
        same_id = next((call for call in reversed(self.calls) if call_id and call.id == call_id), None)
        if index is not None and index not in self._by_index:
            call = same_id or self.calls[-1]
            if call.is_whole:
                return None if name or call_id or piece.strip() else call
            goes_on = same_id or (piece.strip() and not piece.lstrip().startswith("{"))
            return call if not name or (name == call.name and call.pieces and goes_on) else None
        call = self.calls[-1] if index is None else self._by_index[index]
        if same_id and call.id != call_id:
            call = same_id
        if not name or not call.name:
            return call
        if name != call.name:
            longer = name if name.startswith(call.name) else call.name + name
            is_piece = not call.pieces and any(offered.startswith(longer) for offered in self.offered)
            both_offered = name in self.offered and call.name in self.offered
            return call if is_piece and not both_offered else None
        if not call.is_whole or (call is same_id and call.pieces == [piece]):
            return call
        return None if piece.strip() else call

    def _count(self, piece: str) -> None:
        self.chars += len(piece)
        self.chunks += 1


def _as_text(arguments: JsonValue) -> str:
    return arguments if isinstance(arguments, str) else "" if arguments is None else jsontext.compact(arguments)
