"""Holds the settings in one input against the rules in another, where a rule names its setting and one value."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from workflows.guidance.evidence import Evidence, Line, number, occurs, terms
from workflows.guidance.records import NUMBER, units

_MOST_LINES = 1000
_ASKS_FOR_A_BREACH = re.compile(r"\b(?:break|breach|violat|compl[iy]|conform|follow|against|exceed|allow|too\b)", re.I)
_SETTING = re.compile(r"""\s*(?:export )?["']?([^\W\d][\w.-]*)["']?\s*[=: ]\s*["']?([^\s"',;]+)["']?[,;]?\s*""")
_ITEM = re.compile(r"^\s*(?:[-*#|]+|\d+[.)])\s")
_CLAUSE_END = re.compile(r"[.;:,](?:\s+|$)(?!or\b)|\s+and\s+")
_AT_LEAST = re.compile(r"at least|not? (?:be )?(?:less|fewer|lower|shorter|below)|minimum|or (?:more|higher|longer)")
_AT_MOST = re.compile(
    r"at most|not? (?:be )?(?:more|higher|longer|larger|above|exceed)|maximum|up to|within|or (?:less|fewer|lower)"
)
_UNCLEAR = re.compile(r"\b(?:not|never|than|above|below|over|under|between|unless|if|or)\b")
_EXACTLY = re.compile(r"\b(?:must|shall|should|has to|have to) (?:be|stay|remain)(?: set to)? \S+$")
_CAMEL = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


def only_breach(goal: str, evidence: Evidence) -> Evidence | None:
    """The rule and the setting, if the goal asks for a breach and exactly one rule is plainly broken."""
    if len(evidence.lines) > _MOST_LINES or not _ASKS_FOR_A_BREACH.search(goal):
        return None
    settings = [(line, found) for line in evidence.lines if (found := _SETTING.fullmatch(line.text))]
    if not settings:
        return None
    paths = [line.path for line, _ in settings]
    config = max(dict.fromkeys(paths), key=paths.count)
    keys = {line: (_terms(found[1]), found[2]) for line, found in settings if line.path == config}
    breaches = []
    for rule in _clauses([line for line in evidence.lines if line.path != config]):
        said = _terms(rule.text)
        shares = {line: (len(key & said) / len(key), len(key)) for line, (key, _) in keys.items() if key}
        best = max(shares.values(), default=(0, 0))
        about = [line for line, share in shares.items() if share == best]
        if best[0] >= 0.5 and len(about) == 1 and _breaks(about[0].text, keys[about[0]][1], rule.text):
            breaches.append((rule, about[0]))
    return Evidence(breaches[0]) if len(breaches) == 1 else None


def _terms(text: str) -> set[str]:
    return terms(re.sub(r"[_.-]", " ", _CAMEL.sub(" ", text)))


def _clauses(lines: Sequence[Line]) -> Iterator[Line]:
    """Each under the number of the line at which its paragraph or list item begins."""
    for _, own in groupby(lines, lambda line: line.path):
        blocks: list[Line] = []
        for line in own:
            if blocks and blocks[-1].text and line.text.strip() and not _ITEM.match(line.text):
                blocks[-1] = replace(blocks[-1], text=f"{blocks[-1].text} {line.text.strip()}")
            else:
                blocks.append(replace(line, text=_ITEM.sub("", line.text)))
        yield from (replace(block, text=text) for block in blocks for text in _CLAUSE_END.split(block.text) if text)


def _breaks(setting: str, value: str, rule: str) -> bool:
    rule = rule.casefold()
    if not NUMBER.fullmatch(value):
        return bool(_EXACTLY.search(rule)) and not occurs(value, rule)
    if len(limits := NUMBER.findall(rule)) != 1:
        return False
    stated = units(rule.rpartition(limits[0])[2])
    if units(setting) and stated and not units(setting) & stated:
        return False
    actual, limit = number(value), number(limits[0])
    if _AT_LEAST.search(rule):
        return actual < limit
    if _AT_MOST.search(rule):
        return actual > limit
    return actual != limit and not _UNCLEAR.search(rule)
