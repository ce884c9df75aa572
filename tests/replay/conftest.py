import io
import os
import re
import shutil
import subprocess
import sys
import tarfile

import pytest

from sklo.upgrades.formats import FORMAT
from tests.durability.conftest import workers as workers
from tests.harness import ROOT

RELEASES = {"0.1.0": "ef46005", "0.2.0": "a63f48c"}
"""The commit of each."""
TODAY = "0.0.1"
"""Today's code, marked as of the format before, so that it is handed over as the next release will hand it over."""


def unpack(commit, folder):
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    if archive.returncode:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"This checkout lacks the released commit {commit}. Fetch the whole history: git fetch --unshallow")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder)


def copy_as_older(folder):
    for name in ("sklo", "workflows", "activities", "contracts"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "worker.py", folder)
    for path, name, value in (
        ("sklo/__init__.py", "__version__", f'"{TODAY}"'),
        ("sklo/upgrades/formats.py", "FORMAT", FORMAT - 1),
        ("sklo/upgrades/formats.py", "FORMAT_SINCE", (0, 0, 1)),
        ("sklo/history/state.py", "    format: int", FORMAT),  # Its states need no migration.
    ):
        (folder / path).write_text(re.sub(rf"(?m)^{name} = .*", f"{name} = {value}", (folder / path).read_text()))


@pytest.fixture(scope="session")
def releases(tmp_path_factory):
    """Gives the variables under which this interpreter runs an older Sklo."""
    root = tmp_path_factory.mktemp("releases")

    def variables(version):
        if not (folder := root / version).exists():
            copy_as_older(folder) if version == TODAY else unpack(RELEASES[version], folder)
        return {"PYTHONPATH": str(folder)}

    return variables


@pytest.fixture(params=[*RELEASES, TODAY], ids=[*RELEASES, "today"])
def version(request):
    return request.param


@pytest.fixture
def release(releases, version):
    return releases(version)


@pytest.fixture
def start_old_worker(workers, releases, version, monkeypatch):
    async def start(name="old", version=version):
        with monkeypatch.context() as patch:
            patch.setattr("tests.harness.WORKER_COMMAND", (sys.executable, "-P", "-m", "worker"))
            await workers.start(name, **releases(version))
        assert f'"version": "{version}"' in workers.log(name)

    return start
