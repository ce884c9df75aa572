"""A flat JSON object: the model is asked for the whole, then for each field in a sentence, then alone if need be."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import JsonValue

from sklo import jsontext
from sklo.history.protocol import file_content
from sklo.text import clip
from workflows.guidance import counting, questions, records
from workflows.guidance.choosing import Choice, Poll, by_record, choose, same
from workflows.guidance.evidence import Evidence, occurs
from workflows.guidance.job import Doubt, Draft, Job
from workflows.guidance.questions import Fields

MOST_FIELDS = 8
_SENTENCE_CHARS = 1000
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


def implied_by(draft: Draft) -> JsonValue:
    """The contract that a first draft suggests, for a file that has none."""

    def kind(value: JsonValue) -> JsonValue:
        if isinstance(value, list):
            return {"type": "array", "items": kind(value[0]) if value else {"type": "string"}}
        return {"type": next((name for name, types in _TYPES.items() if type(value) in types), "object")}

    values = draft.fields if draft.text.lstrip().startswith("{") else {}
    properties: JsonValue = {name: kind(value) for name, value in values.items()}
    return {"type": "object", "properties": properties, "required": list(values), "additionalProperties": False}


async def settle(job: Job, fields: Fields, first: Draft, everything: Evidence) -> Draft | Doubt:
    """`everything` is the whole input, of which the model may be shown only a part."""
    values = dict(first.fields)
    required = job.schema.get("required") if isinstance(job.schema, dict) else None
    needed = [name for name in fields if name in values or (isinstance(required, list) and name in required)]
    if not job.evidence.lines or not values or not all(_fits(values.get(name), fields[name]) for name in needed):
        # There is nothing to compare with, or the assertions will refuse this draft and say why.
        return Draft(file_content(first.text, is_json=True), first.stored)
    polls: dict[str, Poll] = {}
    for name in needed:
        if count := await counting.count(job, name, fields[name], values[name], everything):
            _record(job, name, [values[name]], count)
            values[name] = count.value
        elif "const" not in fields[name]:
            polls[name] = await _poll(job, name, fields[name], values[name])
    in_one_record = _in_one_record(job, {name: poll for name, poll in polls.items() if is_copied(job, fields[name])})
    for name, poll in polls.items():
        _record(job, name, poll.answers, choice := in_one_record.get(name) or choose(poll, job.evidence, job.task))
        if isinstance(choice, Doubt):
            shown = ", ".join(clip(jsontext.compact(answer), 100) for answer in poll.answers)
            return Doubt(f'"{name}" is in doubt ({shown}): {choice.reason}')
        values[name] = choice.value
    return Draft(jsontext.pretty(values))


async def _poll(job: Job, name: str, field: Mapping[str, JsonValue], first: JsonValue) -> Poll:
    """Asks no more than it takes: a value that stands in the inputs needs only the sentence to bear it out."""

    async def value(sentence: str = "") -> JsonValue:
        reply = (await job.ask(questions.one_field(job, name, field, sentence))).fields
        given = reply.get("answer", reply.get(name))
        given = {"yes": True, "no": False}.get(str(given), given) if field.get("type") == "boolean" else given
        return given if _fits(given, field) else None

    sentence = clip((await job.ask(questions.in_a_sentence(job, name, field))).text.strip(), _SENTENCE_CHARS)
    said = first if occurs(first, sentence) else await value(sentence) if sentence else None
    if not (same(said, first) or isinstance(said, bool) or occurs(said, sentence)):
        said = None  # Asked for the value in "The text doesn't say", a model makes one up.
    if same(said, first) and (isinstance(first, bool) or occurs(first, job.evidence.text)):
        return Poll(first, said)
    poll = Poll(first, said, await value())
    return (
        replace(poll, run_off=await _run_off(job, name, field, [first, said]))
        if poll.is_split(job.evidence.text)
        else poll
    )


async def _run_off(job: Job, name: str, field: Mapping[str, JsonValue], values: Sequence[JsonValue]) -> JsonValue:
    lines = job.evidence.only(line for line in job.evidence.lines if any(occurs(value, line.text) for value in values))
    sentence = (await job.ask(questions.in_a_sentence(replace(job, evidence=lines), name, field))).text
    named = [value for value in values if occurs(value, sentence)]
    return named[0] if len(named) == 1 and occurs(named[0], lines.text) else None


def _in_one_record(job: Job, polls: Mapping[str, Poll]) -> Mapping[str, Choice | Doubt]:
    """Where the model wavers among the rows of a table, its answers for all fields vote together."""
    if len(polls) < 2 or all(poll.is_unanimous for poll in polls.values()):
        return {}
    if not (rows := records.rows(job.evidence)) or not records.are_alike(rows):
        return {}
    found = by_record(polls, rows)
    return {name: found for name, poll in polls.items() if not poll.is_unanimous} if isinstance(found, Doubt) else found


def _record(job: Job, name: str, answers: Sequence[JsonValue], choice: Choice | Doubt) -> None:
    chosen = None if isinstance(choice, Doubt) else jsontext.compact(choice.value)
    job.decided(pointer(name), list(map(jsontext.compact, answers)), chosen, choice.reason)


def is_copied(job: Job, field: Mapping[str, JsonValue]) -> bool:
    """Whether a field's value should stand in the inputs, and is not chosen or counted."""
    is_chosen = "enum" in field or "const" in field or field.get("type") == "boolean"
    return not is_chosen and not counting.is_count(job, field)


def pointer(name: str) -> str:
    return name and jsontext.pointer([name])


def _fits(value: JsonValue, field: Mapping[str, JsonValue]) -> bool:
    if isinstance(choices := field.get("enum", [field["const"]] if "const" in field else None), list):
        return value in choices
    return type(value) in _TYPES[str(field["type"])]
