"""Holds what a person sends to the contract. The client does so before it sends, and the run again when it arrives."""

from collections.abc import Sequence
from dataclasses import dataclass

from jsonpointer import JsonPointerException, resolve_pointer
from pydantic import JsonValue

from sklo import jsontext
from sklo.contracts import formats
from sklo.contracts.registry import Contract
from sklo.contracts.wanted import Wanted
from sklo.errors import SkloError
from sklo.history.review import Doubt, Review, Reviewable, Reviewed, Spot, Values
from sklo.history.setup import Setup
from sklo.review.amending import amended, is_structured, put, row_of
from sklo.store import Store
from sklo.text import one_line, suggestion


@dataclass(frozen=True)
class Reviewing:
    """A run as a review finds it."""

    store: Store
    setup: Setup
    files: Sequence[Reviewable]
    doubts: Sequence[Doubt]
    answers: Sequence[Reviewed]
    """Those that people have given so far."""

    def take(self, review: Review) -> list[Reviewed]:
        """All of its answers, or a SkloError that says why none is taken."""
        taken: list[Reviewed] = []
        for address, value in review.values.items():
            spot = self.spot(address)
            earlier = next((answer for answer in self.answers if answer.address == spot.address), None)
            if earlier and not review.corrects and not self._doubt(spot):
                said = f"{earlier.sender or 'Someone'} has already given {_shown(earlier.value)} for {spot.address}"
                raise SkloError(f"{said}, and the first answer stands. Look at it again to correct it.")
            taken.append(self._answer(spot, value, taken))
        for doubt in self.doubts if review.accept else ():
            if any(answer.covers(doubt) for answer in taken):
                continue
            if doubt.sha256:
                taken.append(self._answer(doubt, None, taken))
            elif not doubt.candidates:
                raise SkloError(
                    f"{doubt.address} has no candidate to accept. Give it with --set {doubt.address}=VALUE."
                )
            else:
                inner = [answer for answer in (*self.answers, *taken) if doubt.covers(answer)]
                taken.append(
                    self._answer(doubt, self._standing(doubt, taken) if inner else doubt.candidates[0].value, taken)
                )
        if not taken:
            raise SkloError("There is no doubt to accept. Correct a value with --set /POINTER=VALUE.")
        return [answer.model_copy(update={"sender": review.sender}) for answer in taken]

    def spot(self, address: str) -> Spot:
        """From `out.json#/total` or `REPORT.md#L12`. The path may be left out where only one artifact can be meant."""
        paths = [file.artifact.path for file in self.files]
        named = [path for path in paths if address == path or address.startswith(f"{path}#")]
        place = address.removeprefix(max(named, key=len, default="")).removeprefix("#")
        is_line = place[:1] == "L" and place[1:].isdecimal()
        if place and not (is_line or place.startswith("/")):
            forms = "a pointer such as /total, a line such as L12, or either after an artifact's path and a #"
            raise SkloError(f"{one_line(address, 100)!r} names no value. Give {forms}.{suggestion(address, paths)}")
        spots = [
            Spot(artifact=path, line=int(place[1:])) if is_line else Spot(artifact=path, pointer=place)
            for path in ([max(named, key=len)] if named else paths)
        ]
        meant = spots if len(spots) == 1 else [spot for spot in spots if self._doubt(spot)]
        if len(meant) != 1:
            cure = f"Say which, as in {spots[0].address}" if spots else "It has none yet"
            raise SkloError(f"{one_line(address, 100)!r} could be in any of the run's artifacts. {cure}.")
        return meant[0]

    def _answer(self, spot: Spot, value: JsonValue, taken: Sequence[Reviewed]) -> Reviewed:
        file, doubt = self._file(spot), self._doubt(spot)
        if doubt and doubt.sha256 and value is None:
            return Reviewed(artifact=doubt.artifact, sha256=doubt.sha256)
        candidates = doubt.candidates if doubt else ()
        answer = Reviewed(
            **spot.model_dump(include={"artifact", "pointer", "line"}),
            value=value,
            replaces=candidates[0].value if candidates else None,
            source=next((one.source for one in candidates if one.value == value), None),
            confidence=doubt.confidence if doubt else None,
        )
        if not file.content:
            if candidates and value == answer.replaces:
                return answer
            raise SkloError(
                f"{spot.artifact} is no text that Sklo can change. Accept it, or tell the worker with `sklo say`."
            )
        if not is_structured(spot.artifact, self._schema(file)):
            is_one_value = file.values and Values.model_validate_json(self.store.text(file.values)).values
            if spot.pointer or not (doubt or (is_one_value and not spot.line)):
                raise SkloError(f"{spot.address} is not in doubt. In a text, only what is in doubt can be given.")
            if isinstance(value, dict | list) or not (spot.line or str(value or "").strip() or value == 0):
                raise SkloError(f"{spot.address} takes a text.")
            return answer
        if spot.line:
            raise SkloError(f"A value of {spot.artifact} is named by its pointer, such as /total, and not by its line.")
        return self._checked(file, answer, taken)

    def _checked(self, file: Reviewable, answer: Reviewed, taken: Sequence[Reviewed]) -> Reviewed:
        pointer, schema, contract = answer.pointer or "", self._schema(file), self._contract(file)
        whole, wanted = self._value(file, taken), Wanted(schema or {})
        known = [leaf.pointer for leaf, _ in wanted.leaves(whole)]
        before = contract.violations(whole) if contract else []
        try:
            if (stood := resolve_pointer(whole, pointer, Spot)) is Spot and not wanted.at(pointer).schema:
                raise LookupError
            row, changed = row_of(self._value(file, taken), pointer), put(whole, pointer, answer.value, schema)
        except (JsonPointerException, LookupError, TypeError):
            raise SkloError(f"{answer.artifact} has no value at {pointer}.{suggestion(pointer, known)}") from None
        for at, message in contract.violations(changed) if contract else ():
            inner = Spot(artifact=answer.artifact, pointer=at)
            if answer.covers(inner) or ((at, message) not in before and not self._doubt(inner)):
                raise SkloError(f"{_shown(answer.value)} breaks the contract at {at or 'its root'}: {message}")
        stood = None if stood is Spot else stood
        return answer.model_copy(update={"row": row, "replaces": answer.replaces if self._doubt(answer) else stood})

    def _standing(self, spot: Spot, taken: Sequence[Reviewed]) -> JsonValue:
        value: JsonValue = resolve_pointer(self._value(self._file(spot), taken), spot.pointer or "")
        return value

    def _value(self, file: Reviewable, taken: Sequence[Reviewed]) -> JsonValue:
        path, schema = file.artifact.path, self._schema(file)
        assert file.content
        try:
            return formats.parse(
                path, amended(path, self.store.text(file.content), schema, [*self.answers, *taken]), schema
            )
        except ValueError as error:
            raise SkloError(f"No value of {path} can be given. {error}") from None

    def _doubt(self, spot: Spot) -> Doubt | None:
        return next((doubt for doubt in self.doubts if doubt.address == spot.address), None)

    def _file(self, spot: Spot) -> Reviewable:
        return next(file for file in self.files if file.artifact.path == spot.artifact)

    def _contract(self, file: Reviewable) -> Contract | None:
        return Contract(name, self.setup.contracts[name]) if (name := file.artifact.contract) else None

    def _schema(self, file: Reviewable) -> JsonValue:
        return contract.inlined() if (contract := self._contract(file)) else None


def _shown(value: JsonValue) -> str:
    return one_line(jsontext.compact(value), 100)
