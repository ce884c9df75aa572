"""A real Ollama with a real, tiny model. The program and the model are installed once, beside the tests' Python."""

import asyncio
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from sklo.config import model_names
from sklo.services import importing
from sklo.services import ollama as ollamas
from sklo.services.notices import Notices
from tests.harness import PROGRAMS, free_port, installed, until

TINY = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
MODELS = PROGRAMS / "models"


@dataclass
class Ollama:
    endpoint: str
    model: str

    @property
    def gguf(self) -> Path:
        """The model's weights, which llama-server can load too."""
        manifest = next((MODELS / "manifests").glob(f"*/{self.model.replace(':', '/')}"))
        layer = next(layer for layer in json.loads(manifest.read_text())["layers"] if "model" in layer["mediaType"])
        return MODELS / "blobs" / layer["digest"].replace(":", "-")


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    program, endpoint = installed("ollama"), f"http://127.0.0.1:{free_port()}"
    variables = {"OLLAMA_HOST": endpoint, "OLLAMA_MODELS": str(MODELS), "OLLAMA_NO_CLOUD": "1"}
    with (tmp_path_factory.mktemp("ollama") / "log").open("w") as log:
        server = subprocess.Popen([program, "serve"], env=os.environ | variables, stdout=log, stderr=log)
        try:
            asyncio.run(until(lambda: ollamas.listed_models(endpoint) is not None))
            name = model_names.listed_as(ollamas.listed_models(endpoint), TINY)
            yield Ollama(endpoint, name or importing.fetch(endpoint, TINY, Notices()))
        finally:
            server.terminate()
            server.wait()
