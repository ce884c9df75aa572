"""The Board's answers about more than one run: a comparison, and evals."""

from starlette.requests import Request

from sklo.board.library import Library
from sklo.board.view import Json
from sklo.client.runs import Runs
from sklo.errors import SkloError
from sklo.evals.evals import Evaluation, list_evals, open_eval
from sklo.experiments.compare import compare
from sklo.trace.projection import Trace


class Experiments:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._last: Evaluation | None = None

    async def compare(self, request: Request) -> Json:
        a, b = [await self._library.reader(request.query_params.get(side, "")) for side in "ab"]
        answer = (await compare(await self._library.runs(), a, b)).model_dump(mode="json")
        for move in filter(None, (answer["parting"] or {}).values()):
            async with self._library.view(move["run"]) as view:
                move["key"] = view.key_of(move["seq"])
        return answer

    async def evals(self, _: Request) -> Json:
        return {"evals": [listing.model_dump(mode="json") for listing in await list_evals(await self._library.runs())]}

    async def eval(self, request: Request) -> Json:
        """The one that is being watched stays open, so that only what is new in its history is read."""
        name, evaluation = request.query_params.get("id", ""), self._last
        if not evaluation or evaluation.plan.id != name:
            evaluation = self._last = await open_eval(await self._library.runs(), name)
        return (await evaluation.report()).model_dump(mode="json")


async def parent_of(runs: Runs, trace: Trace) -> Json:
    """What the eval or the batch that started a run says of it, or nothing."""
    if not trace.parent:
        return {}
    if trace.prepared and trace.prepared.config.batch == trace.parent:
        return {"kind": "batch", "id": trace.parent}
    try:
        report = await (await open_eval(runs, trace.parent)).report()
    except SkloError:
        return {}
    trial = next((trial for trial in report.trials if trial.run == trace.id), None)
    return {"kind": "eval", "id": report.id, "status": report.status, **trial.model_dump(mode="json")} if trial else {}
