import json
from hashlib import sha256
from types import SimpleNamespace

import pytest

import sklo as api
from sklo import settings
from sklo.config.model_names import listed_as, name_in_ollama
from sklo.errors import SkloError
from sklo.services.importing import fetch, why_not_converted
from sklo.services.models import settle
from sklo.services.notices import Notices
from sklo.services.ollama import listed_models
from sklo.testing import Raw, ScriptedModel
from tests.harness import outcome


def test_a_hub_model_is_known_by_its_imported_name():
    assert listed_as(["owner/Repo:q8_0"], "hf:Owner/repo")
    assert listed_as(["qwen3:latest"], "qwen3")
    assert not listed_as(["qwen3:8b"], "qwen3")


@pytest.mark.parametrize("model", ["hf:repo", "hf:../x/y", "hf:a/b c", "hf:-a/b"])
def test_a_malformed_hub_name_is_refused(model):
    with pytest.raises(SkloError, match="hf:OWNER/REPO"):
        name_in_ollama(model)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Stands in for Hugging Face's client. Each file holds its own name."""
    repositories, downloaded = {"own/model": ["config.json", "model.safetensors"]}, []

    def download(repository, name):
        downloaded.append(name)
        (tmp_path / name).write_text(name)
        return tmp_path / name

    def info(repository, **_):
        return SimpleNamespace(siblings=[SimpleNamespace(rfilename=name, size=1) for name in repositories[repository]])

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("huggingface_hub.model_info", info)
    return repositories, downloaded


def test_an_ollama_that_converts_nothing_gets_the_publishers_gguf_or_no_download(hub):
    repositories, downloaded = hub
    with ScriptedModel() as server:
        server.pages |= {"/api/version": {"version": "0.34.1"}, "/api/create": {"status": "success"}}
        with pytest.raises(SkloError, match=r"0\.34\.1 no longer converts.*No weights were downloaded"):
            fetch(server.url, "hf:own/model", Notices())
        repositories["own/model-GGUF"] = [
            "mmproj-q8_0.gguf",
            "m-q8_0-00001-of-00002.gguf",
            "m-f16.gguf",
            "m-Q4_K_M.gguf",
        ]
        server.pages[f"/api/blobs/sha256:{sha256(b'm-Q4_K_M.gguf').hexdigest()}"] = Raw(b"", 201)
        name = fetch(server.url, "hf:own/model", Notices())
    assert set(downloaded) == {"config.json", "m-Q4_K_M.gguf"}
    assert name == listed_as([name], "hf:own/model") == "own/model-GGUF:gguf"


@pytest.mark.live
async def test_a_real_model_with_no_tool_support_is_guided_to_a_checked_file(sklo, ollama):
    """The model is far too small to be right, so a person answers whatever it is in doubt about."""
    lines = {"type": "array", "items": {"type": "object", "properties": {"count": {"enum": [1, 2, 3]}}}, "maxItems": 2}
    sklo.contract("order.v1", {"type": "object", "required": ["lines"], "properties": {"lines": lines}})
    (sklo.work / "mail.txt").write_text("Please send two boxes.\n")
    layer = {
        "goal": "Write the order.",
        "work_dir": str(sklo.work),
        "inputs": ["mail.txt"],
        "contracts": [str(sklo.root / "contracts")],
        "artifacts": [{"path": "order.json", "contract": "order.v1"}],
        "validation": "off",
        "roles": {"worker": {"endpoint": ollama.endpoint, "model": ollama.model, "prediction_limit": 100}},
    }
    await sklo.runs.start(settings.resolve(layer), sklo.id)
    run = api.Run(sklo.runs, await sklo.runs.open(sklo.id))
    if (report := await run.wait()).is_open:
        await run.review({"/lines": [{"count": 2}]})
        report = await sklo.wait()

    assert outcome(report) == "completed", report.error
    assert "lines" in json.loads((sklo.work / "order.json").read_text())
    assert [event["reason"] for event in await sklo.events("guidance.started")] == ["the model has no tool support"]
    assert report.metrics.prompt_tokens and report.metrics.tokens_per_second and not report.config.get("scripted")


@pytest.mark.live
def test_an_architecture_is_refused_by_its_config_alone(ollama):
    assert why_not_converted(ollama.endpoint, b'{"architectures": ["LlamaForCausalLM"]}') is None
    assert why_not_converted(ollama.endpoint, b'{"architectures": ["NovelForCausalLM"]}')


@pytest.mark.live
def test_a_gguf_file_is_imported(ollama, tmp_path):
    (weights := tmp_path / "tiny model.gguf").symlink_to(ollama.gguf)
    layer = {"goal": "Look.", "roles": {"worker": {"endpoint": ollama.endpoint, "model": str(weights)}}}
    model = settle(settings.resolve(layer), Notices()).roles.worker.model
    assert model.startswith("tiny-model:") and model in listed_models(ollama.endpoint)
