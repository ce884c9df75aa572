"""The Board on long runs, a live one and a long table, and the growth of its export: `python -m benchmarks.board`.

The runs are scripted. Each round reads a 2 KB file, and the context is compacted at 32,768 tokens.
"""

import asyncio
import json
import queue
import re
import statistics
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from pathlib import Path

from playwright.async_api import Browser, Page

from benchmarks.instant_model import InstantModel, write_pages
from benchmarks.measuring import fresh_server, print_machine, print_table
from sklo import settings
from sklo.batches import batches
from sklo.board.address import link
from sklo.client.runs import Runs
from sklo.services.notices import Notices
from sklo.services.service import answers
from sklo.testing import Raw, ScriptedModel, call, write
from tests.browser import chromium
from tests.harness import DONE, cli, free_port, until

ROUNDS = (250, 500, 1000)
CONTEXT_SIZE = 32_768
REPEATS = 5
LIVE_SAMPLES = 20
ITEMS, ROWS_EACH = 20, 500
_STREAM = {"Content-Type": "text/event-stream"}
_HOLDS = "([selector, text]) => document.querySelector(selector)?.textContent.includes(text)"
_PAINTED = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


async def timed(page: Page, action: Awaitable[object], selector: str, text: str = "") -> float:
    """From the action until what it asks for is in the page and has been painted."""
    began = time.perf_counter()
    await action
    await page.wait_for_function(_HOLDS, arg=[selector, text])
    await page.evaluate(_PAINTED)
    return time.perf_counter() - began


@asynccontextmanager
async def fresh_board(browser: Browser) -> AsyncIterator[tuple[Page, int]]:
    """A blank page with an empty cache, and the port of a Board that has read nothing yet."""
    port, page = free_port(), await browser.new_page()
    board = subprocess.Popen([sys.executable, "-P", "-m", "sklo", "board", "--quiet", "--port", str(port)])
    try:
        await until(lambda: answers(port))
        yield page, port
    finally:
        await page.close()
        board.terminate()
        board.wait()


async def visit(browser: Browser, rounds: int) -> tuple[float, float, float]:
    """Opening the run, opening it again, and selecting its last round."""
    async with fresh_board(browser) as (page, port):
        first = await timed(page, page.goto(link(f"run-{rounds}", port)), ".row.end")
        again, last = await timed(page, page.reload(), ".row.end"), f"worker-1.{rounds}"
        choice = page.evaluate("(key) => document.getElementById(`row-${key}`).click()", last)
        return first, again, await timed(page, choice, f'.detail[data-key="{last}"]')


async def measure(browser: Browser, folder: Path, rounds: int) -> list[str]:
    visits = [await visit(browser, rounds) for _ in range(REPEATS)]
    export, began = folder / f"run-{rounds}.html", time.perf_counter()
    cli("export", f"run-{rounds}", "-o", export).check_returncode()
    writing, page = time.perf_counter() - began, await browser.new_page()
    opening = await timed(page, page.goto(export.as_uri()), ".row.end")
    await page.close()
    seconds = [*map(statistics.median, zip(*visits, strict=True)), writing, opening]
    return [f"{rounds:,}", *(f"{figure:.2f} s" for figure in seconds), f"{export.stat().st_size / 1e6:.1f} MB"]


async def delays(browser: Browser, runs: Runs, folder: Path) -> list[list[str]]:
    """How long a token takes from the model to the page, and a message from its sender to the page."""
    words: queue.Queue[str] = queue.Queue()
    deltas = ({"choices": [{"delta": {"content": word}}]} for word in iter(words.get, ""))
    stream = Raw((f"data: {json.dumps(delta)}\n\n".encode() for delta in deltas), 200, _STREAM)
    with ScriptedModel(worker=[stream]) as model:
        task = {"goal": "Speak.", "work_dir": str(folder), "validation": "off"}
        await runs.start(settings.resolve(model.settings(), task, user={}), "live")
        async with fresh_board(browser) as (page, port):
            await timed(page, page.goto(link("live", port)), ".row.round")
            trace, tokens, events = (await runs.open("live")).trace, [], []
            for n in range(LIVE_SAMPLES):
                await asyncio.sleep(n / LIVE_SAMPLES / 2)  # Meets the heartbeat and the poll at every phase.
                tokens.append(await timed(page, asyncio.to_thread(words.put, f"word{n} "), ".live", f"word{n} "))
                events.append(await timed(page, runs.say(trace, f"note{n}."), ".tree", f"note{n}."))
        await runs.cancel(trace)
        words.put("")
    measured = {"a token": tokens, "an event": events}
    return [[name, f"{statistics.median(own):.2f} s", f"{max(own):.2f} s"] for name, own in measured.items()]


async def long_table(browser: Browser, runs: Runs, folder: Path) -> list[str]:
    """Opening a batch's results, sorting them, and filtering them."""

    def records(item: int) -> list[dict[str, object]]:
        return [{"part": f"P-{item}-{row}", "price": item * ROWS_EACH + row} for row in range(ROWS_EACH)]

    def worker(request):
        item = int(re.findall(r"parts-(\d+)", request.prompt)[0])
        replies = [call("read_file", path=f"parts-{item}.txt"), write(f"parts-{item}.json", json.dumps(records(item)))]
        return [*replies, DONE][min(sum(message["role"] == "tool" for message in request.json["messages"]), 2)]

    folder.mkdir()
    for item in range(ITEMS):
        (folder / f"parts-{item}.txt").write_text("".join(f"{one['part']}: {one['price']}\n" for one in records(item)))
    with ScriptedModel(worker=worker) as model:
        task = {"goal": "List {item}.", "work_dir": str(folder), "artifacts": ["{stem}.json"], "validation": "off"}
        config = settings.resolve(model.settings(), task, {"guidance": "off"}, user={})
        await batches.start(config, "*.txt", Notices(), batch_id="table")
        await runs.client.get_workflow_handle("table").result()
    total, visits = ITEMS * ROWS_EACH, []
    for _ in range(REPEATS):
        async with fresh_board(browser) as (page, port):
            first = await timed(page, page.goto(f"{link(port=port)}#/batches/table"), ".pager", f"of {total:,}")
            header, rows = page.get_by_role("button", name="price"), ".results tbody"
            await timed(page, header.click(), "th[aria-sort]")
            down = await timed(page, header.click(), rows, str(total - 1))
            visits.append((first, down, await timed(page, page.get_by_label("Filter").fill("P-1-77"), rows, "P-1-77")))
    return [f"{total:,}", *(f"{statistics.median(own):.2f} s" for own in zip(*visits, strict=True))]


async def main() -> None:
    print_machine()
    with fresh_server() as stack, InstantModel() as model:
        stack.start_worker()
        write_pages(stack.folder / "pages", max(ROUNDS))
        runs = await Runs.connect()
        for rounds in ROUNDS:
            await runs.start(model.config(stack.folder / "pages", rounds, CONTEXT_SIZE), f"run-{rounds}")
            await runs.client.get_workflow_handle(f"run-{rounds}").result()
        async with chromium() as browser:
            live = await delays(browser, runs, stack.folder / "pages")
            table = await long_table(browser, runs, stack.folder / "parts")
            stack.kill("worker")
            rows = [await measure(browser, stack.folder, rounds) for rounds in ROUNDS]
    print_table(["rounds", "first open", "again", "select a round", "write export", "open export", "export"], rows)
    print_table(["until the page shows", "median", "worst"], live)
    print_table(["rows", "first open", "sort", "filter"], [table])


if __name__ == "__main__":
    asyncio.run(main())
