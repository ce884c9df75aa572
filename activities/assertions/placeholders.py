"""Recognises, without a model, a text that only stands in for content or only announces it."""

import re

from pydantic import JsonValue

from sklo import jsontext

_LONGEST = 20_000
_DOCUMENT = r"(?:file|report|document|plan|summary|output|content|artifact|task|analysis|json|\S+\.[a-z]{2,4})s?"
_MADE = r"(?:created|written|generated|saved|produced|prepared|completed|finished)"
_SLOT = r"\[[^\W\d][^\]\n,\"]{0,80}]|<[^\W\d][\w ,.'-]{0,80}>|\{\{[^}\n]{1,80}}}"
_FILLER = (
    r"(?:todo|tbd|tba|tbc|fixme|wip)\b(?:\s*[:(\u2013\u2014-].{0,200}| (?:add|write|fill|insert|complete)\b.{0,200})?"
    r"|x{3,}|placeholder(?: (?:text|content|for .{0,80}))?|lorem ipsum.*|coming soon|work in progress"
    r"|under construction|(?:\w+ ){0,4}to (?:be (?:written|added|filled(?: in)?|completed|determined|done)|follow|come)"
    r"(?: later| soon| here)?"
    r"|(?:\w+ ){1,5}(?:go|goes|will go|will be (?:added|written|inserted|filled in)) (?:here|later)"
    r"|(?:insert|add|put|write|your) (?:\w+ ){1,5}here|this (?:\w+ )?is (?:just |only )?a placeholder.{0,100}"
)
_ANNOUNCEMENT = (
    rf"(?:the |this |your )?(?:\w+ ){{0,3}}{_DOCUMENT}(?: \S+\.\w+)? (?:has been|have been|was|is now|is|are) "
    rf"(?:successfully )?(?:{_MADE}|ready|complete|done)(?: and {_MADE})?"
    r"(?: successfully| as requested| (?:to|in|as|at) \S+| with the \w+ \w+)*"
    rf"|i(?: have|'ve| will|'ll)? (?:now |successfully )*(?:{_MADE}|wrote|write|create) (?:the |a |an |your )?"
    rf"(?:\w+ ){{0,3}}{_DOCUMENT}(?: for you| as requested| you asked for| (?:to|in|as) \S+| \S+\.\w+)*"
    rf"|(?:here|below|this)(?: is|'s| are) (?:the|your|a|an) (?:\w+ ){{0,3}}{_DOCUMENT}"
    r"(?: you asked for| as requested)?"
    rf"|this {_DOCUMENT} (?:will contain .{{0,80}}|contains the (?:\w+ ){{0,3}}{_DOCUMENT})"
    rf"|(?:\w+ )?{_DOCUMENT} {_MADE}(?: successfully)?|let me know if .{{0,80}}|sure|certainly"
)
_SLOT_PATTERN = re.compile(_SLOT)
_EMPTY_PHRASE = re.compile(rf"(?:[\w ]{{1,40}}:\s*)?(?:{_FILLER}|(?:(?:{_SLOT})\W{{0,3}})+|\W*)|{_ANNOUNCEMENT}", re.I)
_DECORATION = re.compile(r"^[\s>*+#/-]*(?:\d+[.)]\s+)?|<!--|-->|[*`]|[\s.!:…]+$")
_HEADING = re.compile(r"\s*#{1,6}\s")


def is_placeholder(text: str) -> bool:
    """True if every line is a bare heading, a slot, filler or an announcement of the file itself."""
    if len(text) > _LONGEST:
        return False
    try:
        value = jsontext.parse(text)
    except ValueError:
        pass
    else:
        if isinstance(value, dict | list):
            leaves = _leaves(value)
            return bool(leaves) and all(isinstance(leaf, str) and _is_empty(leaf) for leaf in leaves) and any(leaves)
    rows = [row for row in text.splitlines() if row.strip() and not row.lstrip().startswith("```")]
    body = [row for row in rows if not _HEADING.match(row)]
    if not body:
        return all(len(row.split()) <= 6 or _is_empty(row) for row in rows)
    return all(_is_empty(sentence) for row in body for sentence in re.split(r"(?<=[.!])\s+(?!\S*$)|(?<=!)\s+", row))


def is_protocol_reply(text: str) -> bool:
    """True for a worker's closing reply that was saved in place of the content."""
    found = jsontext.objects_in(text) if len(text) < _LONGEST and text.lstrip().startswith("{") else []
    return len(found) == 1 and "summary" in found[0] and found[0].get("action") in ("complete", "step_done", "continue")


def slots(text: str) -> list[str]:
    """Blanks such as [date] or <host_name> that are still to be filled in."""
    return [match[0] for match in _SLOT_PATTERN.finditer(text) if not text.startswith("(", match.end())]


def _is_empty(phrase: str) -> bool:
    return len(phrase) < 2000 and bool(_EMPTY_PHRASE.fullmatch(_DECORATION.sub("", phrase)))


def _leaves(value: JsonValue) -> list[JsonValue]:
    if isinstance(value, dict | list):
        return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in _leaves(item)]
    return [value]
