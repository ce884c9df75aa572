"""The assertions on a run's artifacts, and what the validator is shown of them."""

from sklo.config import Artifact
from sklo.history.grounding import Unsupported, Violation
from sklo.history.review import Reviewable, Reviewed
from sklo.record import Body, Record, Ref


class ArtifactReport(Record):
    path: str
    sha256: str | None = None
    size: int | None = None
    text: Ref | None = None
    """The text that was checked, unless the file is binary or too large to keep."""
    asserted: tuple[str, ...] = ()
    statements: Ref | None = None
    unsupported: tuple[Unsupported, ...] = ()

    def reviewable(self, artifact: Artifact, values: Body | None) -> Reviewable:
        content = Body(text="", sha256=self.text) if self.text else None
        return Reviewable(artifact=artifact, content=content, sha256=self.sha256, values=values)


class AssertRequest(Record):
    setup: Ref
    turn: int
    artifacts: tuple[Artifact, ...]
    owed: tuple[str, ...]
    written: tuple[str, ...]
    found: tuple[Violation, ...] = ()
    """Violations that the workflow found itself: unread inputs and failed checks."""
    baseline: Ref | None = None
    inputs: tuple[str, ...] = ()
    """Those that the plan added."""
    said: tuple[str, ...] = ()
    transcripts: tuple[Ref, ...] = ()
    """The worker's, oldest first, for the results of its calls."""
    reviewed: tuple[Reviewed, ...] = ()
    values: tuple[Body, ...] = ()
    """Those of each artifact that has had them settled."""


class Assertions(Record):
    artifacts: tuple[ArtifactReport, ...]
    violations: tuple[Violation, ...]
    total: int
    all_violations: Ref | None = None
    """The whole list, when it is longer than history takes."""


class ExhibitRequest(Record):
    setup: Ref
    artifacts: tuple[ArtifactReport, ...]
    inputs: tuple[str, ...]
    room_chars: int
    baseline: Ref | None = None
    snapshot: Ref | None = None
    transcripts: tuple[Ref, ...] = ()
    """The worker's, oldest first."""


class Exhibit(Record):
    """Files laid out for the validator: as much as fits its context at once."""

    text: Ref
    chars: int
    covers: str


class Exhibits(Record):
    parts: tuple[Exhibit, ...]


class Recheck(Record):
    setup: Ref
    turn: int
    artifacts: tuple[ArtifactReport, ...]
