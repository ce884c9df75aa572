import pytest

from sklo import settings
from sklo.errors import SkloError
from sklo.services.models import settle
from sklo.services.notices import Notices
from sklo.testing import ScriptedModel


def settled(others=(), **worker):
    return settle(settings.resolve({"goal": "Do it.", "roles": {"worker": worker}}, user={}), Notices(), others).roles


@pytest.fixture
def server():
    with ScriptedModel(embed=[], chat=[]) as model:
        yield model


def test_a_model_on_the_users_ollama_is_found_for_every_role(server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
    roles = settled()
    assert {(role.provider, role.endpoint, role.model) for _, role in roles} == {
        ("ollama", server.url, "scripted-chat")
    }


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
