"""The wording of guided requests.

A small model is right more often when asked briefly, and its mistakes differ from one wording to the next. So there
are several ways to ask for the same thing, and they are unlike on purpose.
"""

from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from sklo import jsontext
from sklo.messages import Message
from workflows import prompts
from workflows.guidance.evidence import Evidence
from workflows.guidance.job import Job, Question
from workflows.prompts import paragraphs
from workflows.schemas import STRING, array_of, object_of, one_of

Fields = Mapping[str, Mapping[str, JsonValue]]
"""A flat contract's properties."""

_SHORT, _MEDIUM = 300, 1000
_YES_OR_NO = object_of(answer=one_of(["yes", "no"]))
_TRIPS = """\
trips.txt:
```
bus 12 to Avon left 08:05 on time
bus 31 to Derry left 08:20 delayed
bus 7 to Elgin left 08:45 on time
```

Task: Report the delayed bus.
Question: Departure time, HH:MM (departure)?"""
_EXAMPLE = (
    Message(role="system", content="Answer from the files only. Copy values exactly as they are written."),
    Message(role="user", content=_TRIPS),
    Message(role="assistant", content='{"departure": "08:20"}'),
)


def description(name: str, field: Mapping[str, JsonValue]) -> str:
    text = str(field.get("description") or field.get("title") or name.replace("_", " ")).strip().rstrip(".?")
    choices = field.get("enum")
    return (
        f"{text}, one of: {', '.join(map(str, choices))}" if isinstance(choices, list) and len(choices) < 13 else text
    )


def query(job: Job, fields: Fields) -> str:
    """The words to search the evidence for."""
    return " ".join([job.goal, *(description(name, field) for name, field in fields.items())])


def _listed(fields: Fields) -> str:
    rows = (f"- {name}: {description(name, field)}" for name, field in fields.items())
    return "\n".join(["Reply in JSON with these fields:", *rows])


def all_fields(job: Job, fields: Fields) -> Question:
    return Question(job.path, paragraphs(job.evidence.shown(), job.task, _listed(fields)), job.schema, _MEDIUM)


def all_fields_again(job: Job, fields: Fields, evidence: Evidence) -> Question:
    text = paragraphs(job.task, evidence.shown(), _listed(fields))
    return Question(f"{job.path} once more", text, job.schema, _MEDIUM, optional=True)


def _by_example(job: Job, evidence: Evidence, name: str, question: str, schema: object) -> Question:
    text = paragraphs(evidence.shown(), f"Task: {job.task}\nQuestion: {question} ({name})?")
    reply = {"type": "object", "properties": {name: schema}, "required": [name], "additionalProperties": False}
    return Question(f"{job.path}: {name}", text, reply, _SHORT, _EXAMPLE, optional=True)


def one_field(job: Job, name: str, field: Mapping[str, JsonValue]) -> Question:
    return _by_example(job, job.evidence, name, description(name, field), field)


def is_it(job: Job, name: str, field: Mapping[str, JsonValue], value: JsonValue) -> Question:
    question = f"{description(name, field)}: is {jsontext.compact(value)} the right answer? Reply yes or no."
    text = paragraphs(job.evidence.shown(), job.task, question)
    return Question(f"{job.path}: {name}", text, _YES_OR_NO, _SHORT, optional=True)


def is_text_right(job: Job, content: str) -> Question:
    question = f"{job.path}:\n```\n{content.strip()}\n```\nIs {job.path} right? Reply yes or no."
    return Question(job.path, paragraphs(job.evidence.shown(), job.task, question), _YES_OR_NO, _SHORT, optional=True)


def objection(job: Job, name: str, field: Mapping[str, JsonValue] | None, value: JsonValue) -> Question:
    subject = description(name, field) if field else job.path
    request = (
        f"{subject}: someone answered {jsontext.compact(value)}. "
        'Reply in JSON, with the right answer in "right", and the line that shows it, copied exactly, in "line".'
    )
    schema = object_of(right=field or STRING, line=STRING)
    text = paragraphs(job.evidence.shown(), job.task, request)
    return Question(f"{job.path}: {name}".removesuffix(": "), text, schema, _SHORT, optional=True)


def words_to_count(job: Job, name: str, field: Mapping[str, JsonValue], choices: Sequence[str]) -> Question:
    question = f"To find this, lines will be counted: {description(name, field)}.\nWhich words must a line contain?"
    schema = object_of(words=array_of(one_of(choices), minItems=1, maxItems=3))
    return Question(f"{job.path}: {name}", paragraphs(job.task, question), schema, _SHORT, optional=True)


def short_text(job: Job) -> Question:
    request = (
        f'Reply in JSON, with the text for {job.path} in "text". Keep it short and give only what the task asks for.'
    )
    return Question(job.path, paragraphs(job.evidence.shown(), job.task, request), object_of(text=STRING), _MEDIUM)


def short_text_again(job: Job, evidence: Evidence) -> Question:
    return _by_example(job, evidence, "text", f"What should {job.path} say", STRING)


def whole_file(job: Job) -> Question:
    assert job.artifact
    rules = prompts.requirements(job.artifact)
    if job.schema is not None and len(contract := jsontext.compact(job.schema)) <= prompts.SCHEMA_CHARS:
        rules.append(f"JSON that meets this schema: {contract}")
    request = "\n".join([f"Reply with the content of {job.path} alone.", *(f"- {rule}" for rule in rules)])
    evidence = job.evidence.shown(numbered=job.artifact.cites_evidence)
    any_json = {"anyOf": [{"type": "object"}, {"type": "array"}]} if job.artifact.is_json else None
    return Question(job.path, paragraphs(evidence, job.task, request), job.schema or any_json)


def notes(job: Job) -> Question:
    return Question("notes", paragraphs(job.evidence.shown(), job.task, "Answer briefly."), tokens=_MEDIUM)


def quotes(job: Job, part: Evidence, number: int) -> Question:
    request = "This is one part of the input. Copy the lines of it that the task needs, if any."
    schema = object_of(lines=array_of(STRING, maxItems=20))
    return Question(f"part {number}", paragraphs(part.shown(), job.task, request), schema, _MEDIUM, optional=True)
