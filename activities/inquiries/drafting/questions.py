"""The wording of guided requests.

A small model is right most often when it is asked a plain question right after the text, and may answer in words. Its
mistakes differ from one wording to the next, so there are several ways to ask for the same thing. Requests of one kind
begin alike, so that a server reads that part once.
"""

import json
from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from activities.inquiries.drafting.job import Job
from activities.inquiries.drafting.typed_query import Form
from activities.inquiries.excerpts import Excerpt, Line
from activities.inquiries.inquiry import LONGEST_REPLY, ShortPrompt
from sklo import jsontext
from sklo.history.schemas import STRING, array_of, object_of, one_of
from sklo.text import clip, one_line, paragraphs

Field = Mapping[str, JsonValue]
Fields = Mapping[str, Field]
"""A flat contract's properties."""

_MEDIUM, _WORD = 1000, 8
_SCHEMA_CHARS = 4000
_MOST_ITEMS = 4
_ASSISTANT = "You are a helpful AI assistant."
_YES_OR_NO = "Answer yes or no."
_FORMATS = {"date": "YYYY-MM-DD", "time": "HH:MM:SS", "date-time": "YYYY-MM-DDTHH:MM:SS"}
"""A server forces these on a reply. A model that isn't told starts with the day, and is made to call that the year."""


def description(name: str, field: Field) -> str:
    if not name:
        return "the answer to my task"
    text = str(field.get("description") or field.get("title") or f"the {name.replace('_', ' ')} that my task asks for")
    text, choices = text.strip().rstrip(".?"), field.get("enum")
    text = text[:1].lower() + text[1:] if text[1:2].islower() else text
    if form := _FORMATS.get(str(field.get("format"))):
        text = text if form in text else f"{text}, as {form}"
    is_listed = isinstance(choices, list) and len(choices) < 13
    return f"{text}, one of: {', '.join(map(str, choices))}" if isinstance(choices, list) and is_listed else text


def pointer(name: str) -> str:
    return name and jsontext.pointer([name])


def search_words(job: Job, fields: Fields) -> str:
    return " ".join([job.brief, *(str(field.get("description") or name) for name, field in fields.items())])


def is_changed(goal: str, name: str) -> ShortPrompt:
    form = "Task: {}\nMust {} itself be edited?"
    examples = (
        (form.format("Find the oldest entry in a.csv and write it to b.txt.", "a.csv"), "no"),
        (form.format("Fix the typos in a.md and list them in b.txt.", "a.md"), "yes"),
    )
    return ShortPrompt(name, form.format(goal, name), None, _WORD, _YES_OR_NO, examples)


# Fields and short texts


def _about_the_text(job: Job, about: str, request: str, schema: object = None, tokens: int = 300) -> ShortPrompt:
    """The goal goes first. Between the text and the question it distracts."""
    text = paragraphs(f"My task: {job.goal}", job.excerpt.plain(), "\n".join([*job.remarks, request]))
    return ShortPrompt(about, text, schema, tokens, _ASSISTANT)


def _asking(name: str, field: Field) -> str:
    return f"According to the text, what is {description(name, field)}?"


def all_fields(job: Job, fields: Fields) -> ShortPrompt:
    rows = (f"- {name}: {description(name, field)}" for name, field in fields.items())
    return _about_the_text(job, job.path, "\n".join(["Reply in JSON with these fields:", *rows]), job.schema, _MEDIUM)


def in_a_sentence(job: Job, name: str, field: Field) -> ShortPrompt:
    request = f"{_asking(name, field)} Answer in one sentence."
    return _about_the_text(job, f"{job.path}: {name} in words", request, tokens=100)


def one_field(job: Job, name: str, field: Field, sentence: str = "") -> ShortPrompt:
    """From the evidence, or from nothing but a sentence that the model has given."""
    about, request = f"{job.path}: {name}", f'{_asking(name, field)} Reply in JSON as {{"answer": ...}}'
    schema = object_of(answer=one_of(["yes", "no"]) if field.get("type") == "boolean" else field)
    if sentence:
        return ShortPrompt(about, paragraphs(sentence, *job.remarks, request), schema, system=_ASSISTANT)
    return _about_the_text(job, about, request, schema)


