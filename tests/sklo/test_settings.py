from pathlib import Path

import pytest

from sklo import settings
from sklo.config.inputs import find_inputs
from sklo.contracts.registry import ContractRegistry
from sklo.errors import SkloError
from tests.harness import ROOT

GOAL = {"goal": "Do it."}


def roles(**given):
    return settings.resolve(GOAL, {"roles": given}, user={}).roles


def test_flags_outrank_the_file_the_profile_and_the_user_config():
    user = {
        "roles": {"worker": {"model": "user", "seed": 1, "temperature": 1, "context_size": 1000}},
        "profiles": {"laptop": {"model": "profile", "seed": 2, "temperature": 2}},
    }
    file = {"roles": {"worker": {"profile": "laptop", "model": "file", "seed": 3}}}
    worker = settings.resolve(GOAL, file, settings.assignments(["roles.worker.model=7"]), user=user).roles.worker

    assert (worker.model, worker.seed, worker.temperature, worker.context_size) == ("7", 3, 2, 1000)


def test_other_roles_inherit_the_connection_as_a_group_and_never_send_the_key_elsewhere():
    worker = {"endpoint": "http://a.test/v1", "model": "m", "api_key_env": "KEY", "context_size": 999, "seed": 1}
    same = roles(worker=worker).validator
    elsewhere = roles(worker=worker, validator={"endpoint": "http://b.test/v1"}).validator
    other = roles(worker=worker, validator={"provider": "anthropic"}).validator

    assert (same.provider, same.model, same.api_key_env, same.context_size, same.seed) == (
        "openai",
        "m",
        "KEY",
        999,
        None,
    )
    assert (elsewhere.model, elsewhere.api_key_env) == ("m", None)
    assert (other.model, other.api_key_env, other.context_size) == (None, "ANTHROPIC_API_KEY", None)


@pytest.mark.parametrize(
    ("layer", "says"),
    [
        ({"validaton": "off"}, "Did you mean 'validation'"),
        ({"roles": {"worker": {"temprature": 1}}}, "Did you mean 'temperature'"),
        ({"model": "m"}, "under [roles.worker]"),
        ({"budget": {"inputs": []}}, "above the first [table]"),
        ({"inputs": "a.txt"}, "a list"),
        ({"artifacts": ["../out.md"]}, "inside work_dir"),
        ({"artifacts": ["a.md", "./a.md"]}, "declared twice"),
        ({"required_signals": ["approve"]}, "reserved"),
        ({"tools": "no-tools", "roles": {"worker": {"tools": "no-mcp"}}}, "only narrow"),
        ({"roles": {"worker": {"api_key_env": "sk-123"}}}, "not the key itself"),
        ({"roles": {"worker": {"endpoint": "http://me:pw@a.test"}}}, "no credentials"),
        ({"roles": {"worker": {"profile": "none"}}}, "[profiles.none]"),
        ({"goal": " "}, "goal"),
    ],
)
def test_a_mistake_is_named_with_its_cure(layer, says):
    with pytest.raises(SkloError) as raised:
        settings.resolve(GOAL, layer, user={})
    assert says in str(raised.value) and "sk-123" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_run_file_works_however_it_was_saved(tmp_path, encoding):
    folder = tmp_path / "my runs"
    folder.mkdir()
    text = 'goal = "Résumé"\nvalidation = "OFF"\nwork_dir = \'a\\b\'\n[roles.worker]\nprompt_file = "p.txt"\n'
    (folder / "run.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    (folder / "p.txt").write_bytes("Soyez précis.".encode(encoding))
    config = settings.resolve(settings.run_file(folder), user={})

    assert (config.goal, config.validation, config.roles.worker.prompt) == ("Résumé", "off", "Soyez précis.")
    assert (config.work_dir, config.read_only) == (str(folder / "a" / "b"), (str(folder / "run.toml"),))


@pytest.mark.parametrize(
    ("data", "says"),
    [(b"#" * 1_000_001, "larger than 1 MB"), (b"goal = \xe2\x80\x9c", "straight")],
    ids=["large", "curly"],
)
def test_an_unusable_run_file_is_refused(tmp_path, data, says):
    (tmp_path / "run.toml").write_bytes(data)
    with pytest.raises(SkloError, match=says):
        settings.run_file(tmp_path)


def test_every_change_is_held_in_the_home_folder_unless_the_user_says_otherwise():
    at_home = {"work_dir": str(Path.home())}
    assert settings.resolve(GOAL, at_home, user={}).approval == "changes"
    assert settings.resolve(GOAL, at_home, {"approval": "risky"}, user={}).approval == "risky"


@pytest.mark.parametrize("run_file", sorted(ROOT.glob("examples/*/run.toml")), ids=lambda path: path.parent.name)
def test_an_example_finds_its_inputs_and_contracts_from_any_folder(run_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = settings.resolve(settings.run_file(run_file), user={})

    assert find_inputs(config) or "{item}" in config.goal, "a batch's inputs are its items"
    assert all(ContractRegistry(config.contracts).load(a.contract) for a in config.artifacts if a.contract)
