"""A model's name as users write it, and as Ollama lists it."""

import re
from collections.abc import Iterable

from sklo.errors import SkloError

HUGGING_FACE = "hf:"
QUANTISATION = "q8_0"


def name_in_ollama(model: str) -> str:
    if not model.startswith(HUGGING_FACE):
        return model
    if not re.fullmatch(r"\w[\w-]*/\w[\w.-]*", repository := model.removeprefix(HUGGING_FACE)):
        raise SkloError(f"{model!r} is not of the form hf:OWNER/REPO, such as hf:HuggingFaceTB/SmolLM2-1.7B-Instruct.")
    return f"{repository}:{QUANTISATION}"


def has_model(listed: Iterable[str], model: str) -> bool:
    wanted = name_in_ollama(model).casefold()
    return any(name.casefold() in (wanted, f"{wanted}:latest") for name in listed)
