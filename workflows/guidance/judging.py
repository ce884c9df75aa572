"""A verdict from a model too weak to give one: a narrow question for each value, and no objection without a quote.

Asked for a reason and a verdict at once, such a model refuses everything, so that no run could complete.
"""

from pydantic import JsonValue

from sklo import jsontext
from sklo.history.protocol import Issue
from sklo.text import one_line
from workflows.guidance import drafting, fields, questions
from workflows.guidance.choosing import same
from workflows.guidance.evidence import occurs, words
from workflows.guidance.job import Draft, Job

LARGEST_FILE = 2000


def can_judge(job: Job, content: str) -> bool:
    """Whether a file is one that narrow questions cover whole: a flat object or a short text, drawn from inputs."""
    assert job.artifact
    if job.artifact.is_json:
        flat = _fields(job, content)
        return bool(job.evidence.lines and flat and Draft(content).fields.keys() <= flat.keys())
    return drafting.is_brief(job)


async def issues(job: Job, content: str) -> list[Issue] | None:
    """What the validator can show to be wrong with a file. None if it answered a question with neither yes nor no."""
    assert job.artifact
    flat = _fields(job, content) if job.artifact.is_json else None
    job = await drafting.to_judge_by(job, flat or {}, Draft(content))
    found = []
    for name, value in Draft(content).fields.items() if flat else [("", content.strip())]:
        question = questions.is_it(job, name, flat[name], value) if flat else questions.is_text_right(job, content)
        answer = (await job.ask(question)).fields.get("answer")
        if answer not in ("yes", "no"):
            return None
        if answer == "no" and (issue := await _objection(job, flat, name, value)):
            found.append(issue)
    return found


def _fields(job: Job, content: str) -> questions.Fields | None:
    return fields.of(job.schema or fields.implied_by(Draft(content)))


async def _objection(job: Job, flat: questions.Fields | None, name: str, value: JsonValue) -> Issue | None:
    """It stands if the validator quotes a real line that holds something other than what the file says."""
    given = (await job.ask(questions.objection(job, name, flat[name] if flat else None, value))).fields
    quote, better = str(given.get("line", "")).strip(), given.get("right")
    line = next((line for line in job.evidence.lines if drafting.quotes(quote, line.text.strip())), None)
    is_new = not same(better, value) if flat else not set(words(str(better))) <= set(words(f"{value} {job.goal}"))
    answers = [jsontext.compact(value), jsontext.compact(better)]
    if not line or not is_new or not occurs(better, line.text):
        job.decided(
            fields.pointer(name), answers, answers[0], "the validator objects, but quotes nothing that bears it out"
        )
        return None
    problem = f"{line.path}:{line.number} says: {one_line(line.text)}"
    return Issue(artifact=job.path, problem=problem, fix=f"{name or 'The text'} should give {one_line(answers[1])}.")
