"""A real Chromium for the tests. `python -m tests.browser` gets one, or stops at once and says how to."""

import asyncio
import os
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from playwright.async_api import Error, async_playwright

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
CURE = (
    "The Board's tests need Chromium. Install it so that `chromium` is on PATH (on Debian: sudo apt-get install "
    "chromium), or with `.venv/bin/playwright install --with-deps chromium`. To run the other tests without it: "
    ".venv/bin/pytest -m 'not live' --ignore tests/sklo/board"
)
_INSTALL_SECONDS = 300


@asynccontextmanager
async def chromium():
    """The system's, or else Playwright's own."""
    async with async_playwright() as playwright:
        program = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(program).exists():
            raise FileNotFoundError(CURE)
        browser = await playwright.chromium.launch(executable_path=program, args=FLAGS)
        try:
            yield browser
        finally:
            await browser.close()


async def starts():
    try:
        async with chromium():
            return True
    except (FileNotFoundError, Error):
        return False


def installers():
    yield [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    if shutil.which("apt-get"):
        yield [*as_root, "sh", "-c", "apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium"]


def main():
    if asyncio.run(starts()):
        return
    for command in installers():
        print("Getting Chromium for the tests:", *command, flush=True)
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_INSTALL_SECONDS)
        if asyncio.run(starts()):
            return
    sys.exit(CURE)


if __name__ == "__main__":
    main()
