import psutil
import pytest

from tests.harness import until


class Workers:
    """Workers on a task queue of one test's own, which it may kill without harm to the shared stack."""

    def __init__(self, stack, queue):
        self.stack, self.queue, self.running = stack, queue, {}

    async def start(self, name="first", *flags, **variables):
        key = f"{self.queue}-{name}"
        self.stack.start_worker(key, "--task-queue", self.queue, *flags, **variables)
        self.running[name] = psutil.Process(self.stack.processes[key].pid)
        await until(lambda: "worker.started" in self.log(name))
        return self.running[name]

    def kill(self, name="first", *signal):
        del self.running[name]
        return self.stack.kill(f"{self.queue}-{name}", *signal)

    def log(self, name="first"):
        return self.stack.log(f"{self.queue}-{name}")


@pytest.fixture
def workers(sklo, stack, monkeypatch):
    monkeypatch.setenv("SKLO_TASK_QUEUE", sklo.id)
    yield (workers := Workers(stack, sklo.id))
    for name in list(workers.running):
        workers.kill(name)
