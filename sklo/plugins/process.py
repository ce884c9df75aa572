"""The process in which plugins run, one for each call, so that a hang, a crash or an import stays out of the worker.

It reads a Job from standard input and prints an Answer.
"""

import inspect
import math
import os
import signal
import sys
import traceback
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, Literal, cast

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from sklo.errors import SkloError
from sklo.history.plugins import Plugin
from sklo.plugins import Artifact, Assertion, Tool, loading
from sklo.record import JsonObject, Record
from sklo.text import clip, well_formed

_MOST_VIOLATIONS = 1000
_SPARE_SECONDS = 5


class Job(Record):
    do: Literal["describe", "call", "assert"]
    plugins: tuple[Plugin, ...]
    work_dir: str
    seconds: float
    name: str = ""
    arguments: JsonObject | None = None


class Answer(Record):
    plugins: tuple[Plugin, ...] = ()
    texts: tuple[str, ...] = ()
    """A tool's one result, or an assertion's violations."""
    unloadable: str | None = None
    """Which plugin failed to load, and why."""
    failure: str | None = None
    """Why the function gave no result."""


def answer(job: Job) -> Answer:
    members: list[Tool | Assertion] = []
    described = []
    for plugin in job.plugins:
        try:
            plugin = loading.locate(plugin)
            own = [member for member in loading.load(plugin) if member not in members]
            members += own
            if job.do == "describe":
                described.append(loading.describe(plugin, own))
        except BaseException as error:
            return Answer(unloadable=f"The plugin {plugin.name} can't be loaded: {_explain(error, [plugin])}.")
    if job.do == "describe":
        return Answer(plugins=tuple(described))
    kind = Tool if job.do == "call" else Assertion
    try:
        member = next(m for m in members if isinstance(m, kind) and m.function.__name__ == job.name)
        arguments = job.arguments or {}
        texts = [_call(member, arguments)] if isinstance(member, Tool) else _assert(member, arguments)
        return Answer(texts=tuple(map(well_formed, texts)))
    except BaseException as error:
        return Answer(failure=_explain(error, job.plugins))


def _call(tool: Tool, arguments: JsonObject) -> str:
    adapter = TypeAdapter[Any](cast(Any, tool.function))
    result = _awaited(adapter.validate_python(arguments))  # Converts the arguments to their types, and calls it.
    if isinstance(result, str):
        return result
    if tool.effect == "writes":
        raise TypeError(f"a tool that writes must return the file's text, not {type(result).__name__}")
    return "" if result is None else to_json(result, fallback=str).decode()


def _assert(assertion: Assertion, arguments: dict[str, Any]) -> list[str]:
    found = _awaited(assertion.function(Artifact(**arguments)))
    if found is None:
        return []
    if not isinstance(found, Iterable):
        raise TypeError(f"an assertion must yield a text for each violation, not return {found!r:.50}")
    return [found] if isinstance(found, str) else [str(text) for text in islice(found, _MOST_VIOLATIONS)]


def _awaited(result: Any) -> Any:
    if not inspect.iscoroutine(result):
        return result
    import asyncio

    return asyncio.run(result)


def _explain(error: BaseException, plugins: Iterable[Plugin]) -> str:
    """The exception, and the last line of a plugin that it passed through."""
    if isinstance(error, SkloError):
        return str(error)
    said = str(error)
    if isinstance(error, ValidationError):
        said = "; ".join(f"{'.'.join(map(str, detail['loc']))}: {detail['msg']}" for detail in error.errors())
    files = {plugin.file for plugin in plugins}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in files]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return well_formed(clip(f"{type(error).__name__}: {said}".removesuffix(": "), 2000) + place)


def main() -> None:
    job = Job.model_validate_json(sys.stdin.buffer.read())
    signal.alarm(math.ceil(job.seconds) + _SPARE_SECONDS)  # Ends a hang even if the worker has died meanwhile.
    with os.fdopen(os.dup(1), "wb") as answers, Path(os.devnull).open("wb") as nowhere:
        for printed in (1, 2):
            os.dup2(nowhere.fileno(), printed)
        os.chdir(job.work_dir)
        answers.write(answer(job).encode())


if __name__ == "__main__":
    main()
