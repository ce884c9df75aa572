"""find_passages."""

from itertools import islice
from typing import Annotated

from pydantic import Field

from activities.tools import library
from activities.tools.files.reading import ocr_mark
from activities.tools.library import Passage
from activities.tools.tool import Output, Scope
from activities.tools.workspace import ToolError
from sklo.plugins import tool
from sklo.text import count

_MOST_PASSAGES = 8
_MOST_CAUSES = 3
_READING_SHARE = 0.8
"""Of a call's time. The rest is for the answer."""


@tool(read_only=True)
def find_passages(scope: Scope, query: Annotated[str, Field(description="Question or key words")]) -> Output:
    """Search the library. Gives the best passages first, each line after its path:line."""
    if not query.strip():
        raise ToolError("The query is empty. Give a question or some key words.")
    found = library.search(scope.workspace, query, _MOST_PASSAGES, scope.seconds * _READING_SHARE)
    notes = [f"[Not searched: {cause}]" for cause in islice(found.unreadable.values(), _MOST_CAUSES)]
    if (more := len(found.unreadable) - _MOST_CAUSES) > 0:
        notes.append(f"[Not searched either: {count(more, 'more file')}.]")
    if found.unread:
        notes.insert(0, f"[There was no time to read {count(found.unread, 'file')}. Search again to go on with them.]")
    texts: list[str] = []
    room = scope.output_chars - sum(map(len, notes))
    for passage in found.passages:
        if (room := room - len(text := _shown(passage)) - 2) < 0 and texts:
            break
        texts.append(text)
    shown = list(dict.fromkeys(passage.path for passage in found.passages[: len(texts)]))
    return Output("\n".join(["\n\n".join(texts) or "No passage fits. Try other words.", *notes]), shown=shown)


def _shown(passage: Passage) -> str:
    return "\n".join(f"{passage.path}:{n}: {ocr_mark(passage.scanned.get(n))}{text}" for n, text in passage.numbered)
