"""Sklo as others get it: a wheel and a plugin's wheel in an environment that knows nothing of this checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest

from sklo.services import embedded
from sklo.testing import call, turn, write
from tests.harness import DONE, ROOT, Driver

EXAMPLE = ROOT / "examples" / "library"
NOTE = "Riga is 16 m deep. Signed, the pilot.\n"
SCRIPT = [
    call("depth", port="Riga"),
    write("note.md", NOTE[:18]),
    DONE,
    write("note.md", NOTE),
    turn("complete", "Fits."),
]
KEYS = {
    "artifacts": [{"path": "note.md", "assertions": ["signed"]}],
    "roles": {"worker": {"provider": "harbour-gateway"}},
}


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Only the dependencies are borrowed. A folder that a .pth file adds has its own .pth files ignored."""
    folder = tmp_path_factory.mktemp("installed")
    venv.create(folder / "env", symlinks=True)
    [packages] = folder.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    for project in (ROOT, EXAMPLE / "harbour"):
        subprocess.run(
            [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=project, check=True
        )
    for wheel in folder.glob("*.whl"):
        with zipfile.ZipFile(wheel) as files:
            files.extractall(packages)
    return folder / "env"


@pytest.fixture
def app(environment, tmp_path):
    """A Temporal application whose folder has workflows.py, activities.py and worker.py."""
    driver = Driver(tmp_path, None)
    shutil.copytree(EXAMPLE / "app", tmp_path, dirs_exist_ok=True)

    def python(*words):
        command = [environment / "bin" / "python", *words]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=200)
        assert done.returncode == 0, done.stderr
        return done.stdout

    driver.python = python
    yield driver
    embedded.down()
    driver.model.close()


def test_a_packaged_plugin_works_from_the_api_and_must_keep_its_hash(app, environment):
    app.run_file([*SCRIPT, turn("wait", signal="GO"), call("depth", port="Riga")], **KEYS)
    [module] = environment.glob("lib/*/site-packages/sklo_harbour/__init__.py")
    source = module.read_text()
    printed = app.python("-c", "import sklo; print(sklo.__file__, sklo.run('run.toml').model_dump_json())")

    place, report = printed.split(" ", 1)
    assert place.startswith(str(environment)) and json.loads(report)["metrics"]["repairs"] == 1
    assert (app.work / "note.md").read_text() == NOTE and app.asked()[-1].tool_results[0] == "16"
    assert app.asked()[0].headers["x-harbour-pass"] == "guest"

    app.python("-c", "import sklo; sklo.run('run.toml', id='second', until_waiting=True)")
    try:
        module.write_text(source.replace("16", "61"))
        app.python("-P", "-m", "sklo", "signal", "second", "GO")
        with pytest.raises(AssertionError):
            app.python("-P", "-m", "sklo", "wait", "second")
    finally:
        module.write_text(source)
    error = json.loads(app.python("-P", "-m", "sklo", "trace", "second", "--json").splitlines()[-1])["error"]
    assert error["code"] == "tools_unavailable" and "has changed" in error["message"]


def test_a_run_is_the_child_of_a_workflow_that_gets_its_summary_and_artifacts(app):
    assert app.python("worker.py", json.dumps(app.layer(SCRIPT, **KEYS))) == f"Fits.\n{NOTE}\n"
