"""What a person can do on the Board. Each action is a form, checked, and the one thing that it does."""

import asyncio
import re
from abc import abstractmethod
from pathlib import Path

from sklo import settings
from sklo.batches.batches import open_batch
from sklo.board import preview
from sklo.board.library import Library
from sklo.board.view import Json
from sklo.client import changes, launch, reviews
from sklo.client.continuing import continue_run
from sklo.client.runs import Runs, checked_id
from sklo.config import RunConfig, Section
from sklo.errors import SkloError
from sklo.evals.evals import open_eval
from sklo.experiments.fork import fork
from sklo.services.notices import Notices
from sklo.trace.projection import Trace

_FIELDS = {
    "--set": "Settings",
    "--model": "Model",
    "--goal": "Goal",
    "--work-dir": "Folder",
    "--endpoint": "roles.worker.endpoint under Settings",
    "--contracts": "contracts under Settings",
    "work_dir": "Folder",
}
_NAMED = re.compile(rf"(?<!\S)({'|'.join(_FIELDS)})(?![\w/=-])")


class Action(Section):
    @abstractmethod
    async def perform(self, library: Library) -> Json: ...


class Steering(Action):
    run: str

    async def perform(self, library: Library) -> Json:
        async with library.view(self.run) as view:
            await self.steer(await library.runs(), view.trace)
            return {"id": view.trace.id}

    @abstractmethod
    async def steer(self, runs: Runs, trace: Trace) -> None: ...


class Signal(Steering):
    name: str
    granted: bool
    message: str = ""

    async def steer(self, runs: Runs, trace: Trace) -> None:
        await runs.decide_signal(trace, self.name, granted=self.granted, message=self.message)


class Approval(Steering):
    call_id: str
    granted: bool
    message: str = ""

    async def steer(self, runs: Runs, trace: Trace) -> None:
        await runs.decide_call(trace, self.call_id, approved=self.granted, message=self.message)


class Say(Steering):
    message: str

    async def steer(self, runs: Runs, trace: Trace) -> None:
        await runs.say(trace, self.message)


class Cancel(Steering):
    async def steer(self, runs: Runs, trace: Trace) -> None:
        await runs.cancel(trace)


class Undo(Action):
    run: str
    turn: int | None = None
    force: bool = False

    async def perform(self, library: Library) -> Json:
        async with library.view(self.run) as view:
            done = await changes.undo(await library.runs(), view.trace, self.turn, force=self.force)
        return done.model_dump(mode="json")


class CancelEval(Action):
    id: str

    async def perform(self, library: Library) -> Json:
        await (await open_eval(await library.runs(), self.id)).cancel()
        return {"id": self.id}


class CancelBatch(Action):
    id: str

    async def perform(self, library: Library) -> Json:
        await (await open_batch(await library.runs(), self.id)).cancel()
        return {"id": self.id}


class Launching(Action):
    """Getting services and models ready blocks for long, so it has a thread and a loop of its own."""

    async def perform(self, library: Library) -> Json:
        try:
            return await asyncio.to_thread(asyncio.run, self.launch())
        except SkloError as error:
            error.args = (in_the_forms_words(str(error)),)
            raise

    @abstractmethod
    async def launch(self) -> Json: ...


class Retry(Launching):
    run: str

    async def launch(self) -> Json:
        runs = await Runs.connect()
        reader = await runs.open(self.run)
        await launch.bring_back(reader.trace.prepared.config if reader.trace.prepared else None, Notices())
        await runs.retry(reader)
        return {"id": reader.trace.id}


class Answer(Launching):
    """A doubt's answer or a value's correction. It is JSON where that meets the contract, and otherwise text."""

    run: str
    address: str
    text: str
    corrects: bool = False
    """Whether it is meant to replace what a person gave."""

    async def perform(self, library: Library) -> Json:
        try:
            return await super().perform(library)
        finally:
            await library.queue.read(await library.runs(), self.run)

    async def launch(self) -> Json:
        runs = await Runs.connect()
        reader = await runs.open(self.run)
        if reader.trace.prepared and not await runs.workers(reader.task_queue):
            await launch.bring_back(reader.trace.prepared.config, Notices())
        await reviews.answer(runs, reader, {self.address: self.text}, typed=True, corrects=self.corrects)
        return {"id": reader.trace.id}


class RetryBatch(Launching):
    id: str

    async def launch(self) -> Json:
        await (await open_batch(await Runs.connect(), self.id)).retry(Notices())
        return {"id": self.id}


