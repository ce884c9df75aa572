"""Gets a model into an Ollama: from its registry, from Hugging Face or from a GGUF file."""

import json
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import file_digest, sha256
from pathlib import Path

import httpx

from sklo.config import model_names
from sklo.config.model_names import HUGGING_FACE, QUANTISATION, name_in_ollama
from sklo.errors import SkloError
from sklo.services.notices import Notices
from sklo.services.ollama import client, get_json

_MODEL_FILES = re.compile(r"[^/]+\.(?:safetensors|json|model|jinja)|merges\.txt")
_NO_WEIGHTS = (2).to_bytes(8, "little") + b"{}"
"""A safetensors file with no tensors."""
_CONVERTS_BEFORE = (0, 34, 1)
_GGUF_BUILDS = ("q8_0", "q4_k_m", "")
"""In the order of preference."""


def fetch(endpoint: str, model: str, notices: Notices) -> str:
    """Gives the name that the model has there."""
    if model.startswith(HUGGING_FACE):
        name = _from_hub(endpoint, model, notices)
    elif file := model_names.weights_file(model):
        _create(endpoint, name := name_in_ollama(model), {"model.gguf": file}, notices)
    else:
        _pull(endpoint, name := model, notices)
    shown = get_json(f"{endpoint}/api/show", {"model": name}, seconds=30)
    if isinstance(shown, dict) and (fault := model_names.ollama_template_fault(shown)):
        notices.tell(f"Warning: the chat template of {model} {fault}")
    return name


def _pull(endpoint: str, model: str, notices: Notices) -> None:
    layers: dict[str, tuple[int, int]] = {}
    try:
        with (
            notices.progress(f"Downloading {model}") as advance,
            client(endpoint, 600) as http,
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


def _from_hub(endpoint: str, model: str, notices: Notices) -> str:
    """Has Ollama convert the safetensors if it can, and otherwise takes the GGUF build from the same publisher."""
    name, repository = name_in_ollama(model), model.removeprefix(HUGGING_FACE)
    if (build := model_names.gguf_build(model)) == model:
        _create(endpoint, name, _download(repository, _one_gguf(repository), notices), notices)
        return name
    sizes = {file: size for file, size in _listing(repository).items() if _MODEL_FILES.fullmatch(file)}
    if not any(file.endswith(".safetensors") for file in sizes):
        raise SkloError(f"{repository} has no safetensors weights. For GGUF files, use the name hf.co/{repository}.")
    config = _download(repository, {"config.json": 0}, Notices())["config.json"]
    if not (reason := why_not_converted(endpoint, config.read_bytes())):
        _create(endpoint, name, _download(repository, sizes, notices), notices, quantize=QUANTISATION)
        return name
    try:
        _one_gguf(build.removeprefix(HUGGING_FACE))
    except SkloError:
        raise SkloError(
            f"Ollama can't import {repository}, since {reason}, and {build} can't be had. No weights were downloaded. "
            "Use a GGUF build of it: --model hf:OWNER/REPO-GGUF, --model FILE.gguf, or its name in Ollama's library."
        ) from None
    notices.tell(f"Ollama can't import {repository}, since {reason}. Taking its publisher's {build} instead.")
    return _from_hub(endpoint, build, notices)


def why_not_converted(endpoint: str, config: bytes) -> str | None:
    """Has this very Ollama begin an import of config.json with no weights. It looks at the architecture first."""
    version = get_json(f"{endpoint}/api/version")
    version = str(version.get("version")) if isinstance(version, dict) else ""
    if tuple(map(int, re.findall(r"\d+", version)[:3])) >= _CONVERTS_BEFORE:
        return f"version {version} no longer converts safetensors"
    files = {"config.json": config, "model.safetensors": _NO_WEIGHTS}
    digests = {name: f"sha256:{sha256(data).hexdigest()}" for name, data in files.items()}
    with suppress(httpx.HTTPError), client(endpoint, 30) as http:
        for name, data in files.items():
            http.post(f"{endpoint}/api/blobs/{digests[name]}", content=data)
        answer = http.post(f"{endpoint}/api/create", json={"model": "sklo-trial", "files": digests}).text
        if refusal := re.search(r"unsupported architecture\W*(\w*)", answer):
            return f"its architecture is {refusal[1]}"
    return None


def _one_gguf(repository: str) -> dict[str, int]:
    """A whole model in one file, with its size. Parts of a split one and vision projectors are passed over."""
    sizes = _listing(repository)
    whole = [file for file in sizes if file.lower().endswith(".gguf") and not re.search(r"-of-\d|mmproj", file)]
    for build in _GGUF_BUILDS:
        if fitting := [file for file in whole if build in file.lower()]:
            return {(smallest := min(fitting, key=sizes.__getitem__)): sizes[smallest]}
    raise SkloError(f"{repository} has no model in one GGUF file. Download one yourself, and pass --model FILE.gguf.")


@contextmanager
def _reaching(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise SkloError(
            f"Can't download {repository} from Hugging Face: {error}\nCheck its name; a gated model needs HF_TOKEN."
        ) from None


def _listing(repository: str) -> dict[str, int]:
    import huggingface_hub as hub

    with _reaching(repository):
        listed = hub.model_info(repository, files_metadata=True).siblings or []
    return {file.rfilename: file.size or 0 for file in listed}


def _download(repository: str, sizes: Mapping[str, int], notices: Notices) -> dict[str, Path]:
    import huggingface_hub as hub
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    disable_progress_bars()
    blobs = Path(hub.constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "blobs")
    with _reaching(repository), notices.progress(f"Downloading {repository}") as advance:
        done = threading.Event()

        def watch() -> None:
            while not done.wait(0.3):
                with suppress(OSError):
                    advance(sum(path.stat().st_size for path in blobs.iterdir()), sum(sizes.values()) or None)

        threading.Thread(target=watch, daemon=True).start()
        try:  # One by one, since not every mirror lists a repository's tree.
            return {Path(file).name: Path(hub.hf_hub_download(repository, file)) for file in sizes}
        finally:
            done.set()


def _create(endpoint: str, name: str, files: Mapping[str, Path], notices: Notices, **options: str) -> None:
    digests = {}
    try:
        with notices.progress(f"Importing {name} into Ollama (once)"), client(endpoint, 3600) as http:
            for file, path in files.items():
                with path.open("rb") as content:
                    digests[file] = f"sha256:{file_digest(content, 'sha256').hexdigest()}"
                    content.seek(0)
                    if not http.head(blob := f"{endpoint}/api/blobs/{digests[file]}").is_success:
                        http.post(blob, content=content).raise_for_status()
            created = {"model": name, "files": digests, "stream": False, **options}
            if error := http.post(f"{endpoint}/api/create", json=created).json().get("error"):
                raise ValueError(error)
    except (OSError, httpx.HTTPError, ValueError) as error:
        raise SkloError(f"Ollama can't import {name}: {error}\nChoose a model that it supports.") from None
