"""Lays the checked files out for the validator, in as many parts as its context needs."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from activities.checks import MAX_TEXT_BYTES
from activities.runtime.host import Host, Run
from activities.tools.files.reading import read_file
from activities.tools.tool import Scope
from activities.tools.workspace import ToolError, Workspace
from sklo.errors import RunError
from sklo.history.grounding import Statements
from sklo.history.work import ArtifactReport, Exhibit, ExhibitRequest, Exhibits
from sklo.record import Ref
from sklo.store import Store
from sklo.store.changes import changes, unified
from sklo.store.snapshots import Snapshot
from sklo.text import SAMPLE_BYTES, clip, encoding_of, one_line

MAX_PARTS = 200
_FRAME_CHARS = 100
_READ_SECONDS = 30
_MOST_DIFFS, _DIFF_CHARS = 100, 100_000


@dataclass(frozen=True)
class _Piece:
    title: str
    text: str

    def __str__(self) -> str:
        return f"\n\n===== {self.title} =====\n{self.text}\n===== end ====="


async def lay_out(host: Host, request: ExhibitRequest) -> Exhibits:
    run = host.run(request.setup)

    def in_parts() -> Exhibits:
        parts: list[list[_Piece]] = [[]]
        shown = _work(host.store, run, request.artifacts, request.baseline, request.snapshot)
        for whole in chain(shown, *(_grounding(host.store, report) for report in request.artifacts)):
            for piece in _pieces(whole, request.room_chars):
                if parts[-1] and _size([*parts[-1], piece]) > request.room_chars:
                    parts.append([])
                parts[-1].append(piece)
        if len(parts) > MAX_PARTS:
            raise RunError(
                "validator_unavailable",
                f"The artifacts would take {len(parts)} validator requests, and the limit is {MAX_PARTS}. "
                "Raise roles.validator.context_size, or turn validation off.",
            )
        covers = [clip(", ".join(piece.title for piece in part), 500) for part in parts]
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

    return await asyncio.to_thread(in_parts)


def work(store: Store, run: Run, artifacts: Sequence[ArtifactReport], baseline: Ref | None, now: Ref | None) -> str:
    return "".join(map(str, _work(store, run, artifacts, baseline, now)))


def _work(
    store: Store, run: Run, artifacts: Sequence[ArtifactReport], baseline: Ref | None, now: Ref | None
) -> Iterator[_Piece]:
    """Each artifact, then every other file that the run changed or deleted, as a diff."""
    for report in artifacts:
        if (report.size or 0) > MAX_TEXT_BYTES and _is_text(run.workspace.root / report.path):
            raise RunError(
                "validator_unavailable",
                f"{report.path} is larger than {MAX_TEXT_BYTES // 1_000_000} MB, the most that is judged. "
                "Turn validation off, and test the file with `checks`.",
            )
        unread = f"(a binary file of {report.size} bytes, which can't be shown)"
        yield _Piece(f"artifact {report.path}", store.get(report.text).decode() if report.text else unread)
    if not baseline or not now:
        return
    before, after = store.load(Snapshot, baseline), store.load(Snapshot, now)
    declared = {report.path for report in artifacts}
    others = [found for found in changes(before, after) if found.path not in declared]
    for found in others[:_MOST_DIFFS]:
        diff = run.credentials.mask(unified(store, before, after, found.path))
        cut = (
            f"\n[The diff goes on for {len(diff) - _DIFF_CHARS:,} more characters.]" if len(diff) > _DIFF_CHARS else ""
        )
        yield _Piece(f"{found.change} {found.path}", diff[:_DIFF_CHARS] + cut)
    if unshown := [f"{found.change} {found.path}" for found in others[_MOST_DIFFS:]]:
        yield _Piece(f"{len(unshown):,} more changes", clip("\n".join(unshown), _DIFF_CHARS))


def _grounding(store: Store, report: ArtifactReport) -> Iterator[_Piece]:
    statements = store.load(Statements, report.statements).statements if report.statements else ()
    rows = [
        row
        for statement in statements
        if statement.words
        for row in (
            f"Statement: {one_line(statement.words, 1000)}",
            *(f"  {c.path}:{n}: {line}" for c in statement.citations for n, line in enumerate(c.lines, c.first)),
        )
    ]
    if rows:
        yield _Piece(f"statements of {report.path}, each with the lines that it cites", "\n".join(rows))
    if values := dict.fromkeys(found.value for found in report.unsupported):
        yield _Piece(f"values in {report.path} that are in no evidence", "\n".join(values))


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


def _pieces(whole: _Piece, room: int) -> Iterator[_Piece]:
    """A piece whole, or cut at line ends into numbered parts."""
    text = whole.text
    room = max(room - len(whole.title) - _FRAME_CHARS, _FRAME_CHARS)
    cuts = [0]
    while len(text) - cuts[-1] > room:
        cuts.append(text.rfind("\n", cuts[-1] + room // 2, cuts[-1] + room) + 1 or cuts[-1] + room)
    for number, (start, end) in enumerate(zip(cuts, [*cuts[1:], len(text)], strict=True), 1):
        yield _Piece(whole.title + (f" (part {number} of {len(cuts)})" if len(cuts) > 1 else ""), text[start:end])
