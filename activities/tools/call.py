"""One tool call. Its failure is a result for the model, and a crash never makes a change happen twice."""

import asyncio
import errno
import time
from functools import partial
from typing import BinaryIO

import structlog
from pydantic import JsonValue
from temporalio import activity

from activities.runtime import telemetry
from activities.runtime.host import Host, Run
from activities.tools import coverage, effects, plugins
from activities.tools.files import writing
from activities.tools.files.replacing import Rewrite, refuse_loss
from activities.tools.files.seen import fingerprint, note_edits, require_current
from activities.tools.mcp.session import Session, explain
from activities.tools.mcp.translation import as_output
from activities.tools.tool import Change, Output, Reader, Runner, Scope, Writer
from activities.tools.workspace import ToolError
from sklo import jsontext
from sklo.config import workspace_path
from sklo.config.inputs import work_dir
from sklo.errors import RunError
from sklo.history.calls import Preview, ToolOutcome, ToolRequest, ToolResult
from sklo.history.messages import CHARS_PER_TOKEN, Message, ToolSpec, Transcript, estimate_tokens
from sklo.record import JsonObject
from sklo.store.changes import Edits
from sklo.store.journals import Journal
from sklo.store.objects import digest
from sklo.store.overlaps import Overlaps
from sklo.store.receipts import Receipt, Receipts
from sklo.store.sightings import Sightings
from sklo.store.snapshots import Snapshot
from sklo.text import on_disk, well_formed, without_accidents

log = structlog.get_logger()

UNKNOWN = (
    "Error: this call was interrupted, and its outcome is unknown. It may have done all, part or none of its work, "
    "and it was not run again. Check what it did before you repeat it."
)
_SHARE_OF_CONTEXT = 4


async def call_tool(host: Host, request: ToolRequest) -> ToolResult:
    with telemetry.tool_span(request.call) as record:
        record((result := await _Call(host, host.run(request.setup), request).answer()).outcome)
    log.info("tool.result", tool=request.call.name, ok=result.outcome.ok, seconds=result.outcome.seconds)
    return result


async def preview(host: Host, request: ToolRequest) -> Preview:
    return await asyncio.to_thread(_Call(host, host.run(request.setup), request).preview)


