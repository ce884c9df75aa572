import pytest

from sklo import settings
from sklo.config.model_names import name_in_ollama
from sklo.errors import SkloError
from sklo.services.models import settle
from sklo.services.notices import Notices
from sklo.testing import ScriptedModel, turn


def settled(others=(), **worker):
    return settle(settings.resolve({"goal": "Do it.", "roles": {"worker": worker}}, user={}), Notices(), others).roles


@pytest.fixture
def server():
    with ScriptedModel(embed=[], chat=[]) as model:
        yield model


def test_a_model_on_the_users_ollama_is_found_for_every_role(server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
    roles = settled()
    assert {(role.provider, role.endpoint, role.model) for name, role in roles if name != "expert"} == {
        ("ollama", server.url, "scripted-chat")
    }


def test_a_model_that_runs_elsewhere_or_only_embeds_is_never_chosen(server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    remote = [{"name": "alias", "remote_host": "https://models.example"}, {"name": "big:120b-cloud"}]
    server.pages["/api/tags"] = {"models": [*remote, {"name": "small"}]}
    assert settled().worker.model == "small" and settled(model="alias").worker.model == "alias"
    server.pages["/api/show"] = {"capabilities": ["embedding"]}
    with pytest.raises(SkloError, match="No model is configured"):
        settled()
    server.pages["/api/tags"] = {"models": remote[:1]}
    with pytest.raises(SkloError, match="Name one"):
        settled(endpoint=server.url)


async def test_the_summary_names_the_host_that_got_the_runs_text(sklo):
    layer = sklo.layer([turn("complete")], provider="ollama")
    sklo.model.pages["/api/show"] = {"remote_host": "https://models.example:443"}
    await sklo.runs.start(settings.resolve(layer), sklo.id)
    assert (await sklo.wait()).sent_to == ("models.example",)
    assert "left this machine, for models.example" in sklo.cli("status", sklo.id).stdout


def test_a_local_openai_server_is_found(server):
    worker = settled([f"{server.url}/v1"], model="scripted-chat").worker
    assert (worker.provider, worker.endpoint) == ("openai", f"{server.url}/v1")


def test_the_default_model_is_not_downloaded_unasked():
    with pytest.raises(SkloError, match="Pass --model"):
        settled()


def test_a_server_with_several_models_needs_one_named(server):
    with pytest.raises(SkloError, match="scripted-embed, scripted-chat"):
        settled(endpoint=f"{server.url}/v1")


def test_a_model_that_ollama_cant_download_is_reported_in_its_words(server):
    server.pages["/api/pull"] = {"error": "file does not exist"}
    with pytest.raises(SkloError, match="can't download nonesuch: file does not exist"):
        settled(endpoint=server.url, model="nonesuch")


@pytest.mark.parametrize(("content", "words"), [(None, "There is no file"), (b"version https://git-lfs", "not a GGUF")])
def test_a_bad_weights_file_is_refused_before_anything_starts(tmp_path, content, words):
    if content:
        (tmp_path / "small.gguf").write_bytes(content)
    with pytest.raises(SkloError, match=words):
        settled(model=str(tmp_path / "small.gguf"))


def test_a_servers_own_name_for_a_model_may_end_in_gguf(server):
    server.pages["/v1/models"] = {"data": [{"id": "small.gguf"}]}
    assert settled([f"{server.url}/v1"], model="small.gguf").worker.model == "small.gguf"


def test_a_weights_file_is_found_from_its_run_file_and_imported_only_once(tmp_path, server):
    (tmp_path / "blob").write_bytes(b"GGUF")
    (tmp_path / "Small v2.gguf").symlink_to("blob")
    (tmp_path / "run.toml").write_text('[roles.worker]\nmodel = "./Small v2.gguf"')
    model = settings.run_file(tmp_path)["roles"]["worker"]["model"]
    server.pages["/api/tags"] = {"models": [{"name": name_in_ollama(model)}]}
    assert settled(endpoint=server.url, model=model).worker.model.startswith("small-v2:gguf-")
