"""What a plan or the goal adds to a run's checks: inputs, artifacts, contracts and gates."""

from sklo.config import workspace_path
from sklo.contracts.formats import format_of
from sklo.history.events import PlanCreated, Warned
from sklo.history.operations import SURVEY
from sklo.history.setup import Survey, SurveyRequest
from workflows import endings
from workflows.runtime import Runtime, perform


async def apply_named_contracts(run: Runtime) -> None:
    """A contract that the goal names is applied where only one file can be meant, and otherwise warned of."""
    state = run.state
    unapplied = [name for name in run.prepared.named_contracts if name not in state.contracts.values()]
    if len(unapplied) == 1:
        paths = state.owed or (await survey_goal(run)).absent
        if (
            len(open_paths := [path for path in paths if format_of(path, False) and not run.artifact(path).contract])
            == 1
        ):
            contracts = {open_paths[0]: unapplied.pop()}
            _amend(run, artifacts=tuple(open_paths), contracts=contracts)
    for name in unapplied:
        run.note(Warned(message=endings.contract_unapplied(name)))


async def take_files_from_goal(run: Runtime) -> None:
    """What the goal names is an artifact if it doesn't exist. A file that does is only ever read."""
    state, found = run.state, await survey_goal(run)
    artifacts = () if state.owed else found.absent
    others = (name for name in found.files if name not in state.written and name not in state.owed)
    if (inputs := () if run.inputs or run.config.checks else tuple(others)) or artifacts:
        _amend(run, inputs=inputs, artifacts=artifacts)


async def other_files(run: Runtime, most: int) -> tuple[str, ...]:
    """Some of the files that are there to be read."""
    request = SurveyRequest(setup=run.prepared.setup, listing=most)
    return tuple(
        name for name in (await perform(SURVEY, request, "list the files")).files if name not in run.state.owed
    )


async def survey_goal(run: Runtime) -> Survey:
    return await perform(SURVEY, SurveyRequest(setup=run.prepared.setup), "look for the files that the goal names")


def _amend(run: Runtime, **added: object) -> None:
    adopt(run, PlanCreated.model_validate({"steps": run.state.steps, "by": "runtime", "done": run.state.step, **added}))


def adopt(run: Runtime, planned: PlanCreated) -> None:
    """A plan adds checks and never removes one. No file becomes both an input and an artifact."""
    state = run.state
    named = [*planned.artifacts, *(path for step in planned.steps for path in step.artifacts)]
    state.owed = list(dict.fromkeys([*state.owed, *(path for path in named if path not in run.inputs)]))
    inputs = [path for path in planned.inputs if path not in run.inputs and path not in state.owed]
    state.inputs += inputs
    state.unread += inputs
    state.gates += [name for name in planned.signals if name not in run.gates]
    state.contracts |= planned.contracts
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
