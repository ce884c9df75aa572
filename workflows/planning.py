"""The run's steps: the fixed plan, the planner's, or the goal as its one step."""

from sklo.config import Step, workspace_path
from sklo.errors import RunError
from sklo.history.events import PlanCreated
from sklo.history.operations import SURVEY
from sklo.history.protocol import Plan, read_reply
from sklo.history.work import SurveyRequest
from sklo.text import clip
from workflows import endings, prompts, schemas
from workflows.dialogue import converse, text_of
from workflows.rounds import conversation
from workflows.runtime import Runtime, perform


async def plan(run: Runtime) -> None:
    config = run.config
    if config.steps:
        adopt(run, PlanCreated(steps=config.steps, by="config"))
    elif config.planning:
        planned = await _ask_planner(run)
        inputs = await existing_files(run, planned.inputs)
        adopt(run, PlanCreated(steps=planned.steps, inputs=inputs, artifacts=planned.artifacts, by="model"))
    else:
        run.state.steps = [Step(text=clip(config.goal, 500))]


def adopt(run: Runtime, planned: PlanCreated) -> None:
    """A plan adds checks and never removes one. No file becomes both an input and an artifact."""
    state = run.state
    named = [*planned.artifacts, *(path for step in planned.steps for path in step.artifacts)]
    state.owed = list(dict.fromkeys([*state.owed, *(path for path in named if path not in run.inputs)]))
    inputs = [path for path in planned.inputs if path not in run.inputs and path not in state.owed]
    state.inputs += inputs
    state.unread += inputs
    state.steps = [
        step.model_copy(update={"artifacts": tuple(path for path in step.artifacts if path in state.owed)})
        for step in planned.steps
    ]
    run.note(planned)


async def existing_files(run: Runtime, names: tuple[str, ...]) -> tuple[str, ...]:
    """The files that these paths or patterns name. One that names nothing could never be read, so it is dropped."""
    patterns = []
    for name in names[:100]:
        try:
            patterns.append(workspace_path(name))
        except ValueError:
            continue
    if not patterns:
        return ()
    request = SurveyRequest(setup=run.prepared.setup, patterns=tuple(patterns))
    return (await perform(SURVEY, request, "look for the files that the goal names")).files


async def _ask_planner(run: Runtime) -> Plan:
    talk = conversation(run, "planner")
    talk.transcript = talk.transcript.tell(prompts.brief(run.config, run.state, run.inputs))
    planned = await converse(run, talk, lambda result: read_reply(Plan, text_of(result)), lambda: schemas.PLAN)
    if planned is None:
        raise RunError("no_progress", endings.stalled("planner", "used up its rounds without giving a plan"))
    return planned
