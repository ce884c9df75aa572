from pathlib import Path

import pytest

from activities.tools.tool import Scope
from activities.tools.workspace import Workspace
from sklo.config import RunConfig


@pytest.fixture
def work(tmp_path) -> Path:
    (folder := tmp_path / "work dir").mkdir()
    return folder


@pytest.fixture
def scope(work):
    def make(inputs=(), chars=2000, seconds=60, sandboxed=False, read_only=False, config=None):
        workspace = Workspace(RunConfig(goal="Test.", work_dir=str(work), **config or {}), inputs)
        return Scope(workspace, chars, seconds, sandboxed, read_only)

    return make
