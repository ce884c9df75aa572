"""A flat JSON object: the model is asked for the whole, then for each field alone, and once more if they differ."""

from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from sklo import jsontext
from sklo.protocol import file_content
from sklo.text import clip
from workflows.guidance import counting, questions
from workflows.guidance.choosing import Choice, choose, same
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
        await poll.ask_again(name, values[name])
    for name in poll.answers:
        if doubt := await poll.decide(name):
            return doubt
    return Draft(jsontext.pretty(values | poll.settled))


class _Poll:
    def __init__(self, job: Job, fields: Fields, everything: Evidence) -> None:
        self.job, self.fields, self.everything = job, fields, everything
        self.answers: dict[str, list[JsonValue]] = {}
        self.settled: dict[str, JsonValue] = {}
        self.tiebreak: Mapping[str, JsonValue] | None = None

    async def ask_again(self, name: str, first: JsonValue) -> None:
        job, field = self.job, self.fields[name]
        if count := await counting.count(job, name, field, first, self.everything):
            self._record(name, [first], count)
        elif "const" not in field:
            second = (await job.ask(questions.one_field(job, name, field))).fields.get(name)
            self.answers[name] = [first, second] if _fits(second, field) else [first]

    async def decide(self, name: str) -> Doubt | None:
        job, answers = self.job, self.answers[name]
        if not same(answers[0], answers[-1]) and _fits(third := (await self._once_more()).get(name), self.fields[name]):
            answers = [*answers, third]
        agreed = [own[0] for own in self.answers.values() if len(own) > 1 and same(own[0], own[1])]
        choice = choose(answers, agreed, job.evidence, job.task)
        if isinstance(choice, Choice) and await self._is_guess(name, choice.value):
            choice = Doubt("asked about each of the two values, the model contradicts itself")
        self._record(name, answers, choice)
        if isinstance(choice, Choice):
            return None
        shown = ", ".join(clip(jsontext.compact(answer), 100) for answer in answers)
        return Doubt(f'"{name}" is in doubt ({shown}): {choice.reason}')

    async def _once_more(self) -> Mapping[str, JsonValue]:
        if self.tiebreak is None:
            job = self.job
            focus = job.evidence.focused(questions.query(job, self.fields))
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

    def _record(self, name: str, answers: Sequence[JsonValue], choice: Choice | Doubt) -> None:
        shown = list(map(jsontext.compact, answers))
        if isinstance(choice, Doubt):
            self.job.decided(pointer(name), shown, None, choice.reason)
        else:
            self.settled[name] = choice.value
            self.job.decided(pointer(name), shown, jsontext.compact(choice.value), choice.reason)


def pointer(name: str) -> str:
    return name and jsontext.pointer([name])


def _fits(value: JsonValue, field: Mapping[str, JsonValue]) -> bool:
    if isinstance(choices := field.get("enum", [field["const"]] if "const" in field else None), list):
        return value in choices
    return type(value) in _TYPES[str(field["type"])]
