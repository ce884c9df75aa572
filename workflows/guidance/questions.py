"""The wording of guided requests.

A small model is right most often when it is asked a plain question right after the text, and may answer in words. Its
mistakes differ from one wording to the next, so there are several ways to ask for the same thing.
"""

from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from sklo import jsontext
from sklo.history.messages import Message
from workflows import prompts
from workflows.guidance.evidence import Evidence
from workflows.guidance.job import Job, Question
from workflows.prompts import paragraphs
from workflows.schemas import STRING, array_of, object_of, one_of

Fields = Mapping[str, Mapping[str, JsonValue]]
"""A flat contract's properties."""

_SHORT, _MEDIUM = 300, 1000
_YES_OR_NO = object_of(answer=one_of(["yes", "no"]))
_THE_ANSWER = "According to the text, what is the answer to my task?"
_IN_WORDS, _IN_JSON = "Answer in one sentence.", 'Reply in JSON as {"answer": ...}'
_ASSISTANT = (Message(role="system", content="You are a helpful AI assistant."),)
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


def _about_the_text(job: Job, request: str) -> str:
    """The goal goes first. Between the text and the question it distracts, and these requests share one prefix."""
    return paragraphs(f"My task: {job.goal}", job.evidence.plain(), "\n".join([*job.remarks, request]))


def _phrase(name: str, field: Mapping[str, JsonValue]) -> str:
    """A field's description, as it reads inside a sentence."""
    text = description(name, field)
    if not field.get("description"):
        return f"the {text} that my task asks for"
    return text[:1].lower() + text[1:] if text[1:2].islower() else text


def _asking(name: str, field: Mapping[str, JsonValue]) -> str:
    text = _phrase(name, field)
    is_question = text.partition(" ")[0] in ("how", "what", "when", "where", "whether", "which", "who", "why")
    return f"According to the text, {text if is_question else f'what is {text}'}?"


def all_fields(job: Job, fields: Fields) -> Question:
    return Question(job.path, _about_the_text(job, _listed(fields)), job.schema, _MEDIUM, _ASSISTANT)


def in_a_sentence(job: Job, name: str, field: Mapping[str, JsonValue]) -> Question:
    text = _about_the_text(job, f"{_asking(name, field)} {_IN_WORDS}")
    return Question(f"{job.path}: {name} in words", text, None, _SHORT, _ASSISTANT, optional=True)


def one_field(job: Job, name: str, field: Mapping[str, JsonValue], sentence: str = "") -> Question:
    """From the evidence, or from nothing but a sentence that the model has given."""
    request = f"{_asking(name, field)} {_IN_JSON}"
    text = paragraphs(sentence, *job.remarks, request) if sentence else _about_the_text(job, request)
    schema = object_of(answer=field) if field.get("type") != "boolean" else _YES_OR_NO
    return Question(f"{job.path}: {name}", text, schema, _SHORT, _ASSISTANT, optional=True)


def is_it(job: Job, name: str, field: Mapping[str, JsonValue], value: JsonValue) -> Question:
    question = f"According to the text, is {jsontext.compact(value)} {_phrase(name, field)}?"
    text = _about_the_text(job, f'{question} Reply in JSON as {{"answer": "yes" or "no"}}')
    return Question(f"{job.path}: {name}", text, _YES_OR_NO, _SHORT, _ASSISTANT, optional=True)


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


def short_answer(job: Job) -> Question:
    return Question(
        job.path, _about_the_text(job, f"{_THE_ANSWER} {_IN_JSON}"), object_of(answer=STRING), _MEDIUM, _ASSISTANT
    )


def answer_in_a_sentence(job: Job) -> Question:
    text = _about_the_text(job, f"{_THE_ANSWER} {_IN_WORDS}")
    return Question(f"{job.path} in words", text, None, _SHORT, _ASSISTANT, optional=True)


def short_text(job: Job) -> Question:
    request = (
        f'Reply in JSON, with the text for {job.path} in "text". Keep it short and give only what the task asks for.'
    )
    return Question(job.path, paragraphs(job.evidence.shown(), job.task, request), object_of(text=STRING), _MEDIUM)


def short_text_again(job: Job, evidence: Evidence) -> Question:
    text = paragraphs(evidence.shown(), f"Task: {job.task}\nQuestion: What should {job.path} say (text)?")
    return Question(f"{job.path} once more", text, object_of(text=STRING), _SHORT, _EXAMPLE, optional=True)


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
