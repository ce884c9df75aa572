"""What the tables of a run file are made of."""

from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints

from sklo.record import Record

MAX_TEXT = 100_000


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_lower)
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT)]
Positive = Annotated[int, Field(gt=0)]


class Section(Record):
    """A table that people write: an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
