"""A run's files as its record has them, whatever has since become of its folder."""

from collections.abc import Sequence

from sklo import events as ev
from sklo.record import Ref
from sklo.store import Store
from sklo.store.snapshots import Snapshot


def recorded_files(events: Sequence[ev.Event], store: Store) -> dict[str, Ref]:
    """Each file's content after these events: from the last checkpoint, and from the checks since."""
    checked: dict[str, Ref] = {}
    for event in reversed(events):
        match event:
            case ev.AssertionsChecked():
                checked = {artifact.path: artifact.text for artifact in event.artifacts if artifact.text} | checked
            case ev.CheckpointSaved():
                entries = store.load(Snapshot, event.snapshot).entries
                return {name: entry.content for name, entry in entries.items() if entry.content} | checked
    return checked
