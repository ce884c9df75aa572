import io
import subprocess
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
