"""The base of everything that is written to history or to the store."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, JsonValue

from sklo.errors import ErrorCode

JsonObject: TypeAlias = dict[str, JsonValue]
Ref: TypeAlias = str
"""The SHA-256 of an object in the store."""
RoleName = Literal["planner", "worker", "validator", "expert"]
Actor = Literal["model", "runtime"]


class Record(BaseModel):
    """An immutable value. Fields that are None are left out on the wire, so None must be their default."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def encode(self) -> bytes:
        return self.model_dump_json(exclude_none=True).encode()

    @classmethod
    def build_all(cls) -> None:
        """Validators are built on first use, so that a command starts quickly. A server builds them beforehand."""
        for kind in cls.__subclasses__():
            kind.model_rebuild()
            kind.build_all()


class Body(Record):
    """A text of any size. With `sha256`, the whole is in the store and `text` is only an excerpt."""

    text: str
    sha256: Ref | None = None


class Failure(Record):
    code: ErrorCode
    message: str
