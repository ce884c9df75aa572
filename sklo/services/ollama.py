"""Sklo's own Ollama, and getting a model into any Ollama."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from sklo.config.model_names import HUGGING_FACE, QUANTISATION, name_in_ollama
from sklo.errors import SkloError
from sklo.home import home, ollama_port
from sklo.services.notices import Notices
from sklo.services.programs import program
from sklo.services.service import Service, answers, exclusively

_MODEL_FILES = re.compile(r"[^/]+\.(?:safetensors|json|model|jinja)|merges\.txt")


def own_endpoint() -> str:
    return f"http://127.0.0.1:{ollama_port()}"


def start_own(notices: Notices) -> str:
    service, port = Service("ollama"), ollama_port()
    with exclusively():
        if not answers(port) and not service.running():
            command = [str(program("ollama", notices)), "serve"]
            notices.tell(f"Starting Ollama on port {port}")
            own = {"OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_MODELS": str(home() / "models"), "OLLAMA_NO_CLOUD": "1"}
            service.start(command, str(port), {**os.environ, **own})
        service.await_ready(lambda: listed_models(own_endpoint()) is not None)
    return own_endpoint()


def get_json(url: str) -> Any:
    """A local server's answer, or None."""
    try:
        return httpx.get(url, timeout=3, trust_env=False, verify=url.startswith("https")).raise_for_status().json()
    except (httpx.HTTPError, ValueError):
        return None


def listed_models(endpoint: str) -> list[str] | None:
    """An Ollama's models, or None if no Ollama answers there."""
    try:
        return [str(model["name"]) for model in get_json(f"{endpoint}/api/tags")["models"] or ()]
    except (TypeError, KeyError):
        return None


def fetch(endpoint: str, model: str, notices: Notices) -> None:
    if model.startswith(HUGGING_FACE):
        _import(endpoint, model, _download(model.removeprefix(HUGGING_FACE), notices), notices)
    else:
        _pull(endpoint, model, notices)


def _pull(endpoint: str, model: str, notices: Notices) -> None:
    layers: dict[str, tuple[int, int]] = {}
    try:
        with (
            notices.progress(f"Downloading {model}") as advance,
            httpx.stream("POST", f"{endpoint}/api/pull", json={"model": model}, timeout=600, trust_env=False) as pull,
        ):
            for event in map(json.loads, filter(None, pull.iter_lines())):
                if "error" in event:
                    raise ValueError(event["error"])
                if "total" in event:
                    layers[event.get("digest", "")] = (event.get("completed", 0), event["total"])
                    advance(sum(done for done, _ in layers.values()), sum(total for _, total in layers.values()))
    except (httpx.HTTPError, ValueError) as error:
        raise SkloError(
            f"Ollama can't download {model}: {error}\nCheck its name and the network, or name one as hf:OWNER/REPO."
        ) from None


def _download(repository: str, notices: Notices) -> Path:
    import huggingface_hub as hub
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    disable_progress_bars()
    try:
        listed = hub.model_info(repository, files_metadata=True).siblings or []
        sizes = {file.rfilename: file.size or 0 for file in listed if _MODEL_FILES.fullmatch(file.rfilename)}
        if not any(name.endswith(".safetensors") for name in sizes):
            raise ValueError("it has no safetensors weights; for GGUF files, use the model name hf.co/OWNER/REPO")
        blobs = Path(hub.constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "blobs")
        with notices.progress(f"Downloading {repository}") as advance:
            done = threading.Event()

            def watch() -> None:
                while not done.wait(0.3):
                    advance(_bytes_in(blobs), sum(sizes.values()) or None)

            threading.Thread(target=watch, daemon=True).start()
            try:
                return Path(hub.snapshot_download(repository, allow_patterns=list(sizes)))
            finally:
                done.set()
    except Exception as error:
        raise SkloError(
            f"Can't download {repository} from Hugging Face: {error}\nCheck its name; a gated model needs HF_TOKEN."
        ) from None


def _bytes_in(folder: Path) -> int:
    try:
        return sum(path.stat().st_size for path in folder.iterdir())
    except OSError:
        return 0


@contextmanager
def _without_symlinks(snapshot: Path) -> Iterator[Path]:
    """Hugging Face's cache is made of symlinks, which Ollama refuses. Beside them, hard links take no space."""
    with tempfile.TemporaryDirectory(dir=snapshot.parents[1]) as folder:
        for file in filter(Path.is_file, snapshot.iterdir()):
            try:
                Path(folder, file.name).hardlink_to(file.resolve())
            except OSError:
                shutil.copyfile(file, Path(folder, file.name))
        yield Path(folder)


def _import(endpoint: str, model: str, snapshot: Path, notices: Notices) -> None:
    ollama = program("ollama", notices)
    with _without_symlinks(snapshot) as folder, notices.progress(f"Importing {model} into Ollama (once)"):
        (modelfile := folder / "Modelfile").write_text("FROM .\n")
        command = [str(ollama), "create", name_in_ollama(model), "-q", QUANTISATION, "-f", str(modelfile)]
        environment = {**os.environ, "OLLAMA_HOST": endpoint}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        reason = done.stderr.rpartition("Error:")[2].strip()[-500:]
        raise SkloError(f"Ollama can't import {model}: {reason}\nChoose a model of an architecture that it supports.")
