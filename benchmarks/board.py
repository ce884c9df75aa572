"""How long the Board takes to open a long run, and how its export grows: `python -m benchmarks.board`.

The runs are scripted. Each round reads a 2 KB file, and the context is compacted at 32,768 tokens.
"""

import asyncio
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable
from pathlib import Path

from playwright.async_api import Browser, Page

from benchmarks.instant_model import InstantModel, write_pages
from benchmarks.measuring import fresh_server, print_machine, print_table
from sklo.board.address import link
from sklo.runs import Runs
from sklo.services.service import answers
from tests.browser import chromium
from tests.harness import cli, free_port, until

ROUNDS = (250, 500, 1000)
CONTEXT_SIZE = 32_768
REPEATS = 5
_PAINTED = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


async def timed(page: Page, action: Awaitable[object], selector: str) -> float:
    """From the action until what it asks for is in the page and has been painted."""
    began = time.perf_counter()
    await action
    await page.wait_for_function("(selector) => document.querySelector(selector)", arg=selector)
    await page.evaluate(_PAINTED)
    return time.perf_counter() - began


async def visit(browser: Browser, rounds: int) -> tuple[float, float, float]:
    """On a Board that has read nothing yet: opening the run, opening it again, and selecting its last round."""
    port = free_port()
    board = subprocess.Popen([sys.executable, "-P", "-m", "sklo", "board", "--quiet", "--port", str(port)])
    try:
        await until(lambda: answers(port))
        page, last = await browser.new_page(), f"worker-1.{rounds}"
        first = await timed(page, page.goto(link(f"run-{rounds}", port)), ".row.end")
        again = await timed(page, page.reload(), ".row.end")
        choice = page.evaluate("(key) => document.getElementById(`row-${key}`).click()", last)
        selected = await timed(page, choice, f'.detail[data-key="{last}"]')
        await page.close()
        return first, again, selected
    finally:
        board.terminate()
        board.wait()


async def measure(browser: Browser, folder: Path, rounds: int) -> list[str]:
    visits = [await visit(browser, rounds) for _ in range(REPEATS)]
    export, began = folder / f"run-{rounds}.html", time.perf_counter()
    cli("export", f"run-{rounds}", "-o", export).check_returncode()
    writing, page = time.perf_counter() - began, await browser.new_page()
    opening = await timed(page, page.goto(export.as_uri()), ".row.end")
    await page.close()
    seconds = [*map(statistics.median, zip(*visits, strict=True)), writing, opening]
    return [f"{rounds:,}", *(f"{figure:.2f} s" for figure in seconds), f"{export.stat().st_size / 1e6:.1f} MB"]


async def main() -> None:
    print_machine()
    with fresh_server() as stack, InstantModel() as model:
        stack.start_worker()
        write_pages(stack.folder / "pages", max(ROUNDS))
        runs = await Runs.connect()
        for rounds in ROUNDS:
            await runs.start(model.config(stack.folder / "pages", rounds, CONTEXT_SIZE), f"run-{rounds}")
            await runs.client.get_workflow_handle(f"run-{rounds}").result()
        stack.kill("worker")
        async with chromium() as browser:
            rows = [await measure(browser, stack.folder, rounds) for rounds in ROUNDS]
    print_table(["rounds", "first open", "again", "select a round", "write export", "open export", "export"], rows)


if __name__ == "__main__":
    asyncio.run(main())
