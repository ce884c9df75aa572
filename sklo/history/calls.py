"""One tool call, and the preview of a held one."""

from sklo.history.messages import ToolCall, Transcript
from sklo.history.rounds import Position
from sklo.record import Body, Record, Ref


class ToolRequest(Record):
    setup: Ref
    at: Position
    call: ToolCall
    transcript: Transcript | None = None
    """Where the result goes. The runtime's own calls have none."""
    refusal: str | None = None
    """Set if the call is only to be answered, not run."""
    read_only: bool | None = None
    watched: tuple[str, ...] | None = None
    """Owed artifacts, for calls whose effects have to be looked for."""
    unread: tuple[str, ...] | None = None
    protected: tuple[str, ...] | None = None
    """Inputs that the plan added."""
    output_chars: int | None = None
    """A lower limit on the output than the role's own."""
    context_size: int | None = None
    """Set once the server has reported a smaller one than the role's own."""
    snapshot: Ref | None = None
    """The last checkpoint's, for a call whose effects have to be looked for."""
    seen: Ref | None = None
    opened: dict[str, str] | None = None
    """With `seen`, the files as the worker last saw them. Only a changing call is told."""
    baseline: Ref | None = None
    """The workspace as the run found it, for a write."""
    shown: str | None = None
    """A fingerprint of the file whose diff a person saw before letting the write through."""


class ToolOutcome(Record):
    ok: bool
    output: Body
    seconds: float
    read: tuple[str, ...] | None = None
    written: tuple[str, ...] | None = None
    images: tuple[Ref, ...] | None = None
    read_on: tuple[int, int] | None = None
    """The line and column at which a file's next page starts."""
    edits: Ref | None = None
    """What a changing call did to the workspace."""
    seen: Ref | None = None
    """The files as the worker has now seen them, if this changing call altered that."""
    opened: dict[str, str] | None = None
    """A fingerprint of each file that this read showed."""
    gist: str | None = None
    """A hash of a long output without its timings, by which a repeated one is known."""
    interrupted: bool | None = None


class ToolResult(Record):
    outcome: ToolOutcome
    transcript: Transcript | None = None


class Preview(Record):
    """What a held write would do: a diff, or why it would fail."""

    diff: Body | None = None
    problem: str | None = None
    replaces: str | None = None
    """A fingerprint of the file that the diff starts from."""