def short_text(job: Job, correction: str = "") -> ShortPrompt:
    request = (
        f'Reply in JSON. In "values", copy from the text each name, number or code that my task wants in {job.path}. '
        "Then give that file's \"text\": short, in the language of my task, and with nothing that it doesn't ask for."
    )
    schema = object_of(values=array_of({**STRING, "maxLength": 60}, maxItems=6), text=STRING)
    return _about_the_text(job, job.path, f"{request} {correction}".strip(), schema, _MEDIUM)


def is_one_value(job: Job) -> ShortPrompt:
    form = "Task: {}\nIs {} to hold only a single name, code or number, and no sentence?"
    examples = (
        (form.format("Find the fastest runner in a.csv and put just her bib number in b.txt.", "b.txt"), "yes"),
        (form.format("Write a note in b.md that names the fastest runner and her time.", "b.md"), "no"),
        (form.format("Zhrň list.txt do dvoch viet v b.txt a uveď číslo zmluvy.", "b.txt"), "no"),
        (form.format("Wer hat laut a.txt Dienst? Schreib den Namen in b.txt.", "b.txt"), "yes"),
    )
    return ShortPrompt(job.path, form.format(job.brief, job.path), None, _WORD, _YES_OR_NO, examples)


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
        return _about_the_notes(job, job.notes, job.path, request, _bounded(schema), LONGEST_REPLY)
    any_json = {"anyOf": [{"type": "object"}, {"type": "array"}]} if artifact.is_json else None
    as_it_is = existing and f"{job.path} as it is now:\n```\n{existing.rstrip()}\n```"
    text = paragraphs(job.excerpt.shown(numbered=artifact.cites_evidence), as_it_is, job.task, request)
    return ShortPrompt(job.path, text, schema or any_json, LONGEST_REPLY)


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
    if job.notes:
        return _about_the_notes(job, job.notes, about, "\n".join([*job.refusals, request]), object_of(value=schema))
    return _about_the_text(job, about, request, object_of(value=schema), _MEDIUM)


def short_answer(job: Job) -> ShortPrompt:
    request = "Say in two sentences what you found."
    if job.notes:
        return _about_the_notes(job, job.notes, "an answer", paragraphs(job.request.step, request), None, 80)
    return ShortPrompt("an answer", paragraphs(job.excerpt.shown(), job.task, request), tokens=200)


# Counting


def is_counted(job: Job, name: str, field: Field) -> ShortPrompt:
    form = "Task: {}\nWanted: {}\nIs it found by counting entries?"
    examples = (
        (form.format("How many doors in doors.txt are locked?", "number of locked doors"), "yes"),
        (form.format("Record the booking in note.txt.", "number of nights booked"), "no"),
        (form.format("Find the job that crashed in jobs.log.", "its exit code"), "no"),
        (form.format("Zisti z jazdy.txt, koľko vlakov meškalo.", "počet meškajúcich vlakov"), "yes"),
        (form.format("Enter the order from the letter.", "how many boxes were ordered"), "no"),
    )
    system = f"You tell values that stand in a file from those found by counting its entries. {_YES_OR_NO}"
    return ShortPrompt(
        f"{job.path}: {name}", form.format(job.goal, description(name, field)), None, _WORD, system, examples
    )


def is_most_frequent(job: Job, name: str, field: Field) -> ShortPrompt:
    form = "Task: {}\nWanted: {}\nDoes it ask which one occurs most often?"
    examples = (
        (form.format("Which driver in trips.log was late the most?", "the driver"), "yes"),
        (form.format("Find the job that crashed in jobs.log.", "the job's name"), "no"),
        (form.format("Find the slowest request in web.log.", "its path"), "no"),
        (form.format("Zisti, ktorá linka meškala najčastejšie.", "číslo linky"), "yes"),
    )
    text = form.format(job.goal, description(name, field))
    return ShortPrompt(f"{job.path}: {name}", text, None, _WORD, _YES_OR_NO, examples)


