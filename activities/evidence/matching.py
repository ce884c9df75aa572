"""Holds each statement's literals to the lines that it cites, and looks for the others in all of the evidence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from activities.evidence.citations import Cited
from activities.evidence.literals import Literal, Passage, literals
from activities.evidence.sources import Evidence, OwnFile, Source
from activities.evidence.statements import Claim
from activities.tools.workspace import ToolError
from sklo.history.grounding import Citation, Statement, Unsupported
from sklo.text import clip, one_line

WIDEST_RANGE = 200
"""A wider citation holds a statement only to its file."""
_KEPT_LINES, _KEPT_CHARS = 40, 2000


@dataclass(frozen=True)
class Problem:
    claim: Claim
    message: str


@dataclass
class Grounding:
    statements: list[Statement] = field(default_factory=list)
    miscited: list[Problem] = field(default_factory=list)
    """Citations that lead nowhere, and literals that aren't where their statement says."""
    invented: list[Problem] = field(default_factory=list)
    """The literals of `unsupported`, as violations."""
    unsupported: list[Unsupported] = field(default_factory=list)
    cites: bool = False
    """Whether any statement says something and cites evidence for it."""


@dataclass
class _File:
    lines: dict[int, Passage] = field(default_factory=dict)
    total: int = 0
    error: Exception | None = None


def ground(claims: Sequence[Claim], evidence: Evidence) -> Grounding:
    files = _cited_files(claims, evidence)
    cases = [_Case(claim, files, evidence) for claim in claims]
    sources = evidence.search(literal for case in cases for literal in case.sought)
    grounding = Grounding()
    for case in cases:
        case.settle(sources, grounding)
    return grounding


def _cited_files(claims: Sequence[Claim], evidence: Evidence) -> dict[str, _File]:
    wanted: dict[str, set[int]] = defaultdict(set)
    for cited in (cited for claim in claims for cited in claim.cited):
        for first, last in cited.ranges:
            wanted[cited.path].update(range(first, min(last, first + WIDEST_RANGE) + 1))
    files = {}
    for path, numbers in wanted.items():
        try:
            lines, total = evidence.lines(path, numbers)
            files[path] = _File({number: Passage(text) for number, text in lines.items()}, total)
        except (ToolError, OSError) as error:
            files[path] = _File(error=error)
    return files


@dataclass
class _Case:
    """One statement, first against its own lines and then against all the rest."""

    claim: Claim
    files: dict[str, _File]
    evidence: Evidence

    @cached_property
    def citations(self) -> list[Citation]:
        """Those that lead to real lines of evidence."""
        return [
            Citation(
                written=self._written(cited),
                path=cited.path,
                first=first,
                last=last,
                lines=tuple(
                    clip(line.text, _KEPT_CHARS) for line in self._lines(cited.path, first, last)[:_KEPT_LINES]
                ),
            )
            for cited in self.claim.cited
            for first, last in cited.ranges
            if 1 <= first <= last <= self.files[cited.path].total
        ]

    @cached_property
    def own_literals(self) -> list[Literal]:
        return literals(self.claim.words)

    @cached_property
    def open_literals(self) -> list[Literal]:
        passages = [line for c in self.citations for line in self._lines(c.path, c.first, c.last)]
        passages.append(self.evidence.given)
        return [literal for literal in self.own_literals if not any(line.holds(literal) for line in passages)]

    @property
    def sought(self) -> list[Literal]:
        return [*self.open_literals, *(self._as_quote(c) for c in self.claim.cited if self.files[c.path].error)]

    def settle(self, sources: dict[Literal, Source], grounding: Grounding) -> None:
        claim, problems = self.claim, list(self._dead_ends(sources))
        nowhere = [literal for literal in self.open_literals if literal not in sources]
        if self.citations:
            problems += filter(None, (self._misplaced(literal, sources.get(literal)) for literal in self.open_literals))
        grounding.miscited += [Problem(claim, message) for message in problems]
        for literal in nowhere:
            grounding.unsupported.append(Unsupported(value=literal.written, line=claim.line, pointer=claim.pointer))
            message = (
                f"{self._quoted} gives {literal.written}, which is in no evidence. Copy the real value, or drop it."
            )
            grounding.invented.append(Problem(claim, message))
        grounding.cites |= bool(self.citations and claim.word_count)
        if claim.is_prose or self.own_literals or claim.cited:
            grounding.statements.append(
                Statement(
                    text=claim.text,
                    words=claim.words if self.citations and claim.is_prose and claim.word_count else None,
                    line=claim.line,
                    pointer=claim.pointer,
                    citations=tuple(self.citations),
                    match="refused" if problems or nowhere else "matched" if self.own_literals else "none",
                )
            )

    def _dead_ends(self, sources: dict[Literal, Source]) -> Iterator[str]:
        """What only looks like a citation may be quoted from the evidence, as a line of a stack trace is."""
        for cited in self.claim.cited:
            file, written = self.files[cited.path], self._written(cited)
            if cited.path in self.evidence.artifacts:
                continue
            if isinstance(file.error, OwnFile):
                yield f"The citation {written} doesn't count: {file.error}"
            elif file.error and self._as_quote(cited) not in sources:
                yield f"The citation {written} points to nothing: {file.error}"
            elif not file.error and not all(1 <= first <= last <= file.total for first, last in cited.ranges):
                yield f"The citation {written} points to nothing: {cited.path} has lines 1 to {file.total}."

    def _misplaced(self, literal: Literal, source: Source | None) -> str | None:
        widely_cited = {c.path for c in self.citations if c.last - c.first > WIDEST_RANGE}
        if source and (not source.path or source.path in widely_cited):
            return None
        first = self.citations[0]
        really = f"{first.path}:{first.first} says: {one_line(' '.join(first.lines), 220)}"
        place = source and (f"{source.path}:{source.line}" if source.line else source.path)
        cure = f"It stands in {place}: cite that too, or correct it." if place else "It is in no evidence."
        return f"{self._quoted} gives {literal.written}, which the cited lines don't hold. {cure} {really}"

    def _lines(self, path: str, first: int, last: int) -> list[Passage]:
        lines = self.files[path].lines
        return [lines[number] for number in range(first, min(last, first + WIDEST_RANGE) + 1) if number in lines]

    def _written(self, cited: Cited) -> str:
        return self.claim.text[cited.start : cited.end]

    def _as_quote(self, cited: Cited) -> Literal:
        return Literal(self._written(cited), "code")

    @property
    def _quoted(self) -> str:
        return f'"{one_line(self.claim.words, 120)}"'
