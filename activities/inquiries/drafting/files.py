"""An artifact's content, and in which way it is asked for."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import JsonValue

from activities.checks.opening import text_of
from activities.inquiries.drafting import documents, mending, notes, plans, questions, structures
from activities.inquiries.drafting.fitting import fitted, narrowed
from activities.inquiries.drafting.job import Job
from activities.inquiries.drafting.structures import Slot
from activities.inquiries.inquiry import Answer
from activities.inquiries.settling import Reading, Settled, settle
from activities.inquiries.settling.readers import Readers
from activities.inquiries.settling.spans import is_free_text
from activities.tools.workspace import ToolError
from sklo import jsontext
from sklo.contracts import formats
from sklo.contracts.wanted import Wanted
from sklo.history.protocol import file_content
from sklo.history.review import Candidate

_WHOLE_NUMBER = re.compile("0|[1-9][0-9]{0,8}")
_DIGITS = re.compile("[1-9][0-9]*")
_MARKUP = (".txt", ".md", ".mdx", ".markdown", ".rst", ".docx")
_BLOCK = re.compile(r"^```[\w+#-]*\n(.*?)\n```$", re.M | re.S)
_TOO_LONG = "the model's reply was empty, or reached the token limit before its end"


@dataclass(frozen=True)
class Draft:
    content: str
    """Where a value is in doubt, it has the likeliest candidate."""
    slots: Sequence[Slot] = ()
    revises: bool = False


def draft(job: Job) -> Draft:
    """Raises ToolError if there is nothing to write."""
    artifact = job.artifact
    if artifact.is_json or artifact.contract:
        return _structured(job)
    if job.excerpt.lines and (artifact.sections or artifact.cites_evidence):
        current = _current(job)
        return Draft((current and mending.mend_text(job, current)) or documents.write(job) or _whole_file(fitted(job)))
    is_prose = job.path.lower().endswith((".txt", ".md"))
    if (artifact.may_preexist or not is_prose) and (existing := _existing(job)):
        return Draft(_revised(job, existing), revises=True)
    return _short_text(job) if job.excerpt.lines and is_prose else Draft(_whole_file(fitted(job)))


def short_answer(job: Job) -> str:
    """For a step that owes no file. One that the token limit cut short ends with its last whole sentence."""
    answer = job.ask(questions.short_answer(_with_notes(job) or fitted(job)))
    whole, stop, _ = answer.text.strip().rpartition(". ")
    return f"{whole}." if answer.cut and stop else answer.text.strip()


def _structured(job: Job) -> Draft:
    """What is read from the inputs is settled. What the model makes up, such as a plan, is left to the validator."""
    root, current, noted = Wanted(job.schema or {}), _current_value(job), _with_notes(job)
    if noted and current is not None and (mended := mending.mend_value(noted, current)) is not None:
        return Draft(formats.render(job.path, mended, job.schema))
    is_made_up, first = bool(noted) or not job.excerpt.lines, None
    if is_made_up or not (root.properties or root.types):
        text = _whole_file(noted or narrowed(job, job.brief))
        try:
            first = jsontext.parse(text)
        except ValueError:
            return Draft(text)  # The assertions will refuse it, with their reasons.
        if is_made_up:
            return Draft(formats.render(job.path, plans.completed(noted, first) if noted else first, job.schema))
    places = [f"{found.pointer}/" for found in job.request.objections] if isinstance(current, dict) else []
    refused = [name for name in root.properties if any(at.startswith(f"{root.inside(name).pointer}/") for at in places)]
    found = structures.read(job, root, refused if "/" not in places else (), first)
    value = found.value
    if refused and "/" not in places and isinstance(current, dict) and isinstance(value, dict):
        value = {name: item for name, item in (current | value).items() if name in value or name not in refused}
    return Draft(formats.render(job.path, value, job.schema), found.slots)


def _short_text(job: Job) -> Draft:
    """A text of a few words is a value, and is settled as a field is."""
    text = None if job.ask(questions.is_one_value(job)).yes else _text(job)
    return text if isinstance(text, Draft) else _one_value(job, text)


def _text(job: Job) -> Draft | str:
    """A Draft of free text, or else the few words that the model gave."""
    shown = narrowed(job, job.brief)
    readers = job.readers(shown.excerpt)
    answer = job.ask(questions.short_text(readers, job.path))
    text = answer.fields.get("text", answer.fields.get("answer"))
    if text is None or isinstance(text, dict | list):
        text = "" if answer.cut else file_content(answer.text, is_json=False)
        return Draft(text or _whole_file(shown))
    if not is_free_text(text := str(text)):
        return text
    facts = _facts(readers, answer)
    lacking = ", ".join(value for value in facts if not readers.mentions(text, value))
    if (invented := readers.invented(text)) or lacking:
        correction = f"Don't use {invented}, which the text doesn't hold." if invented else f"It must have {lacking}."
        job.note(f"asked again: {correction}")
        again = job.ask(questions.short_text(readers, job.path, correction))
        text, facts = str(again.fields.get("text") or text), _facts(readers, again) | facts
    invented = readers.invented(text)
    if not (reason := f"the inputs don't hold {invented}" if invented else _contested(readers, text, facts)):
        return Draft(text)
    return Draft(text, [Slot(Wanted({}), Settled((Candidate(value=text, reader="whole"),), 0, reason), readers)])


def _facts(readers: Readers, answer: Answer) -> dict[str, tuple[Wanted, Reading]]:
    """The values of the input that a text is to give, as the model itself lists them."""
    listed, found = answer.fields.get("facts"), {}
    for fact in listed if isinstance(listed, list) else ():
        if isinstance(fact, dict) and not is_free_text(value := str(fact.get("value"))):
            wanted = Wanted({"type": "string", "description": str(fact.get("what")).replace("_", " ")})
            found[value] = wanted, readers.written(wanted, value, answer, max(answer.text.find(f'"{value}"'), 0))
    return {value: fact for value, fact in found.items() if fact[1].span}


def _contested(readers: Readers, text: str, facts: Mapping[str, tuple[Wanted, Reading]]) -> str | None:
    """Each of the text's values is settled as a field is. It is in doubt if the model hesitates or gives another."""
    for value, (wanted, first) in facts.items():
        if set(_DIGITS.findall(value)) - set(_DIGITS.findall(text)):
            return f"it lacks {value}, which the model itself lists as wanted"
        if readers.mentions(text, value) and not readers.mentions(wanted.subject, value):
            if (first.candidate.probability or 1) < readers.threshold:
                return f"the model is unsure that {wanted.subject} is {value}"
            settled = settle(readers.read(wanted, [first]), readers.threshold)
            others = [
                str(one.value) for one in settled.candidates if one.source and not readers.mentions(text, one.value)
            ]
            if others and (settled.doubt or not readers.mentions(text, settled.candidates[0].value)):
                return f"for {wanted.subject} it gives {value}, and the model also says {others[0]}"
    return None


