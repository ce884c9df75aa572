"""The units and scale words that may follow a number, in the languages of CLDR."""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from activities.evidence.languages import LANGUAGES, UNSPACED


class Unit(NamedTuple):
    kind: str
    size: Decimal


def _sized(kind: str, **sizes: float) -> dict[str, Unit]:
    return {f"{kind}-{name}".replace("_", "-"): Unit(kind, Decimal(str(size))) for name, size in sizes.items()}


DURATION, SCALE, SHARE = "duration", "scale", "concentr"
_UNITS = {
    **_sized(DURATION, microsecond=1e-6, millisecond=0.001, second=1, minute=60, hour=3600, day=86_400),
    **_sized(DURATION, week=604_800, month=2_629_800, year=31_557_600),
    **_sized("digital", byte=1, kilobyte=1e3, megabyte=1e6, gigabyte=1e9, terabyte=1e12),
    **_sized("mass", microgram=1e-6, milligram=0.001, gram=1, kilogram=1000, tonne=1e6),
    **_sized("length", micrometer=1e-6, millimeter=0.001, centimeter=0.01, meter=1, kilometer=1000),
    **_sized("volume", milliliter=0.001, liter=1, hectoliter=100),
    **_sized("power", watt=1, kilowatt=1e3, megawatt=1e6, gigawatt=1e9),
    **_sized("pressure", pascal=1, hectopascal=100, kilopascal=1e3, bar=1e5, megapascal=1e6),
    **_sized(SHARE, percent=0.01),
}
_SYMBOLS = {
    **{f"{prefix}{b}": Unit("digital", Decimal(1024**n)) for n, prefix in enumerate("kmgt", 1) for b in ("b", "ib")},
    **{f"{p}{si}": Unit(si, Decimal(1000**n)) for si in ("wh", "hz", "n", "v") for n, p in enumerate(["", *"kmg"])},
    **{f"m{si}": Unit(si, Decimal("0.001")) for si in ("n", "v")},
    **dict.fromkeys(("bp", "bps", "basis"), Unit(SHARE, Decimal("0.0001"))),
    **dict.fromkeys(("pct", "proc", "proz"), Unit(SHARE, Decimal("0.01"))),
    "bn": Unit(SCALE, Decimal(10**9)),
    "千": Unit(SCALE, Decimal(1000)),
}
SIZES: dict[str, set[Decimal]] = defaultdict(lambda: {Decimal(1)})
"""By kind, the sizes in which a number with no unit may be given."""
for _unit in (*_UNITS.values(), *_SYMBOLS.values(), *(Unit(SCALE, Decimal(1000**n)) for n in range(1, 5))):
    SIZES[_unit.kind].add(_unit.size)

_HUNDREDTHS = "cent cents ct centov centy centů centimes centesimi céntimos centavos pence grosze groszy haléřů rappen"
_SYMBOLS |= dict.fromkeys(_HUNDREDTHS.split(), Unit(SCALE, Decimal("0.01")))
"""CLDR has no names for a currency's small coin. They come after SIZES, since no bare number is taken for one."""

WORD = re.compile(r"%|[^\W\d_]{1,20}")
_ALSO = "ja ko zh zh_Hant"
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_SHORTEST_STEM, _LONGEST_ENDING = 4, 3


@lru_cache(maxsize=4096)
def units(word: str) -> frozenset[Unit]:
    """All that a word in lower case may mean. CLDR has only some of a word's endings, so its stem is enough."""
    if not word:
        return frozenset()
    names, stems = _tables()
    if _IS_UNSPACED.match(word):
        return frozenset(next((names[word[:end]] for end in range(len(word), 0, -1) if word[:end] in names), ()))
    cuts = (word[: len(word) - ending] for ending in range(_LONGEST_ENDING + 1))
    return frozenset(names.get(word) or next((stems[cut] for cut in cuts if cut in stems), ()))


@cache
def _tables() -> tuple[dict[str, set[Unit]], dict[str, set[Unit]]]:
    names: dict[str, set[Unit]] = defaultdict(set)
    stems: dict[str, set[Unit]] = defaultdict(set)
    for pattern, unit in (*_SYMBOLS.items(), *_patterns()):
        for name in WORD.findall(pattern.casefold())[-1:]:
            names[name].add(unit)
            for end in range(max(len(name) - 1, _SHORTEST_STEM), len(name) + 1):
                stems[name[:end]].add(unit)
    return dict(names), dict(stems)


def _patterns() -> Iterator[tuple[str, Unit]]:
    """Short forms of one letter are English only, since each is some other unit somewhere."""
    from babel import Locale

    for language in f"{LANGUAGES} {_ALSO}".split():
        locale, found = Locale.parse(language), []
        for name, unit in _UNITS.items():
            # Babel's public way, `format_unit`, would take a second for all of these.
            for forms in locale._data["unit_patterns"].get(name, {}).values():
                found += [(pattern, unit) for pattern in forms.values()]
        for forms in locale.compact_decimal_formats.values():
            for power, form in (item for by_power in forms.values() for item in by_power.items()):
                if form.pattern.count("0") == 1:
                    found.append((form.pattern, Unit(SCALE, Decimal(power))))
        for pattern, unit in found:
            letters = "".join(WORD.findall(pattern)[-1:])
            if language == "en" or len(letters) > 1 or not letters.isascii():
                yield pattern, unit
