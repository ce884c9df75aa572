"""A repair rewrites only the statement, section or value that was refused."""

import re
from dataclasses import replace

from jsonpointer import JsonPointerException, resolve_pointer, set_pointer
from pydantic import JsonValue

from activities.evidence import moments
from activities.evidence.citations import FILE_ENDINGS, Finder
from activities.evidence.literals import Passage
from activities.evidence.statements import of_words, sentences
from activities.evidence.support import unfounded
from activities.inquiries import excerpts
from activities.inquiries.drafting import document_questions, documents, notes, questions
from activities.inquiries.drafting.job import Job
from activities.inquiries.judging.statements import THEN, is_supported
from sklo.history.grounding import Violation
from sklo.history.schemas import STRING
from sklo.text import one_line


def mend_text(job: Job, content: str) -> str | None:
    """None if an objection is to the whole."""
    objections = job.request.objections
    lacking = [name for name in job.artifact.sections if any(_names_section(found, name) for found in objections)]
    refused = dict.fromkeys(found.statement for found in objections if found.statement and found.statement in content)
    if len(lacking) + sum(found.statement in refused for found in objections) < len(objections):
        return None
    for statement in refused:
        if (mended := _mend_statement(job, content, statement)) is None:
            return None
        content = mended
    for name in lacking:
        if (statements := documents.section(job, noted := notes.take(job), name)) is None:
            return None
        heading = re.search(rf"^#+ .*{re.escape(name)}.*$", content, re.I | re.M)
        before, after = (
            (content[: heading.end()], content[heading.end() :]) if heading else (f"{content}\n## {name}", "")
        )
        rows = documents.bullets(statements or [documents.UNSUPPORTED])
        content = documents.with_footnotes(f"{before}\n\n{rows}{after}", noted)
    return content


def mend_value(job: Job, value: JsonValue) -> JsonValue:
    """None if an objection is to the whole, or to a place that isn't there."""
    for pointer in dict.fromkeys(found.pointer for found in job.request.objections):
        own = tuple(found for found in job.request.objections if found.pointer == pointer)
        focused = replace(job, request=job.request.model_copy(update={"objections": own}))
        try:
            old = resolve_pointer(value, pointer)
            prompt = questions.one_place(focused, pointer, old, _schema_at(job.schema, pointer))
            if not pointer or (new := job.ask(prompt).fields.get("value")) is None:
                return None
            set_pointer(value, pointer, new)
        except JsonPointerException:
            return None
    return value


def _mend_statement(job: Job, content: str, statement: str) -> str | None:
    """It is said again from its lines. Refused once more it is left out, but an event gives way to its own line."""
    paths = {line.path for line in job.excerpt.lines}
    claim = of_words(statement, Finder(paths.__contains__, lambda _: False, FILE_ENDINGS))
    spans = [(cited.path, first, last) for cited in claim.cited for first, last in cited.ranges]
    lines = [line for line in job.excerpt.lines if any(p == line.path and a <= line.number <= b for p, a, b in spans)]
    if not lines or statement.startswith("|"):
        return None
    when, words = moments.leading(re.sub(r"\[\^\w+]", "", claim.words))
    when = when if when and when in lines[0].text and THEN not in words else ""
    citations = [f"{line.path}:{line.number}" for line in lines[:8]]
    if not job.request.rewrites and (text := _said_again(job, words, [line.text for line in lines[:8]])):
        job.note(f'said again: "{one_line(words)}"')
        return content.replace(statement, f"{f'{when}: ' if when else ''}{text} ({', '.join(citations)}).")
    if when:
        job.note(f'quoted the evidence in place of: "{one_line(words)}"')
        return content.replace(
            statement, f"{when}: {notes.quoted(moments.leading(lines[0].text)[1])} ({citations[0]})."
        )
    if job.validator and _only_the_validator_objects(job, statement):
        job.note(f'kept for review, since it has no other wording that passes: "{one_line(words)}"')
        return content
    job.note(f'left out, since it was refused: "{one_line(words)}"')
    return _without(content, statement) or content.replace(statement, documents.UNSUPPORTED)


def _said_again(job: Job, statement: str, lines: list[str]) -> str | None:
    """A copy of the lines is no statement, and one that the validator refuses too is no better than the first."""
    answer = job.ask(document_questions.restate(job, lines, statement))
    text = one_line(answer.text, 600).removesuffix(".")
    is_copy = all(any(_within(one, line) for line in lines) for one in sentences(text))
    if answer.cut or is_copy or text == statement.removesuffix("."):
        return None
    if unfounded(text, [Passage(job.brief), *map(Passage, lines)]):
        return None
    return None if job.validator and is_supported(job.validator, f"{text}.", lines) is False else text


def _within(text: str, line: str) -> bool:
    return " ".join(excerpts.words(text)) in " ".join(excerpts.words(line))


def _only_the_validator_objects(job: Job, statement: str) -> bool:
    """A small one refuses most conclusions, true or not, so those are for the expert or a person."""
    return all(found.assertion == "validator" for found in job.request.objections if found.statement == statement)


def _without(content: str, statement: str) -> str | None:
    """The text without a list item, unless that is the last of its list."""
    item = rf"[-*] {re.escape(statement)}"
    shorter = re.sub(rf"^{item}\n(?=[-*] )|(?<=\S)\n{item}$", "", content, count=1, flags=re.M)
    return shorter if shorter != content else None


def _names_section(found: Violation, name: str) -> bool:
    return found.assertion == "sections" and repr(name) in found.message


def _schema_at(schema: JsonValue, pointer: str) -> JsonValue:
    for step in pointer.split("/")[1:]:
        inner = schema.get("properties") if isinstance(schema, dict) else None
        name = step.replace("~1", "/").replace("~0", "~")
        schema = (
            inner.get(name) if isinstance(inner, dict) else schema.get("items") if isinstance(schema, dict) else None
        )
    return schema if isinstance(schema, dict) else dict(STRING)
