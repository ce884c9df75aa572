"""What every peer is told and what it answers. Each runs in its own environment, in the folder that holds the pages."""

import json
import os
import sqlite3
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from pathlib import Path
from typing import Any

ROUNDS = int(os.environ["ROUNDS"])
WARM_UP = 2
MODEL_URL = os.environ["MODEL_URL"]
DATABASE = os.environ["DATABASE"]
GOAL = "Read the pages."


async def read_file(path: str) -> str:
    """Read a file."""
    return Path(path).read_text()


async def timed(run: Callable[[int], Awaitable[object]]) -> None:
    """Times one run, after a short one that pays for imports and connections."""
    await run(WARM_UP)
    before, began = _database_bytes(), time.perf_counter()
    await run(ROUNDS)
    seconds = time.perf_counter() - began
    print(json.dumps({"seconds": seconds, "stored": _database_bytes() - before}), flush=True)


async def connect(*plugins: Any) -> Any:
    """A Temporal client that, like Sklo's, doesn't compress what it sends over loopback."""
    from temporalio.client import Client
    from temporalio.service import GrpcCompression

    return await Client.connect(os.environ["TEMPORAL_ADDRESS"], plugins=plugins, grpc_compression=GrpcCompression.NONE)


def _database_bytes() -> int:
    with closing(sqlite3.connect(DATABASE)) as database:
        query = "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()"
        return int(database.execute(query).fetchone()[0])
