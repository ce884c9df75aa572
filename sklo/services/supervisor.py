"""Keeps one service alive: `python -m sklo.services.supervisor LOCK_FD COMMAND…`."""

import os
import signal
import subprocess
import sys
import threading
import time

_STEADY_SECONDS = 10


def supervise(lock: int, command: list[str]) -> int:
    """Restarts the command whenever it dies, until a SIGTERM or the lock's deletion. A false start isn't repeated."""
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())  # The whole process group gets it, the service too.
    pause, first = 0.1, True
    while True:
        began = time.monotonic()
        code = subprocess.run(command, pass_fds=[lock], check=False).returncode
        brief = time.monotonic() - began < _STEADY_SECONDS
        pause = min(pause * 2, 5) if brief else 0.1
        if (first and brief and code > 0) or stopping.wait(pause) or os.fstat(lock).st_nlink == 0:
            return code
        print(f"supervisor: the service ended with status {code}; starting it again", flush=True)
        first = False


if __name__ == "__main__":
    sys.exit(supervise(int(sys.argv[1]), sys.argv[2:]))