class _Call:
    def __init__(self, host: Host, run: Run, request: ToolRequest) -> None:
        self.host, self.run, self.request, self.call = host, run, request, request.call
        self.began = time.perf_counter()
        config = run.setup.config
        work_dir(config)
        chars = request.output_chars or config.limits.tool_output_chars
        if context := request.context_size or config.roles[request.at.role].context_size:
            chars = min(chars, context * CHARS_PER_TOKEN // _SHARE_OF_CONTEXT)
        workspace = run.workspace.with_inputs(request.protected)
        self.scope = Scope(workspace, chars, config.limits.tool_seconds, run.setup.sandboxed, bool(request.read_only))
        self.seen = Sightings(host.store, request.seen, request.opened)
        self.watch = effects.Watch(host.store, workspace, run.credentials, request.watched or ())
        run_id = activity.info().workflow_id or ""
        self.receipts, self.journal = Receipts(host.store, run_id), Journal(host.store, run_id)
        self.overlaps = Overlaps(host.store, workspace.root, run_id, config.batch)

    async def answer(self) -> ToolResult:
        offered = self.run.setup.offered(self.request.at.role)
        spec = next((tool for tool in offered if tool.name == self.call.name), None)
        tool = plugins.tools_of(self.run.setup).get(self.call.name, spec) if spec or self.call.by == "runtime" else None
        if self.request.refusal or tool is None:
            refused = Output(self.request.refusal or f"Error: {self.call.name} is not offered.", ok=False)
            return await asyncio.to_thread(lambda: self._deliver(self._outcome(refused)))
        match tool:
            case Reader():
                return await asyncio.to_thread(lambda: self._deliver(self._read(tool)))
            case Writer():
                return await asyncio.to_thread(lambda: self._deliver(self._write(tool)))
            case _:
                return await asyncio.to_thread(self._deliver, await self._run_once(tool))

    def preview(self) -> Preview:
        if not isinstance(tool := plugins.tools_of(self.run.setup).get(self.call.name), Writer):
            return Preview()
        try:
            change = self._plan(tool, previewed=True)
            diff = writing.diff(change, self.scope.workspace.name(change.path))
            replaces = fingerprint(change.path) if change.path.exists() else None
        except (ToolError, OSError) as error:
            return Preview(problem=self._failure(error).text)
        return Preview(diff=self.host.store.body(self.run.credentials.mask(diff)), replaces=replaces)

    def _arguments(self) -> JsonObject:
        arguments = jsontext.parse(self.host.store.text(self.call.arguments)) if self.call.arguments else {}
        return arguments if isinstance(arguments, dict) else {}

    def _read(self, tool: Reader) -> ToolOutcome:
        try:
            output = tool.run(self.scope, **self._arguments())
            opened = {
                name: fingerprint(self.scope.workspace.root / on_disk(name)) for name in output.shown if tool.opens
            }
            return self._outcome(output).model_copy(update={"opened": opened or None})
        except (ToolError, OSError) as error:
            return self._outcome(self._failure(error))

    def _plan(self, tool: Writer, *, previewed: bool = False) -> Change:
        change = tool.plan(self.scope, **self._arguments())
        if self.run.credentials.mask(str(change.path)) != str(change.path):
            raise ToolError("That leads to a file whose name holds a configured credential. Write to another file.")
        if not change.path.exists():
            return change
        if not tool.patches:
            require_current(self.seen, self.scope.workspace.name(change.path), change.path)
        refuse_loss(self.scope, change)
        if tool.plan is writing.write_file:
            host, request = self.host, self.request
            rewrite = Rewrite(host.store, host.transcripts, self.journal, self.seen, self.scope, request, change.path)
            shown = previewed or request.shown == fingerprint(change.path)
            rewrite.refuse_unseen_loss(str(self._arguments()["content"]), shown=shown)
        return change

    def _write(self, tool: Writer) -> ToolOutcome:
        workspace, path = self.scope.workspace, str(self._arguments().get("path"))
        try:
            file, receipt = workspace.writable(path), self.receipts.read(self.call.id)
            if not (receipt and file.is_file() and digest(file.read_bytes()) == receipt.intended_sha256):
                change = self._plan(tool)
                replaced = self.watch.before_write(change.path, "write" if tool.plan is writing.write_file else "edit")
                receipt = Receipt(began_ns=0, intended_sha256=(intended := digest(change.content)), replaced=replaced)
                self.receipts.write(self.call.id, receipt)
                self.overlaps.tell_of_write(file, intended)
                writing.apply(change, self.call.id)
                self.overlaps.tell_of_write(file, intended)  # To a command that began meanwhile.
        except (ToolError, OSError) as error:
            return self._outcome(self._failure(error))
        written = [workspace.name(file)]
        if not path.startswith(("/", "..")):  # A link inside the workspace gives a file a second name.
            written.append(workspace_path(path))
        edits = self.watch.after_write(receipt.replaced or Edits())
        if not tool.patches:
            self.seen.note(written[0], fingerprint(file))
        return self._outcome(Output(f"Wrote {written[0]} ({file.stat().st_size:,} bytes)."), written, edits)

    async def _run_once(self, tool: Runner | ToolSpec) -> ToolOutcome:
        changes = tool.spec.changes if isinstance(tool, Runner) else tool.changes
        receipt = self.receipts.read(self.call.id) if changes else None
        if receipt and receipt.outcome:
            return receipt.outcome
        if receipt:
            return await asyncio.to_thread(self._settle, Output(UNKNOWN, ok=False), receipt, changes, None)
        # Before the receipt, since a server that won't start has not been asked to do anything.
        run = tool.run if isinstance(tool, Runner) else partial(self._call_server, await self._connect(tool), tool)
        before = await asyncio.to_thread(self._begin_watching) if changes and not self.request.read_only else None
        receipt = Receipt(began_ns=time.time_ns(), before=before)
        if changes and not await asyncio.to_thread(self.receipts.begin, self.call.id, receipt):
            return await self._run_once(tool)  # Another attempt has begun it meanwhile.
        with self.watch.holding_open(before) as held:
            try:
                output = await run(self.scope, **self._arguments())
            except (ToolError, OSError, ValueError) as error:
                output = self._failure(error)
            except asyncio.CancelledError:  # What it did is known only now, before anyone else changes the folder.
                await asyncio.to_thread(self._settle, Output(UNKNOWN, ok=False), receipt, changes, held)
                raise
            is_command = isinstance(tool, Runner) and tool.confined
            return await asyncio.to_thread(self._settle, output, receipt, changes, held, is_command)

    def _begin_watching(self) -> Snapshot:
        self.overlaps.begin_command(self.scope.seconds)
        return self.watch.snapshot(self.request.snapshot)

    def _settle(
        self,
        output: Output,
        receipt: Receipt,
        changes: bool,
        held: dict[str, BinaryIO] | None,
        is_command: bool = False,
    ) -> ToolOutcome:
        """`held` is None for a call that another attempt began, and that nobody has watched since."""
        workspace, request = self.scope.workspace, self.request
        line = str(self._arguments().get("command")) if output.ok and is_command else None
        output.shown.extend(coverage.inputs_read(workspace, output.text, request.unread or (), line))
        if not changes:
            return self._outcome(output)
        seen = self.watch.since(receipt.before, held) if receipt.before else []
        edits = Edits(edits=tuple(self.overlaps.end_command(seen, watched_throughout=held is not None)))
        written = effects.written(workspace, edits, receipt.began_ns, request.watched or ())
        outcome = self._outcome(output, written, edits)
        self.receipts.write(self.call.id, Receipt(began_ns=receipt.began_ns, outcome=outcome))
        return outcome

    async def _connect(self, tool: ToolSpec) -> Session:
        name = tool.server or ""
        return await self.host.mcp.session(name, self.run.setup.servers[name], self.run.setup.config)

    async def _call_server(self, session: Session, tool: ToolSpec, scope: Scope, /, **arguments: JsonValue) -> Output:
        try:
            async with asyncio.timeout(scope.seconds):
                result = await session.call(tool.remote_name or tool.name, arguments)
        except Exception as error:
            problem = explain(error)
            if isinstance(error, TimeoutError) or not await session.answers():
                await self.host.mcp.close(tool.server)
                problem += ". Its outcome is unknown" if tool.changes else ""
            raise ToolError(f"The call to the MCP server {tool.server} failed: {problem}.") from None
        return as_output(result, scope.output_chars)

    def _failure(self, error: Exception) -> Output:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            root = self.scope.workspace.root
            raise RunError("workspace_unavailable", f"Can't write in {root}: {error.strerror}. Free space there.")
        reason = error.strerror if isinstance(error, OSError) else error
        return Output(self.run.credentials.mask(well_formed(f"Error: {reason}"))[: self.scope.output_chars], ok=False)

    def _outcome(self, output: Output, written: list[str] | None = None, edits: Edits | None = None) -> ToolOutcome:
        store, workspace = self.host.store, self.scope.workspace
        note_edits(self.seen, edits or Edits())
        body = store.body(shown := self.run.credentials.mask_around_cuts(well_formed(output.text)))
        return ToolOutcome(
            ok=output.ok,
            output=body,
            seconds=round(time.perf_counter() - self.began, 4),
            read=tuple(workspace.inputs_among(output.shown)) or None,
            written=tuple(dict.fromkeys(written or ())) or None,
            images=tuple(map(store.put, output.images[:50])) or None,
            read_on=output.read_on,
            gist=digest(without_accidents(shown).encode())[:12] if body.sha256 else None,
            interrupted=output.text == UNKNOWN or None,
            edits=effects.record(store, self.journal, edits, self.request.at.turn) if edits else None,
            seen=self.seen.save(),
        )

    def _deliver(self, outcome: ToolOutcome) -> ToolResult:
        """Adds the result to the transcript here, so that it crosses history once."""
        if (transcript := self.request.transcript) is None:
            return ToolResult(outcome=outcome)
        text, call = self.host.store.text(outcome.output), self.call
        message = Message(role="tool", content=text, call_id=call.id, tool=call.name, failed=not outcome.ok or None)
        chain = self.host.transcripts.extend(transcript.head, [*self.run.masked(transcript.unsent), message])
        tokens = transcript.tokens + estimate_tokens(len(text))
        return ToolResult(outcome=outcome, transcript=Transcript(head=chain[-1][0], tokens=tokens))