class Start(Launching):
    goal: str = ""
    work_dir: str = ""
    run_file: str = ""
    model: str = ""
    inputs: tuple[str, ...] = ()
    artifacts: tuple[str, ...] = ()
    sets: tuple[str, ...] = ()
    id: str = ""

    async def launch(self) -> Json:
        config, run_id = self._config(), checked_id(self.id) if self.id else None
        launch.check(config)
        launch.check_contracts(config)
        ready = await launch.get_ready(config, Notices())
        return {"id": await ready.runs.start(ready.config, run_id), "warnings": ready.warnings}

    def _config(self) -> RunConfig:
        """The Board has no current folder that a person knows of, so other paths start at the one that they name."""
        if not self.work_dir and not self.run_file:
            raise SkloError("Fill in Folder, or Run file.")
        if not self.goal.strip() and not self.run_file:
            raise SkloError("Fill in Goal, or Run file.")
        file = _full_path(self.run_file, "Run file") if self.run_file else None
        from_file = settings.run_file(file) if file else {}
        folder = _full_path(self.work_dir, "Folder") if self.work_dir else None
        beside = file if not file or file.is_dir() else file.parent
        base = folder or Path(str(from_file.get("work_dir", beside)))
        fields = {
            "goal": self.goal.strip(),
            "work_dir": str(base),
            "inputs": list(self.inputs),
            "artifacts": settings.artifacts(self.artifacts),
        }
        layer = settings.merge({key: value for key, value in fields.items() if value}, _settings(self.model, self.sets))
        return settings.resolve(from_file, settings.anchored(layer, base))


class Preview(Start):
    """The same form, resolved and checked. Nothing starts."""

    async def launch(self) -> Json:
        shown = preview.preview(self._config())
        return shown | {"problem": in_the_forms_words(shown.get("problem", ""))}


class CheckModel(Start):
    async def launch(self) -> Json:
        return preview.model_check(self._config())


class Fork(Launching):
    run: str
    turn: int
    work_dir: str
    model: str = ""
    sets: tuple[str, ...] = ()

    async def launch(self) -> Json:
        runs, folder = await Runs.connect(), _full_path(self.work_dir, "Folder")
        layer = settings.anchored(_settings(self.model, self.sets), folder.parent)
        forked = await fork(runs, (await runs.open(self.run)).trace, self.turn, folder, layer, Notices())
        return {"id": forked.id, "warnings": forked.warnings}


class Continue(Launching):
    run: str
    goal: str
    artifacts: tuple[str, ...] = ()
    sets: tuple[str, ...] = ()

    async def launch(self) -> Json:
        runs = await Runs.connect()
        trace = (await runs.open(self.run)).trace
        added = {"artifacts": settings.artifacts(self.artifacts)} if self.artifacts else {}
        folder = Path(trace.prepared.config.work_dir if trace.prepared else "/")
        layer = settings.anchored(settings.merge(added, settings.assignments(self.sets)), folder)
        started = await continue_run(runs, trace, self.goal, layer, Notices())
        return {"id": started.id, "warnings": started.warnings}


def in_the_forms_words(message: str) -> str:
    """A message that was written for the command line, with the names of the form's fields."""
    message = message.replace("Pass --goal,", "Fill in Goal,").replace("Pass --model", "Set Model to")
    return _NAMED.sub(lambda found: _FIELDS[found[0]], message)


def _settings(model: str, sets: tuple[str, ...]) -> settings.Layer:
    return settings.assignments([f"roles.worker.model={model.strip()}", *sets] if model.strip() else sets)


def _full_path(text: str, what: str) -> Path:
    if not (text := text.strip().strip("\"'")).startswith(("/", "~")):
        raise SkloError(f"Give {what} as a full path, such as ~/work/task, not {text[:200]!r}.")
    return settings.absolute(text, Path("/"))


ACTIONS: dict[str, type[Action]] = {
    "signal": Signal,
    "approval": Approval,
    "say": Say,
    "cancel": Cancel,
    "answer": Answer,
    "retry": Retry,
    "start": Start,
    "preview": Preview,
    "check_model": CheckModel,
    "fork": Fork,
    "continue": Continue,
    "undo": Undo,
    "cancel_eval": CancelEval,
    "cancel_batch": CancelBatch,
    "retry_batch": RetryBatch,
}
