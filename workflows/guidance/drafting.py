"""An artifact's content: which evidence the model is shown, and in which way it is asked."""

from dataclasses import replace

from sklo.history.protocol import file_content
from workflows.guidance import fields, prose, questions, spotting
from workflows.guidance.evidence import Evidence, occurs
from workflows.guidance.job import Doubt, Draft, Job
from workflows.guidance.spotting import Spot

SEARCH_ABOVE_CHARS = 6000
"""Past this, a small model does better on what a search finds than on the whole, even if the whole fits."""
_FOUND_CHARS = 1200
_SHORTEST_QUOTE = 8


async def draft(job: Job) -> Draft | Doubt:
    flat = fields.of(job.schema)
    if not flat and not is_brief(job):
        return await _in_one_request(await _fitted(job))
    if from_a_spot := await _from_a_spot(job, flat or {}):
        return from_a_spot
    if narrowed := _searched(job, flat or {}):
        result = await _compared(narrowed, job.evidence)
        if isinstance(result, Draft) or job.evidence.size > job.room:
            return result
    return await _compared(await _fitted(job), job.evidence)


async def _from_a_spot(job: Job, flat: questions.Fields) -> Draft | None:
    """From the few lines that the goal is about, if the runtime can tell which and they hold all that is asked for."""
    if not (spot := _spot(job, flat)):
        return None
    job.decided("", [], None, spot.reason)
    result = await _compared(replace(job, evidence=spot.evidence), job.evidence)
    if isinstance(result, Draft) and _holds(spot, job, flat, result):
        return result
    job.decided("", [], None, "those lines don't settle it, so the model is shown more")
    return None


async def to_judge_by(job: Job, flat: questions.Fields, draft: Draft) -> Job:
    """The job with the evidence against which a draft is best checked."""
    if (spot := _spot(job, flat)) and _holds(spot, job, flat, draft):
        return replace(job, evidence=spot.evidence)
    return _searched(job, flat) or await _fitted(job)


def _spot(job: Job, flat: questions.Fields) -> Spot | None:
    found = None if job.is_corrected else spotting.spot(job, flat)
    return found if found and found.evidence.size <= _FOUND_CHARS else None


def _holds(spot: Spot, job: Job, flat: questions.Fields, draft: Draft) -> bool:
    """Where the lines lack a value, a model repeats another or makes one up."""
    copied = [value for name, value in draft.fields.items() if fields.is_copied(job, flat.get(name, {}))]
    return len(set(map(repr, copied))) == len(copied) and all(occurs(value, spot.evidence.text) for value in copied)


async def notes(job: Job) -> str:
    """The answer to a step that owes no file."""
    return (await job.ask(questions.notes(await _fitted(job)))).text


def is_brief(job: Job) -> bool:
    """Whether the file is an answer from the inputs, which two drafts could agree on, and not a document."""
    artifact = job.artifact
    assert artifact
    is_document = artifact.sections or artifact.cites_evidence or artifact.contract
    return bool(job.evidence.lines) and not is_document and job.path.lower().endswith((".txt", ".md", ".json"))


async def _compared(job: Job, everything: Evidence) -> Draft | Doubt:
    """Asks in more than one way, and takes what the answers agree on."""
    assert job.artifact
    if flat := fields.of(job.schema):
        return await fields.settle(job, flat, await job.ask(questions.all_fields(job, flat)), everything)
    if not job.artifact.is_json:
        return await prose.settle(job)
    first = await _in_one_request(job)
    if flat := fields.of(implied := fields.implied_by(first)):
        return await fields.settle(replace(job, schema=implied), flat, first, everything)
    return first


async def _in_one_request(job: Job) -> Draft:
    assert job.artifact
    reply = await job.ask(questions.whole_file(job))
    return replace(reply, text=file_content(reply.text, is_json=job.artifact.is_json))


def _searched(job: Job, flat: questions.Fields) -> Job | None:
    """The job with only what a search finds, if its input is long and a few lines stand out."""
    is_long = job.evidence.size > min(SEARCH_ABOVE_CHARS, job.room)
    if not is_long or not (found := job.evidence.search(questions.query(job, flat), _FOUND_CHARS)):
        return None
    job.decided("", [], None, f"searched the input and kept {len(found.lines)} of {len(job.evidence.lines)} lines")
    return replace(job, evidence=found)


async def _fitted(job: Job) -> Job:
    """The job with evidence that fits a request. More than that is read in parts, and only real quotes are kept."""
    evidence = job.evidence
    if evidence.size <= job.room:
        return job
    quoted = []
    for number, part in enumerate(evidence.parts(job.room), 1):
        given = (await job.ask(questions.quotes(job, part, number))).fields.get("lines")
        texts = [str(quote).strip() for quote in given] if isinstance(given, list) else []
        quoted += [line for line in part.lines if any(quotes(quote, line.text.strip()) for quote in texts)]
    kept = next(evidence.only(quoted).parts(job.room))
    how = (
        f"the input doesn't fit at once; read in parts, {len(kept.lines)} of its {len(evidence.lines)} lines were kept"
    )
    job.decided("", [], None, how)
    return replace(job, evidence=kept)


def quotes(quote: str, line: str) -> bool:
    return bool(line) and (quote == line or (len(quote) >= _SHORTEST_QUOTE and quote in line))