def what_is_tallied(job: Job, name: str, field: Field) -> ShortPrompt:
    form = "Task: {}\nWanted: {}\nWhich entries have to be counted for each?"
    examples = (
        (form.format("Which driver in trips.log was late the most?", "the driver"), "late trips"),
        (form.format("Find the busiest gate in gates.log.", "its number"), "all passages"),
        (form.format("Zisti, ktorá linka meškala najčastejšie.", "číslo linky"), "meškania"),
    )
    text = form.format(job.brief, description(name, field))
    return ShortPrompt(f"{job.path}: {name}, what counts", text, None, 20, "Answer in a few words.", examples)


def words_to_count(
    job: Job, name: str, what: str, sample: Excerpt, marks: Sequence[str], picked: Sequence[Line]
) -> ShortPrompt:
    form = "{}\n\nChoices: {}\nTask: {}\nTo count: {}"
    doors = "door 1: locked\ndoor 2: open\ndoor 3: locked\ndoor 4: open"
    example = form.format(doors, '["locked", "open"]', "Check the doors.", "doors that are not locked")
    text = form.format(sample.plain(), json.dumps(marks, ensure_ascii=False), job.brief, what)
    text += "".join(f"\nIs this one of them? {line.text}" for line in picked)
    system = 'Lines will be counted. In "has", give the choice that a line has if it counts, and no other line has.'
    schema = object_of(has=array_of(one_of(marks), minItems=1, maxItems=2))
    return ShortPrompt(f"{job.path}: {name}", text, schema, 60, system, ((example, '{"has": ["open"]}'),))


def line_counts(job: Job, name: str, what: str, line: str) -> ShortPrompt:
    form = "To count: {}\nLine: {}"
    examples = (
        (form.format("locked doors", "# Doors"), "no"),
        (form.format("locked doors", "door 1: locked"), "yes"),
        (form.format("locked doors", "door 2: open"), "no"),
    )
    system = f"You say whether a line is one of those to be counted. {_YES_OR_NO}"
    text = form.format(f"{what} ({job.brief})", line)
    return ShortPrompt(f"{job.path}: {name}, one line", text, None, _WORD, system, examples)


def line_states(job: Job, name: str, field: Field, line: str, value: int) -> ShortPrompt:
    text = f"Line: {line}\nDoes this line itself say that {description(name, field)} is {value}? {_YES_OR_NO}"
    return ShortPrompt(f"{job.path}: {name}", text, None, _WORD, _ASSISTANT)


# Tables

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
    lines = [f"A table of {form.shape.rows:,} rows, which begins:", _rows([[c.name for c in columns], *sample])]
    for column in columns:
        if kinds := form.kinds(column):
            lines.append(f"{column.name} is one of: {one_line(', '.join(kinds), 200)}")
        elif column.kind == "text" and (named := form.named(column)):
            lines.append(f"{column.name} has, among others: {one_line(', '.join(named[:3]), 200)}")
    return paragraphs(clip(others.shown(), 4000), "\n".join(lines))


def _rows(rows: Sequence[Sequence[JsonValue]]) -> str:
    return "\n".join(" | ".join("" if cell is None else one_line(str(cell), 40) for cell in row) for row in rows)


def query(
    job: Job,
    name: str,
    field: Field,
    shown: str,
    schema: object,
    earlier: Sequence[Sequence[Sequence[JsonValue]]] | None,
) -> ShortPrompt:
    """`earlier` is None for the first query, and then has the rows kept by each of those that disagree.

    The queries themselves are left out, since the model would copy one.
    """
    doubted = [
        f"An earlier query may be wrong. It keeps {len(rows)} rows:\n{_rows(rows[:3])}" for rows in earlier or ()
    ]
    text = paragraphs(shown, *doubted, f"Task: {job.task}\nWanted: {description(name, field)}")
    examples = _query_examples(with_plan=earlier is not None)
    return ShortPrompt(f"{job.path}: {name}, a query", text, schema, 300, _QUERY_SYSTEM, examples)


