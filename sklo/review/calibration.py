"""What audits have shown of a model under a contract, and the confidence that its values therefore need."""

from collections.abc import Sequence
from pathlib import Path

from sklo import jsontext
from sklo.config import Role
from sklo.history.review import CAUTIOUS, Calibration
from sklo.record import JsonObject, Record
from sklo.store import Store
from sklo.store.objects import digest

_TOLERATED = 0.05


class Label(Record):
    """A value that passed unseen, and that a person then looked at."""

    of: str
    """Its run and address, so that a later look replaces an earlier one."""
    confidence: float
    right: bool


def calibrated(labels: Sequence[Label]) -> Calibration:
    """The lowest threshold above which at most one label in twenty is wrong. It is never below the cautious one, since
    only values above that pass unseen and can be audited."""

    def is_enough(threshold: float) -> bool:
        above = [label.right for label in labels if label.confidence >= threshold]
        return above.count(False) <= _TOLERATED * len(above)

    just_above = sorted(round(label.confidence + 0.001, 3) for label in labels if not label.right)
    return Calibration(threshold=next(filter(is_enough, [CAUTIOUS, *just_above])), labels=len(labels))


def keep(store: Store, role: Role, contract: JsonObject, labels: Sequence[Label]) -> None:
    for label in labels:
        store.append(_path(store, role, contract), label)


def kept(store: Store, role: Role, contract: JsonObject) -> Calibration:
    latest = {label.of: label for label in store.appended(Label, _path(store, role, contract))}
    return calibrated(list(latest.values()))


def _path(store: Store, role: Role, contract: JsonObject) -> Path:
    return store.root / "labels" / digest(jsontext.compact([role.endpoint, role.model, contract]).encode())
