"""The worker's log: structlog's and the libraries' lines in one format, with credentials masked."""

import logging
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TextIO, cast

import structlog
from structlog.typing import Processor
from temporalio import runtime

from sklo.text import printable


class _Stderr:
    """A log that can't be written, as on a full disk, must not fail the work that it describes."""

    def write(self, line: str) -> None:
        with suppress(OSError):
            os.write(2, line.encode(errors="replace"))

    def flush(self) -> None:
        pass


def configure(mask: Callable[[str], str]) -> None:
    """Lines for people on a terminal, and JSON lines anywhere else. SKLO_LOG_LEVEL sets the level."""
    level = logging.getLevelNamesMapping().get(os.environ.get("SKLO_LOG_LEVEL", "").upper(), logging.INFO)
    render: Processor = (
        structlog.dev.ConsoleRenderer(colors=False) if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    )
    stamps: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    output: list[Processor] = [render, lambda _logger, _method, line: printable(mask(str(line)))]
    structlog.configure(
        processors=[*stamps, *output],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(cast(TextIO, _Stderr())),
        cache_logger_on_first_use=True,
    )
    formatter = structlog.stdlib.ProcessorFormatter
    handler = logging.StreamHandler(_Stderr())
    handler.setFormatter(formatter(foreign_pre_chain=stamps, processors=[formatter.remove_processors_meta, *output]))
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    # Activities log their own failures, masked and without a traceback.
    logging.getLogger("temporalio.activity").setLevel(logging.ERROR)
    forwarding = runtime.LogForwardingConfig(logging.getLogger("temporalio.core"), prepend_target_on_message=False)
    native = runtime.LoggingConfig(runtime.LoggingConfig.default.filter, forwarding)
    runtime.Runtime.set_default(runtime.Runtime(telemetry=runtime.TelemetryConfig(logging=native)))
