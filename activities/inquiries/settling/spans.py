"""The places in the input that a value can be: its dates, amounts, codes and phrases."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate, groupby

import regex
from pydantic import JsonValue

from activities.evidence.amounts import Mark, amounts, decimal_mark, in_words
from activities.evidence.dates import Calendar
from activities.evidence.literals import Passage, literals
from activities.inquiries.excerpts import Excerpt, Line, terms
from activities.inquiries.settling import key
from activities.tools.documents import place_of
from activities.tools.workspace import Workspace
from sklo.contracts.shapes import type_of
from sklo.contracts.wanted import Wanted
from sklo.history.review import InFile

_SPACED = r"[\p{L}\p{N}--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}]]"
"""A letter or digit of a script that sets its words apart."""
_SEGMENT = regex.compile(r"[^\s:;,|()*=<>\"、。\uff0c\uff1a](?:[^\n\t:;,|()*=<>\"、。\uff0c\uff1a ]| (?! )){0,80}")
_NAME = regex.compile(r"(?<![\w-])\p{Lu}[\p{L}'&-]*(?: [\p{Lu}&][\p{L}'&-]*)*(?![\w-])")
_OPENING = regex.compile(r"(?<=(?:^|[.!?] ))\w+(?= \p{Ll})", regex.M)
"""A word that has its capital only because a sentence begins with it."""
_WORD = regex.compile(r"(?<==)[\w.@/-]+")
_SHAPES = ((regex.compile(r"\p{Lu}+"), "A"), (regex.compile(r"\p{Ll}+"), "a"), (regex.compile(r"\d+"), "0"))
_FRACTION = regex.compile(r"\d[.,]\d")
"""A document that writes an amount with decimals writes its rivals so too, unlike its counts and house numbers."""
_OTHER_KIND = 2
_FREE_TEXT_WORDS = 4
_LONGEST_PHRASE_WORDS = 8
_MOST_IN_WORDS = 1000
_QUOTE_MARGIN = 120
_HABIT_CHARS = 50_000
"""How much of a file is looked at for its decimal mark and the order of its dates."""


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    values: tuple[JsonValue, ...]
    """More than one if the input doesn't show how it is to be read."""

    def means(self, value: JsonValue) -> bool:
        return key(value) in map(key, self.values)

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


def is_free_text(value: JsonValue) -> bool:
    return isinstance(value, str) and len(value.split()) >= _FREE_TEXT_WORDS


