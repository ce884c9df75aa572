"""A real Chromium: the one on PATH, or else Playwright's own, which is installed if it is missing."""

import shutil
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from playwright.async_api import async_playwright

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@asynccontextmanager
async def chromium():
    async with async_playwright() as playwright:
        program = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(program).exists():
            subprocess.run([sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"], check=True)
        browser = await playwright.chromium.launch(executable_path=program, args=FLAGS)
        try:
            yield browser
        finally:
            await browser.close()
