"""Drafts an artifact from a weak model's answers to small questions.

drafting    which way a file is asked for, and which evidence (`excerpts`) the model is shown
fields      a flat object, field by field; `choosing` says which answers to believe
queries     a value from a table, by two of `typed_query`
counting    a count of the lines of a text that have one of its `marks`
documents   a document in cited statements, from `notes` on the evidence
mending     rewrites only what was refused
questions   the wording of all requests

Nothing here goes by a language's words: what a goal or a line means is the model's to say.
"""

import asyncio

from activities.inquiries.drafting import drafting, questions
from activities.inquiries.drafting.job import Doubt, Job
from activities.inquiries.excerpts import read_sources
from activities.inquiries.inquiry import Asker, Recorded, Unanswered
from activities.runtime.host import Host, Run
from activities.tools.workspace import ToolError
from sklo import jsontext
from sklo.contracts import Contract
from sklo.history.inquiries import Drafted, DraftRequest, GoalRead, Inquiry
from sklo.text import clip


async def draft(host: Host, request: DraftRequest) -> Drafted:
    run = host.run(request.setup)

    def work() -> Drafted:
        ask, mask = Recorded(host, run, "worker", request), run.credentials.mask
        try:
            job = _job(run, request, ask)
            if not request.artifact:
                return Drafted(answers=ask.head, answer=clip(drafting.short_answer(job), 4000))
            content = drafting.draft(job)
        except Unanswered as unanswered:
            return Drafted(answers=ask.head, question=unanswered.question)
        except ToolError as error:
            return Drafted(answers=ask.head, doubt=mask(str(error).rstrip(".")))
        decided = tuple(type(one).model_validate_json(mask(one.encode().decode())) for one in job.decisions)
        if isinstance(content, Doubt):
            return Drafted(answers=ask.head, doubt=mask(content.reason), decided=decided)
        arguments = jsontext.compact({"path": request.artifact.path, "content": mask(content).strip() + "\n"})
        body = host.store.body(arguments)
        return Drafted(answers=ask.head, arguments=body, decided=decided, computed=tuple(job.computed))

    return await asyncio.to_thread(work)


async def read_goal(host: Host, request: Inquiry) -> GoalRead:
    run = host.run(request.setup)

    def work() -> GoalRead:
        ask = Recorded(host, run, "worker", request)
        try:
            answers = (ask(questions.is_changed(run.setup.config.goal, name)).yes for name in request.sources)
            return GoalRead(answers=ask.head, only_reads=all(answer is False for answer in answers))
        except Unanswered as unanswered:
            return GoalRead(answers=ask.head, question=unanswered.question)

    return await asyncio.to_thread(work)


def _job(run: Run, request: DraftRequest, ask: Asker) -> Job:
    artifact, config = request.artifact, run.setup.config
    name = artifact.contract if artifact else None
    return Job(
        request=request,
        goal=config.goal,
        schema=Contract(name, run.setup.contracts[name]).inlined() if name else None,
        workspace=run.workspace,
        excerpt=read_sources(run.workspace, request.sources),
        ask=ask,
    )
