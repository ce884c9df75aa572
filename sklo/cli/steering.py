"""Commands that answer or stop a run."""

import asyncio
from typing import Annotated

from cyclopts import Parameter

from sklo.cli.output import Json, Run, print_json, say, warn
from sklo.client.runs import Runs
from sklo.history import events as ev
from sklo.text import suggestion
from sklo.trace.projection import Trace
from sklo.trace.reader import RunReader
from sklo.trace.report import NO_WORKER, awaited, ending

Message = Annotated[str | None, Parameter(help="Words for the worker.")]
_CANCEL_SECONDS = 10


async def signal(run: Run, name: str, /, *, message: Message = None, as_json: Json = False) -> None:
    """Grant the signal of exactly this name. One sent early is kept."""
    await _decide_signal(run, name, True, message, as_json)


async def reject(run: Run, name: str, /, *, message: Message = None, as_json: Json = False) -> None:
    """Refuse a signal, which fails the run that needs it."""
    await _decide_signal(run, name, False, message, as_json)


async def approve(run: Run, call_id: str | None = None, /, *, message: Message = None, as_json: Json = False) -> None:
    """Let the held tool call run."""
    runs, reader = await _open(run)
    call_id = await runs.decide_call(reader.trace, call_id, approved=True, message=message)
    await _confirm(runs, reader, f"Approved the call {call_id}", as_json)


async def deny(run: Run, call_id: str | None = None, /, *, message: Message = None, as_json: Json = False) -> None:
    """Refuse the held tool call. The run goes on, and the model is told."""
    runs, reader = await _open(run)
    call_id = await runs.decide_call(reader.trace, call_id, approved=False, message=message)
    await _confirm(runs, reader, f"Denied the call {call_id}", as_json)


async def tell(run: Run, text: str, /, *, as_json: Json = False) -> None:
    """Give the worker a message at its next round."""
    runs, reader = await _open(run)
    await runs.say(reader.trace, text)
    await _confirm(runs, reader, "Sent the message", as_json)


async def cancel(run: Run, /, *, as_json: Json = False) -> None:
    """Stop a run, along with its model stream or command. `sklo retry` resumes it."""
    runs, reader = await _open(run)
    await runs.cancel(reader.trace)
    for _ in range(_CANCEL_SECONDS * 10 if await runs.workers(reader.task_queue) else 0):
        if ending(await reader.refresh()):
            break
        await asyncio.sleep(0.1)
    end = ending(reader.trace)
    await _confirm(runs, reader, end.status.capitalize() if end else "Asked to cancel", as_json)


async def _open(run: str) -> tuple[Runs, RunReader]:
    runs = await Runs.connect()
    return runs, await runs.open(run)


async def _decide_signal(run: str, name: str, granted: bool, message: str | None, as_json: bool) -> None:
    runs, reader = await _open(run)
    await runs.decide_signal(reader.trace, name, granted=granted, message=message)
    if doubt := _doubt_about(name, granted, reader.trace):
        warn(doubt)
    await _confirm(runs, reader, f"{'Granted' if granted else 'Rejected'} {name!r}", as_json)


def _doubt_about(name: str, granted: bool, trace: Trace) -> str | None:
    answers = (event for event in trace.events if isinstance(event, ev.SignalReceived) and event.kind == "signal")
    if not granted and any(answer.name == name and answer.granted for answer in answers):
        return f"{name!r} was granted earlier, for good. `sklo cancel` stops the run."
    expected = list(trace.prepared.config.required_signals) if trace.prepared else []
    if isinstance(waiting := awaited(trace), ev.SignalAwaited):
        expected.append(waiting.name)
    if expected and name not in expected:
        hint = suggestion(name, expected) or f" It needs {expected[-1]!r}."
        return f"The run doesn't wait for {name!r}, and names must match exactly.{hint}"
    return None


async def _confirm(runs: Runs, reader: RunReader, done: str, as_json: bool) -> None:
    if as_json:
        await reader.refresh()
        print_json(runs.report(reader).model_dump(mode="json"))
    else:
        say(f"{done}: {reader.trace.id}")
    if not ending(reader.trace) and not await runs.workers(reader.task_queue):
        warn(NO_WORKER)
