"""The wording of the requests by which a document is drafted, and a plan is held to it."""

from collections.abc import Sequence

from activities.inquiries.drafting.job import Job
from activities.inquiries.excerpts import Excerpt
from activities.inquiries.inquiry import ASSISTANT, ShortPrompt
from sklo.history.schemas import array_of, object_of, one_of
from sklo.text import one_line, paragraphs

_WORD = 8
_YES_OR_NO = "Answer yes or no."
_ANSWER = object_of(answer=one_of(["yes", "no"]))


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
    return ShortPrompt(f"a line of {path}", f"{path}: {line}", None, 120, system, examples, kind="note")


def pick_lines(job: Job, part: Excerpt, number: int, most: int) -> ShortPrompt:
    request = f'Reply in JSON with the numbers of the "lines" that my task needs most: at most {most}, or none.'
    text = paragraphs(f"My task: {job.brief}", _numbered([line.text for line in part.lines]), request)
    schema = object_of(lines=array_of({"type": "integer"}, maxItems=most))
    return ShortPrompt(f"part {number}", text, schema, 60, ASSISTANT, kind="pick_lines")


def belongs(job: Job, line: str) -> ShortPrompt:
    text = f"My task: {_first_sentence(job)}.\nLine: {line}\nIs this line about what my task is about? {_YES_OR_NO}"
    return ShortPrompt(one_line(line, 60), text, None, _WORD, ASSISTANT, kind="belongs")


def about_the_notes(
    job: Job, notes: str, about: str, request: str, schema: object, tokens: int, kind: str
) -> ShortPrompt:
    text = paragraphs(f"My task: {job.brief}", f"My notes:\n{notes}", request)
    return ShortPrompt(about, text, schema, tokens, ASSISTANT, kind=kind)


def section_for_events(sections: Sequence[str]) -> ShortPrompt:
    return _which_section(sections, "lists the events in order of time", "section_for_events")


def question_behind(job: Job, name: str) -> ShortPrompt:
    """Given a mere heading, a small model retells its notes from the top. A question it answers."""
    form = "Task: {}.\nSection: {}"
    examples = (
        (form.format("Review the failed harvest", "Losses"), "What exactly was lost, and how much?"),
        (form.format("Vyšetri meškanie vlaku", "Príčina"), "Ktorá skoršia chyba meškanie spôsobila?"),
    )
    system = "Give the one short question that this section of a report answers."
    text = form.format(_first_sentence(job), name)
    return ShortPrompt(f"{job.path}: {name}, its question", text, None, 30, system, examples, kind="question_behind")


def section(job: Job, notes: str, name: str, question: str, refused: Sequence[str]) -> ShortPrompt:
    """Asked for statements in JSON, a small model copies notes that have nothing to do with the question."""
    request = (
        f"{question or f'Write {name or job.path}.'} Answer only that, in three short sentences with exact names, "
        "in the language of my task."
    )
    request = "\n".join([*(f"Refused: {reason}" for reason in refused), request])
    return about_the_notes(job, notes, f"{job.path}: {name}", request, None, 160, "section")


def which_note(job: Job, statement: str, notes: Sequence[str]) -> ShortPrompt:
    text = paragraphs(_numbered(notes), f'Statement: {statement}\nReply in JSON with the "line" that says this.')
    schema = object_of(line={"type": "integer", "minimum": 1, "maximum": len(notes)})
    return ShortPrompt(f"{job.path}: a citation", text, schema, 20, ASSISTANT, kind="which_note")


def restate(job: Job, lines: Sequence[str], statement: str) -> ShortPrompt:
    system = (
        "A statement said more than its evidence, or something else. You write it again as one short sentence that "
        "says only what the evidence says, in the same language, without times. Reply with that sentence alone."
    )
    form = "Evidence: {}\nStatement: {}"
    asked = form.format("09:12 gate=3 left open by=mkovac", "A thief left gate 3 open, against the rules.")
    text, examples = form.format("\n".join(lines), statement), ((asked, "mkovac left gate 3 open."),)
    return ShortPrompt(f"{job.path}: one statement", text, None, 120, system, examples, kind="restate")


def is_plan(job: Job, fields: Sequence[str]) -> ShortPrompt:
    request = f"Are they actions that are still to be taken? {_YES_OR_NO}"
    text = f"{job.path} lists entries with: {', '.join(fields)}.\n{request}"
    return ShortPrompt(job.path, text, _ANSWER, 20, ASSISTANT, kind="is_plan")


def section_for_findings(sections: Sequence[str]) -> ShortPrompt:
    return _which_section(sections, "lists what was found for certain", "section_for_findings")


def is_answered(job: Job, steps: Sequence[str], finding: str) -> ShortPrompt:
    request = f"Finding: {finding}\nDoes a step of the plan deal with this finding? {_YES_OR_NO}"
    text = paragraphs("\n".join(["The plan:", *(f"- {step}" for step in steps)]), request)
    return ShortPrompt(one_line(finding, 60), text, None, _WORD, ASSISTANT, kind="is_answered")


def was_stopped(event: str) -> ShortPrompt:
    text = f"Event: {event}\nDoes this say that something was denied or blocked? {_YES_OR_NO}"
    return ShortPrompt(one_line(event, 60), text, None, _WORD, ASSISTANT, kind="was_stopped")


def step_for(job: Job, finding: str, name: str, fields: Sequence[str], schema: object) -> ShortPrompt:
    request = (
        f"Finding: {finding}\nWhat must now be done{f' about {name}' if name else ''} to put this right? Reply in JSON "
        f"with one action, in plain words with exact names, and short values for: {', '.join(fields)}."
    )
    text = paragraphs(f"My task: {_first_sentence(job)}.", request)
    return ShortPrompt(f"{job.path}: one more step", text, schema, 250, ASSISTANT, kind="step_for")


def _which_section(sections: Sequence[str], does: str, kind: str) -> ShortPrompt:
    text = f"A document has the sections: {'; '.join(sections)}.\nWhich section {does}?"
    return ShortPrompt(f"the section that {does}", text, object_of(section=one_of(sections)), 60, ASSISTANT, kind=kind)


def _numbered(rows: Sequence[str]) -> str:
    return "\n".join(f"[{at}] {row}" for at, row in enumerate(rows, 1))


def _first_sentence(job: Job) -> str:
    return job.goal.partition(". ")[0].rstrip(".")
