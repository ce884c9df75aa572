"""Guided turns: the runtime takes the steps that a weak model can't, and the model only writes content."""

import re

from sklo.events import GuidanceStarted, PlanCreated
from sklo.protocol import AgentTurn
from sklo.state import Claim, Repeats
from sklo.text import clip
from workflows import calls, planning, signals
from workflows.drafting import Drafter
from workflows.evidence import read_inputs
from workflows.runtime import Runtime

_FILE_NAME = re.compile(r"""[`"']([^`"'\n]{1,200}\.[A-Za-z]\w{0,5})[`"']|(?<![\w@:/.-])([\w*][\w./*-]*)""")
_WRITABLE = re.compile(r"[^*]+\.(?:json|md|txt|csv|tsv|ya?ml|toml|html|xml|ini|conf|cfg|log|rst|py|sh|sql)", re.I)
_VERB = re.compile(
    r"\b(?:(write|create|save|produce|generate|put|record|store|output|to|into)|read|from|using|of)\b", re.I
)


def take_over(run: Runtime, reason: str, *, only_if_owed: bool = False) -> bool:
    """Guides the rest of the run, if its config allows that and there is something to guide it to."""
    config, state = run.config, run.state
    allowed = config.guidance == "on" or (config.guidance == "auto" and "local" in config.sources("worker"))
    pointless = only_if_owed and not state.owed and not files_to_write(config.goal, ())
    if allowed and not state.guided and not pointless and not config.ask:
        state.guided, state.worker.repeats, state.worker.calls = True, Repeats(), []
        run.note(GuidanceStarted(reason=reason, turn=state.turn))
        return True
    return False


async def guided_turn(run: Runtime) -> Claim:
    state = run.state
    if not state.owed or not run.inputs:
        await _take_files_from_goal(run)
    evidence = await read_inputs(run)
    if targets := _targets(run):
        await signals.pass_gates(run)
    signals.empty_inbox(run)  # What people said is in every guided request.
    drafter = Drafter(run, evidence)
    if not targets:
        notes = await drafter.notes()
        memory = {} if run.on_last_step else {f"step {state.step + 1}": clip(notes, 1500)}
        return _claim(run, clip(notes, 4000), memory)
    for path in targets:
        outcome = await calls.make(run, state.worker, await drafter.write_call(run.config.artifact(path)))
        if not outcome.ok:
            state.heard = [*state.heard[-9:], f"Writing {path} failed. {clip(outcome.output.text, 2000)}"]
    return _claim(run, f"The runtime asked the model for {', '.join(targets)} and wrote what it gave.", {})


def _claim(run: Runtime, summary: str, memory: dict[str, str]) -> Claim:
    action = AgentTurn(action="complete" if run.on_last_step else "step_done", summary=summary, memory=memory)
    return Claim(reply=action, by="runtime")


def _targets(run: Runtime) -> list[str]:
    """The artifacts that this turn writes: those refused or not yet written, or all of the step's."""
    state = run.state
    due = state.owed if run.on_last_step else list(run.step.artifacts)
    return [path for path in due if path in state.faults or path not in state.written] or due


async def _take_files_from_goal(run: Runtime) -> None:
    """What the goal names is an input if it exists, and an artifact if the goal says to write it."""
    goal, state = run.config.goal, run.state
    existing = await planning.existing_files(run, tuple(name for _, name in file_names(goal)))
    artifacts = () if state.owed else files_to_write(goal, existing)
    inputs = () if run.inputs else tuple(name for name in existing if name not in (*artifacts, *state.owed))
    if inputs or artifacts:
        planning.adopt(
            run,
            PlanCreated(steps=tuple(state.steps), inputs=inputs, artifacts=artifacts, by="runtime", done=state.step),
        )


def file_names(goal: str) -> list[tuple[int, str]]:
    """Whatever in a text could be a path, with its position."""
    found = (
        (match.start(), (match[1] or match[2]).rstrip(".").removeprefix("./")) for match in _FILE_NAME.finditer(goal)
    )
    return [(position, name) for position, name in found if ("." in name or "/" in name) and ".." not in name]


def files_to_write(goal: str, existing: tuple[str, ...]) -> tuple[str, ...]:
    """The named files that don't exist yet; failing those, the ones that follow a word such as "write"."""
    named = [(at, name) for at, name in file_names(goal) if _WRITABLE.fullmatch(name) and not name.startswith("/")]

    def follows_writing_verb(position: int) -> bool:
        verbs = list(_VERB.finditer(goal, 0, position))
        return bool(verbs and verbs[-1][1])

    new = [(at, name) for at, name in named if name not in existing]
    chosen = [name for at, name in new if follows_writing_verb(at)] or [name for _, name in new]
    return tuple(dict.fromkeys(chosen or [name for at, name in named if follows_writing_verb(at)]))
