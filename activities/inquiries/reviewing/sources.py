"""Where each value of a structured artifact came from.

A value that was settled or given has its source on record. For one that a model wrote with a tool, the source is looked
for once, when the file is checked, and only in what that model had seen before it wrote the file.
"""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from pydantic import JsonValue

from activities.inquiries.excerpts import Excerpt, Line, read_sources, terms
from activities.inquiries.settling import key
from activities.inquiries.settling.spans import Span, Spans
from activities.runtime.host import Host, Run
from activities.tools.workspace import ToolError
from sklo.contracts import formats
from sklo.contracts.wanted import Wanted
from sklo.history.messages import PastCall
from sklo.history.review import ByQuery, Candidate, Doubt, Reviewable, ReviewRequest, Sourced, Spot, Value, Values
from sklo.review.amending import is_structured, place_of

MOST_VALUES = 20_000
_MOST_DOUBTS = 200
_SEARCH_SECONDS = 10


async def find_sources(host: Host, request: ReviewRequest) -> Sourced:
    run = host.run(request.setup)

    def work() -> Sourced:
        search, recorded, unconfirmed = _Search(host, run, request, time.monotonic() + _SEARCH_SECONDS), {}, []
        for file in request.files:
            if values := list(search.values(file)):
                recorded[file.artifact.path] = host.store.body(
                    run.credentials.mask(Values(values=values).encode().decode())
                )
            unconfirmed += _unconfirmed(file, values) if request.confirming else []
        return Sourced(values=recorded, unconfirmed=tuple(unconfirmed))

    return await asyncio.to_thread(work)


def _unconfirmed(file: Reviewable, values: Sequence[Value]) -> list[Doubt]:
    """A text, or a table too long to go through, is confirmed as a whole."""
    path, reason = file.artifact.path, "a person is to confirm it"
    if not 0 < len(values) <= _MOST_DOUBTS:
        return [Doubt(artifact=path, sha256=file.sha256, reason=reason)]
    return [
        Doubt(
            artifact=path,
            pointer=value.pointer,
            reason=reason,
            candidates=(Candidate(value=value.value, source=value.source, reader="file"),),
            confidence=value.confidence,
        )
        for value in values
        if value.by != "person"
    ]


@dataclass(frozen=True)
class _Search:
    host: Host
    run: Run
    request: ReviewRequest
    deadline: float

    def values(self, file: Reviewable) -> Iterator[Value]:
        if not file.content:
            return
        path, schema, text = file.artifact.path, self.run.schema(file.artifact), self.host.store.text(file.content)
        made = Values.model_validate_json(self.host.store.text(file.values)).values if file.values else ()
        answers = [one for one in self.request.answers if one.artifact == path and one.pointer is not None]
        whole: JsonValue = None
        if is_structured(path, schema):
            with suppress(ValueError):
                whole = formats.parse(path, text, schema)
        else:
            known = [*(one.value for one in answers), *(one.value for one in made)]
            whole = next((value for value in known if str(value) == text.strip()), None)
        given = {Spot(artifact=path, pointer=place_of(answer, whole)): answer for answer in answers}
        recorded = {(value.pointer, key(value.value)): value for value in made if value.by != "person"}
        entry, beside = "", None
        leaves = Wanted(schema or {}).leaves(whole) if whole is not None else ()
        for _, (wanted, value) in zip(range(MOST_VALUES), leaves, strict=False):
            spot = Spot(artifact=path, pointer=wanted.pointer)
            answer = next((answer for at, answer in given.items() if at.covers(spot)), None)
            found = recorded.get((wanted.pointer, key(value)))
            if answer:
                source = answer.source or (found.source if found else None)
                yield Value(pointer=wanted.pointer, value=value, by="person", source=source)
            elif found:
                yield found
            else:
                beside = beside if entry == (entry := wanted.pointer.rpartition("/")[0]) else None
                looked_for, span = self._looked_for(path, wanted, value, beside)
                beside = beside or span
                yield looked_for

    def _looked_for(
        self, path: str, wanted: Wanted, value: JsonValue, beside: Span | None
    ) -> tuple[Value, Span | None]:
        """A query that gave nothing but this value comes first, then a place in a file, then any other query."""
        bare = Value(pointer=wanted.pointer, value=value)
        if time.monotonic() > self.deadline:
            return bare, None
        gave = [
            (len(rows.excerpt.lines) == 1 and " | " not in rows.text, len(terms(sql) & terms(wanted.label)), at, sql)
            for at, (sql, rows) in enumerate(self._queries_before(path))
            if rows.of(value, Wanted({}))
        ]
        is_alone, _, _, sql = max(gave, default=(False, 0, 0, ""))
        if not is_alone and (span := self._spans.of(value, Wanted({}, name=wanted.label), beside)):
            return bare.model_copy(update={"source": self._spans.source(span, self.run.workspace)[0]}), span
        return bare.model_copy(update={"source": ByQuery(query=sql) if sql else None}), None

    def _queries_before(self, path: str) -> list[tuple[str, Spans]]:
        writes = (at for at, (call, _) in enumerate(self._calls) if call.arguments.get("path") == path)
        last = max((at for at in writes if self._calls[at][0].name != "read_file"), default=len(self._calls))
        return [(str(call.arguments.get("sql")), rows) for call, rows in self._calls[:last] if rows]

    @cached_property
    def _calls(self) -> list[tuple[PastCall, Spans | None]]:
        """The worker's calls that worked, and for a query its rows."""
        read = self.host.transcripts.read
        messages = [message for head in self.request.transcripts for _, message in read(head)]
        results = {one.call_id: one.content for one in messages if one.role == "tool" and not one.failed}
        calls = {call.id: call for message in messages for call in message.calls or () if call.id in results}

        def rows(call: PastCall) -> Spans | None:
            lines = (line for line in results[call.id].split("\n")[1:] if not line.startswith("["))
            return Spans.in_text("\n".join(lines)) if call.name == "query_files" else None

        return [(call, rows(call)) for call in calls.values()]

    @cached_property
    def _spans(self) -> Spans:
        read = (str(call.arguments.get("path")) for call, _ in self._calls if call.name == "read_file")
        own = {file.artifact.path for file in self.request.files}
        lines: list[Line] = []
        for name in self.request.inputs or [name for name in dict.fromkeys(read) if name not in own]:
            with suppress(ToolError):  # Too long to search, or gone.
                lines += read_sources(self.run.workspace, [name]).lines if time.monotonic() < self.deadline else ()
        return Spans(Excerpt(tuple(lines)), spelt=False)
