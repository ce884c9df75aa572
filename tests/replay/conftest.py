import io
import subprocess
import sys
import tarfile

import pytest

from tests.durability.conftest import workers as workers
from tests.harness import ROOT

RELEASE = "ef46005"
"""The commit of 0.1.0."""


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """The variables under which this interpreter runs the released Sklo."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout doesn't have the commit {RELEASE}")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder)
    return {"PYTHONPATH": str(folder)}


@pytest.fixture
def start_old_worker(workers, release, monkeypatch):
    async def start():
        with monkeypatch.context() as patch:
            patch.setattr("tests.harness.WORKER_COMMAND", (sys.executable, "-P", "-m", "worker"))
            await workers.start("old", **release)
        assert '"version": "0.1.0"' in workers.log("old")

    return start
