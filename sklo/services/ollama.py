"""Sklo's own Ollama, and getting a model into any Ollama."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import httpx

from sklo.config.model_names import HUGGING_FACE, QUANTISATION, name_in_ollama, ollama_template_fault, weights_file
from sklo.errors import SkloError
from sklo.home import home, ollama_port
from sklo.proxies import proxy_for
from sklo.services.notices import Notices
from sklo.services.programs import program
from sklo.services.service import Service, answers, exclusively

_MODEL_FILES = re.compile(r"[^/]+\.(?:safetensors|json|model|jinja)|merges\.txt")
_NO_WEIGHTS = (2).to_bytes(8, "little") + b"{}"
"""A safetensors file with no tensors."""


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


def _client(url: str, seconds: float) -> httpx.Client:
    transport = httpx.HTTPTransport(proxy=proxy_for(url), verify=url.startswith("https"))
    return httpx.Client(transport=transport, timeout=seconds)


def get_json(url: str, body: object = None, seconds: float = 3) -> Any:
    """A server's answer, or None. With a body, it is asked by POST."""
    try:
        with _client(url, seconds) as http:
            return http.request("POST" if body else "GET", url, json=body).raise_for_status().json()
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
        with _without_symlinks(_download(endpoint, model.removeprefix(HUGGING_FACE), notices)) as folder:
            _import(endpoint, model, folder, notices, "-q", QUANTISATION)
    elif file := weights_file(model):
        _import(endpoint, model, file.resolve(), notices)
    else:
        _pull(endpoint, model, notices)
    shown = get_json(f"{endpoint}/api/show", {"model": name_in_ollama(model)}, seconds=30)
    if isinstance(shown, dict) and (fault := ollama_template_fault(shown)):
        notices.tell(f"Warning: the chat template of {model} {fault}")


def _pull(endpoint: str, model: str, notices: Notices) -> None:
    layers: dict[str, tuple[int, int]] = {}
    try:
        with (
            notices.progress(f"Downloading {model}") as advance,
            _client(endpoint, 600) as http,
            http.stream("POST", f"{endpoint}/api/pull", json={"model": model}) as pull,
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


def _download(endpoint: str, repository: str, notices: Notices) -> Path:
    import huggingface_hub as hub
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    disable_progress_bars()
    try:
        listed = hub.model_info(repository, files_metadata=True).siblings or []
        sizes = {file.rfilename: file.size or 0 for file in listed if _MODEL_FILES.fullmatch(file.rfilename)}
        if not any(name.endswith(".safetensors") for name in sizes):
            raise ValueError("it has no safetensors weights; for GGUF files, use the model name hf.co/OWNER/REPO")
        config = Path(hub.hf_hub_download(repository, "config.json"))
        check_architecture(endpoint, repository, config.read_bytes())
        blobs = Path(hub.constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "blobs")
        with notices.progress(f"Downloading {repository}") as advance:
            done = threading.Event()

            def watch() -> None:
                while not done.wait(0.3):
                    advance(_bytes_in(blobs), sum(sizes.values()) or None)

            threading.Thread(target=watch, daemon=True).start()
            try:
                for name in sizes:  # One by one, since not every mirror lists a repository's tree.
                    hub.hf_hub_download(repository, name, revision=config.parent.name)
                return config.parent
            finally:
                done.set()
    except SkloError:
        raise
    except Exception as error:
        raise SkloError(
            f"Can't download {repository} from Hugging Face: {error}\nCheck its name; a gated model needs HF_TOKEN."
        ) from None


def check_architecture(endpoint: str, repository: str, config: bytes) -> None:
    """Has this very Ollama begin an import of config.json with no weights. It looks at the architecture first."""
    files = {"config.json": config, "model.safetensors": _NO_WEIGHTS}
    digests = {name: f"sha256:{sha256(data).hexdigest()}" for name, data in files.items()}
    with suppress(httpx.HTTPError), _client(endpoint, 30) as http:
        for name, data in files.items():
            http.post(f"{endpoint}/api/blobs/{digests[name]}", content=data)
        answer = http.post(f"{endpoint}/api/create", json={"model": "sklo-trial", "files": digests}).text
        if refusal := re.search(r"unsupported architecture\W*(\w*)", answer):
            raise SkloError(
                f"Ollama can't import {repository}, whose architecture is {refusal[1]}, so its weights were not "
                "downloaded. Use a GGUF build of it: --model hf.co/OWNER/REPO-GGUF, --model FILE.gguf, or its name "
                "in Ollama's library."
            )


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


def _import(endpoint: str, model: str, weights: Path, notices: Notices, *options: str) -> None:
    ollama = program("ollama", notices)
    with tempfile.TemporaryDirectory() as folder, notices.progress(f"Importing {model} into Ollama (once)"):
        (modelfile := Path(folder, "Modelfile")).write_text(f'FROM "{weights}"\n')
        command = [str(ollama), "create", name_in_ollama(model), *options, "-f", str(modelfile)]
        environment = {**os.environ, "OLLAMA_HOST": endpoint}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        reason = done.stderr.rpartition("Error:")[2].strip()[-500:]
        raise SkloError(f"Ollama can't import {model}: {reason}\nChoose a model of an architecture that it supports.")
