"""The lines of the inputs, and how the lines that bear on a question are found without a model."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from activities.tools import library, ranking, tables
from activities.tools.files import textfile
from activities.tools.workspace import ToolError, Workspace
from sklo.text import count

_WORD = re.compile(r"[^\W_]+")
_IDENTIFIER = re.compile(r"[^\W_]+(?:[-_./:@][^\W_]+)+")
_RULER = re.compile(r"\s*\|[\s|:]*-[\s|:-]*")
_LONGEST_BLOCK = 15
MOST_CHARS = 5_000_000
_TABLE_CHARS = 1_000_000
_PASSAGES = 6


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def digit_form(text: str) -> str:
    """The same for texts that differ only in their digits."""
    return re.sub(r"\d", "0", text)


def terms(text: str, stem: int = 4) -> set[str]:
    """What two texts are compared by: the stems of words, and identifiers such as `web-07` whole."""
    stems = {word[:stem] if word.isalpha() else word for word in words(text) if len(word) > 3 or not word.isalpha()}
    return stems | set(_IDENTIFIER.findall(text.casefold()))


@dataclass(frozen=True)
class Line:
    path: str
    number: int
    text: str

    @property
    def in_csv(self) -> bool:
        return self.path.lower().endswith((".csv", ".tsv"))

    @property
    def is_heading(self) -> bool:
        return self.path.lower().endswith(".md") and self.text.startswith("#")


@dataclass(frozen=True)
class Excerpt:
    lines: tuple[Line, ...] = ()
    is_whole: bool = True
    """False if it has only the start of a table, a sample of a log or some passages of a library."""

    @cached_property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @cached_property
    def size(self) -> int:
        return sum(map(_size, self.lines))

    @cached_property
    def headers(self) -> frozenset[Line]:
        """The lines that name the columns of tables, in CSV or in Markdown."""
        ruled = (line for pair in pairwise(self.lines) if _RULER.fullmatch(pair[1].text) for line in pair)
        return frozenset([*ruled, *(line for line in self.lines if line.in_csv and line.number == 1)])

    def shown(self, *, numbered: bool = False) -> str:
        """As a model sees it."""
        files = (
            (path, "\n".join(f"{line.number}: {line.text}" if numbered else line.text for line in lines))
            for path, lines in groupby(self.lines, lambda line: line.path)
        )
        return "\n\n".join(f"{path}:\n```\n{text}\n```" for path, text in files)

    def plain(self) -> str:
        """With no more markup than it takes to tell the files apart."""
        return self.text if len({line.path for line in self.lines}) == 1 else self.shown()

    def search(self, query: str, chars: int) -> "Excerpt | None":
        """The lines that fit the query best, each with its paragraph. None if no few lines stand out."""
        scores = ranking.scores([line.text if line not in self.headers else "" for line in self.lines], query)
        if (best := max(scores, default=0)) < ranking.TELLING:
            return None
        kept: set[int] = set()
        ranked = sorted((index for index, score in enumerate(scores) if score >= best / 3), key=lambda i: -scores[i])
        for _, equals in groupby(ranked, scores.__getitem__):
            more = kept.union(*map(self._paragraph, equals))
            if sum(_size(self.lines[index]) for index in more) > chars:
                break
            kept = more
        return self.only(self.lines[index] for index in kept) if kept else None

    def only(self, lines: Iterable[Line]) -> "Excerpt":
        """These lines in their order, under their tables' headers."""
        kept = set(lines)
        paths = {line.path for line in kept}
        kept.update(header for header in self.headers if header.path in paths)
        return Excerpt(tuple(line for line in self.lines if line in kept))

    def parts(self, chars: int) -> Iterator["Excerpt"]:
        part: list[Line] = []
        used = 0
        for line in self.lines:
            if part and used + _size(line) > chars:
                yield self.only(part)
                part, used = [], 0
            part.append(line)
            used += _size(line)
        yield self.only(part)

    def _paragraph(self, index: int) -> range:
        """The lines between blank ones around a line, or only that line if they are many, as in a log."""

        def reach(step: int) -> int:
            end = index
            while abs(end - index) <= _LONGEST_BLOCK and 0 <= end + step < len(self.lines):
                following = self.lines[end + step]
                if not following.text.strip() or following.path != self.lines[index].path:
                    break
                end += step
            return end

        first, last = reach(-1), reach(1)
        return range(first, last + 1) if last - first < _LONGEST_BLOCK else range(index, index + 1)


def read_sources(workspace: Workspace, names: Sequence[str]) -> Excerpt:
    """The lines of these files, and then those of the library's passages that fit the goal best."""
    lines: list[Line] = []
    size, is_whole = 0, True
    for name in names:
        path = workspace.file(name)
        limit = size + _TABLE_CHARS if tables.is_table(path) else None
        for piece in textfile.lines(path, workspace.config.limits.tool_seconds):
            lines.append(Line(name, piece.line, piece.text))
            if (size := size + _size(lines[-1])) > MOST_CHARS:
                raise ToolError(
                    f"guidance reads at most {MOST_CHARS // 1_000_000} MB of text, and {name} goes past that. "
                    "Name fewer or smaller inputs, or use a model that can call tools."
                )
            if limit and size > limit:
                is_whole = False
                break
    if workspace.config.library:
        lines += [line for line in _passages(workspace) if line.path not in names]
        if not lines:
            raise ToolError("no passage of the library fits the goal. Word the goal as the documents would.")
        is_whole &= bool(names)
    mask = workspace.credentials.mask  # Before anything cuts a line into spans and quotations.
    return Excerpt(tuple(Line(line.path, line.number, mask(line.text)) for line in lines), is_whole)


def _passages(workspace: Workspace) -> list[Line]:
    """The best file first, each in its own order."""
    config = workspace.config
    found = library.search(workspace, config.goal, _PASSAGES, config.limits.tool_seconds)
    if found.unread:
        raise ToolError(
            f"there was no time to read {count(found.unread, 'file')} of the library (limits.tool_seconds). "
            "What was read is kept, so retry the run to go on."
        )
    paths = [passage.path for passage in found.passages]
    ordered = sorted(found.passages, key=lambda passage: (paths.index(passage.path), passage.first))
    return [Line(passage.path, *numbered) for passage in ordered for numbered in passage.numbered]


def _size(line: Line) -> int:
    return len(line.text) + 1
