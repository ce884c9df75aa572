"""The SDK's log lines, which quote what servers send, passed on with the run's credentials masked."""

import logging
from collections.abc import Callable
from contextvars import ContextVar

import structlog
from pydantic import ValidationError

from sklo.text import one_line

log = structlog.get_logger()

_connection: ContextVar[tuple[str, Callable[[str], str]]] = ContextVar("mcp_connection")


class _Forwarder(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        server, mask = _connection.get(("", str))
        error = record.exc_info and record.exc_info[1]
        # A ValidationError's own text cuts out the middle of the input, and half a credential can't be masked.
        detail = error.errors()[0]["input"] if isinstance(error, ValidationError) else error or ""
        log.warning("mcp.noise", server=server, message=one_line(mask(f"{record.getMessage()} {detail}"), 1000))


_FORWARDER = _Forwarder(logging.WARNING)


def forward_logs(server: str, mask: Callable[[str], str]) -> None:
    """Applies to the current task and to those that it starts."""
    _connection.set((server, mask))
    logger = logging.getLogger("mcp")
    logger.addHandler(_FORWARDER)
    logger.propagate = False
