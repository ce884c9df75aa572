"""The incident example on a scripted model that commits every known sin. `sklo demo` runs it."""

import json
import shutil
import tempfile
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sklo import settings
from sklo.config import Provider, RunConfig
from sklo.errors import SkloError
from sklo.home import bundled
from sklo.testing.model import ScriptedModel
from sklo.testing.replies import Reply, Request

EXAMPLE = bundled("examples/incident")


def scripts(seconds: float = 0) -> dict[str, Callable[[Request], Reply]]:
    """Each role's script, with each reply taking `seconds`."""
    written = tomllib.loads((EXAMPLE / "scripted" / "script.toml").read_text(encoding="utf-8"))
    return {role: _by_position([_reply(entry, seconds) for entry in entries]) for role, entries in written.items()}


def scripted_model(seconds: float = 0) -> ScriptedModel:
    return ScriptedModel(port=0, **scripts(seconds))


def config(model: ScriptedModel, work_dir: Path | None = None, provider: Provider = "openai") -> RunConfig:
    """The example's run on a fresh copy of its evidence."""
    work_dir = work_dir or Path(tempfile.mkdtemp(prefix="sklo-demo-"))
    if work_dir.exists() and any(work_dir.iterdir()):
        raise SkloError(f"{work_dir} is not empty. Name a new or an empty folder.")
    shutil.copytree(EXAMPLE / "evidence", work_dir, dirs_exist_ok=True, copy_function=shutil.copyfile)
    copy = {"work_dir": str(work_dir.resolve())}
    return settings.resolve(settings.run_file(EXAMPLE / "run.toml"), model.settings(provider), copy, user={})


def _by_position(replies: list[Reply]) -> Callable[[Request], Reply]:
    """Goes by the transcript and not by a count of requests, so that a request sent again gets the same reply."""

    def script(request: Request) -> Reply:
        given = sum(message["role"] == "assistant" for message in request.json["messages"])
        return replies[min(given, len(replies) - 1)]

    return script


def _reply(entry: dict[str, Any], seconds: float) -> Reply:
    calls = []
    for arguments in entry.get("calls", ()):
        if source := arguments.pop("content_from", None):
            arguments["content"] = (EXAMPLE / "scripted" / source).read_text(encoding="utf-8")
        calls.append((arguments.pop("name"), arguments))
    text = json.dumps(entry["says"]) if "says" in entry else ""
    return Reply(text=text, calls=calls, reasoning=entry.get("reasoning", ""), seconds=seconds)
