"""Commands that read runs. They need no worker."""

from datetime import datetime
from typing import Annotated, Literal, get_args

from cyclopts import Parameter

from sklo import jsontext
from sklo.cli.lines import describe
from sklo.cli.output import Json, Run, duration, figure, indented, print_json, say, table, warn
from sklo.cli.summary import print_counters, print_details, print_outcome, print_wait
from sklo.client.remarks import Remarks
from sklo.client.runs import Runs
from sklo.errors import SkloError
from sklo.history import events as ev
from sklo.record import JsonObject, RoleName
from sklo.text import one_line, suggestion
from sklo.trace import metrics
from sklo.trace.bodies import Bodies
from sklo.trace.report import Status, awaited

_SHOWN_BY_DEFAULT = 50
_IN_THE_LINE = ("seq", "time", "type", "role", "turn", "round")


async def list_runs(*, status: Status | None = None, limit: int | None = None, as_json: Json = False) -> None:
    """List runs, the newest first.

    Parameters
    ----------
    status
        Only the runs with this status.
    limit
        At most this many. Default: 50, or all with --json.
    """
    runs = await Runs.connect()
    found = await runs.list(only_open=status in ("running", "waiting"))
    listings = [listing for listing in found if status in (None, listing.status)]
    if as_json:
        print_json([listing.model_dump(mode="json") for listing in listings[:limit]])
        return
    if not listings:
        say('There are no such runs. Start one with `sklo run --goal "…"`, or try `sklo demo`.')
        return
    shown = listings[: limit or _SHOWN_BY_DEFAULT]
    rows = [
        [
            listing.id,
            ": ".join(filter(None, [listing.status, listing.waiting_for or listing.error or _held_up(remarks)])),
            f"{datetime.fromisoformat(listing.started or '').astimezone():%Y-%m-%d %H:%M}",
            duration(listing.seconds),
            figure(listing.tokens),
            ("[scripted] " if listing.scripted else "")
            + ("[fork of {run}] ".format(**origin) if (origin := remarks.get("forked_from")) else "")
            + one_line(listing.goal, 60),
        ]
        for listing, remarks in zip(shown, await Remarks().on(runs, shown), strict=True)
    ]
    table(["ID", "STATUS", "STARTED", "TOOK", "TOKENS", "GOAL"], rows, text_columns=6)
    if len(rows) < len(listings):
        say(f"{len(listings) - len(rows):,} older runs are not shown. Raise --limit to see them.", "dim")


def _held_up(remarks: JsonObject) -> str:
    return one_line(str(remarks["held_up"] or ""), 60)


async def status(run: Run, /, *, by: Literal["turn", "round"] | None = None, as_json: Json = False) -> None:
    """Show where a run stands, and what it has cost.

    Parameters
    ----------
    by
        Add the metrics of each turn or each round.
    """
    runs = await Runs.connect()
    reader = await runs.open(run)
    report = runs.report(reader)
    parts = metrics.breakdown(reader.trace.events, by) if by else {}
    if as_json:
        extra = {f"by_{by}": {name: part.model_dump() for name, part in parts.items()}} if by else {}
        print_json(report.model_dump(mode="json") | extra)
        return
    print_outcome(report)
    if report.waiting_for and (waiting := awaited(reader.trace)):
        say(*describe(waiting))
        print_wait(report.id, report.waiting_for)
    print_details(report)
    if parts:
        say()
        print_counters(parts)
    for warning in report.warnings:
        warn(warning)


async def trace(
    run: Run,
    /,
    *,
    turn: int | None = None,
    round_number: Annotated[int | None, Parameter(name="--round")] = None,
    role: RoleName | None = None,
    types: Annotated[list[str] | None, Parameter(name="--type")] = None,
    raw: bool = False,
    as_json: Json = False,
) -> None:
    """Print a run's events.

    Parameters
    ----------
    turn
        Only this turn. The worker's first is 1, and the planner's is 0.
    round_number
        Only this round of a turn, from 0.
    role
        Only this role.
    types
        Only this type, such as tool.result, or this family, such as provider.
    raw
        Add every field whole: the exact requests, responses, arguments and results.
    """
    for wanted in types or ():
        if not any(_is_of(known, wanted) for known in _event_types()):
            hint = suggestion(wanted, _event_types()) or f" The types are: {', '.join(_event_types())}."
            raise SkloError(f"There is no event type {wanted!r}.{hint}")
    runs = await Runs.connect()
    reader, bodies = await runs.open(run), Bodies(runs.store)
    shown = 0
    for event in [*reader.trace.events, *filter(None, [reader.live.request])]:
        in_place = turn in (None, event.turn) and round_number in (None, event.round) and role in (None, event.role)
        if not in_place or (types and not any(_is_of(event.type, wanted) for wanted in types)):
            continue
        shown += 1
        if as_json:
            print_json(bodies.expand(event), indent=None)
        else:
            _print_event(event, bodies.expand(event) if raw else None)
    if not shown:
        warn(f"No event of {reader.trace.id} passes these filters. Leave one out.")


def _event_types() -> list[str]:
    return sorted(name for kind in ev.Event.__subclasses__() for name in get_args(kind.model_fields["type"].annotation))


def _is_of(event_type: str, wanted: str) -> bool:
    return wanted in (event_type, event_type.partition(".")[0])


def _print_event(event: ev.Event, whole: JsonObject | None) -> None:
    text, tone = describe(event)
    clock = f"{datetime.fromisoformat(event.time or '').astimezone():%H:%M:%S}"
    place = ".".join(str(number) for number in (event.turn, event.round) if number is not None)
    first, _, rest = text.strip().partition("\n")
    more = f"\n{indented(rest, 38)}" if rest else ""
    say(f"{event.seq:>4} {clock} {place:<6} {event.type:<19} {first}{more}", tone)
    if whole:
        _print_whole({name: value for name, value in whole.items() if name not in _IN_THE_LINE})
    elif isinstance(event, ev.ProviderResponse):
        for name, body in (("reasoning", event.reasoning), ("text", event.text)):
            if body:
                say(indented(f"{name}: {one_line(body.text, 200)}", 38))


def _print_whole(fields: JsonObject) -> None:
    """A short value stands beside its name. A long one has lines of its own, as it is, so that it can be copied."""
    for name, value in fields.items():
        if value not in (None, "", [], {}):
            text = value if isinstance(value, str) else jsontext.pretty(value)
            is_short = len(text) <= 80 and "\n" not in text
            say(f"     {name}: {text}" if is_short else f"     {name}:", "dim")
            if not is_short:
                say(text)