# Documents


def note(job: Job, path: str, line: str) -> ShortPrompt:
    system = (
        "You explain one line of a log in one short, plain sentence: who did what, to what. Copy names, addresses, "
        f"paths and codes exactly. Add nothing that the line doesn't say. "
        f'Use the language of "{one_line(job.goal, 60)}"'
    )
    examples = (
        (
            "dock.log: weighd[77]: OK OUT gate 3:east -> truck TR-19 kg=412 plan=standard",
            "412 kg went out from gate 3 to truck TR-19, under the plan standard.",
        ),
        (
            "jobs.log: runner: ana : QUEUE=q2 ; AS=media ; JOB=/opt/bin/resize -w 80 logo -o /srv/small.png",
            "ana, acting as media, resized logo and saved it to /srv/small.png.",
        ),
    )
    return ShortPrompt(f"a line of {path}", f"{path}: {line}", None, 120, system, examples)


def pick_lines(job: Job, part: Excerpt, number: int, most: int) -> ShortPrompt:
    rows = "\n".join(f"[{at}] {line.text}" for at, line in enumerate(part.lines, 1))
    request = f'Reply in JSON with the numbers of the "lines" that my task needs most: at most {most}, or none.'
    schema = object_of(lines=array_of({"type": "integer"}, maxItems=most))
    return ShortPrompt(f"part {number}", paragraphs(f"My task: {job.brief}", rows, request), schema, 60, _ASSISTANT)


def _about_the_notes(
    job: Job, notes: str, about: str, request: str, schema: object, tokens: int = _MEDIUM
) -> ShortPrompt:
    return ShortPrompt(
        about, paragraphs(f"My task: {job.brief}", f"My notes:\n{notes}", request), schema, tokens, _ASSISTANT
    )


def section_for_events(sections: Sequence[str]) -> ShortPrompt:
    text = f"A document has the sections: {'; '.join(sections)}.\nWhich section lists the events in order of time?"
    return ShortPrompt("the section for events", text, object_of(section=one_of(sections)), 60, _ASSISTANT)


def question_behind(job: Job, name: str) -> ShortPrompt:
    """Given a mere heading, a small model retells its notes from the top. A question it answers."""
    form = "Task: {}.\nSection: {}"
    examples = (
        (form.format("Review the failed harvest", "Losses"), "What exactly was lost, and how much?"),
        (form.format("Vyšetri meškanie vlaku", "Príčina"), "Ktorá skoršia chyba meškanie spôsobila?"),
    )
    system = "Give the one short question that this section of a report answers."
    text = form.format(job.goal.partition(". ")[0].rstrip("."), name)
    return ShortPrompt(f"{job.path}: {name}, its question", text, None, 30, system, examples)


def section(job: Job, notes: str, name: str, question: str, refused: Sequence[str]) -> ShortPrompt:
    """Asked for statements in JSON, a small model copies notes that have nothing to do with the question."""
    request = (
        f"{question or f'Write {name or job.path}.'} Answer only that, in three short sentences with exact names, "
        "in the language of my task."
    )
    request = "\n".join([*(f"Refused: {reason}" for reason in refused), request])
    return _about_the_notes(job, notes, f"{job.path}: {name}", request, None, 160)


def restate(job: Job, lines: Sequence[str], statement: str) -> ShortPrompt:
    system = (
        "A statement said more than its evidence, or something else. You write it again as one short sentence that "
        "says only what the evidence says, in the same language, without times. Reply with that sentence alone."
    )
    form = "Evidence: {}\nStatement: {}"
    example = form.format("09:12 gate=3 left open by=mkovac", "A thief left gate 3 open, against the rules.")
    text = form.format("\n".join(lines), statement)
    return ShortPrompt(f"{job.path}: one statement", text, None, 120, system, ((example, "mkovac left gate 3 open."),))
