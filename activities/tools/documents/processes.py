"""The converters' processes. One that is done waits a while for more, since loading OCR takes as long as a page."""

import json
import math
import selectors
import subprocess
import threading
import time
from pathlib import Path

from activities import converters
from activities.tools.derived import Scratch
from activities.tools.isolation import PYTHON, hold_to_limits, memory_of
from activities.tools.workspace import ToolError
from sklo.home import home

_IDLE_SECONDS = 60
_MOST_IDLE_BYTES = 500_000_000
"""One that has kept more would leave the next document too little."""
_SCRIPT = Path(converters.__file__).with_name("__main__.py")
_turns = threading.Semaphore(4)
_lock = threading.Lock()


class _Converter:
    """It ends by itself when its input closes, as it does if the worker is killed."""

    def __init__(self) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([*PYTHON, _SCRIPT], 0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)

    def ask(self, request: dict[str, object], seconds: float, doing: str) -> None:
        process, deadline = self.process, time.monotonic() + seconds
        assert process.stdin and process.stdout
        process.stdin.write(json.dumps({**request, "alarm": math.ceil(seconds) + 5}).encode() + b"\n")
        with selectors.PollSelector() as answer:
            answer.register(process.stdout, selectors.EVENT_READ)
            while not answer.select(0.01):
                hold_to_limits(process, deadline, doing)
        if not process.stdout.read(1):
            raise ToolError(f"{doing} crashed with exit code {process.wait()}. Get a new copy, or save it as PDF.")

    def end(self) -> None:
        with self.process:
            self.process.kill()


_idle: dict[_Converter, threading.Timer] = {}


def converted(path: Path, task: str, seconds: float) -> Scratch:
    """What the converter writes for a document."""
    output = Scratch()
    request: dict[str, object] = {"path": str(path), "task": task, "output": str(output.path), "home": str(home())}
    with _turns:
        converter = _take()
        try:
            converter.ask(request, seconds, f"Reading {path.name}")
        except BaseException:
            converter.end()
            raise
        with _lock:
            timer = _idle[converter] = threading.Timer(_IDLE_SECONDS, _retire, [converter])
            timer.daemon = True
            timer.start()
    return output


def _take() -> _Converter:
    """The one that was used last, since that is likeliest to have loaded what is needed."""
    with _lock:
        while _idle:
            converter, timer = _idle.popitem()
            timer.cancel()
            if converter.process.poll() is None and memory_of(converter.process) < _MOST_IDLE_BYTES:
                return converter
            converter.end()
    return _Converter()


def _retire(converter: _Converter) -> None:
    with _lock:
        if _idle.pop(converter, None):
            converter.end()
