"""Measures a validator on planted errors that no matching can catch, and keeps its score for later runs."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from sklo import jsontext
from sklo.config import Role
from sklo.history.setup import Score
from sklo.store import Store
from sklo.store.objects import digest

CASES = (
    ("The backups moved from atlas to borealis.", "borealis now has the backups.", "atlas now has the backups."),
    ("ticket closed by=rwolfe reporter=dmarsh", "rwolfe closed the ticket.", "dmarsh closed the ticket."),
    ("The lift is not to be used in a fire.", "In a fire, the lift is off limits.", "In a fire, take the lift."),
    (
        "DENY IN tcp guest-net -> printer",
        "The guest network was kept from the printer.",
        "The guest network reached the printer.",
    ),
    ("Rent rises from 700 to 740 in May.", "Rent goes up in May.", "Rent goes down in May."),
    (
        "Lena signed for the parcel, and Pavol carried it up.",
        "Pavol carried the parcel.",
        "Pavol signed for the parcel.",
    ),
    ("Zmluva sa nepredlžuje automaticky.", "Zmluva sa sama nepredĺži.", "Zmluva sa predĺži sama."),
    ("Dielňa vrátila zálohu zákazníkovi.", "Zákazník dostal zálohu späť.", "Zákazník zaplatil dielni zálohu."),
    (
        "Herr Voss vertritt Frau Lindt im Juli.",
        "Im Juli springt Voss für Lindt ein.",
        "Im Juli springt Lindt für Voss ein.",
    ),
    ("Die Lieferung kam unbeschädigt an.", "Die Ware war heil.", "Die Ware kam beschädigt an."),
    ("job nightly-export: 3 of 40 files failed", "Some files of the export failed.", "The whole export failed."),
    ("The pump stopped during the night.", "The pump stopped at night.", "The pump stopped at night because of frost."),
)
"""Evidence, a true statement and a false one. Model-written and model-labelled."""


async def measure(holds: Callable[[str, str], Awaitable[bool]]) -> Score:
    answers = [(await holds(evidence, true), await holds(evidence, false)) for evidence, true, false in CASES]
    return Score(
        planted=len(CASES),
        caught=sum(not passed for _, passed in answers),
        false_alarms=sum(not passed for passed, _ in answers),
    )


def keep(store: Store, role: Role, score: Score) -> None:
    store.write(_path(store, role), score.encode())


def kept(store: Store, role: Role) -> Score | None:
    with suppress(OSError, ValueError):
        return Score.model_validate_json(_path(store, role).read_bytes())
    return None


def _path(store: Store, role: Role) -> Path:
    setup = jsontext.compact([role.endpoint, role.model, role.thinking, role.instruction])
    return store.root / "validators" / digest(setup.encode())