class Spans:
    """Those of some lines, which may be only a part of `whole`."""

    def __init__(self, excerpt: Excerpt, whole: Excerpt | None = None, *, spelt: bool = True) -> None:
        """With `spelt`, a number may stand in words. That takes a model to confirm: "to" is two only in Danish."""
        self._spelt = spelt
        self.excerpt, self.text = excerpt, excerpt.text
        self._whole = whole or excerpt
        self.are_all = self._whole.is_whole and len(excerpt.lines) == len(self._whole.lines)
        self._starts = [0, *accumulate(len(line.text) + 1 for line in excerpt.lines)]

    @classmethod
    def in_text(cls, text: str) -> "Spans":
        return cls(Excerpt(tuple(Line("", number, line) for number, line in enumerate(text.split("\n"), 1))))

    def of(
        self, value: JsonValue, wanted: Wanted, beside: Span | None = None, apart_from: Sequence[Span] = ()
    ) -> Span | None:
        """Where a value stands. Of several places, the one in the line of `beside`, or under the field's own words."""

        def worth(span: Span) -> tuple[int, int, int]:
            apart = abs(self._row(span) - self._row(beside)) if beside else 0
            return len(span.values), apart, -self._labelled(span, wanted)

        return min(self._allowed(_apart(self._holding(value), apart_from), wanted), key=worth, default=None)

    def like(self, example: JsonValue, wanted: Wanted, most: int, beside: Span | None = None) -> list[Span]:
        """The example's own span and its closest rivals, in the input's order. A rival is of the same kind, and is the
        closer for having the same shape, for standing under the field's own words, and for standing near."""
        own = self.of(example, wanted, beside)
        shape, near = _shape(self.written(own) if own else str(example or "")), beside or own

        def worth(span: Span) -> tuple[float, int]:
            alike = (
                SequenceMatcher(None, shape, _shape(self.written(span))).ratio()
                if span not in phrases
                else self._is_a_name(span) / 2
            )
            is_there = bool((beside and self._row(span) == self._row(beside)) or (own and own.overlaps(span)))
            return -alike - min(self._labelled(span, wanted), 2) / 4 - is_there, abs(
                span.start - (near.start if near else 0)
            )

        kind = self._allowed(self._kind(example, wanted), wanted)
        if own and _FRACTION.search(self.written(own)) and not isinstance(example, str):
            kind = [span for span in kind if _FRACTION.search(self.written(span)) or self._labelled(span, wanted) > 1]
        phrases = set(self._allowed(self._phrases, wanted) if "string" in (wanted.types or {type_of(example)}) else ())
        ranked = sorted(kind, key=worth)
        # The first answer may be of the wrong kind, and the contract says no more than that it is a text.
        if not (own and any(map(own.overlaps, [*self._dates, *self._times]))):
            ranked[most - _OTHER_KIND : most - _OTHER_KIND] = sorted(phrases.difference(kind), key=worth)[:_OTHER_KIND]
        distinct: dict[str, Span] = {}
        for span in [own, *(one for one in ranked if not self._spoils(one, own))] if own else ranked:
            distinct.setdefault(key(list(span.values)), span)
        return sorted(list(distinct.values())[: most + 1], key=lambda span: span.start)

    def every(self, wanted: Wanted) -> list[Span]:
        return self._allowed(self._kind(None, wanted), wanted)

    def others(self, example: JsonValue, wanted: Wanted, taken: Sequence[Span]) -> list[Span]:
        """Those of the example's kind and shape that are none of these, one for each value."""
        known, shape = {key(list(span.values)) for span in taken}, _shape(str(example))
        spans = self._allowed(_apart(self._kind(example, wanted), taken), wanted)
        alike = (span for span in spans if example is None or _shape(str(span.values[0])) == shape)
        return [span for value, span in {key(list(one.values)): one for one in alike}.items() if value not in known]

    def code_in(self, span: Span) -> Span | None:
        """The code with which a span ends, if a word or two stand before it that may be only its label."""
        ending = (code for code in self._codes if code.end == span.end and code.start > span.start)
        return next((code for code in ending if len(self.text[span.start : code.start].split(" ")) in (2, 3)), None)

    def written(self, span: Span) -> str:
        return " ".join(self.text[span.start : span.end].split())

    def source(self, span: Span, workspace: Workspace) -> tuple[InFile, bool]:
        """With it, whether the line itself may have been misread from a picture."""
        line, start = self.excerpt.lines[self._row(span)], self._starts[self._row(span)]
        place = place_of(workspace.file(line.path), line.number, workspace.config.limits.tool_seconds)
        quote = line.text[max(span.start - start - _QUOTE_MARGIN, 0) : span.end - start + _QUOTE_MARGIN].strip()
        where = {"page": place.page, "cell": place.cell, "box": place.box} if place else {}
        found = InFile(path=line.path, line=line.number, quote=quote, written=self.written(span)[:1000])
        return found.model_copy(update=where), bool(place and place.is_unsure)

    def _holding(self, value: JsonValue) -> list[Span]:
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            return []
        if not isinstance(value, str):
            found = self._by_number.get(key(value), [])
            if found or not self._spelt or value not in range(_MOST_IN_WORDS + 1):
                return found
            held = sorted(words for words in in_words(int(value)) if words.casefold() in self._folded)
            return [span for words in held for span in self._phrase(words, value)]
        found = [span for span in self._dates if span.means(value)] or self._phrase(value, value)
        if not found and (parts := literals(value)) and _is_made_of(value, (part.written for part in parts)):
            lines = (at for at, line in enumerate(self.excerpt.lines) if all(map(Passage(line.text).holds, parts)))
            found = [Span(self._starts[at], self._starts[at + 1] - 1, (value,)) for at in lines]
            if all(part.kind == "date" for part in parts):  # The line holds it only if the day comes where it must.
                meant = {key(day.isoformat()) for one in Calendar().dates(value) for day in one.readings}
                fitting = [span for span in self._dates if meant & set(map(key, span.values))]
                found = [replace(span, values=(value, *span.values[1:])) for span in fitting] if meant else found
        return found

    def _phrase(self, text: str, value: JsonValue) -> list[Span]:
        """Whole words, and never a piece of a number or a code."""
        if not (words := text.split()) or words[0].casefold() not in self._folded:
            return []
        before = rf"(?<!{_SPACED}|\d[.,](?=\d))" if regex.match(_SPACED, words[0], regex.V1) else ""
        after = rf"(?!{_SPACED}|(?<=\d)[.,:/-]\d)" if regex.match(_SPACED, words[-1][-1], regex.V1) else ""
        pattern = before + r"\s+".join(map(regex.escape, words)) + after
        found = [Span(*match.span(), (value,)) for match in regex.finditer(pattern, self.text, regex.V1 | regex.I)]
        if not any(map(str.isalpha, text)):
            cut = (one for one in self._amounts for span in found if one.overlaps(span) and not _within(one, span))
            found = [span for span in found if not any(map(span.overlaps, cut))] if len(found) < 100 else found
        return found

    def _kind(self, example: JsonValue, wanted: Wanted) -> list[Span]:
        """By the contract, or where that only says "a text", by the shape of the model's first answer."""
        if wanted.format == "date":
            return self._dates
        if wanted.types == {"number"} or (isinstance(example, int | float) and not isinstance(example, bool)):
            return _apart(self._amounts, self._codes)
        dates = [replace(span, values=(self.written(span),)) for span in self._dates]
        if not isinstance(example, str):
            return [*dates, *self._codes, *self._phrases]
        kinds = {found.kind for found in literals(example)}
        if any(Calendar().dates(example)) or "date" in kinds:
            return self._dates if regex.fullmatch(r"\d{4}-\d\d-\d\d", example) else dates
        if "time" in kinds:
            return [*dates, *self._times]
        if not any(map(str.isdigit, example)):
            return self._phrases
        numbers = [replace(span, values=(self.written(span),)) for span in self._amounts]
        if " " in example and not any(amounts(example[:1])):
            return [*self._phrases, *self._codes]
        return [*self._codes, *_apart(numbers, self._codes)]

    def _allowed(self, spans: Iterable[Span], wanted: Wanted) -> list[Span]:
        kept = (replace(span, values=tuple(filter(wanted.allows, span.values))) for span in spans)
        return [span for span in kept if span.values]

    def _labelled(self, span: Span, wanted: Wanted) -> int:
        """How many of the field's words stand before it in its line, which count twice, or else near it."""
        row, label = self._row(span), terms(wanted.label)
        above = self.excerpt.lines[row - 1].text[-200:] if row else ""
        before = self.text[max(self._starts[row], span.start - 200) : span.start]
        after = self.text[span.end : min(self._starts[row + 1], span.end + 200)]
        return 2 * len(terms(before) & label) + len(terms(f"{above} {after}") & label)

    def _spoils(self, rival: Span, own: Span) -> bool:
        """A name is the worse for losing a word, and a code for gaining one."""
        text, has_digits = self.written(rival), any(map(str.isdigit, self.written(own)))
        if _within(rival, own):
            return not any(map(str.isdigit, text)) and not (has_digits and " " in text)
        return has_digits and rival.overlaps(own)

    def _is_a_name(self, span: Span) -> bool:
        return bool(_NAME.fullmatch(self.written(span)))

    def _row(self, span: Span) -> int:
        return bisect_right(self._starts, span.start) - 1

    @cached_property
    def _folded(self) -> str:
        return self.text.casefold()

    @cached_property
    def _habits(self) -> dict[str, tuple[Mark | None, Calendar]]:
        files = groupby(self._whole.lines, lambda line: line.path)
        texts = {path: "\n".join(line.text for line in lines)[:_HABIT_CHARS] for path, lines in files}
        return {path: (decimal_mark(text), Calendar.of(text)) for path, text in texts.items()}

    @cached_property
    def _amounts(self) -> list[Span]:
        found = []
        for line, at in zip(self.excerpt.lines, self._starts, strict=False):
            in_cells = line.in_csv and not regex.search("[;\t]", line.text)
            mark = "." if in_cells else self._habits[line.path][0]
            spelt = amounts(line.text, mark, in_cells=in_cells)
            found += [Span(at + one.start, at + one.end, tuple(map(_number, one.readings))) for one in spelt]
        return found

    @cached_property
    def _by_number(self) -> dict[str, list[Span]]:
        found: dict[str, list[Span]] = {}
        for span in self._amounts:
            for value in span.values:
                found.setdefault(key(value), []).append(span)
        return found

    @cached_property
    def _dates(self) -> list[Span]:
        return [
            Span(at + found.start, at + found.end, tuple(day.isoformat() for day in found.readings))
            for line, at in zip(self.excerpt.lines, self._starts, strict=False)
            for found in self._habits[line.path][1].dates(line.text)
        ]

    @cached_property
    def _times(self) -> list[Span]:
        return list(self._literals("time"))

    @cached_property
    def _codes(self) -> list[Span]:
        return list(self._literals("code", "address"))

    def _literals(self, *kinds: str) -> Iterator[Span]:
        for line, at in zip(self.excerpt.lines, self._starts, strict=False):
            for found in literals(line.text):
                if found.kind in kinds and (start := line.text.find(found.written)) >= 0:
                    yield Span(at + start, at + start + len(found.written), (found.written,))

    @cached_property
    def _phrases(self) -> list[Span]:
        found = (match for pattern in (_SEGMENT, _NAME, _WORD) for match in pattern.finditer(self.text))
        openings = {match.span() for match in _OPENING.finditer(self.text)}
        return [
            Span(match.start(), match.start() + len(text), (text,))
            for match in found
            if match.span() not in openings
            and len(regex.findall(r"\p{L}", text := match[0].rstrip(" .!?"))) > len(text) / 2
            and len(text.split()) <= _LONGEST_PHRASE_WORDS
            and self.text[match.end() : match.end() + 1] not in (":", "=")  # That is a label.
        ]


def _number(reading: Decimal) -> int | float:
    return int(reading) if reading == reading.to_integral_value() else float(reading)


def _shape(text: str) -> str:
    for pattern, sign in _SHAPES:
        text = pattern.sub(sign, text)
    return text


def _within(inner: Span, outer: Span) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _apart(spans: Sequence[Span], others: Sequence[Span]) -> list[Span]:
    return [span for span in spans if not any(map(span.overlaps, others))]


def _is_made_of(text: str, parts: Iterable[str]) -> bool:
    for part in parts:
        text = text.replace(part, "")
    return not regex.search(r"[^\W_TZ]", text)
