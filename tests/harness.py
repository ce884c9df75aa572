"""A real Temporal server, real worker processes, and a driver for one run on a scripted model."""

import asyncio
import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.service import RPCError, RPCStatusCode

from sklo import settings
from sklo.client.runs import Runs
from sklo.services.embedded import SERVER_FLAGS, WORKER_COMMAND
from sklo.services.notices import Notices
from sklo.services.programs import program
from sklo.services.service import answers
from sklo.testing import ScriptedModel, turn
from sklo.trace.bodies import Bodies

ROOT = Path(__file__).parents[1]
PROGRAMS = Path(sys.prefix) / "programs"
"""Where tests keep the programs that they install."""
DONE = turn("complete")
TEXT = "# Findings\n\nThe spare key was used at night.\n"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def installed(name):
    return program(name, Notices(), PROGRAMS)


async def until(condition, seconds=90):
    """The first true value of `condition`, which may be async. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        value = condition()
        if value := await value if asyncio.iscoroutine(value) else value:
            return value
        await asyncio.sleep(0.05)
    raise AssertionError(f"still not true after {seconds} s")


async def expire_first_execution(driver, workflow_id):
    """Does what Temporal does once the namespace's retention has passed."""
    client = driver.runs.client
    first = (await client.get_workflow_handle(workflow_id).describe()).raw_info.first_run_id
    target = WorkflowExecution(workflow_id=workflow_id, run_id=first)
    request = DeleteWorkflowExecutionRequest(namespace=client.namespace, workflow_execution=target)
    await client.workflow_service.delete_workflow_execution(request)

    async def gone():
        try:
            await client.get_workflow_handle(workflow_id, run_id=first).describe()
        except RPCError as error:
            return error.status == RPCStatusCode.NOT_FOUND

    await until(gone, 150)


class Stack:
    """A Temporal server on a SQLite file, and workers, each a process that can be killed."""

    def __init__(self, folder, **variables):
        self.folder, self.port, self.processes = Path(folder), free_port(), {}
        self.home = self.folder / "home"
        self.variables = {"SKLO_HOME": str(self.home), "TEMPORAL_ADDRESS": f"127.0.0.1:{self.port}", **variables}

    def __enter__(self):
        self.start_server()
        self.start_worker()
        return self

    def __exit__(self, *_):
        for name in reversed(list(self.processes)):
            self.kill(name)

    def start_server(self):
        address = ["--headless", "--ip", "127.0.0.1", "--port", str(self.port), "--db-filename", "temporal.db"]
        self._spawn("server", [installed("temporal"), "server", "start-dev", *address, *SERVER_FLAGS])
        for _ in range(600):
            if answers(self.port) and self.temporal("workflow", "count").returncode == 0:
                return
            time.sleep(0.1)
        raise AssertionError(self.log("server"))

    def start_worker(self, name="worker", *flags, **variables):
        self._spawn(name, [*WORKER_COMMAND, *flags], **variables)

    def kill(self, name, number=signal.SIGKILL):
        process = self.processes.pop(name)
        if process.poll() is None:
            os.killpg(process.pid, number)
        return process.wait()

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def temporal(self, *words):
        command = [installed("temporal"), *words]
        return subprocess.run(command, env=os.environ | self.variables, capture_output=True, text=True, timeout=90)

    def _spawn(self, name, command, **variables):
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                command,
                cwd=self.folder,
                env=os.environ | self.variables | variables,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )


class Driver:
    """One run: its folder, its scripted model, and ways to look at it from inside and from the command line."""

    def __init__(self, root, runs: Runs):
        self.root, self.runs, self.id, self.model, self.reader = root, runs, f"test-{secrets.token_hex(5)}", None, None
        self.work = root / "work dir"
        self.work.mkdir()

    def layer(self, worker, *, planner=None, validator=None, expert=None, provider="openai", **config):
        """Starts the scripted model, and gives the settings of a run that uses it."""
        scripts = {"worker": worker, "planner": planner, "validator": validator, "expert": expert}
        self.model = ScriptedModel(**{role: script for role, script in scripts.items() if script})
        defaults = {
            "goal": "Write what is asked for.",
            "work_dir": str(self.work),
            "contracts": [str(self.root / "contracts")],
            "guidance": "off",
            "planning": bool(planner),
            "validation": "required" if validator else "off",
        }
        return settings.merge(defaults, self.model.settings(provider), config)

    def run_file(self, worker, **config):
        path = self.root / "run.toml"
        path.write_text("".join(f"{key} = {toml(value)}\n" for key, value in self.layer(worker, **config).items()))
        return path

    async def start(self, worker, **config):
        await self.runs.start(settings.resolve(self.layer(worker, **config)), self.id)

    async def run(self, worker, **config):
        await self.start(worker, **config)
        return await self.wait()

    async def trace(self):
        self.reader = self.reader or await self.runs.open(self.id)
        return await self.reader.refresh()

    async def report(self):
        await self.trace()
        return self.runs.report(self.reader)

    async def wait(self):
        async def ended():
            report = await self.report()
            assert (report.waiting_for or {}).get("kind") != "review", report.waiting_for
            return None if report.is_open else report

        return await until(ended, 300)

    async def waiting(self):
        async def waiting_for():
            report = await self.report()
            assert report.is_open, report.error
            return report.waiting_for

        return await until(waiting_for)

    async def events(self, kind=None):
        bodies = Bodies(self.runs.store)
        return [bodies.expand(event) for event in (await self.trace()).events if kind in (None, event.type)]

    async def until_event(self, kind):
        return await until(lambda: self.events(kind))

    async def signal(self, name, *payloads):
        await self.runs.client.get_workflow_handle(self.id).signal(name, args=payloads)

    def asked(self, role="worker"):
        return self.model.requests[role]

    def contract(self, name, schema):
        (self.root / "contracts").mkdir(exist_ok=True)
        (self.root / "contracts" / f"{name}.schema.json").write_text(json.dumps(schema))

    def cli(self, *words, **options):
        return cli(*words, cwd=self.root, **options)


def cli(*words, timeout=180, **options):
    command = [sys.executable, "-P", "-m", "sklo", *map(str, words)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=timeout, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def outcome(report):
    return report.error.code if report.error else report.status


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    return "[" + ", ".join(map(toml, value)) + "]" if isinstance(value, list) else json.dumps(value)
