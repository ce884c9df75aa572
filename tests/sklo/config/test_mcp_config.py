import json

import pytest

from sklo.config.mcp_config import read_servers
from sklo.errors import SkloError

SECRET = "0a1b2c3d4e5f"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mcp.json"


def read(path, **entries):
    path.write_text(json.dumps({"mcpServers": entries}))
    return read_servers(str(path))


def test_a_file_from_another_client_is_read(path):
    written = """{"servers": {  // from an editor
        "db": {"type": "stdio", "command": "db", "args": ["--port", 5432], "env": {"DEBUG": true}, "alwaysAllow": []},
        "web": {"serverUrl": "https://example.com/mcp", "headers": null},
        "old": {"disabled": true}, "older": {"command": "x", "enabled": false},
    }}"""
    path.write_bytes(written.replace("\n", "\r\n").encode("utf-16"))
    db, web = read_servers(str(path)).values()
    assert (db.args, db.env, web.url) == (("--port", "5432"), {"DEBUG": "true"}, "https://example.com/mcp")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"mcpServers": {\n"a" 1}}', "line 2"),
        ('{"lab": {"command": "x"}}', "must look like"),
        ('{"mcpServers": {"lab": {"cmd": "x"}}}', 'needs either "command" or "url"'),
        ('{"mcpServers": {"lab": {"command": "x", "args": "-y"}}}', "args"),
        ('{"mcpServers": {"lab": {"url": "localhost:3000"}}}', "must be like"),
        ('{"mcpServers": {"lab": {"url": "http://[oops/mcp"}}}', "must be like"),
    ],
)
def test_a_broken_file_says_what_to_mend(path, text, words):
    path.write_text(text)
    with pytest.raises(SkloError, match=words):
        read_servers(str(path))


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "x", "env": {"ANYTHING": SECRET}},
        {"command": "x", "args": ["--api-key", SECRET, "serve"]},
        {"command": "x", "args": [f"--token={SECRET}"]},
        {"command": "x", "args": ["-e", f"DB_PASSWORD={SECRET}"]},
        {"command": "x", "args": [f"postgresql://me:{SECRET}@db/app"]},
        {"command": "x", "args": ["--header", f"Authorization: Bearer {SECRET}"]},
        {"url": "https://example.com/mcp", "headers": {"X-Key": SECRET}},
        {"url": f"https://example.com/mcp?key={SECRET}"},
    ],
)
def test_a_frozen_server_holds_no_credential_and_gets_it_back_on_the_worker(path, entry):
    server = read(path, lab=entry)["lab"]
    assert SECRET not in server.frozen().model_dump_json()
    assert server.frozen().thawed("lab", str(path)) == server


def test_variables_and_the_home_folder_are_resolved_on_the_worker(path, monkeypatch):
    entry = {"command": "~/bin/x", "args": ["${LAB_LEVEL:-info}"], "env": {"TOKEN": "${LAB_TOKEN}"}}
    frozen = read(path, lab=entry)["lab"].frozen()
    path.unlink()
    with pytest.raises(SkloError, match="needs the variable LAB_TOKEN"):
        frozen.thawed("lab", str(path))
    monkeypatch.setenv("LAB_TOKEN", SECRET)
    monkeypatch.setenv("HOME", "/home/ada")
    server = frozen.thawed("lab", str(path))
    assert (server.command, server.args, server.env) == ("/home/ada/bin/x", ("info",), {"TOKEN": SECRET})


def test_an_editors_variables_are_filled_in(path, monkeypatch):
    entry = {"command": "db", "args": ["${workspaceFolder}${/}data"], "env": {"KEY": "${input:db-key}"}}
    frozen = read(path, db=entry)["db"].frozen()
    assert frozen.variables == {"DB_KEY"}
    monkeypatch.setenv("DB_KEY", SECRET)
    server = frozen.thawed("db", str(path), "/srv/tides")
    assert (server.args, server.env) == (("/srv/tides/data",), {"KEY": SECRET})
