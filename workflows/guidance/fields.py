"""A flat JSON object, field by field: each value must be given twice, or be the only one that the inputs bear out."""

from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from sklo import jsontext
from sklo.protocol import file_content
from workflows.guidance import counting, questions
from workflows.guidance.evidence import Evidence, occurs
from workflows.guidance.job import Doubt, Draft, Job
from workflows.guidance.questions import Fields

MOST_FIELDS = 8
_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
}
_FOCUS_CHARS = 800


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


def implied_by(draft: Mapping[str, JsonValue]) -> JsonValue:
    """The contract that a first draft suggests, for a file that has none."""

    def kind(value: JsonValue) -> JsonValue:
        if isinstance(value, list):
            return {"type": "array", "items": kind(value[0]) if value else {"type": "string"}}
        return {"type": next((name for name, types in _TYPES.items() if type(value) in types), "object")}

    properties: JsonValue = {name: kind(value) for name, value in draft.items()}
    return {"type": "object", "properties": properties, "required": list(draft), "additionalProperties": False}


async def settle(job: Job, fields: Fields, first: Draft, everything: Evidence) -> Draft | Doubt:
    """`everything` is the whole input, of which the model may be shown only a part."""
    values = dict(first.fields)
    required = job.schema.get("required") if isinstance(job.schema, dict) else None
    needed = [name for name in fields if name in values or (isinstance(required, list) and name in required)]
    if not job.evidence.lines or not values or not all(_fits(values.get(name), fields[name]) for name in needed):
        # There is nothing to compare with, or the assertions will refuse this draft and say why.
        return Draft(file_content(first.text, is_json=True), first.stored)
    poll = _Poll(job, fields, everything)
    for name in needed:
        chosen = await poll.value_of(name, values[name])
        if isinstance(chosen, Doubt):
            return chosen
        values[name] = chosen
    return Draft(jsontext.pretty(values))


class _Poll:
    def __init__(self, job: Job, fields: Fields, everything: Evidence) -> None:
        self.job, self.fields, self.everything = job, fields, everything
        self.source = f"{job.task}\n{job.evidence.text}"
        self.tiebreak: Mapping[str, JsonValue] | None = None

    async def value_of(self, name: str, first: JsonValue) -> JsonValue | Doubt:
        job, field = self.job, self.fields[name]
        if "const" in field:
            return first
        if count := await counting.count(job, name, field, first, self.everything):
            return self._decided(name, [first], count.lines, count.how)
        answers = [first]
        if _fits(second := (await job.ask(questions.one_field(job, name, field))).fields.get(name), field):
            answers.append(second)
        if not _same(answers[0], answers[-1]) and _fits(third := (await self._once_more()).get(name), field):
            answers.append(third)
        choice = choose(answers, self.source)
        if choice and await self._is_guess(name, choice[0]):
            return self._doubt(name, answers, "asked about each of the two values, the model contradicts itself")
        if not choice:
            return self._doubt(name, answers, "the model's answers differ, and the inputs don't decide between them")
        return self._decided(name, answers, *choice)

    async def _once_more(self) -> Mapping[str, JsonValue]:
        if self.tiebreak is None:
            job = self.job
            focus = job.evidence.search(questions.query(job, self.fields), _FOCUS_CHARS) or job.evidence
            self.tiebreak = (await job.ask(questions.all_fields_again(job, self.fields, focus))).fields
        return self.tiebreak

    async def _is_guess(self, name: str, value: JsonValue) -> bool:
        """With only two values to choose from, guesses agree half the time. So the model is asked about each."""
        field = self.fields[name]
        choices = [True, False] if field.get("type") == "boolean" else field.get("enum")
        if not isinstance(choices, list) or len(choices) != 2:
            return False
        if [choice for choice in choices if occurs(choice, self.job.evidence.text)] == [value]:
            return False
        for choice in choices:
            answer = (await self.job.ask(questions.is_it(self.job, name, field, choice))).fields.get("answer")
            if answer == ("no" if choice == value else "yes"):
                return True
        return False

    def _decided(self, name: str, answers: Sequence[JsonValue], value: JsonValue, how: str) -> JsonValue:
        self.job.decided(_pointer(name), list(map(jsontext.compact, answers)), jsontext.compact(value), how)
        return value

    def _doubt(self, name: str, answers: Sequence[JsonValue], why: str) -> Doubt:
        shown = list(map(jsontext.compact, answers))
        self.job.decided(_pointer(name), shown, None, why)
        return Doubt(f'"{name}" is in doubt: {why} ({", ".join(answer[:100] for answer in shown)})')


def choose(answers: Sequence[JsonValue], source: str) -> tuple[JsonValue, str] | None:
    """The answer to take, and why."""
    if len(answers) == 1:
        return answers[0], "the only usable answer"
    for index, answer in enumerate(answers):
        if any(_same(answer, other) for other in answers[index + 1 :]):
            return answer, "two answers agree"
    if len(grounded := [answer for answer in answers if occurs(answer, source)]) == 1:
        return grounded[0], "the only answer that stands in the inputs"
    if all(isinstance(answer, str) and len(answer.split()) > 3 for answer in answers):
        return answers[0], "free text, which can't be compared"
    return None


def _same(one: JsonValue, other: JsonValue) -> bool:
    def plain(value: JsonValue) -> object:
        if isinstance(value, list):
            return sorted(str(plain(item)) for item in value)
        return value.strip().casefold() if isinstance(value, str) else value

    return plain(one) == plain(other)


def _fits(value: JsonValue, field: Mapping[str, JsonValue]) -> bool:
    if isinstance(choices := field.get("enum", [field["const"]] if "const" in field else None), list):
        return value in choices
    return type(value) in _TYPES[str(field["type"])]


def _pointer(name: str) -> str:
    return "/" + name.replace("~", "~0").replace("/", "~1")
