"""A flat object: the model is asked for the whole, then for each field in a sentence, then alone if need be."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import JsonValue

from activities.evidence import moments
from activities.evidence.literals import literals
from activities.inquiries.drafting import counting, questions
from activities.inquiries.drafting.choosing import Poll, choose, occurs, same
from activities.inquiries.drafting.job import Choice, Doubt, Job
from activities.inquiries.drafting.questions import Field, Fields
from activities.inquiries.excerpts import Excerpt, digit_form
from sklo import jsontext
from sklo.text import clip

MOST_FIELDS = 12
_SENTENCE_CHARS = 1000
_ONLY_A_SAMPLE = Doubt("the model didn't say what to count or query, and the input is too long to judge by eye")
_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
}


def of(schema: JsonValue) -> Fields | None:
    """A contract's fields, if they are few and each is a plain value or a list of such."""

    def is_plain(field: JsonValue, *, in_list: bool = False) -> bool:
        if not isinstance(field, dict):
            return False
        if field.get("type") == "array":
            return not in_list and is_plain(field.get("items"), in_list=True)
        return "enum" in field or "const" in field or str(field.get("type")) in _TYPES

    properties = schema.get("properties") if isinstance(schema, dict) else None
    if isinstance(properties, dict) and 0 < len(properties) <= MOST_FIELDS and all(map(is_plain, properties.values())):
        return {name: field for name, field in properties.items() if isinstance(field, dict)}
    return None


def implied_by(value: JsonValue) -> JsonValue:
    """The contract that a first draft suggests, for a file that has none."""

    def kind(item: JsonValue) -> JsonValue:
        if isinstance(item, list):
            return {"type": "array", "items": kind(item[0]) if item else {"type": "string"}}
        return {"type": next((name for name, types in _TYPES.items() if type(item) in types), "object")}

    values = value if isinstance(value, dict) else {}
    properties: JsonValue = {name: kind(item) for name, item in values.items()}
    return {"type": "object", "properties": properties, "required": list(values), "additionalProperties": False}


def settle(job: Job, fields: Fields, first: Mapping[str, JsonValue], everything: Excerpt) -> Choice | Doubt:
    """The values of `first` that `fields` names, each checked. The model may be shown only a part of `everything`."""
    values = dict(first)
    for name, field in fields.items():
        if "const" not in field and fits(values.get(name), field):  # The assertions will say what is wrong with others.
            others = [value for key, value in values.items() if key != name]
            choice = settle_one(job, name, field, values[name], everything, others)
            if isinstance(choice, Doubt):
                return choice
            values[name] = choice.value
    return Choice(values, "")


def settle_one(
    job: Job, name: str, field: Field, first: JsonValue, everything: Excerpt, others: Sequence[JsonValue] = ()
) -> Choice | Doubt:
    """`others` are the values of the same object's other fields."""
    poll = _poll(job, name, field, first) if job.excerpt.is_whole else Poll(first)
    counted = counting.most_frequent if isinstance(first, str) else counting.count
    by_eye = choose(poll, job.source, _event(job.excerpt, others)) if job.excerpt.is_whole else _ONLY_A_SAMPLE
    choice = counted(job, name, field, poll, everything) or by_eye
    return conclude(job, name, poll.answers, choice)


def _event(excerpt: Excerpt, values: Sequence[JsonValue]) -> str:
    """The lines of a log that hold all these values, if there are several to go by."""
    if len(values) < 2:
        return ""
    events = (line.text for line in excerpt.lines if moments.leading(line.text)[0])
    return "\n".join(text for text in events if occurs(list(values), text))


def conclude(job: Job, name: str, answers: Sequence[JsonValue], choice: Choice | Doubt) -> Choice | Doubt:
    job.decide(questions.pointer(name), answers, choice)
    if isinstance(choice, Choice):
        return choice
    shown = ", ".join(clip(jsontext.compact(answer), 100) for answer in answers)
    subject = f'"{name}"' if name else "the answer"
    return Doubt(f"{subject} is in doubt ({shown}): {choice.reason}")


def _poll(job: Job, name: str, field: Field, first: JsonValue) -> Poll:
    """Asks no more than it takes: a value that stands in the inputs needs only the sentence to bear it out."""

    def value(sentence: str = "") -> JsonValue:
        reply = job.ask(questions.one_field(job, name, field, sentence)).fields
        given = reply.get("answer", reply.get(name))
        given = {"yes": True, "no": False}.get(str(given), given) if field.get("type") == "boolean" else given
        return given if fits(given, field) else None

    sentence = clip(job.ask(questions.in_a_sentence(job, name, field)).text.strip(), _SENTENCE_CHARS)
    has_first = occurs(first, sentence)
    said = first if has_first else _alike(first, sentence) or (value(sentence) if sentence else None)
    if not (same(said, first) or isinstance(said, bool) or "enum" in field or occurs(said, sentence)):
        said = None  # Asked for the value in "The text doesn't say", a model makes one up.
    if same(said, first) and (isinstance(first, bool) or "enum" in field or occurs(first, job.excerpt.text)):
        return Poll(first, said)
    alone = value()
    if occurs(said, str(alone)) and not occurs(first, str(alone)) and isinstance(alone, str):
        alone = said  # It gave that value with the words around it.
    elif not has_first and occurs(alone, sentence) and not occurs(alone, str(said)):
        said = alone  # The sentence bears it out, whatever else the model took from that.
    poll = Poll(first, said, alone)
    return replace(poll, run_off=_run_off(job, name, field, [first, said])) if poll.is_split(job.source) else poll


def _alike(value: JsonValue, sentence: str) -> str | None:
    """The one time, date or code in a sentence that differs from the value only in its digits."""
    if not isinstance(value, str):
        return None
    alike = {found.written for found in literals(sentence) if digit_form(found.written) == digit_form(value)}
    return alike.pop() if len(alike) == 1 else None


def _run_off(job: Job, name: str, field: Field, values: Sequence[JsonValue]) -> JsonValue:
    """The lines with the goal's own codes stay, since they say which record is meant."""
    kept = [*values, *(found.written for found in literals(job.brief) if found.kind in ("code", "address"))]
    lines = job.excerpt.only(line for line in job.excerpt.lines if any(occurs(value, line.text) for value in kept))
    sentence = job.ask(questions.in_a_sentence(replace(job, excerpt=lines), name, field)).text
    named = [value for value in values if occurs(value, sentence)]
    return named[0] if len(named) == 1 and occurs(named[0], lines.text) else None


def fits(value: JsonValue, field: Field) -> bool:
    if isinstance(choices := field.get("enum", [field["const"]] if "const" in field else None), list):
        return value in choices
    return type(value) in _TYPES[str(field["type"])]
