"""What the sources of an exported run point to, since its page has no server to ask."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from sklo.board import passages
from sklo.board.view import Json, NotFound, RunView
from sklo.history.events import ReviewRequested
from sklo.history.review import ByQuery, InFile, Source
from sklo.trace.report import report

_MOST_PASSAGES = 500
_MOST_PAGES = 20
_MOST_QUERIES = 20
_SECONDS = 60


def sources_behind(view: RunView, versions: Json) -> Json:
    """`versions` is that of the Artifacts tab. A source past a limit shows only what the record quotes of it."""
    sources = list(_sources(view))
    lines = [(one.path, one.line, one.line, one.quote) for one in sources if isinstance(one, InFile)]
    places = {f"{place[1]}-{place[2]} {place[0]}": json.dumps(place) for place in [*lines, *_cited(versions)]}
    queries = {one.query: one.query for one in sources if isinstance(one, ByQuery)}
    deadline = time.monotonic() + _SECONDS

    def answered(read: Callable[[RunView, str], Json], asked: dict[str, str], most: int) -> Json:
        answers = {}
        for name, question in islice(asked.items(), most):
            if time.monotonic() < deadline:
                with suppress(NotFound):
                    answers[name] = read(view, question)
        return answers

    found = answered(passages.passage, places, _MOST_PASSAGES)
    pages = {f"{one['page']} {name.partition(' ')[2]}": places[name] for name, one in found.items() if one["page"]}
    return {
        "passages": found,
        "pages": answered(passages.page, pages, _MOST_PAGES),
        "queries": answered(passages.query, queries, _MOST_QUERIES),
    }


def _sources(view: RunView) -> Iterator[Source | None]:
    for event in view.trace.events:
        for doubt in event.doubts if isinstance(event, ReviewRequested) else ():
            yield from (candidate.source for candidate in doubt.candidates)
    yield from (value.source for artifact in report(view.trace, view.store).artifacts for value in artifact.values)


def _cited(versions: Json) -> Iterator[tuple[str, int, int, str]]:
    statements = (one for own in versions.values() for version in reversed(own) for one in version["statements"])
    citations = (citation for statement in statements for citation in statement["citations"])
    return ((one["path"], one["first"], one["last"], one["lines"][0]) for one in citations if one["lines"])
