"""An artifact's content: which evidence the model is shown, and in which way it is asked."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from pydantic import JsonValue

from activities.evidence.literals import Passage, literals, missing
from activities.inquiries.drafting import counting, documents, fields, mending, notes, queries, questions
from activities.inquiries.drafting.choosing import is_free_text, occurs
from activities.inquiries.drafting.job import Choice, Doubt, Job
from activities.inquiries.drafting.questions import Fields
from activities.inquiries.excerpts import Excerpt
from activities.tools.tables import Shape
from activities.tools.workspace import ToolError
from sklo import jsontext
from sklo.contracts import formats
from sklo.history.protocol import file_content
from sklo.text import decode

_READ_WHOLE_CHARS = 6000
"""Past this, a small model does better on what a search finds than on the whole, even if the whole fits."""
_FOUND_CHARS = 1200
_ANY_TEXT: Mapping[str, JsonValue] = {"type": "string"}
_WHOLE_NUMBER = re.compile("0|[1-9][0-9]{0,8}")
_TOO_LONG = Doubt("the model's reply was empty, or reached the token limit before its end")


def draft(job: Job) -> str | Doubt:
    artifact = job.artifact
    if artifact.is_json or artifact.contract:
        found = _structured(job)
        return found if isinstance(found, Doubt | str) else formats.render(job.path, found.value, job.schema)
    if job.excerpt.lines and (artifact.sections or artifact.cites_evidence):
        current = _current(job)
        return (current and mending.mend_text(job, current)) or documents.write(job) or _whole_file(fitted(job))
    is_prose = job.path.lower().endswith((".txt", ".md"))
    if (artifact.may_preexist or not is_prose) and (existing := _existing(job)):
        return _revised(job, existing)
    return _short_text(job) if job.excerpt.lines and is_prose else _whole_file(fitted(job))


def short_answer(job: Job) -> str:
    """For a step that owes no file. One that the token limit cut short ends with its last whole sentence."""
    answer = job.ask(questions.short_answer(_with_notes(job) or fitted(job)))
    whole, stop, _ = answer.text.strip().rpartition(". ")
    return f"{whole}." if answer.cut and stop else answer.text.strip()


def fitted(job: Job) -> Job:
    """The job with evidence that fits a request. More than that is read in parts."""
    if job.excerpt.size <= job.room:
        return job
    kept = next(job.excerpt.only(notes.sift(job, job.excerpt)).parts(job.room))
    job.note(f"the input doesn't fit at once; read in parts, {len(kept.lines)} of {len(job.excerpt.lines)} lines kept")
    return replace(job, excerpt=kept)


def searched(excerpt: Excerpt, query: str, room: int) -> Excerpt | None:
    """What a search finds, if the evidence is long and a few lines stand out."""
    return excerpt.search(query, _FOUND_CHARS) if excerpt.size > min(_READ_WHOLE_CHARS, room) else None


def _structured(job: Job) -> Choice | Doubt | str:
    """A text is a reply that is no JSON, which the assertions will refuse with their reasons."""
    flat, current = fields.of(job.schema), _current_value(job)
    refused = {found.pointer for found in job.request.objections}
    if flat and isinstance(current, dict) and refused <= {questions.pointer(name) for name in flat}:
        flat = {name: field for name, field in flat.items() if questions.pointer(name) in refused}
        found = _flat(job, flat)
        values = found.value if isinstance(found, Choice) and isinstance(found.value, dict) else None
        return Choice(current | {name: values[name] for name in flat if name in values}, "") if values else found
    if flat:
        return _flat(job, flat)
    shown = _with_notes(job) or _narrowed(job, {})
    if current is not None and (mended := mending.mend_value(shown, current)) is not None:
        return Choice(mended, "")
    if isinstance(text := _whole_file(shown), Doubt):
        return text
    try:
        value = jsontext.parse(text)
    except ValueError:
        return text
    if job.schema is None and isinstance(value, dict) and (flat := fields.of(implied := fields.implied_by(value))):
        return _flat(replace(job, schema=implied), flat, value)
    return Choice(value, "")


def _flat(job: Job, flat: Fields, first: Mapping[str, JsonValue] | None = None) -> Choice | Doubt | str:
    """A table is queried, unless the goal names a code by which a search finds its row."""
    table = None if _names_a_row(job) else queries.table_of(job)
    is_long = _is_long(job)
    shown = _shown(job, table, flat)
    if first is None:
        answer = job.ask(questions.all_fields(shown, flat))
        named = job.schema.get("properties") if isinstance(job.schema, dict) else None
        first = {name: value for name, value in answer.fields.items() if isinstance(named, dict) and name in named}
        if not first:
            return _TOO_LONG if answer.cut else file_content(answer.text, is_json=True)
    if not job.excerpt.lines:
        return Choice(dict(first), "")
    values, by_eye = dict(first), {}
    for name, field in flat.items():
        is_queried = table and name in first and field.get("type") != "boolean" and "const" not in field
        found = (
            queries.settle(job, table, name, field, first[name], has_seen_all=not is_long)
            if table and is_queried
            else None
        )
        if isinstance(found, Doubt):
            return found
        if found:
            values[name] = found.value
        elif table and is_long and "const" not in field:
            return Doubt(f'the model wrote no query that gives "{name}", and the table is too long to read')
        else:
            by_eye[name] = field
    return fields.settle(shown, by_eye, values, job.excerpt)


def _short_text(job: Job) -> str | Doubt:
    """A text of a few words is a value, and is checked as a field is."""
    table = None if _names_a_row(job) else queries.table_of(job)
    is_long_value = _is_long(job) and job.ask(questions.is_one_value(job)).yes
    shown = _shown(job, table, {"": _ANY_TEXT}) if is_long_value else _narrowed(job, {})
    answer = job.ask(questions.short_text(shown))
    text = answer.fields.get("text", answer.fields.get("answer", None if shown.excerpt.is_whole else answer.text))
    if text is None or isinstance(text, dict | list):
        return _whole_file(shown) if answer.cut else file_content(answer.text, is_json=False) or _TOO_LONG
    if is_free_text(text := str(text)) and job.ask(questions.is_one_value(job)).yes:
        text = str(job.ask(questions.one_field(shown, "", _ANY_TEXT)).fields.get("answer") or text)
    elif is_free_text(text):
        if correction := _correction(shown, text, answer.fields.get("values")):
            job.note(f"asked again: {correction}")
            return str(job.ask(questions.short_text(shown, correction)).fields.get("text") or text)
        return text
    found = table and queries.settle(job, table, "", _ANY_TEXT, text, has_seen_all=shown.excerpt.is_whole)
    is_whole_number = _WHOLE_NUMBER.fullmatch(text)
    field, value = ({"type": "integer"}, int(text)) if is_whole_number else (_ANY_TEXT, text)
    found = found or fields.settle_one(shown, "", field, value, job.excerpt)
    return found if isinstance(found, Doubt) else str(found.value)


def _correction(job: Job, text: str, wanted: JsonValue) -> str:
    """What is wrong with a text: a value from nowhere, or the lack of one that the model itself says is wanted."""
    if wrong := missing(text, [Passage(job.task), Passage(job.excerpt.text)]):
        return f"Don't use {wrong[0].written}, which the text doesn't hold."
    values = [str(value) for value in wanted if not is_free_text(value)] if isinstance(wanted, list) else []
    lacking = [value for value in values if occurs(value, job.excerpt.text) and not occurs(value, text)]
    return f"It must have {', '.join(lacking)}." if lacking else ""


def _revised(job: Job, existing: str) -> str | Doubt:
    """A file that is to be edited is never replaced unseen."""
    if len(existing) > job.room // 2:
        return Doubt("it is too long to be shown and written again whole; use a model that can edit it with tools")
    beside = job.request.model_copy(update={"room_chars": job.room - len(existing)})
    return _whole_file(fitted(replace(job, request=beside)), existing)


def _whole_file(job: Job, existing: str = "") -> str | Doubt:
    answer = job.ask(questions.whole_file(job, existing))
    is_json = job.artifact.is_json or bool(job.artifact.contract)
    return _TOO_LONG if answer.cut else file_content(answer.text, is_json=is_json) or _TOO_LONG


def _shown(job: Job, table: Shape | None, flat: Fields) -> Job:
    """Of a long table only the start, since its values come from queries."""
    if table and _is_long(job):
        return replace(job, excerpt=replace(next(job.excerpt.parts(_FOUND_CHARS)), is_whole=False))
    return _narrowed(job, flat)


def _narrowed(job: Job, flat: Fields) -> Job:
    if found := searched(job.excerpt, questions.search_words(job, flat), job.room):
        job.note(f"searched the input and kept {len(found.lines)} of {len(job.excerpt.lines)} lines")
        return replace(job, excerpt=found)
    if flat and _is_long(job) and all(counting.is_tally(job, name, field) for name, field in flat.items()):
        job.note("the runtime counts the lines, so the model is shown only a sample of them")
        return replace(job, excerpt=replace(counting.sample(job, job.excerpt), is_whole=False))
    return fitted(job)


def _is_long(job: Job) -> bool:
    return job.excerpt.size > min(_READ_WHOLE_CHARS, job.room)


def _with_notes(job: Job) -> Job | None:
    """In a run that writes a cited document, a large structure rests on the same notes."""
    if not any(artifact.cites_evidence for artifact in job.workspace.config.artifacts) or not job.excerpt.lines:
        return None
    return replace(job, notes=documents.numbered(notes.take(job)))


def _names_a_row(job: Job) -> bool:
    codes = [found for found in literals(job.goal) if found.kind in ("code", "address")]
    everything = Passage(job.excerpt.text)
    held = [code for code in codes if everything.holds(code)]
    return job.excerpt.is_whole and any(
        sum(code.written in line.text for line in job.excerpt.lines) == 1 for code in held
    )


def _current(job: Job) -> str | None:
    """The file as it stands, if it was refused."""
    return _existing(job) if job.request.objections else None


def _existing(job: Job) -> str | None:
    with suppress(ToolError, OSError):
        return decode(job.workspace.file(job.path).read_bytes())
    return None


def _current_value(job: Job) -> JsonValue:
    try:
        return formats.parse(job.path, text, job.schema) if (text := _current(job)) else None
    except ValueError:
        return None
