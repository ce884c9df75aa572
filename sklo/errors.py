"""The two ways in which things go wrong. Every message names the cause and the cure."""

from typing import Literal

ErrorCode = Literal[
    "completion_contract_unavailable",
    "repair_loop",
    "work_refused",
    "in_doubt",
    "input_changed",
    "no_progress",
    "budget_exhausted",
    "worker_gave_up",
    "signal_rejected",
    "signal_timeout",
    "validator_unavailable",
    "tools_unavailable",
    "provider_rejected",
    "provider_unavailable",
    "context_overflow",
    "workspace_unavailable",
    "store_unavailable",
    "invalid_config",
    "internal_error",
]


class SkloError(Exception):
    """Bad usage, bad config or a service that can't be reached. A command exits 2 with the message."""


class RunError(SkloError):
    """Something that fails a run, under one of the public error codes."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code: ErrorCode = code
