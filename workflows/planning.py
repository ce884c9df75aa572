"""The run's steps: the fixed plan, the planner's, or the goal as its one step."""

from sklo.config import Step
from sklo.errors import RunError
from sklo.history import schemas
from sklo.history.events import PlanCreated
from sklo.history.protocol import Plan, read_reply
from sklo.text import clip
from workflows import endings, prompts
from workflows.dialogue import converse, text_of
from workflows.plans import adopt, existing_files
from workflows.rounds import conversation
from workflows.runtime import Runtime


async def plan(run: Runtime) -> None:
    config = run.config
    if config.steps:
        adopt(run, PlanCreated(steps=config.steps, by="config"))
    elif config.planning:
        planned = await _ask_planner(run)
        inputs = await existing_files(run, planned.inputs)
        adopt(run, PlanCreated.of(planned, config.goal, run.prepared.named_contracts, inputs))
    else:
        run.state.steps = [Step(text=clip(config.goal, 500))]


async def _ask_planner(run: Runtime) -> Plan:
    talk = conversation(run, "planner")
    talk.transcript = talk.transcript.tell(prompts.brief(run.config, run.state, run.inputs))
    planned = await converse(run, talk, lambda result: read_reply(Plan, text_of(result)), lambda: schemas.PLAN)
    if planned is None:
        raise RunError("no_progress", endings.stalled("planner", "used up its rounds without giving a plan"))
    return planned
