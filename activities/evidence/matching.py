"""Holds each statement to the lines and queries that it cites, and looks for the rest in all of the evidence."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from activities.evidence import queries
from activities.evidence.arithmetic import Pool
from activities.evidence.cases import WIDEST_RANGE, Case, Setting
from activities.evidence.cited_files import CitedFile
from activities.evidence.figures import Figure
from activities.evidence.habits import Habits
from activities.evidence.literals import Literal
from activities.evidence.sources import Evidence, OwnFile, Source
from activities.evidence.statements import Claim
from activities.evidence.wanted import Wanted
from activities.tools.workspace import ToolError
from sklo.history.grounding import Number, Statement, Unsupported
from sklo.text import one_line

_PLAIN = re.compile(r"[A-Za-z ,;()]*[.!?]?")
"""A sentence in which there is nothing to match."""
_PLAIN_ONES_KEPT = 20_000
_NAMES = ("code", "address")
_MISCITED_IN_FULL = 200
"""In a file with more statements that give a wrong name, the others' times and numbers wait for the repair."""
_QUERIES_AT_ONCE = 4
_LOOKED_AT = 2000
"""So many statements that have something to match, in a file whose values are only listed."""


@dataclass(frozen=True)
class Problem:
    claim: Claim
    message: str
    is_uncited: bool = False
    """Whether it is only a literal from nowhere, in a statement that cites nothing."""


@dataclass
class Grounding:
    statements: list[Statement] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    unsupported: list[Unsupported] = field(default_factory=list)
    cites: bool = False
    """Whether any statement says something and cites evidence for it."""


def ground(claims: Sequence[Claim], evidence: Evidence, *, thorough: bool = True) -> Grounding:
    """Unless it is `thorough`, only the start of a long file is looked at."""
    habits = Habits("\n".join(claim.words for claim in claims[:2000]))
    setting = Setting(_cited_files(claims, evidence), _results(claims, evidence), evidence, habits, _titles(claims))
    cases: dict[int, Case] = {}
    for at, claim in enumerate(claims):
        points = claim.cited or claim.queries or claim.lost_notes
        if (thorough or len(cases) < _LOOKED_AT) and (points or claim.quoted or not _PLAIN.fullmatch(claim.words)):
            cases[at] = Case(claim, setting)
    sources = _settle(list(cases.values()), evidence)
    grounding = Grounding()
    for at, claim in enumerate(claims):
        if at in cases:
            _record(cases[at], sources, grounding)
        elif claim.kind in ("prose", "value") and len(grounding.statements) < _PLAIN_ONES_KEPT:
            grounding.statements.append(Statement(text=claim.text, line=claim.line, pointer=claim.pointer))
    return grounding


def _settle(cases: Sequence[Case], evidence: Evidence) -> dict[Wanted, Source]:
    """Tries what is still open, the quickest way first, and gives what the search of all evidence found."""
    sources = evidence.search(literal for case in cases for literal in case.sought_literals)
    for case in cases:
        case.take(sources)
    miscited = [case for case in cases if case.is_cited and any(x.kind in _NAMES for x in case.open_literals)]
    for case in miscited[_MISCITED_IN_FULL:]:
        case.give_up()
    for case in cases:
        case.derive()
    made = Pool([], [figure for case in cases for figure, found in case.numbers.items() if found.how != "copied"])
    for case in cases:
        case.try_elsewhere(made)
    sources |= evidence.search(case.as_sought(figure) for case in cases for figure in case.open_figures)
    blocks: dict[object, list[Case]] = defaultdict(list)
    for case in cases:
        case.take(sources)
        blocks[case.claim.block].append(case)
    for case in (case for case in cases if not case.is_cited):
        case.try_neighbours(blocks[case.claim.block])
    return sources


def _cited_files(claims: Sequence[Claim], evidence: Evidence) -> dict[str, CitedFile]:
    wanted: dict[str, set[int]] = defaultdict(set)
    for cited in (cited for claim in claims for cited in claim.cited):
        for first, last in cited.ranges:
            wanted[cited.path].update(range(first, min(last + cited.more_lines, first + WIDEST_RANGE) + 1), [last])
    files = {}
    for path, numbers in wanted.items():
        try:
            files[path] = evidence.lines(path, numbers)
        except (ToolError, OSError) as error:
            files[path] = CitedFile(error=error)
    return files


def _results(claims: Sequence[Claim], evidence: Evidence) -> dict[str, queries.Result]:
    cited = list(dict.fromkeys(sql for claim in claims for sql in claim.queries))
    with ThreadPoolExecutor(_QUERIES_AT_ONCE) as threads:
        return dict(zip(cited, threads.map(lambda sql: queries.run(sql, evidence), cited), strict=True))


def _titles(claims: Sequence[Claim]) -> str:
    return "\n".join(claim.words for claim in claims if claim.kind == "title")


