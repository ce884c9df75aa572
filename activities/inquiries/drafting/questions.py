"""The wording of drafting's requests. Those of one kind begin alike, so that a server reads that part once."""

import json
from collections.abc import Sequence

from pydantic import JsonValue

from activities.inquiries.drafting.document_questions import about_the_notes
from activities.inquiries.drafting.job import Job
from activities.inquiries.drafting.typed_query import Form
from activities.inquiries.excerpts import Excerpt
from activities.inquiries.inquiry import LONGEST_REPLY, ShortPrompt
from activities.inquiries.settling.readers import Readers
from activities.tools.tables import Shape
from sklo import jsontext
from sklo.contracts.wanted import Wanted
from sklo.history.schemas import STRING, array_of, object_of
from sklo.text import clip, one_line, paragraphs

_MEDIUM, _WORD = 1000, 8
_ROOM_TO_GROW = 600
"""Tokens. With one for each character of a file, a model may write it several times over, but not loop for long."""
_SCHEMA_CHARS = 4000
_MOST_ITEMS = 4
_NAMES_TOLD = 1000
_YES_OR_NO = "Answer yes or no."


def is_changed(goal: str, name: str) -> ShortPrompt:
    form = "Task: {}\nMust {} itself be edited?"
    examples = (
        (form.format("Find the oldest entry in a.csv and write it to b.txt.", "a.csv"), "no"),
        (form.format("Fix the typos in a.md and list them in b.txt.", "a.md"), "yes"),
    )
    return ShortPrompt(name, form.format(goal, name), None, _WORD, _YES_OR_NO, examples, "is_changed")


# Values and short texts


def whole(readers: Readers, path: str, root: Wanted, fields: Sequence[Wanted]) -> ShortPrompt:
    """All the fields at once, under as much of the contract as concerns them."""
    tokens = LONGEST_REPLY if any(field.properties or "array" in field.types for field in fields) else _MEDIUM
    if fields == [root] and root.types != {"array"}:
        request = f'According to the text, what is {root.with_form}? Reply in JSON as {{"answer": ...}}'
        return readers.prompt("whole", path, request, object_of(answer=root.schema), tokens)
    if fields == [root]:
        request = "\n".join(["Reply in JSON with a list of all entries:", *_rows_on(root.inside(0))])
        return readers.prompt("whole", path, request, root.schema, tokens)
    optional, forms = (field.name for field in fields if field.may_lack), {one.name: one.schema for one in fields}
    schema = root.schema if list(forms) == list(root.properties) else object_of(*optional, **forms)
    rows = (row for field in fields for row in _rows_on(field))
    return readers.prompt("whole", path, "\n".join(["Reply in JSON with these fields:", *rows]), schema, tokens)


def _rows_on(field: Wanted, depth: int = 0) -> list[str]:
    inner = field.inside(0) if "array" in field.types else field
    lacks = ", or null if the text doesn't give it" if field.types and Wanted(field.schema).allows(None) else ""
    deeper = (row for name in inner.properties for row in _rows_on(inner.inside(name), depth + 1))
    return [*([f"{'  ' * depth}- {field.name}: {field.with_form}{lacks}"] if field.name else []), *deeper]


def listed(readers: Readers, wanted: Wanted, chars: int) -> ShortPrompt:
    names = ", ".join(wanted.inside(0).properties)
    request = (
        f"According to the text, what is {wanted.subject}? Give one entry a line{names and f', with its {names}'}."
    )
    return readers.prompt("listed", f"{wanted.pointer}: in words", request, tokens=min(60 + chars, LONGEST_REPLY))


def unlisted(wanted: Wanted, names: Sequence[JsonValue]) -> str:
    have = clip(", ".join(map(str, names)), _NAMES_TOLD) or "nothing"
    return f"For {wanted.subject} I have: {have}. According to the text, which of these must be added?"


def short_text(readers: Readers, path: str, correction: str = "") -> ShortPrompt:
    request = (
        f'Reply in JSON. In "facts", list only the names, numbers and codes that my task asks {path} to give: '
        '"what" it asks for, and its "value" as the text has it. '
        "Then give that file's \"text\": short, in the language of my task, and with nothing that it doesn't ask for."
    )
    fact = object_of(what={**STRING, "maxLength": 80}, value={**STRING, "maxLength": 60})
    schema = object_of(facts=array_of(fact, maxItems=_MOST_ITEMS), text=STRING)
    return readers.prompt("short_text", path, f"{request} {correction}".strip(), schema, _MEDIUM)


