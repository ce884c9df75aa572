"""The assertions as a run's activities."""

import asyncio
from collections.abc import Iterator, Sequence

from activities.checks.inputs import hash_of, require_unchanged
from activities.checks.inspection import Inspected, inspect
from activities.evidence.sources import Evidence
from activities.runtime.host import Host, Run
from sklo import jsontext
from sklo.config.inputs import work_dir
from sklo.contracts import csvtext
from sklo.history.checks import ArtifactReport, Assertions, AssertRequest, Recheck
from sklo.history.grounding import Statements, Violation
from sklo.history.review import ByQuery, Values
from sklo.store import Store
from sklo.store.snapshots import Snapshot

_VIOLATIONS_IN_HISTORY = 200
_STATEMENTS_KEPT = 20_000


async def check_assertions(host: Host, request: AssertRequest) -> Assertions:
    run = host.run(request.setup)

    def check() -> Assertions:
        work_dir(run.setup.config)
        evidence = _evidence(host, run, request)
        if evidence.baseline:
            require_unchanged(evidence.workspace, evidence.baseline)
        checked = [inspect(run.setup, evidence, one) for one in request.artifacts]
        violations = [*(violation for inspected in checked for violation in inspected.violations), *request.found]
        cut = len(violations) > _VIOLATIONS_IN_HISTORY
        whole = jsontext.compact([violation.model_dump() for violation in violations]) if cut else ""
        return Assertions(
            artifacts=tuple(_report(host.store, run, inspected) for inspected in checked),
            violations=_fair_share(violations) if cut else tuple(violations),
            total=len(violations),
            all_violations=host.store.put(whole.encode()) if cut else None,
        )

    seconds = run.setup.config.limits.tool_seconds
    try:
        return await asyncio.wait_for(asyncio.to_thread(check), seconds)
    except TimeoutError:
        message = f"The assertions took over {seconds:g} s (limits.tool_seconds), so nothing has passed. Write less."
        late = Violation(artifact="", assertion="time_limit", message=message)
        return Assertions(artifacts=(), violations=(late,), total=1)


def _evidence(host: Host, run: Run, request: AssertRequest) -> Evidence:
    config = run.setup.config
    return Evidence(
        workspace=run.workspace.with_inputs(request.inputs),
        seconds=config.limits.tool_seconds,
        store=host.store,
        said=[config.goal, *(step.text for step in config.steps), *request.said, *_settled(host.store, request)],
        artifacts=request.owed,
        written=request.written,
        baseline=host.store.load(Snapshot, request.baseline) if request.baseline else None,
        messages=lambda: (message for head in request.transcripts for _, message in host.transcripts.read(head)),
    )


def _settled(store: Store, request: AssertRequest) -> Iterator[str]:
    """The values that a person gave or a query did, which stand in no file."""
    yield from (csvtext.cell_text(answer.value) for answer in request.reviewed)
    for body in request.values:
        values = Values.model_validate_json(store.text(body)).values
        yield from (csvtext.cell_text(one.value) for one in values if isinstance(one.source, ByQuery))


async def recheck_hashes(host: Host, request: Recheck) -> Assertions:
    """Finds the artifacts that changed while the validator was reading them."""
    root = work_dir(host.run(request.setup).setup.config)

    def changed(report: ArtifactReport) -> bool:
        return not (root / report.path).is_file() or hash_of(root / report.path) != report.sha256

    violations = tuple(
        Violation(artifact=report.path, assertion="unchanged", message="The file changed while it was being judged.")
        for report in await asyncio.to_thread(lambda: list(filter(changed, request.artifacts)))
    )
    return Assertions(artifacts=request.artifacts, violations=violations, total=len(violations))


def _report(store: Store, run: Run, inspected: Inspected) -> ArtifactReport:
    def keep(text: str) -> str:
        return store.put(run.credentials.mask(text).encode())

    statements = Statements(statements=tuple(inspected.statements[:_STATEMENTS_KEPT]))
    return ArtifactReport(
        path=inspected.path,
        sha256=inspected.sha256,
        size=inspected.size,
        text=None if inspected.text is None else keep(inspected.text),
        asserted=tuple(inspected.asserted),
        statements=keep(statements.encode().decode()) if inspected.statements else None,
        unsupported=tuple(inspected.unsupported),
    )


def _fair_share(violations: Sequence[Violation]) -> tuple[Violation, ...]:
    """As many as history takes, chosen so that one very wrong file doesn't hide the others."""
    seen: dict[str, int] = {}
    ranks = []
    for violation in violations:
        seen[violation.artifact] = seen.get(violation.artifact, 0) + 1
        ranks.append(seen[violation.artifact])
    chosen = sorted(range(len(violations)), key=ranks.__getitem__)[:_VIOLATIONS_IN_HISTORY]
    return tuple(violations[index] for index in sorted(chosen))
