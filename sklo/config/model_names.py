"""A model's name as users write it, and as Ollama lists it."""

import re
from collections.abc import Collection, Iterable, Mapping
from hashlib import sha256
from pathlib import Path

from sklo.errors import SkloError

HUGGING_FACE = "hf:"
QUANTISATION = "q8_0"


def is_gguf(model: str) -> bool:
    """Ollama's own names for such a file have a colon."""
    return model.lower().endswith(".gguf") and ":" not in model


def weights_file(model: str) -> Path | None:
    return path if is_gguf(model) and (path := Path(model).expanduser().absolute()).is_file() else None


def name_in_ollama(model: str) -> str:
    if file := weights_file(model):  # A file that has changed is another model.
        stamp = sha256(f"{file.resolve()} {file.stat().st_size} {file.stat().st_mtime_ns}".encode()).hexdigest()
        return f"{re.sub(r'[^a-z0-9.]+', '-', file.stem.lower()).strip('-.')[:60] or 'model'}:gguf-{stamp[:8]}"
    if not model.startswith(HUGGING_FACE):
        return model
    if not re.fullmatch(r"\w[\w-]*/\w[\w.-]*", repository := model.removeprefix(HUGGING_FACE)):
        raise SkloError(f"{model!r} is not of the form hf:OWNER/REPO, such as hf:HuggingFaceTB/SmolLM2-1.7B-Instruct.")
    return f"{repository}:{'gguf' if model == gguf_build(model) else QUANTISATION}"


def gguf_build(model: str) -> str:
    """Where a publisher on Hugging Face keeps a model's GGUF files, by custom."""
    return model if model.lower().endswith("gguf") else f"{model}-GGUF"


def listed_as(listed: Collection[str], model: str) -> str | None:
    """A model's name in an Ollama that has it."""
    builds = [model, gguf_build(model)] if model.startswith(HUGGING_FACE) else [model]
    return next((name for name in map(name_in_ollama, builds) if is_listed(listed, name)), None)


def remote_host(name: str, *described: Mapping[str, object]) -> str | None:
    """Where Ollama passes a model's requests on to, by what it says of the model, or else by the name's tag."""
    said = next(filter(None, (description.get("remote_host") for description in described)), None)
    return str(said) if said else "ollama.com" if re.search(r":(?:.*-)?cloud$", name) else None


def is_listed(listed: Iterable[str], name: str) -> bool:
    return any(other.casefold() in (name.casefold(), f"{name.casefold()}:latest") for other in listed)


def ollama_template_fault(shown: Mapping[str, object]) -> str | None:
    """What a model's template leaves out, with the cure, by Ollama's /api/show."""
    template = shown.get("template")
    if not isinstance(template, str) or re.search("^RENDERER ", str(shown.get("modelfile")), re.MULTILINE):
        return None
    cure = "Use the model from Ollama's library, give it a TEMPLATE in a Modelfile, or serve it with llama-server."
    if re.fullmatch(r"\s*(?:\{\{\s*\.Prompt\s*}})?\s*", template):
        return f"is missing, so the model gets bare text with no roles and no tools. {cure}"
    if ".Tools" in template and ".ToolCalls" not in template:
        return f"drops the model's past calls, so it can't see what it did. {cure}"
    return None