def is_one_value(job: Job) -> ShortPrompt:
    form = "Task: {}\nIs {} to hold only a single name, code or number, and no sentence?"
    examples = (
        (form.format("Find the fastest runner in a.csv and put just her bib number in b.txt.", "b.txt"), "yes"),
        (form.format("Write a note in b.md that names the fastest runner and her time.", "b.md"), "no"),
        (form.format("Zhrň list.txt do dvoch viet v b.txt a uveď číslo zmluvy.", "b.txt"), "no"),
        (form.format("Wer hat laut a.txt Dienst? Schreib den Namen in b.txt.", "b.txt"), "yes"),
    )
    return ShortPrompt(job.path, form.format(job.brief, job.path), None, _WORD, _YES_OR_NO, examples, "is_one_value")


def whole_file(job: Job, existing: str = "") -> ShortPrompt:
    artifact, schema = job.artifact, job.schema
    rules = [
        *([f"Markdown with the headings: {', '.join(artifact.sections)}"] if artifact.sections else []),
        *(["cite evidence as path:line"] if artifact.cites_evidence else []),
        *(["the whole file, changed only where the task needs it"] if existing else []),
    ]
    if schema is not None and len(contract := jsontext.compact(schema)) <= _SCHEMA_CHARS:
        rules.append(f"JSON that meets this schema: {contract}")
    request = "\n".join([f"Reply with the content of {job.path} alone.", *(f"- {rule}" for rule in rules)])
    if job.notes:
        request = "\n".join([*job.refusals, request, "- short values, on one line"])
        return about_the_notes(job, job.notes, job.path, request, _bounded(schema), LONGEST_REPLY, "whole_file")
    any_json = {"anyOf": [{"type": "object"}, {"type": "array"}]} if artifact.is_json else None
    tokens = min(len(existing) + _ROOM_TO_GROW, LONGEST_REPLY) if existing else LONGEST_REPLY
    as_it_is = existing and f"{job.path} as it is now:\n```\n{existing.rstrip()}\n```"
    text = paragraphs(job.excerpt.shown(numbered=artifact.cites_evidence), as_it_is, job.task, request)
    return ShortPrompt(job.path, text, schema or any_json, tokens, kind="whole_file")


def _bounded(schema: JsonValue) -> JsonValue:
    """A small model that is asked for its own ideas never ends a list."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: _bounded(item) for key, item in schema.items()}
    is_open = schema.get("type") == "array" and int(str(schema.get("minItems", 0))) <= _MOST_ITEMS
    return {"maxItems": _MOST_ITEMS, **inner} if is_open else inner


def one_place(job: Job, place: str, old: JsonValue, schema: JsonValue) -> ShortPrompt:
    about = f"{job.path}: {place}"
    request = f'In {job.path}, {place} is now {clip(jsontext.compact(old), 2000)}. Reply in JSON with a better "value".'
    request = "\n".join([*job.refusals, request])
    return about_the_notes(job, job.notes, about, request, object_of(value=schema), _MEDIUM, "one_place")


def short_answer(job: Job) -> ShortPrompt:
    request = "Say in two sentences what you found."
    if job.notes:
        request = paragraphs(job.request.step, request)
        return about_the_notes(job, job.notes, "an answer", request, None, 80, "short_answer")
    return ShortPrompt("an answer", paragraphs(job.excerpt.shown(), job.task, request), tokens=200, kind="short_answer")


# Queries


def is_counted(job: Job, wanted: Wanted) -> ShortPrompt:
    form = "Task: {}\nWanted: {}\nIs it found by counting entries?"
    examples = (
        (form.format("How many doors in doors.txt are locked?", "number of locked doors"), "yes"),
        (form.format("Record the booking in note.txt.", "number of nights booked"), "no"),
        (form.format("Find the job that crashed in jobs.log.", "the job's name"), "no"),
        (form.format("Zisti z jazdy.txt, ktorá linka meškala najčastejšie.", "číslo linky"), "yes"),
        (form.format("Enter the order from the letter.", "how many boxes were ordered"), "no"),
    )
    system = f"You tell values that stand in a file from those found by counting its entries. {_YES_OR_NO}"
    text = form.format(job.goal, wanted.subject)
    return ShortPrompt(f"{wanted.pointer}: is it counted", text, None, _WORD, system, examples, "is_counted")


def sql(readers: Readers, wanted: Wanted, shape: Shape) -> ShortPrompt:
    columns = ", ".join([shape.position, *(column.sql for column in shape.columns)])
    request = (
        f"All rows are in the SQL table data({columns}). Write one query that gives {wanted.subject}. "
        "Reply with just the SQL, and nothing else."
    )
    return readers.prompt("sql", f"{wanted.pointer}: in SQL", request, tokens=80)


_QUERY_SYSTEM = """\
You turn a question about a table into a query. "where" keeps rows, and has only the conditions that the question \
states. "take" is what to do with those rows: value, first, last, next, previous, most frequent, highest, lowest, \
highest total, lowest total, count, count distinct, sum, average or difference. "of" is the column with the answer."""
_SHIPS = "A table of 30 rows, which begins:\nShip | Port | Crew | Cargo | Sailed\nVega | Oslo | 12 | 300 | May 4\n\n"
_QUERIES: tuple[tuple[str, str, list[tuple[JsonValue, str, str]], str, str], ...] = (
    ("how many ships are from Oslo", "Keep the rows of Oslo and count them.", [("Oslo", "Port", "=")], "count", "Ship"),
    ("which ship has the least cargo", "The row with the lowest Cargo.", [], "lowest/Cargo", "Ship"),
    ("how many sailors does the Vega have", "Read Crew in its row.", [("Vega", "Ship", "=")], "value", "Crew"),
    ("the ship listed after the Orion", "The row after Orion's.", [("Orion", "Ship", "=")], "next", "Ship"),
    ("how many ships are listed", "Count all rows.", [], "count", "Ship"),
    ("the port with the most ships", "The Port that most rows have.", [], "most frequent", "Port"),
    (
        "the total cargo of ships with at least 5 sailors",
        "Keep the rows with Crew of 5 or more, and add up Cargo.",
        [(5, "Crew", ">=")],
        "sum",
        "Cargo",
    ),
    ("the port of the last ship", "The last row.", [], "last", "Port"),
    (
        "how many did not sail in June",
        "Keep the rows without June and count them.",
        [("June", "Sailed", "lacks")],
        "count",
        "Ship",
    ),
    (
        "which carried more, the Vega or the Lyra",
        "Of those two rows, the one with the highest Cargo.",
        [("Vega", "Ship", "="), ("Lyra", "Ship", "=")],
        "highest/Cargo",
        "Ship",
    ),
)
"""A question, a plan, the filters, the operation with the column that it ranks by, and the answer's column."""


