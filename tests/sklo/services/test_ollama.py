import json
import os

import pytest

from sklo import settings
from sklo.config.model_names import has_model, name_in_ollama
from sklo.errors import SkloError
from sklo.services.models import settle
from sklo.services.notices import Notices
from sklo.services.ollama import check_architecture, listed_models
from tests.harness import installed, outcome


def test_a_hub_model_is_known_by_its_imported_name():
    assert has_model(["owner/Repo:q8_0"], "hf:Owner/repo")
    assert has_model(["qwen3:latest"], "qwen3")
    assert not has_model(["qwen3:8b"], "qwen3")


@pytest.mark.parametrize("model", ["hf:repo", "hf:../x/y", "hf:a/b c", "hf:-a/b"])
def test_a_malformed_hub_name_is_refused(model):
    with pytest.raises(SkloError, match="hf:OWNER/REPO"):
        name_in_ollama(model)


@pytest.mark.live
async def test_a_real_model_with_no_tool_support_is_guided_to_a_checked_file(sklo, ollama):
    """The model is far too small to be right, so the contract is one that its reply schema alone satisfies."""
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
    report = await sklo.wait()

    assert outcome(report) == "completed", report.error
    assert "lines" in json.loads((sklo.work / "order.json").read_text())
    assert [event["reason"] for event in await sklo.events("guidance.started")] == ["the model has no tool support"]
    assert report.metrics.prompt_tokens and report.metrics.tokens_per_second and not report.config.get("scripted")


@pytest.mark.live
def test_an_architecture_is_refused_by_its_config_alone(ollama):
    check_architecture(ollama.endpoint, "owner/repo", b'{"architectures": ["LlamaForCausalLM"]}')
    with pytest.raises(SkloError, match=r"architecture is NovelForCausalLM.*FILE\.gguf"):
        check_architecture(ollama.endpoint, "owner/repo", b'{"architectures": ["NovelForCausalLM"]}')


@pytest.mark.live
def test_a_gguf_file_is_imported(ollama, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(installed("ollama").parent), prepend=os.pathsep)
    (weights := tmp_path / "tiny model.gguf").symlink_to(ollama.gguf)
    layer = {"goal": "Look.", "roles": {"worker": {"endpoint": ollama.endpoint, "model": str(weights)}}}
    model = settle(settings.resolve(layer), Notices()).roles.worker.model
    assert model.startswith("tiny-model:") and model in listed_models(ollama.endpoint)
