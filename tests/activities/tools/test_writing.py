import gzip
import os

import pytest

from activities.tools.files.replacing import refuse_loss
from activities.tools.files.writing import apply, diff, edit_file, write_file
from activities.tools.workspace import ToolError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_edit_keeps_the_encoding_and_the_line_endings(work, scope, encoding, ending):
    (work / "a.ini").write_bytes(f"Größe prüfen{ending}old{ending}end{ending}".encode(encoding))
    change = edit_file(scope(), "a.ini", "prüfen\nold", "prüfen\nnew\nnewer")
    assert change.content == f"Größe prüfen{ending}new{ending}newer{ending}end{ending}".encode(encoding)


@pytest.mark.parametrize(
    ("content", "old", "new", "words"),
    [
        (b"a a", "a", "b", "2 times"),
        (b"a", "z", "b", "is not in"),
        (b"a", "", "b", "is not in"),
        (bytes(range(256)), "a", "b", "binary"),
        ("Größe prüfen".encode("cp1252"), "Größe", "размер", "can't hold that text"),
    ],
)
def test_an_edit_that_is_unclear_or_lossy_is_refused(work, scope, content, old, new, words):
    (work / "a").write_bytes(content)
    with pytest.raises(ToolError, match=words):
        edit_file(scope(), "a", old, new)


def test_a_write_makes_folders_and_keeps_permissions(work, scope):
    apply(write_file(scope(), "bin/go.sh", "one\n"), "tag")
    (work / "bin/go.sh").chmod(0o750)
    change = write_file(scope(), "bin/go.sh", "two\n")
    assert diff(change, "bin/go.sh").splitlines()[-2:] == ["-one", "+two"]
    apply(change, "tag")
    assert (work / "bin/go.sh").read_text() == "two\n" and (work / "bin/go.sh").stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("evidence.log", "an input"),
        ("sub/../alias", "an input"),
        (".git/hooks/pre-commit", "git's own"),
        ("vendor/.git/config", "git's own"),
        ("run.toml", "the run's config"),
        ("mcp.json", "the MCP config"),
        ("contracts/new.schema.json", "a contracts folder"),
        ("state/store/x", "Sklo's own state"),
        ("../beside", "outside the working folder"),
        ("sub/", "names a folder"),
    ],
)
def test_what_is_protected_cant_be_written(work, scope, monkeypatch, path, words):
    monkeypatch.setenv("SKLO_HOME", str(work / "state"))
    (work / "evidence.log").touch()
    (work / "alias").symlink_to("evidence.log")
    config = {"read_only": [f"{work}/run.toml"], "mcp_config": f"{work}/mcp.json", "contracts": [f"{work}/contracts"]}
    with pytest.raises(ToolError, match=words):
        write_file(scope(inputs=["evidence.log"], config=config), path, "text")


def test_an_edit_keeps_the_files_other_names_and_its_owner(work, scope):
    (file := work / "site.conf").write_text("port = 80\n")
    owner = (1234, 1234) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(file, *owner)
    apply(edit_file(scope(), "site.conf", "80", "8080"), "tag")
    os.link(file, work / "twin.conf")
    apply(edit_file(scope(), "site.conf", "8080", "81"), "tag")
    assert (file.stat().st_uid, file.stat().st_gid) == owner
    assert {path.name: path.read_text() for path in work.iterdir()} == dict.fromkeys(
        ["site.conf", "twin.conf"], "port = 81\n"
    )
    with pytest.raises(ToolError, match="is read-only: it is an input"):
        refuse_loss(guarded := scope(inputs=["twin.conf"]), edit_file(guarded, "site.conf", "81", "82"))


@pytest.mark.parametrize(
    "content", [gzip.compress(b"rent 500\n"), b"%PDF-1.4\n1 0 obj\n", bytes(range(256))], ids=range(3)
)
def test_text_never_replaces_a_binary_file(work, scope, content):
    (work / "lease").write_bytes(content)
    with pytest.raises(ToolError, match="no plain text"):
        refuse_loss(scope(), write_file(scope(), "lease", "rent 550\n"))


@pytest.mark.parametrize("text", ["DEBUG=1\n", "A=[redacted]\nB=[redacted]\n", "A={key}\nB=[redacted]\n", "A={key}\n"])
def test_no_write_takes_a_credential_out_of_a_file(work, scope, monkeypatch, text):
    monkeypatch.setenv("SOME_KEY", key := "sk-test-1b7e44c09d")
    (work / ".env").write_text(f"A={key}\nB={key}\nPASSWORD=the-only-copy\n")
    keyed = scope(config={"roles": {"worker": {"api_key_env": "SOME_KEY"}}})
    refuse_loss(keyed, edit_file(keyed, ".env", "PASSWORD", "DEBUG=1\nPASSWORD"))
    with pytest.raises(ToolError, match="real credential"):
        refuse_loss(keyed, write_file(keyed, ".env", text.format(key=key)))