def _query_examples(*, with_plan: bool) -> tuple[tuple[str, str], ...]:
    examples: list[tuple[str, str]] = []
    for wanted, plan, filters, operation, of in _QUERIES:
        take, _, by = operation.partition("/")
        where = [{"value": value, "column": column, "test": test} for value, column, test in filters]
        taken = {"take": take, "by": by, "of": of} if by else {"take": take, "of": of}
        reply = {"plan": plan, "where": where, **taken} if with_plan else {**taken, "where": where}
        examples.append((f"{'' if examples else _SHIPS}Wanted: {wanted}", json.dumps(reply)))
    return tuple(examples)


def table(others: Excerpt, form: Form, sample: Sequence[Sequence[JsonValue]]) -> str:
    columns = form.shape.columns
    if form.shape.is_lines:
        rows = "\n".join(one_line(str(row[0]), 200) for row in sample)
        has = "\nThe column value has what is wanted of each line." if len(columns) > 1 else ""
        return f"A table of {form.shape.rows:,} rows, whose column text has lines such as:\n{rows}{has}"
    lines = [f"A table of {form.shape.rows:,} rows, which begins:", _rows([[c.name for c in columns], *sample])]
    for column in columns:
        if kinds := form.kinds(column):
            lines.append(f"{column.name} is one of: {one_line(', '.join(kinds), 200)}")
        elif column.kind == "text" and (named := form.named(column)):
            lines.append(f"{column.name} has, among others: {one_line(', '.join(named[:3]), 200)}")
    return paragraphs(clip(others.shown(), 4000), "\n".join(lines))


def _rows(rows: Sequence[Sequence[JsonValue]]) -> str:
    return "\n".join(" | ".join("" if cell is None else one_line(str(cell), 40) for cell in row) for row in rows)


def query(job: Job, wanted: Wanted, shown: str, form: Form, *, with_plan: bool) -> ShortPrompt:
    text, schema = paragraphs(shown, f"Task: {job.task}\nWanted: {wanted.subject}"), form.schema(with_plan=with_plan)
    examples = _query_examples(with_plan=with_plan)
    return ShortPrompt(f"{wanted.pointer}: a query", text, schema, 300, _QUERY_SYSTEM, examples, "query", weighed=True)
