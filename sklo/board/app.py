"""The Board's routes. A run is named in the query, since its id may hold any character."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Collection
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp
from temporalio.service import RPCError

from sklo import __version__, jsontext, settings, temporal
from sklo.batches.batches import NoSuchBatch, list_batches
from sklo.board import passages
from sklo.board.actions import ACTIONS
from sklo.board.experiments import Experiments, parent_of
from sklo.board.export import STATIC, export_page
from sklo.board.guard import Guard
from sklo.board.library import Library
from sklo.board.reviewing import Reviewing
from sklo.board.tabs import TABS
from sklo.board.template import rendered_prompt
from sklo.board.view import Json, NotFound, RunView
from sklo.client.remarks import Remarks
from sklo.client.runs import NoSuchRun
from sklo.config.credentials import Credentials
from sklo.errors import SkloError
from sklo.evals.evals import NoSuchEval
from sklo.trace.report import Status

Handler = Callable[[Request], Awaitable[Json]]
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_MISSING = (NoSuchRun, NoSuchEval, NoSuchBatch, NotFound)
_ORDER: dict[Status, int] = {"waiting": 0, "running": 1}


def board(token: str, hosts: Collection[str] = ()) -> ASGIApp:
    library = Library()
    api, experiments, reviewing = _Api(library), Experiments(library), Reviewing(library)
    reads: dict[str, Handler] = {
        "health": api.health,
        "runs": api.runs,
        "run": api.reading(RunView.changes, "cursor"),
        "run/node": api.reading(RunView.detail, "key"),
        "run/request": api.reading(RunView.request, "ref"),
        "run/search": api.reading(RunView.search, "query"),
        "run/text": api.reading(RunView.text, "key"),
        "run/passage": api.reading(passages.passage, "source", "wide"),
        "run/page": api.reading(passages.page, "source", "page"),
        "run/query": api.reading(passages.query, "sql"),
        "run/parent": api.parent,
        "run/export": api.export,
        "compare": experiments.compare,
        "evals": experiments.evals,
        "eval": experiments.eval,
        "review": reviewing.queue,
        "batch": reviewing.batch,
        "batch/table": reviewing.table,
        "batch/download": reviewing.download,
        **{f"run/{name}": api.reading(tab) for name, tab in TABS.items()},
    }
    routes = [
        Route("/", _serving(STATIC / "index.html")),
        *(Route(f"/static/{path.name}", _serving(path)) for path in STATIC.iterdir() if path.suffix in _TYPES),
        *(Route(f"/api/{path}", _answering(handler)) for path, handler in reads.items()),
        Route("/api/run/template", _answering(api.template), methods=["POST"]),
        Route("/api/actions/{action}", _answering(api.act), methods=["POST"]),
    ]
    return Guard(Starlette(routes=routes), token, hosts)


def _serving(path: Path) -> Callable[[Request], Awaitable[Response]]:
    """A file as it was when the Board started, so that an upgrade never pairs a new page with an old server."""
    content = path.read_bytes()

    async def endpoint(_: Request) -> Response:
        return Response(content, media_type=_TYPES[path.suffix])

    return endpoint


def _answering(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            status, answer = 200, await handler(request)
        except (SkloError, OSError) as error:
            status, answer = 404 if isinstance(error, _MISSING) else 400, {"error": str(error)}
        except RPCError as error:
            problem = f"Temporal at {temporal.address()} isn't answering as it should: {error.message}."
            cure = "Start it with `sklo up`." if temporal.is_embedded() else "`sklo doctor` checks the connection."
            status, answer = 503, {"error": f"{problem} {cure}"}
        return Response(json.dumps(answer, separators=(",", ":")), status, media_type="application/json")

    return endpoint


class _Api:
    def __init__(self, library: Library) -> None:
        self._library, self._remarks = library, Remarks()

    async def health(self, _: Request) -> Json:
        runs = await self._library.runs()
        return {
            "version": __version__,
            "workers": len(await runs.workers()),
            "task_queue": temporal.task_queue(),
            "namespace": runs.client.namespace,
            "embedded": temporal.is_embedded(),
            "temporal_web": temporal.web_url(),
        }

    async def runs(self, _: Request) -> Json:
        """Those that need a person, then those at work, then the rest; each the newest first."""
        runs = await self._library.runs()
        listings = sorted(await runs.list(), key=lambda run: _ORDER.get(run.status, 2))
        remarked = zip(listings, await self._remarks.on(runs, listings), strict=True)
        return {
            "runs": [remarks | listing.model_dump(mode="json") for listing, remarks in remarked],
            "batches": [batch.model_dump(mode="json") for batch in await list_batches(runs)],
        }

    async def parent(self, request: Request) -> Json:
        reader = await self._library.reader(request.query_params.get("id", ""))
        return await parent_of(await self._library.runs(), reader.trace)

    async def export(self, request: Request) -> Json:
        parent = await self.parent(request)
        async with self._library.view(request.query_params.get("id", "")) as view:
            return {"page": await asyncio.to_thread(export_page, view, parent)}

    def reading(self, read: Callable[..., Json], *names: str) -> Handler:
        async def handler(request: Request) -> Json:
            query = request.query_params
            async with self._library.view(query.get("id", "")) as view:
                return await asyncio.to_thread(read, view, *(query.get(name, "") for name in names))

        return handler

    async def template(self, request: Request) -> Json:
        ref = request.query_params.get("ref", "")
        async with self._library.view(request.query_params.get("id", "")) as view:
            sent, body, prepared = view.sent(ref), view.request(ref)["body"], view.trace.prepared
        assert prepared and sent.role, "a run that has sent a request has been prepared"
        prompt = await rendered_prompt(prepared.config.roles[sent.role], sent.url or "", body)
        return {"prompt": Credentials.of(prepared.config).mask(prompt)}

    async def act(self, request: Request) -> Json:
        if not (action := ACTIONS.get(request.path_params["action"])):
            raise NotFound(f"There is no such action. The actions are: {', '.join(ACTIONS)}.")
        try:
            form = jsontext.parse((await request.body()).decode())
        except ValueError as error:
            raise SkloError(f"The request is not valid JSON: {error}.") from None
        return await settings.checked(action, form, "The request").perform(self._library)