def _record(case: Case, sources: dict[Wanted, Source], grounding: Grounding) -> None:
    claim = case.claim
    problems = [Problem(claim, message) for message in _dead_ends(case, sources)]
    if not problems:
        problems += [_misplaced(case, literal, sources.get(literal)) for literal in case.open_literals]
        problems += [_unfounded(case, figure, sources.get(case.as_sought(figure))) for figure in case.open_figures]
    grounding.problems += problems
    nowhere: list[Wanted] = [literal for literal in case.open_literals if literal not in sources]
    nowhere += [*case.absent, *case.open_figures]
    for found in nowhere:
        grounding.unsupported.append(Unsupported(value=found.written, line=claim.line, pointer=claim.pointer))
    grounding.cites |= case.is_cited and claim.kind != "title" and bool(claim.word_count)
    is_asserted = claim.kind in ("prose", "value")
    if is_asserted or case.literals or case.figures or claim.cited:
        numbers = (case.numbers.get(figure) or Number(written=figure.written, how="none") for figure in case.figures)
        grounding.statements.append(
            Statement(
                text=claim.text,
                words=claim.words if case.is_cited and is_asserted and claim.word_count else None,
                line=claim.line,
                pointer=claim.pointer,
                citations=tuple(case.citations),
                queries=tuple(case.setting.results[sql].record for sql in claim.queries),
                numbers=tuple(numbers),
                match="refused" if problems else "matched" if case.literals or case.figures else "none",
            )
        )


def _dead_ends(case: Case, sources: dict[Wanted, Source]) -> Iterator[str]:
    """What only looks like a citation may be quoted from the evidence, as a line of a stack trace is."""
    for cited in case.claim.cited:
        file = case.setting.files[cited.path]
        if cited.path in case.setting.evidence.artifacts:
            continue
        if isinstance(file.error, OwnFile):
            yield f"The citation {cited.written} doesn't count: {file.error}"
        elif file.error and Literal(cited.written, "code") not in sources:
            yield f"The citation {cited.written} points to nothing: {file.error}"
        elif not file.error and not all(1 <= first <= last <= file.total for first, last in cited.ranges):
            yield f"The citation {cited.written} points to nothing: {cited.path} has lines 1 to {file.total}."
    for sql in case.claim.queries:
        if error := case.setting.results[sql].error:
            yield f"The query `{one_line(sql, 150)}` proves nothing: {error}"
    for label in case.claim.lost_notes:
        yield f"The footnote [^{label}] has no text. Add a line such as [^{label}]: path:line"


def _misplaced(case: Case, literal: Literal, source: Source | None) -> Problem:
    is_quoted = literal.kind == "quote"
    gives = f'quotes "{one_line(literal.written, 120)}"' if is_quoted else f"gives {literal.written}"
    gives = "This quotation gives words" if is_quoted and case.claim.quoted else f"{_opening(case)} {gives}"
    if is_quoted:
        cure = "Quote word for word and in order. To say that words are absent, cite a query that counts 0 of them."
    else:
        cure = "Copy the real value, or drop it."
    if not case.is_cited:
        message = f"{gives}, which no evidence holds. {cure}"
        return Problem(case.claim, message, is_uncited=not (is_quoted and case.claim.quoted))
    cure = _stands_in(source) or f"It is in no evidence. {cure}"
    return Problem(case.claim, f"{gives}, which the cited lines don't hold. {cure} {_really(case)}")


def _unfounded(case: Case, figure: Figure, source: Source | None) -> Problem:
    claim, inputs = case.claim, case.setting.evidence.workspace.inputs
    path = case.citations[0].path if case.citations else inputs[0] if inputs else "a.csv"
    if claim.pointer is None:
        cure = (
            "Cite the lines that hold it or the two values that make it, or a query in a footnote, "
            f"as in [^1]: `select count(*) from '{path}' where …`"
        )
    else:
        cure = "Copy the real value, or work it out with query_files or a command."
    where = "what it cites" if case.is_cited else "the evidence"
    cure = (len(figure.written) > 2 and _stands_in(source)) or cure
    gives = f"{_opening(case)} gives {figure.written}, which neither stands in {where} nor follows from it."
    return Problem(claim, f"{gives} {cure} {_really(case)}".rstrip())


def _opening(case: Case) -> str:
    return f'"{one_line(case.claim.words, 120)}"'


def _stands_in(source: Source | None) -> str:
    place = source and (f"{source.path}:{source.line}" if source.line else source.path)
    return f"It stands in {place}: cite that too, or correct it." if place else ""


def _really(case: Case) -> str:
    if case.results:
        return f"The query gives: {one_line(case.results[0].passage.text, 220) or 'no rows'}"
    if case.citations:
        first = case.citations[0]
        return f"{first.path}:{first.first} says: {one_line(' '.join(first.lines), 220)}"
    return ""
