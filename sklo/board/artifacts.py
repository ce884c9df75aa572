"""Each artifact's versions as the checks saw them, with what stood behind each statement and value."""

from contextlib import suppress
from dataclasses import dataclass, field

from sklo.board.documents import MAX_RENDERED_CHARS, document
from sklo.board.view import Json, RunView
from sklo.errors import RunError
from sklo.experiments.compare import text_diff
from sklo.history import events as ev
from sklo.history.checks import ArtifactReport
from sklo.history.grounding import Statement, Statements, Violation
from sklo.history.protocol import Issue
from sklo.text import decode
from sklo.trace.files import recorded_files

_MOST_UNCHECKED = 50


@dataclass
class _Version:
    """A file's bytes, and what one claim's checks said of them. The same bytes may fare otherwise later."""

    found: ArtifactReport
    keys: list[str]
    turns: list[int | None]
    violations: list[Violation]
    skipped: tuple[str, ...]
    origins: dict[str, Json]
    """By pointer, how the runtime came by a value."""
    checks: list[str]
    """A name for each time that it was checked, by which a link opens it."""
    issues: list[Issue] = field(default_factory=list)
    judged: dict[int, bool] = field(default_factory=dict)

    def fared_like(self, other: "_Version") -> bool:
        mine, theirs = ((one.found.sha256, one.violations, one.issues, one.judged) for one in (self, other))
        return mine == theirs


def artifacts(view: RunView) -> Json:
    writes: dict[str, list[str]] = {}
    for key, event in view.outline.placed:
        for path in event.written if isinstance(event, ev.ToolReturned) else ():
            writes.setdefault(path, []).append(key)
    versions = {path: _shown(view, _merged(own)) for path, own in _versions(view.outline.placed).items()}
    unchecked = _unchecked(view, [path for path in writes if path not in versions])
    return {"versions": versions, "writes": writes, "unchecked": unchecked}


def _versions(placed: list[tuple[str, ev.Event]]) -> dict[str, list[_Version]]:
    versions: dict[str, list[_Version]] = {}
    origins: dict[str, dict[str, Json]] = {}
    last_checked: dict[str, _Version] = {}
    for key, event in placed:
        match event:
            case ev.GuidanceDecided(chosen=str()):
                origin = {"key": key, **event.model_dump(include={"pointer", "chosen", "how"})}
                origins.setdefault(event.path, {})[event.pointer] = origin
            case ev.ToolReturned(by="model"):
                origins = {path: own for path, own in origins.items() if path not in event.written}
            case ev.AssertionsChecked():
                last_checked = {}
                for found in event.artifacts:
                    own = [one for one in event.violations if one.artifact == found.path or not one.artifact]
                    skipped, known = event.skipped.get(found.path, ()), dict(origins.get(found.path, {}))
                    version = _Version(found, [key], [event.turn], own, skipped, known, [f"check-{event.seq}"])
                    _add(versions.setdefault(found.path, []), last_checked.setdefault(found.path, version))
            case ev.VerdictGiven():
                _judge(last_checked, event)
    return versions


def _add(versions: list[_Version], version: _Version) -> None:
    """A verdict on the same bytes stands until there is another. A check that found nothing yields to the claim's next,
    as before and after a gate."""
    if versions and (earlier := versions[-1]).found.sha256 == version.found.sha256:
        version.issues, version.judged = earlier.issues, earlier.judged
        if earlier.keys == version.keys and not (earlier.violations or earlier.issues):
            version.checks[:0] = versions.pop().checks
    versions.append(version)


def _judge(checked: dict[str, _Version], verdict: ev.VerdictGiven) -> None:
    """An issue that names no artifact of the run's counts against all of them."""
    for path, version in checked.items():
        version.judged = {one.statement: one.holds for one in verdict.judged if one.artifact == path}
        issues = verdict.issues if verdict.verdict == "fail" else ()
        version.issues = [one for one in issues if one.artifact == path or one.artifact not in checked]


def _merged(versions: list[_Version]) -> list[_Version]:
    merged = versions[:1]
    for version in versions[1:]:
        if version.fared_like(merged[-1]):
            merged[-1].keys += version.keys
            merged[-1].turns += version.turns
            merged[-1].checks += version.checks
        else:
            merged.append(version)
    return merged


def _shown(view: RunView, versions: list[_Version]) -> list[Json]:
    shown: list[Json] = []
    for version in versions:
        found = version.found
        one: Json = {
            **found.model_dump(include={"sha256", "size", "unsupported"}),
            "keys": list(dict.fromkeys(version.keys)),
            "checks": version.checks,
            "turns": list(dict.fromkeys(version.turns)),
            "violations": [violation.model_dump() for violation in version.violations],
            "issues": [issue.model_dump() for issue in version.issues],
            "skipped": version.skipped,
            "origins": list(version.origins.values()),
            "statements": [],
            "text": None,
        }
        statements: tuple[Statement, ...] = ()
        try:
            one["text"] = view.store.get(found.text).decode() if found.text else None
            statements = view.store.load(Statements, found.statements).statements if found.statements else ()
        except RunError as error:
            one["unavailable"] = str(error)
        one["statements"] = [each.model_dump() | {"holds": version.judged.get(n)} for n, each in enumerate(statements)]
        if one["text"] is not None:
            one |= document(found.path, one["text"], [statement.line for statement in statements])
            if shown and shown[-1]["sha256"] != found.sha256:
                one["diff"] = text_diff(found.path, shown[-1]["text"] or "", one["text"])
        shown.append(one)
    return shown


def _unchecked(view: RunView, paths: list[str]) -> Json:
    """Small files that no check has read, as the last checkpoint has them."""
    shown: Json = {}
    with suppress(RunError):
        files = recorded_files(view.trace.events, view.store, None) if paths else {}
        for path in filter(files.__contains__, paths[:_MOST_UNCHECKED]):
            data = view.store.get(files[path])
            if len(data) <= MAX_RENDERED_CHARS and (text := decode(data)) is not None:
                shown[path] = document(path, text)
    return shown
