"""Drafts an artifact from a weak model's answers to small questions.

files       which way a file is asked for, and which evidence (`excerpts`, `fitting`) the model is shown
structures  a structured file, each of whose values is settled
queries     a value from a table or from a text's `lines`, by a `typed_query`
documents   a document in cited statements, from `notes` on the evidence, its `repeats` and its `links`
citing      finds the notes on which a statement rests
plans       holds a plan to the findings of such a document
mending     rewrites only what was refused
questions   the wording of the requests, with `document_questions`

Nothing here goes by a language's words: what a goal or a line means is the model's to say.
"""

import asyncio

from activities.inquiries.drafting import files, questions
from activities.inquiries.drafting.job import Job
from activities.inquiries.excerpts import read_sources
from activities.inquiries.inquiry import Recorded, Unanswered
from activities.runtime.host import Host, Run
from activities.tools.workspace import ToolError
from sklo import jsontext
from sklo.history.inquiries import Drafted, DraftRequest, GoalRead, Inquiry
from sklo.history.review import Calibration, Reviewable, Values
from sklo.text import clip

_MOST_DECISIONS = 50


async def draft(host: Host, request: DraftRequest) -> Drafted:
    run = host.run(request.setup)

    def work() -> Drafted:
        record, mask = Recorded(host, run, request), run.credentials.mask
        try:
            job = _job(run, request, record)
            if not request.artifact:
                return Drafted(answers=record.head, answer=clip(files.short_answer(job), 4000))
            drafted = _drafted(host, run, job, files.draft(job))
        except Unanswered as unanswered:
            return Drafted(answers=record.head, question=unanswered.question)
        except ToolError as error:
            return Drafted(answers=record.head, doubt=mask(str(error).rstrip(".")))
        return Drafted.model_validate_json(mask(drafted.model_copy(update={"answers": record.head}).encode().decode()))

    return await asyncio.to_thread(work)


def _drafted(host: Host, run: Run, job: Job, draft: files.Draft) -> Drafted:
    store, mask, slots = host.store, run.credentials.mask, draft.slots
    content, earlier = mask(draft.content).strip() + "\n", job.request.values
    new = [slot.recorded for slot in slots if not slot.settled.doubt]
    asked = {slot.wanted.pointer for slot in slots}
    kept = Values.model_validate_json(store.text(earlier)).values if earlier else ()
    values = Values(values=(*(value for value in kept if value.pointer not in asked), *new))
    file = Reviewable(
        artifact=job.artifact,
        content=store.body(content),
        is_draft=True,
        values=store.body(mask(values.encode().decode())) if slots else None,
    )
    return Drafted(
        arguments=store.body(jsontext.compact({"path": job.path, "content": content})),
        decided=(*job.decisions, *(slot.decided for slot in slots[:_MOST_DECISIONS])),
        file=file,
        revises=draft.revises,
        doubts=tuple(slot.doubt(job.path) for slot in slots if slot.settled.doubt),
    )


async def read_goal(host: Host, request: Inquiry) -> GoalRead:
    run = host.run(request.setup)

    def work() -> GoalRead:
        record = Recorded(host, run, request)
        ask = record.asking("worker")
        try:
            answers = (ask(questions.is_changed(run.setup.config.goal, name)).yes for name in request.sources)
            return GoalRead(answers=record.head, only_reads=all(answer is False for answer in answers))
        except Unanswered as unanswered:
            return GoalRead(answers=record.head, question=unanswered.question)

    return await asyncio.to_thread(work)


def _job(run: Run, request: DraftRequest, record: Recorded) -> Job:
    artifact, config = request.artifact, run.setup.config
    return Job(
        request=request,
        goal=config.goal,
        schema=run.schema(artifact) if artifact else None,
        workspace=run.workspace,
        excerpt=read_sources(run.workspace, request.sources),
        ask=record.asking("worker"),
        validator=record.asking("validator") if request.validates else None,
        expert=record.asking("expert") if config.roles.expert.model else None,
        threshold=run.setup.calibrations.get((artifact and artifact.contract) or "", Calibration()).threshold,
    )
