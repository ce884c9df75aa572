"""Whether a write may take the place of what is in a file. Each check goes by what would be lost."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile
from pathlib import Path

from activities.tools import documents
from activities.tools.files import damage, textfile
from activities.tools.files.seen import is_as_recorded
from activities.tools.files.writing import MAX_EDIT_BYTES
from activities.tools.tool import Change, Scope
from activities.tools.workspace import ToolError
from sklo.batches.items import artifact_paths
from sklo.config.credentials import MASK
from sklo.contracts.formats import format_of
from sklo.history.calls import ToolRequest
from sklo.history.messages import Message
from sklo.store import Store, snapshots
from sklo.store.changes import Edits
from sklo.store.journals import Journal
from sklo.store.masked import unmasked
from sklo.store.sightings import Sightings
from sklo.store.snapshots import Entry, Snapshot
from sklo.store.transcripts import Transcripts
from sklo.text import SAMPLE_BYTES, encoding_of

_GZIP = b"\x1f\x8b"
_REPORTS = (".md", ".txt", ".html", ".docx", ".xlsx")
_ENDS_OF_A_LONG_LINE = 100
"""Such a line may have been read in pieces, so it is known by this many characters at each end."""
_LABEL = re.compile(r"\d+: ?")


def refuse_loss(scope: Scope, change: Change) -> None:
    """What no tool may do to a file that is there, whoever has seen it."""
    workspace, name = scope.workspace, scope.workspace.name(change.path)
    if _is_binary(change.path) and _is_text(change.content):
        raise ToolError(f"Not written: {name} is no plain text file, and text would destroy it. Write a new file.")
    if (status := change.path.stat()).st_size > MAX_EDIT_BYTES:
        raise ToolError(f"Not written: {name} is larger than {MAX_EDIT_BYTES // 1_000_000} MB. Write a new file.")
    mask, old = workspace.credentials.mask_bytes, change.path.read_bytes()
    if (masked := mask(old)) != old and unmasked(masked, mask(change.content), change.content) != old:
        raise ToolError(
            f"Not written: {name} holds a real credential, shown as {MASK}, which would be lost for good. "
            "Change only its other lines, with edit_file."
        )
    if status.st_nlink > 1:
        for other, found in workspace.walk():
            if found.st_ino == status.st_ino:
                workspace.writable(other)  # A hard link is a second name of what may be protected.


def _is_binary(file: Path) -> bool:
    with file.open("rb") as opened:
        return not _is_text(opened.read(SAMPLE_BYTES)) or documents.format_of(file) == "pdf"


def _is_text(data: bytes) -> bool:
    return not data.startswith(_GZIP) and encoding_of(data[:SAMPLE_BYTES]) is not None


@dataclass
class Rewrite:
    """A whole text that is to replace a file, and what the run knows of that file."""

    store: Store
    transcripts: Transcripts
    journal: Journal
    seen: Sightings
    scope: Scope
    request: ToolRequest
    file: Path

    def refuse_unseen_loss(self, text: str, *, shown: bool) -> None:
        """`shown` says that a person has the diff before them."""
        name, is_opened = self._name, bool(self.seen.get(self._name))
        if self.request.call.by == "runtime" and (is_opened or self._is_as_found_report):
            if not (self._is_as_found_report or _is_binary(self.file)):  # A model gave it again, and may have skipped.
                damage.refuse_stand_in(name, self._old, text, sentences_too=False)
            return
        if not is_opened and (shown or (self._is_artifact and self._is_as_found_report)):
            return
        is_own = self._is_own_since(None)
        if not _is_binary(self.file):
            damage.refuse_stand_in(name, self._old, text, sentences_too=not is_own)
        elif not is_own and not (self._is_artifact and self._is_as_found_report):
            raise ToolError(f"Not written: {name} holds more than its text, which would be lost. Write a new file.")
        if not is_own and (unseen := self._unseen_and_lost(text)):
            raise ToolError(
                f"Not written: {name} exists, and lines that you have not seen would be lost, from line {unseen} on. "
                "Change a part with edit_file, or read all of it first, or write a new file."
            )

    @property
    def _name(self) -> str:
        return self.scope.workspace.name(self.file)

    @cached_property
    def _old(self) -> str:
        return "".join(block.text for block in textfile.blocks(self.file, self.scope.seconds))

    @property
    def _is_artifact(self) -> bool:
        """Whether the user named it as a file for the run to make afresh."""
        workspace = self.scope.workspace
        made = (path for path in artifact_paths(workspace.config) if not workspace.config.artifact(path).may_preexist)
        return any((workspace.root / path).resolve() == self.file for path in made)

    @cached_property
    def _is_as_found_report(self) -> bool:
        """Whether it is a report or data, such as an earlier run leaves, that nobody else has changed in this one."""
        name, baseline = self._name, self.request.baseline
        has_contract = self.scope.workspace.config.artifact(name).contract is not None
        is_report = format_of(name, has_contract) is not None or name.lower().endswith(_REPORTS)
        return is_report and self._is_own_since(self.store.load(Snapshot, baseline).get(name) if baseline else None)

    def _is_own_since(self, start: Entry | None) -> bool:
        """Whether only this run's calls have changed the file, since it was `start` or the run gave all its content."""
        name, own = self._name, start
        for ref in filter(None, (line.edits for line in self.journal.lines())):
            for edit in (edit for edit in self.store.load(Edits, ref).edits if edit.path == name):
                is_known = edit.by == "write" or not edit.before or snapshots.same(edit.before, own)
                own = edit.after if is_known and not edit.unsure else None
        return own is not None and is_as_recorded(self.file, own)

    def _unseen_and_lost(self, text: str) -> int | None:
        """The number of the first line that is neither in the new text nor before the model's eyes."""
        head = self.request.transcript.head if self.request.transcript else None
        before_it = "\n".join([text, *_texts(message for _, message in self.transcripts.read(head))])
        rows = set(map(str.strip, before_it.splitlines()))
        rows |= {"", *(row[label.end() :].strip() for row in rows if (label := _LABEL.match(row)))}
        for number, line in enumerate(self.scope.workspace.credentials.mask(self._old).split("\n"), 1):
            for part in set(map(str.strip, line.splitlines())) - rows:
                ends = (part[:_ENDS_OF_A_LONG_LINE], part[-_ENDS_OF_A_LONG_LINE:])
                if len(part) <= _ENDS_OF_A_LONG_LINE or not all(end in before_it for end in ends):
                    return number
        return None


def _texts(messages: Iterable[Message]) -> Iterable[str]:
    """What tools showed the model before its last reply, and what it gave them."""
    for message in dropwhile(lambda message: message.role != "assistant", reversed(list(messages))):
        yield message.content if message.role == "tool" else ""
        yield from (
            value for call in message.calls or () for value in call.arguments.values() if isinstance(value, str)
        )
