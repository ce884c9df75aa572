"""Questions that only a worker can answer, and its answers."""

from typing import Literal

from pydantic import JsonValue

from sklo.config import RunConfig
from sklo.record import Record, Ref, RoleName


class InspectRequest(Record):
    config: RunConfig
    question: Literal["tools", "health", "probe"]
    role: RoleName = "worker"
    token: Ref | None = None
    """An object that the client has stored, which a worker that shares its store can read."""


class Diagnosis(Record):
    check: str
    status: Literal["ok", "warning", "fault"]
    detail: str
    cure: str | None = None


class Inspection(Record):
    tools: tuple[JsonValue, ...] = ()
    """`tools[]` exactly as the role's provider would get it."""
    diagnoses: tuple[Diagnosis, ...] = ()
