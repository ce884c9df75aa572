"""What a draft of a statement gives that some lines don't bear out. It is quicker than `matching`, and no laxer."""

from collections.abc import Sequence

from activities.evidence import figures
from activities.evidence.arithmetic import Pool
from activities.evidence.durations import Timeline
from activities.evidence.literals import Passage, take_literals


def unfounded(text: str, passages: Sequence[Passage]) -> str | None:
    """The first such literal or number."""
    found, rest = take_literals(text)
    timeline = Timeline(pool := Pool(passages), ())
    for literal in found:
        if not any(passage.holds(literal) for passage in passages):
            return literal.written
    for figure in figures.stated(rest):
        if not (pool.has(figure) or timeline.names(figure) or pool.rounded(figure) or timeline.lasts(figure)):
            return figure.written
    return None
