import fcntl
import os
from contextlib import asynccontextmanager, suppress

import pytest
from hypothesis import settings
from temporalio.service import RPCError

from sklo.client.runs import Runs
from tests.harness import PROGRAMS, Driver, Stack, free_port, installed
from tests.live import ollama as ollama

settings.register_profile("sklo", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("sklo")

KEY = "sk-test-4f9a1c77e2b04d58"
"""The credential that the shared worker has in TEST_API_KEY."""
SIGNALLED_KEY = "sk-test-90be35d1a6c7f284"
"""Its second one, for a test that itself puts a key into history."""


@pytest.fixture(scope="session", autouse=True)
def temporal_on_path():
    PROGRAMS.mkdir(exist_ok=True)
    with (PROGRAMS / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.environ["PATH"] += os.pathsep + str(installed("temporal").parent)


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the state, the cluster or the model server of whoever runs it."""
    for name in [name for name in os.environ if name.startswith(("SKLO_", "TEMPORAL_", "OTEL_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SKLO_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("SKLO_PORT", str(free_port()))
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{free_port()}")


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("stack"), TEST_API_KEY=KEY, SIGNALLED_KEY=SIGNALLED_KEY) as stack:
        yield stack


@pytest.fixture
def own_stack(tmp_path_factory):
    """For a test that kills something."""
    with Stack(tmp_path_factory.mktemp("stack")) as stack:
        yield stack


@pytest.fixture
async def sklo(stack, tmp_path, monkeypatch):
    async with driving(stack, tmp_path, monkeypatch) as driver:
        yield driver


@pytest.fixture
async def fragile(own_stack, tmp_path, monkeypatch):
    """A driver on `own_stack`."""
    async with driving(own_stack, tmp_path, monkeypatch) as driver:
        yield driver


@asynccontextmanager
async def driving(stack, folder, monkeypatch):
    for name, value in stack.variables.items():
        monkeypatch.setenv(name, value)
    driver = Driver(folder, await Runs.connect())
    yield driver
    if "server" in stack.processes:
        with suppress(RPCError):
            await driver.runs.client.get_workflow_handle(driver.id).terminate()
    if driver.model:
        driver.model.close()
