"""The difference between two JSON objects, small enough to be written to history with every activity."""

from typing import Any

Change = list[Any]
"""`[path, value]` sets a value, `[path]` removes one, and `[path, start, stop, items]` cuts a list and adds to its end.

Histories hold these, so they never change.
"""


def difference(old: dict[str, Any], new: dict[str, Any], path: tuple[str, ...] = ()) -> list[Change]:
    changes: list[Change] = [[(*path, key)] for key in old if key not in new]
    for key, value in new.items():
        before = old.get(key)
        if key in old and before == value:
            continue
        if isinstance(before, dict) and isinstance(value, dict):
            changes += difference(before, value, (*path, key))
        elif isinstance(before, list) and isinstance(value, list):
            changes.append([(*path, key), *_cut_and_added(before, value)])
        else:
            changes.append([(*path, key), value])
    return changes


def _cut_and_added(old: list[Any], new: list[Any]) -> tuple[int, int, list[Any]]:
    """A run's lists grow at the end, and a full one loses items from one place."""
    start = next((at for at, item in enumerate(old) if new[at : at + 1] != [item]), len(old))
    stop = next(at for at in range(start, len(old) + 1) if old[at:] == new[start : start + len(old) - at])
    return start, stop, new[start + len(old) - stop :]


def apply(document: dict[str, Any], changes: list[Change]) -> None:
    """A worker that came later may know fields that the document lacks, so what is missing counts as empty."""
    for (*parents, key), *change in changes:
        parent = document
        for name in parents:
            parent = parent.setdefault(name, {})
        match change:
            case []:
                parent.pop(key, None)
            case [value]:
                parent[key] = value
            case [start, stop, added]:
                items = parent.get(key, [])
                parent[key] = [*items[:start], *items[stop:], *added]