def _one_value(job: Job, first: str | None) -> Draft:
    is_number = bool(first and _WHOLE_NUMBER.fullmatch(first))
    root = Wanted({"type": "integer" if is_number else ["string", "number"]})
    found = structures.read(job, root, first=int(first) if first and is_number else first)
    return Draft("" if found.value is None else str(found.value), found.slots)


def _revised(job: Job, existing: str) -> str:
    """A file that is to be edited is never replaced unseen."""
    if len(existing) > job.room // 2:
        raise ToolError("it is too long to be shown and written again whole; use a model that can edit it with tools")
    beside = job.request.model_copy(update={"room_chars": job.room - len(existing)})
    return _whole_file(fitted(replace(job, request=beside)), existing)


def _whole_file(job: Job, existing: str = "") -> str:
    answer = job.ask(questions.whole_file(job, existing))
    may_have_blocks = job.artifact.is_json or job.path.lower().endswith(_MARKUP) or "```" in existing
    if not may_have_blocks and (code := _fenced(answer.text)):
        return code
    if answer.cut or not (content := file_content(answer.text, is_json=job.artifact.is_json)):
        raise ToolError(_TOO_LONG)
    return content


def _fenced(reply: str) -> str | None:
    """A small model explains its code, before it and after. A short block is an example inside the file itself."""
    longest = max(reversed(_BLOCK.findall(reply)), key=len, default="")
    return longest if 4 * len(longest) >= len(reply) and "````" not in reply else None


def _with_notes(job: Job) -> Job | None:
    """In a run that writes a cited document, a large structure rests on the same notes."""
    is_cited = any(artifact.cites_evidence for artifact in job.workspace.config.artifacts)
    root = Wanted(job.schema or {})
    fields = [root.inside(name) for name in root.properties]
    is_flat = fields and not any(field.properties or field.inside(0).properties for field in fields)
    if not is_cited or not job.excerpt.lines or is_flat:
        return None
    return replace(job, notes=documents.numbered(notes.take(job)))


def _current(job: Job) -> str | None:
    """The file as it stands, if it was refused."""
    return _existing(job) if job.request.objections else None


def _existing(job: Job) -> str | None:
    with suppress(ToolError, OSError, ValueError):
        return text_of(job.workspace.file(job.path), job.workspace.config.limits.tool_seconds, job.schema)
    return None


def _current_value(job: Job) -> JsonValue:
    try:
        return formats.parse(job.path, text, job.schema) if (text := _current(job)) else None
    except ValueError:
        return None
