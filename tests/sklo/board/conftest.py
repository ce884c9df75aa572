import asyncio

import httpx
import pytest
from playwright.async_api import expect

from sklo.board.address import link, token
from sklo.board.experiments import parent_of
from sklo.board.export import export_page
from sklo.board.server import listen, server
from sklo.board.view import RunView
from tests.browser import chromium

PATIENCE_MS = 60_000
"""It only keeps a broken test from hanging."""
expect.set_options(timeout=PATIENCE_MS)


class Board:
    """The Board in a browser, seen as a person sees it."""

    def __init__(self, page, port):
        self.page, self.port, self.detail = page, port, page.locator(".detail")

    async def open(self, route=""):
        await self.page.goto(f"{link(port=self.port)}#/{route}")

    async def open_export(self, sklo, route=""):
        path, trace = sklo.root / "run.html", await sklo.trace()
        path.write_text(export_page(RunView(trace, sklo.runs.store), await parent_of(sklo.runs, trace)), "utf-8")
        await self.page.context.set_offline(True)
        await self.page.goto(f"{path.as_uri()}#/{route}")

    async def live_and_exported(self, sklo, place=""):
        """Opens the run on the Board, and then as an export."""
        yield await self.open(f"runs/{sklo.id}/{place}")
        yield await self.open_export(sklo, f"runs/{sklo.id}/{place}")

    def row(self, text):
        return self.page.get_by_role("treeitem").filter(has_text=text)

    async def select(self, row):
        """Returns once the right pane shows the row, and no longer the one before."""
        await row.click()
        await expect(self.detail).to_have_attribute("data-key", (await row.get_attribute("id")).removeprefix("row-"))

    @property
    def selected(self):
        return self.page.get_by_role("treeitem", selected=True)

    async def press(self, name, role="button"):
        await self.page.get_by_role(role, name=name, exact=True).click()

    async def tab(self, name):
        await self.page.locator(".tabs a", has_text=name).click()
        return self.page.locator(".panel")

    def section(self, title):
        return self.page.locator(".section", has=self.page.locator("> h3", has_text=title)).locator("visible=true")

    def fact(self, name, within=".detail"):
        return self.page.locator(f"{within} .facts dt:text-is('{name}') + dd")

    async def has_status(self, name, within=".outcome"):
        await expect(self.page.locator(f"{within} .title .status")).to_have_text(name)


@pytest.fixture
async def port():
    """Of a Board that serves from this process."""
    with listen("127.0.0.1", 0) as listener:
        serving = asyncio.create_task((running := server()).serve([listener]))
        yield listener.getsockname()[1]
        running.should_exit = True
        await serving


@pytest.fixture
async def api(sklo, port):
    headers = {"authorization": f"Bearer {token()}"}
    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=90) as client:
        yield client


@pytest.fixture
async def board(sklo, port):
    """A test fails if the page throws, breaks its own security policy, or asks anyone but the Board for anything."""
    problems = []
    own = (f"http://127.0.0.1:{port}/", "data:", "blob:", "file:")
    async with chromium() as browser:
        page = await browser.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: problems.append(f"{error.message} {error.stack}"))
        page.on("console", lambda said: "Security Policy" in said.text and problems.append(said.text))
        page.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
        yield Board(page, port)
    assert not problems
