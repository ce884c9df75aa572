"""Every object in the store that a run refers to, for `verify` and `delete`."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

from sklo.errors import RunError
from sklo.history import inquiries
from sklo.history.calls import ToolOutcome
from sklo.history.checkpoints import Checkpoint, Finished
from sklo.history.checks import ArtifactReport, Assertions, Exhibit
from sklo.history.messages import Transcript
from sklo.history.rounds import ModelResult, Progress
from sklo.history.setup import Prepared, Resume
from sklo.history.state import Conversation, Help
from sklo.record import Body, Ref
from sklo.store import Store
from sklo.store.changes import Edits
from sklo.store.requests import Quote, StoredRequest
from sklo.store.sightings import Seen
from sklo.store.snapshots import Snapshot
from sklo.store.transcripts import Link
from sklo.trace import journal
from sklo.trace.projection import Trace

Kind = Literal["blob", "link", "request", "snapshot", "edits", "seen"]
_Reference = tuple[Kind, Ref | None]


class References:
    """Gathers references, following them through the store. What can't be read there is listed in `problems`."""

    def __init__(self, store: Store, *, read_all: bool = False) -> None:
        self.found: set[Ref] = set()
        self.problems: list[str] = []
        self._seen: set[_Reference] = set()
        self._store, self._read_all = store, read_all

    def add(self, trace: Trace, in_flight: Progress | None = None) -> None:
        pending = list(_within([*trace.records, in_flight]))
        pending += [("edits", line.edits) for line in journal.lines(trace, self._store)]
        while pending:
            kind, ref = reference = pending.pop()
            if ref and reference not in self._seen:
                self._seen.add(reference)
                self.found.add(ref)
                try:
                    pending += self._behind(kind, ref)
                except RunError as error:
                    self.problems.append(str(error))

    def _behind(self, kind: Kind, ref: Ref) -> list[_Reference]:
        match kind:
            case "link":
                return [("link", self._store.load(Link, ref).parent)]
            case "request":
                request = self._store.load(StoredRequest, ref)
                quoted: list[_Reference] = [("link", p.link) for p in request.add if isinstance(p, Quote)]
                return [("request", request.base), *quoted]
            case "seen":
                return [("seen", self._store.load(Seen, ref).earlier)]
            case "snapshot":
                snapshot = self._store.load(Snapshot, ref)
                return [("blob", e.content or e.masked) for e in (snapshot.entries | snapshot.unkept).values()]
            case "edits":
                edits = self._store.load(Edits, ref).edits
                entries = (entry for edit in edits for entry in (edit.before, edit.after) if entry)
                return [("blob", entry.content or entry.masked) for entry in entries]
        if self._read_all:
            self._store.get(ref)
        return []


def _within(value: object) -> Iterator[_Reference]:
    match value:
        case Body():
            yield "blob", value.sha256
        case Transcript():
            yield from (("link", value.head), ("request", value.request))
        case inquiries.Progressed():
            yield "link", value.answers
        case Conversation():
            yield from (("link", head) for head in value.compacted)
        case Help():
            yield "link", value.answers
        case Progress():
            yield "request", value.request
        case Prepared():
            yield "blob", value.setup
        case ModelResult():
            yield "blob", value.response
        case ToolOutcome():
            yield from (("blob", image) for image in value.images or ())
            yield from (("edits", value.edits), ("seen", value.seen))
        case Finished():
            yield "edits", value.edits
        case ArtifactReport():
            yield from (("blob", value.text), ("blob", value.statements))
        case Exhibit():
            yield "blob", value.text
        case Assertions():
            yield "blob", value.all_violations
        case Checkpoint():
            yield "snapshot", value.snapshot
        case Resume():
            yield from (("snapshot", value.state.snapshot), ("snapshot", value.state.baseline), ("blob", value.inherit))
            yield "seen", value.state.seen
    children = [item for _, item in value] if isinstance(value, BaseModel) else value
    children = list(children.values()) if isinstance(children, dict) else children
    for child in children if isinstance(children, list | tuple) else ():
        yield from _within(child)
