"""A background process that outlives the terminal. It is running for exactly as long as its lock is held."""

import fcntl
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

import psutil

from sklo import __version__
from sklo.errors import SkloError
from sklo.home import home
from sklo.record import Record

_START_SECONDS = 90
_LOG_BYTES = 20_000_000


class Started(Record):
    pid: int
    """Of the supervisor, which leads the service's process group."""
    mark: str
    """What it was started as: a port or a version."""
    version: str | None = None
    """Of the Sklo that started it."""


class Service:
    def __init__(self, name: str) -> None:
        self.name = name
        self.log = home() / "logs" / f"{name}.log"
        self._lock = home() / "services" / f"{name}.lock"

    def running(self) -> Started | None:
        with suppress(FileNotFoundError, ValueError), self._lock.open("rb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return Started.model_validate_json(lock.read())
        return None

    def start(self, command: Sequence[str], mark: str, environment: Mapping[str, str] | None = None) -> None:
        self.log.parent.mkdir(parents=True, exist_ok=True)
        if self.log.exists() and self.log.stat().st_size > _LOG_BYTES:
            self.log.replace(self.log.with_suffix(".log.1"))
        with self._lock.open("wb", buffering=0) as lock, self.log.open("ab") as log:
            fcntl.flock(lock, fcntl.LOCK_EX)
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "sklo.services.supervisor", str(lock.fileno()), *command],
                cwd=home(),
                env={**(environment or os.environ), "SKLO_HOME": str(home())},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
            lock.write(Started(pid=process.pid, mark=mark, version=__version__).encode())

    def await_ready(self, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not is_ready():
            if not self.running() or time.monotonic() > deadline:
                raise self.failure()
            time.sleep(0.05)

    def failure(self) -> SkloError:
        tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-8:])
        return SkloError(
            f"The {self.name} service didn't start. If a port is taken, set SKLO_PORT. {self.log}:\n{tail}"
        )

    def retire(self) -> None:
        """Has the service finish its work and end, under another name, so that a successor can start at once."""
        if started := self.running():
            self._lock.replace(self._lock.with_stem(f"{self.name}-retired-{started.pid}"))
            with suppress(psutil.Error):  # Not the whole group, which has the MCP servers of calls in flight.
                for process in (supervisor := psutil.Process(started.pid), *supervisor.children()):
                    process.terminate()

    def stop_retired(self) -> None:
        for lock in self._lock.parent.glob(f"{self.name}-retired-*.lock"):
            Service(lock.stem).stop()
            lock.unlink()

    def stop(self, grace_seconds: float = 40) -> bool:
        """Asks the service to end, then makes it. False if it wasn't running."""
        if not (started := self.running()):
            return False
        for number, seconds in ((signal.SIGTERM, grace_seconds), (signal.SIGKILL, 5)):
            if number == signal.SIGKILL:
                _kill_descendants(started.pid)
            with suppress(ProcessLookupError):
                os.killpg(started.pid, number)
            deadline = time.monotonic() + seconds
            while self.running() and time.monotonic() < deadline:
                time.sleep(0.05)
            if not self.running():
                break
        return True


def _kill_descendants(pid: int) -> None:
    """A command has a process group of its own, and would outlive a worker that is killed."""
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


@contextmanager
def exclusively(*, wait: bool = True) -> Iterator[None]:
    """Held while services are started or stopped, so that two commands at once start one of each.

    Without `wait`, it raises BlockingIOError if someone else holds it.
    """
    try:
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        (home() / "services").mkdir(exist_ok=True)
        lock = (home() / "services" / "starting.lock").open("wb")
    except OSError as error:
        raise SkloError(f"Can't write to {home()}: {error.strerror}. Set SKLO_HOME to a folder of your own.") from None
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def answers(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex(("127.0.0.1", port)) == 0
