"""A run's files as its record has them, whatever has since become of its folder."""

from collections.abc import Sequence

from sklo.history import events as ev
from sklo.history.checks import ArtifactReport
from sklo.record import Ref
from sklo.store import Store
from sklo.store.snapshots import Snapshot


def recorded_files(events: Sequence[ev.Event], store: Store, snapshot: Ref | None = None) -> dict[str, Ref]:
    """Each file's content after these events: from the last checkpoint, or else `snapshot`, and the checks since."""
    checked: dict[str, ArtifactReport] = {}
    for event in reversed(events):
        if isinstance(event, ev.AssertionsChecked):
            checked = {artifact.path: artifact for artifact in event.artifacts} | checked
        elif isinstance(event, ev.CheckpointSaved):
            snapshot = event.snapshot
            break
    entries = store.load(Snapshot, snapshot).entries if snapshot else {}
    files = {name: entry.content for name, entry in entries.items() if entry.content}
    # A check keeps the text as decoded, so the snapshot's own bytes are better wherever they are still current.
    return files | {
        name: found.text for name, found in checked.items() if found.text and found.sha256 != files.get(name)
    }
