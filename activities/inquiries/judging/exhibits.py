"""Lays the checked files out for the validator, in as many parts as its context needs."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from activities.checks.inspection import MAX_TEXT_BYTES
from activities.inquiries.judging import calls
from activities.inquiries.judging.calls import Call
from activities.runtime.host import Host, Run
from activities.tools import repository
from activities.tools.files.reading import read_file
from activities.tools.tool import Scope
from activities.tools.workspace import ToolError, Workspace
from sklo.errors import RunError
from sklo.history.checks import ArtifactReport, Exhibit, ExhibitRequest, Exhibits
from sklo.history.grounding import Statement, Statements
from sklo.record import Ref
from sklo.store import Store
from sklo.store.changes import changes, unified
from sklo.store.snapshots import Snapshot
from sklo.text import SAMPLE_BYTES, clip, encoding_of, one_line, well_formed

MAX_PARTS = 200
_FRAME_CHARS = 100
_READ_SECONDS = 30
_MOST_DIFFS, _DIFF_CHARS = 100, 100_000
_BY_PRODUCT_CHARS, _BY_PRODUCTS_CHARS = 2000, 20_000
"""Of the diff of a file that neither the goal nor a call names, and of all such diffs together."""
_SHORT_INPUT_CHARS = 6000
_RECORD_CHARS = 40_000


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
        made = list(calls.made(message for head in request.transcripts for _, message in host.transcripts.read(head)))
        named = "\n".join([run.setup.config.goal, *(call.path or call.arguments for call in made)])
        stated = [_statements(host.store, report) for report in request.artifacts]
        shown = _work(host.store, run, request.artifacts, request.baseline, request.snapshot, named)
        for whole in chain(shown, *map(_grounding, request.artifacts, stated)):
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
        files = {*request.inputs, *(report.path for report in request.artifacts)}
        for part in parts:
            room = min(_RECORD_CHARS, request.room_chars // 3, request.room_chars - _size(part) - 2 * _FRAME_CHARS)
            if record := calls.record(made, files, room):
                part.append(_Piece("the worker's calls and their results", run.credentials.mask(record)))
        # Evidence goes along whole or not at all; the validator can read the rest.
        for name, room in _rested_on(request, made, list(chain(*stated))):
            if evidence := _numbered(run.workspace, name, room):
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


def _rested_on(request: ExhibitRequest, made: Sequence[Call], stated: Sequence[Statement]) -> Iterator[tuple[str, int]]:
    """The inputs, cited ones first, each with the room that it may take.

    One that was only counted or searched, or that no statement cites where others are cited, goes along only if short.
    """
    cited = {citation.path for statement in stated for citation in statement.citations}
    read = {call.path for call in made if call.name == "read_file"}
    for name in sorted(request.inputs, key=lambda name: name not in cited):
        is_processed = name not in read and any(name in call.arguments for call in made)
        is_aside = name not in cited and (cited or is_processed)
        yield name, min(request.room_chars, _SHORT_INPUT_CHARS) if is_aside else request.room_chars


def _work(
    store: Store,
    run: Run,
    artifacts: Sequence[ArtifactReport],
    baseline: Ref | None,
    now: Ref | None,
    named: str | None = None,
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
    if run.setup.config.only == "check":
        for name, diff in repository.changes(run.workspace, [report.path for report in artifacts]):
            yield _Piece(f"git diff of {well_formed(name)}", run.credentials.mask(diff))
    if not baseline or not now:
        return
    before, after = store.load(Snapshot, baseline), store.load(Snapshot, now)
    declared = {report.path for report in artifacts}
    others = [found for found in changes(before, after) if found.path not in declared]
    room, unshown = _BY_PRODUCTS_CHARS, []
    for at, found in enumerate(sorted(others, key=lambda found: named is not None and found.path not in named)):
        is_by_product = named is not None and found.path not in named
        if at >= _MOST_DIFFS or (is_by_product and room <= 0):
            unshown.append(f"{found.change} {found.path}")
            continue
        diff = run.credentials.mask(unified(store, before, after, found.path))
        most = _BY_PRODUCT_CHARS if is_by_product else _DIFF_CHARS
        room -= min(len(diff), most) if is_by_product else 0
        cut = f"\n[The diff goes on for {len(diff) - most:,} more characters.]" if len(diff) > most else ""
        yield _Piece(f"{found.change} {found.path}", diff[:most] + cut)
    if unshown:
        yield _Piece(f"{len(unshown):,} more changes", clip("\n".join(unshown), _BY_PRODUCTS_CHARS))


def _statements(store: Store, report: ArtifactReport) -> Sequence[Statement]:
    return store.load(Statements, report.statements).statements if report.statements else ()


def _grounding(report: ArtifactReport, statements: Sequence[Statement]) -> Iterator[_Piece]:
    rows = [
        row
        for statement in statements
        if statement.words
        for row in (
            f"Statement: {one_line(statement.words, 1000)}",
            *(f"  {c.path}:{n}: {line}" for c in statement.citations for n, line in enumerate(c.lines, c.first)),
            *(f"  {line}" for line in statement.worked_out),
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
    return f"\n\nInputs that aren't shown here: {clip(', '.join(missing), 200)}" if missing else ""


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
