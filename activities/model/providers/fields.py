"""Typed access to JSON that a server sent, in which any field may be missing or of another type."""

from pydantic import JsonValue

from sklo.text import well_formed


class Fields:
    def __init__(self, value: JsonValue) -> None:
        self.raw = value if isinstance(value, dict) else {}

    def __getitem__(self, key: str) -> "Fields":
        return Fields(self.raw.get(key))

    def __bool__(self) -> bool:
        return bool(self.raw)

    def each(self, key: str) -> list["Fields"]:
        items = self.raw.get(key)
        return [Fields(item) for item in items] if isinstance(items, list) else []

    def fragment(self, key: str) -> str:
        """A piece of streamed text, which may end in half a surrogate pair."""
        value = self.raw.get(key)
        return value if isinstance(value, str) else ""

    def text(self, key: str) -> str:
        return well_formed(self.fragment(key))

    def integer(self, key: str) -> int | None:
        value = self.raw.get(key)
        return value if type(value) is int and 0 <= value < 2**62 else None

    def seconds(self, key: str, per_second: float) -> float | None:
        value = self.raw.get(key)
        return value / per_second if isinstance(value, int | float) and 0 < value < 2**62 else None
