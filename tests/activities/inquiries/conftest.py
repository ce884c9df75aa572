import json

import pytest

from activities.inquiries.drafting import files as drafting
from activities.inquiries.drafting.job import Job
from activities.inquiries.excerpts import read_sources
from activities.inquiries.inquiry import Answer
from activities.tools.workspace import Workspace
from sklo.config import Artifact, RunConfig
from sklo.history.inquiries import DraftRequest


@pytest.fixture
def draft(tmp_path):
    """Drafts on real files, with the model's answers given by a function. Gives the content, and keeps the slots."""

    def run(files, model, schema=None, path="out.json", rules=None, validator=None, expert=None, **request):
        goal, beside = request.pop("goal", "Find it."), request.pop("beside", ())
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        workspace = Workspace(RunConfig(goal=goal, work_dir=str(tmp_path), artifacts=beside), list(files))
        artifact = Artifact(path=path, contract="c" if schema else None, **(rules or {}))

        def asking(model):
            def ask(prompt):
                run.asked.append(prompt)
                reply = model(prompt)
                return (
                    reply
                    if isinstance(reply, Answer)
                    else Answer(reply if isinstance(reply, str) else json.dumps(reply))
                )

            return ask

        asked = DraftRequest(setup="", room_chars=8000, sources=tuple(files), artifact=artifact, **request)
        excerpt, others = read_sources(workspace, list(files)), (one and asking(one) for one in (validator, expert))
        drafted = drafting.draft(Job(asked, goal, schema, workspace, excerpt, asking(model), *others))
        run.slots = {slot.wanted.pointer: slot for slot in drafted.slots}
        run.doubts = {at: slot.settled.doubt for at, slot in run.slots.items() if slot.settled.doubt}
        return drafted.content

    run.asked = []
    return run
