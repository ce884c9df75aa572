"""Lays the checked files out for the validator, in as many parts as its context needs."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from activities.assertions import MAX_TEXT_BYTES
from activities.host import Host
from activities.tools.reading import read_file
from activities.tools.tool import Scope
from activities.tools.workspace import ToolError, Workspace
from sklo.errors import RunError
from sklo.history.work import Exhibit, ExhibitRequest, Exhibits
from sklo.text import SAMPLE_BYTES, clip, encoding_of

MAX_PARTS = 200
_FRAME_CHARS = 100
_READ_SECONDS = 30


@dataclass(frozen=True)
class _Piece:
    title: str
    text: str

    def __str__(self) -> str:
        return f"\n\n===== {self.title} =====\n{self.text}\n===== end ====="


async def lay_out(host: Host, request: ExhibitRequest) -> Exhibits:
    run = host.run(request.setup)

    def work() -> Exhibits:
        parts: list[list[_Piece]] = [[]]
        for report in request.artifacts:
            if (report.size or 0) > MAX_TEXT_BYTES and _is_text(run.workspace.root / report.path):
                raise RunError(
                    "validator_unavailable",
                    f"{report.path} is larger than {MAX_TEXT_BYTES // 1_000_000} MB, the most that is judged. "
                    "Turn validation off, and test the file with `checks`.",
                )
            unread = f"(a binary file of {report.size} bytes, which can't be shown)"
            text = host.store.get(report.text).decode() if report.text else unread
            for piece in _pieces(report.path, text, request.room_chars):
                if parts[-1] and _size([*parts[-1], piece]) > request.room_chars:
                    parts.append([])
                parts[-1].append(piece)
        if len(parts) > MAX_PARTS:
            raise RunError(
                "validator_unavailable",
                f"The artifacts would take {len(parts)} validator requests, and the limit is {MAX_PARTS}. "
                "Raise roles.validator.context_size, or turn validation off.",
            )
        covers = [", ".join(piece.title for piece in part) for part in parts]
        for name in request.inputs:  # Evidence goes along whole or not at all; the validator can read the rest.
            if evidence := _numbered(run.workspace, name, request.room_chars):
                piece = _Piece(f"input {name}", run.credentials.mask(evidence))
                for part in parts:
                    if _size([*part, piece]) <= request.room_chars:
                        part.append(piece)
        texts = ["".join(map(str, part)) + _not_shown(request.inputs, part) for part in parts]
        return Exhibits(
            parts=tuple(
                Exhibit(text=host.store.put(text.encode()), chars=len(text), covers=covered)
                for text, covered in zip(texts, covers, strict=True)
            )
        )

    return await asyncio.to_thread(work)


def _is_text(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return encoding_of(file.read(SAMPLE_BYTES)) is not None
    return False


def _numbered(workspace: Workspace, name: str, room: int) -> str | None:
    """A file as read_file shows it, or None if that takes more than `room` characters."""
    with suppress(ToolError, OSError):
        page = read_file(Scope(workspace, room, _READ_SECONDS), name)
        return None if page.read_on else page.text
    return None


def _not_shown(inputs: Sequence[str], part: list[_Piece]) -> str:
    titles = {piece.title for piece in part}
    missing = [name for name in inputs if f"input {name}" not in titles]
    return f"\n\nInputs that don't fit here: {clip(', '.join(missing), 200)}" if missing else ""


def _size(pieces: list[_Piece]) -> int:
    return sum(len(piece.title) + len(piece.text) + 32 for piece in pieces)


def _pieces(path: str, text: str, room: int) -> Iterator[_Piece]:
    """A file whole, or cut at line ends into numbered parts."""
    room = max(room - len(path) - _FRAME_CHARS, _FRAME_CHARS)
    cuts = [0]
    while len(text) - cuts[-1] > room:
        cuts.append(text.rfind("\n", cuts[-1] + room // 2, cuts[-1] + room) + 1 or cuts[-1] + room)
    for number, (start, end) in enumerate(zip(cuts, [*cuts[1:], len(text)], strict=True), 1):
        yield _Piece(
            f"artifact {path}" + (f" (part {number} of {len(cuts)})" if len(cuts) > 1 else ""), text[start:end]
        )
