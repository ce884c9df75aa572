"""One statement's literals and numbers, and which of them are borne out so far."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal as OneOf

from activities.evidence import figures
from activities.evidence.arithmetic import Pool
from activities.evidence.cited_files import CitedFile
from activities.evidence.durations import Timeline
from activities.evidence.figures import Figure
from activities.evidence.habits import Habits
from activities.evidence.literals import Literal, Passage, literals, short_codes, take_literals
from activities.evidence.queries import Result
from activities.evidence.quotations import quotations
from activities.evidence.sources import Evidence, Source
from activities.evidence.statements import Claim
from activities.evidence.wanted import Wanted
from sklo.history.grounding import Citation, Number
from sklo.text import clip

WIDEST_RANGE = 200
"""A wider citation holds a statement only to its file."""
_KEPT_LINES, _KEPT_CHARS = 40, 2000
_COUNTED_LINES = 12
"""So many cited lines may be counted with no query, since a reader sees them at once."""
_SHORTEST_WHOLE_FILE = 5
_NEIGHBOURS = 20
_NAME_IN_BACKTICKS = re.compile(r"`([^\W\d_][^\W_]{2,40})`")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


@dataclass
class Setting:
    """What the statements of one file share."""

    files: dict[str, CitedFile]
    results: dict[str, Result]
    evidence: Evidence
    habits: Habits
    titles: str

    @cached_property
    def given(self) -> Pool:
        return Pool([Passage("\n".join(self.evidence.said))])

    @cached_property
    def parts(self) -> set[tuple[str, str]]:
        """How the file numbers its own parts, by which a statement may refer to one: ("finding", "2")."""
        found = re.findall(r"^([^\W\d]*) ?(\d+(?:\.\d+)*)[.:)]?(?: |$)", self.titles.casefold(), re.M)
        return {(label, number) for label, number in found if label or "." in number}


class Case:
    """It begins by holding the statement to what it cites. `ground` then tries the rest elsewhere."""

    def __init__(self, claim: Claim, setting: Setting) -> None:
        self.claim, self.setting = claim, setting
        self.citations = list(self._citations()) if claim.cited else []
        self.results = [result for sql in claim.queries if not (result := setting.results[sql]).error]
        self.is_cited = bool(self.citations or self.results)
        self.literals: list[Literal] = []
        self.open_literals: list[Literal] = []
        self.absent: list[Literal] = []
        """Quotations that the statement may only say are missing. They are listed, and not refused."""
        self.figures: list[Figure] = []
        self.numbers: dict[Figure, Number] = {}
        """The figures that are borne out, and how."""
        if not claim.is_exempt:
            self._match()

    @property
    def open_figures(self) -> list[Figure]:
        return [figure for figure in self.figures if figure not in self.numbers]

    @property
    def sought_literals(self) -> list[Literal]:
        dead = [Literal(c.written, "code") for c in self.claim.cited if self.setting.files[c.path].error]
        return [*self.open_literals, *dead]

    @property
    def _belies_its_query(self) -> bool:
        """It cites a query for a number and gives none from it, so that a number from elsewhere is no excuse."""
        gives_one = any(result.passage.text.replace(".", "").isdecimal() for result in self.results)
        return gives_one and all(number.how == "copied" for number in self.numbers.values())

    def as_sought(self, figure: Figure) -> Figure:
        return replace(figure, only_copied=self.is_cited)

    def derive(self) -> None:
        if self.is_cited and (self.open_figures or self.open_literals):
            held = [one for one in self.literals if one not in self.open_literals]
            self._derive(Pool(self._passages, list(self.numbers)), held)

    def give_up(self) -> None:
        """It is refused for its literals, and nothing more is said of it."""
        self.figures = [figure for figure in self.figures if figure in self.numbers]
        self.open_literals = [one for one in self.open_literals if one.kind not in ("time", "date")]

    def try_elsewhere(self, made: Pool) -> None:
        """A number that another statement has derived or computed may be given again."""
        for figure in self.open_figures if made.figures and not self._belies_its_query else ():
            is_telling = not self.is_cited or len(figure.written) > 2
            if is_telling and (made.has(figure) or (not self.is_cited and made.rounded(figure))):
                self._note(figure, "derived", "another statement")

    def take(self, sources: dict[Wanted, Source]) -> None:
        """What stands elsewhere counts if the statement cites nothing, or if no line could be cited for it."""
        if not self.open_literals and not self.figures:
            return
        wide = {c.path for c in self.citations if c.last - c.first > WIDEST_RANGE}

        def counts(source: Source | None) -> bool:
            return source is not None and (not self.is_cited or not source.path or source.path in wide)

        def only_names_the_rows(literal: Literal) -> bool:
            """A query that counts one address's logins is no source for another address."""
            if not self.results or literal not in sources:
                return False
            own = "\n".join(f"{result.terms}\n{result.passage.text}" for result in self.results)
            rivals = [other for other in literals(own) if _form(other) == _form(literal)]
            return Passage(own).holds(literal) or not rivals

        self.open_literals = [
            one for one in self.open_literals if not counts(sources.get(one)) and not only_names_the_rows(one)
        ]
        for figure in () if self._belies_its_query else self.open_figures:
            source = sources.get(self.as_sought(figure))
            if source and (counts(source) or (figure.is_year and not _YEAR.search(self._cited.text))):
                place = f"{source.path}:{source.line}" if source.line else source.path
                self._note(figure, "copied", place or "the result of a call")

    def try_neighbours(self, block: Sequence["Case"]) -> None:
        """A statement that cites nothing may follow from the others of its paragraph, and from their lines."""
        if self.open_figures or any(one.kind in ("time", "date") for one in self.open_literals):
            others = block[:_NEIGHBOURS] if self in block[:_NEIGHBOURS] else [self]
            known = [figure for case in others for figure in case.numbers]
            pool = Pool([passage for case in others for passage in case._passages], known)
            self._derive(pool, [one for case in others for one in case.literals if one not in case.open_literals])

    def _match(self) -> None:
        claim, habits = self.claim, self.setting.habits
        words = self._without_absent(claim.words) if self.is_cited else claim.words
        self.literals, rest = take_literals(words, habits.order if re.search(r"\d[-/]\d", words) else None)
        if claim.quoted:
            self.literals = [Literal(claim.quoted, "quote"), *(one for one in self.literals if one.kind != "quote")]
        elif self.is_cited:
            self.literals += self._near_misses(words, rest)
        self.open_literals = [one for one in self.literals if not self._holds(one)]
        self._rest = rest
        if claim.kind != "code" and re.search(r"\d", rest):
            self.figures = list(dict.fromkeys(self._figures(rest)))
        if self.figures and self.is_cited:
            self._copy()
        for figure in self.open_figures:
            if self.setting.given.has(figure):
                self._note(figure, "copied", "the goal")

    def _without_absent(self, words: str) -> str:
        """Words that a cited query finds nowhere, or for which a whole file is cited, are given as missing."""
        none_of = [Passage(result.terms) for result in self.results if result.finds_nothing]
        totals = ((c, self.setting.files[c.path].total) for c in self.citations)
        is_whole = any(c.first == 1 and c.last == total >= _SHORTEST_WHOLE_FILE for c, total in totals)
        for quoted in quotations(words) if (none_of or is_whole) and not self.claim.quoted else ():
            literal = Literal(quoted.text, "quote")
            if any(terms.holds(literal) for terms in none_of):
                words = words.replace(quoted.text, "")
            elif is_whole and not self._cited.holds(literal) and not self._cited.wording.has_apart(quoted.text):
                self.absent.append(literal)
                words = words.replace(quoted.text, "")
        return words

    def _near_misses(self, words: str, rest: str) -> list[Literal]:
        """What need not be a literal is one in a cited statement, mostly if its lines have something very like it."""
        unsure = (quoted.text for quoted in quotations(words) if not quoted.is_certain)
        return [
            *(Literal(text, "quote") for text in unsure if any(p.wording.nearly_has(text) for p in self._passages)),
            *(Literal(name, "code") for name in _NAME_IN_BACKTICKS.findall(words)),
            *(code for code in short_codes(rest) if self._cited.has_sibling(code.written)),
        ]

    def _holds(self, literal: Literal) -> bool:
        if self.is_cited and self._cited_have(literal):
            return True
        return self.setting.evidence.given.holds(literal)

    def _cited_have(self, literal: Literal) -> bool:
        if any(passage.holds(literal) for passage in self._passages):
            return True
        if literal.kind == "quote":
            columns = (" ".join(result.record.columns) for result in self.results)
            return self._cited.holds(literal) or any(Passage(names).holds(literal) for names in columns)
        if not any(frame.holds(literal) for frame in self._frames):
            return False
        return not any(
            _form(one) == _form(literal) for one in [*literals(self._cited.text), *short_codes(self._cited.text)]
        )

    def _figures(self, rest: str) -> Iterator[Figure]:
        claim, parts = self.claim, self.setting.parts
        for figure in figures.stated(rest, "." if claim.kind == "value" else None, is_value=claim.pointer is not None):
            is_numbering = claim.kind == "title" and re.fullmatch(r"\d\d?(?:\.\d\d?)*", figure.written)
            if not is_numbering and not parts & {(figure.label, figure.written), ("", figure.written)}:
                yield figure

    def _copy(self) -> None:
        for citation in self.citations:
            pool = Pool(self._lines(citation))
            for figure in filter(pool.has, self.open_figures):
                self._note(figure, "copied", citation.written)
        for result in self.results:
            for figure in filter(Pool([result.passage]).has, self.open_figures):
                self._note(figure, "computed", result.sql)

    def _derive(self, pool: Pool, held: Sequence[Literal]) -> None:
        timeline = Timeline(pool, [one for one in held if one.kind in ("time", "date")])
        in_compounds: set[Figure] = set()
        for whole, parts in figures.compounds(self.figures, self._rest):
            if all(part in self.numbers for part in parts):
                continue
            if how := whole.written if pool.has(whole) else self._follows(whole, pool, timeline):
                for part in parts:
                    self._note(part, "derived", how)
            in_compounds.update(parts)
        for figure in (figure for figure in self.open_figures if figure not in in_compounds):
            is_two = figure.halves and all(map(pool.has, figure.halves))
            if pool.has(figure) or is_two or timeline.names(figure) or self._frame_has(figure):
                self._note(figure, "copied")
            elif how := self._follows(figure, pool, timeline) or self._counts(figure):
                self._note(figure, "derived", how)
            elif pool.has_in_words(figure):
                self._note(figure, "copied")
        if len(self.numbers) > len(pool.known) and self.is_cited:
            further = Pool([], list(self.numbers))
            for figure in (figure for figure in self.open_figures if figure not in in_compounds):
                if how := self._follows(figure, further, Timeline(further, [])):
                    self._note(figure, "derived", how)
        self.open_literals = [one for one in self.open_literals if not timeline.has(one)]
        self._take_terms()

    def _follows(self, figure: Figure, pool: Pool, timeline: Timeline) -> str | None:
        source = pool.rounded(figure)
        return source.written if source else timeline.lasts(figure) or pool.combined(figure)

    def _counts(self, figure: Figure) -> str | None:
        lines = len({(c.path, n) for c in self.citations for n in range(c.first, min(c.last, c.first + 20) + 1)})
        if 1 < lines <= _COUNTED_LINES and figure.written == str(lines) and not figure.units:
            return "the number of the cited lines"
        totals = (result.record.total for result in self.results if not result.table or not result.table.cut)
        return "the number of the query's rows" if any(figure.written == str(n) != "1" for n in totals) else None

    def _take_terms(self) -> None:
        """A statement that gives a query's result may also give the limits by which that chose its rows."""
        for result in self.results if self.open_figures else ():
            cells = (cell for row in result.record.rows for cell in row if re.search(r"[^\W\d]{2}", cell))
            if self.numbers or result.finds_nothing or any(cell in self.claim.words for cell in cells):
                terms = Pool([Passage(result.terms)])
                for figure in self.open_figures:
                    if terms.has(figure) or terms.rounded(figure) or Timeline(terms, []).names(figure):
                        self._note(figure, "copied", "the query's conditions")

    def _frame_has(self, figure: Figure) -> bool:
        if figure.is_year:
            return any(figure.written in frame.text for frame in self._frames)
        return Pool(self._frames).has(figure)

    def _note(self, figure: Figure, how: OneOf["copied", "derived", "computed"], source: str = "") -> None:
        self.numbers.setdefault(figure, Number(written=figure.written, how=how, source=clip(source, 300)))

    def _citations(self) -> Iterator[Citation]:
        """Those that lead to real lines of evidence."""
        for cited in self.claim.cited:
            file = self.setting.files[cited.path]
            for first, last in cited.ranges:
                if 1 <= first <= last <= file.total:
                    last = max(last, min(first + cited.more_lines, file.total))
                    kept = range(first, min(last + 1, first + _KEPT_LINES))
                    lines = tuple(clip(file.lines[number].text, _KEPT_CHARS) for number in kept)
                    yield Citation(written=cited.written, path=cited.path, first=first, last=last, lines=lines)

    def _lines(self, citation: Citation) -> list[Passage]:
        lines, first, last = self.setting.files[citation.path].lines, citation.first, citation.last
        numbers = dict.fromkeys([*range(first, min(last, first + WIDEST_RANGE) + 1), last])
        return [lines[number] for number in numbers if number in lines]

    @cached_property
    def _passages(self) -> list[Passage]:
        lines = dict.fromkeys(line for citation in self.citations for line in self._lines(citation))
        return [*lines, *(result.passage for result in self.results)]

    @cached_property
    def _cited(self) -> Passage:
        return Passage("\n".join(passage.text for passage in self._passages))

    @cached_property
    def _frames(self) -> list[Passage]:
        files = self.setting.files
        return [_frame(f"{c.path}\n{files[c.path].frames[c.first]}", files[c.path].habits) for c in self.citations]


@lru_cache(maxsize=64)
def _frame(text: str, habits: Habits) -> Passage:
    return Passage(text, habits)


def _form(literal: Literal) -> str:
    """The same for two literals of which one could be mistaken for the other."""
    return re.sub(r"\d+", "0", re.sub(".*@.*", "@", literal.written)) if literal.kind == "code" else literal.kind
