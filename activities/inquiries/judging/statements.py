"""Whether its cited lines bear out one statement."""

from collections.abc import Sequence

from activities.inquiries.excerpts import words
from activities.inquiries.inquiry import Asker
from activities.inquiries.judging import questions
from sklo.text import clip

THEN = " \N{RIGHTWARDS ARROW} "
"""Between the parts of a statement that tells its lines one after the other."""
_EVIDENCE_CHARS = 4000


def is_supported(ask: Asker, statement: str, lines: Sequence[str]) -> bool | None:
    """None if the model says neither yes nor no. A statement that only repeats its lines needs no judge."""
    if len(parts := statement.removesuffix(".").split(THEN)) == len(lines) > 1:
        verdicts = [is_supported(ask, f"{part}.", [line]) for part, line in zip(parts, lines, strict=True)]
        return None if None in verdicts else all(verdicts)
    evidence = clip("\n".join(lines), _EVIDENCE_CHARS)
    if words(statement) == words(evidence):
        return True
    return ask(questions.supports(evidence, statement)).yes
