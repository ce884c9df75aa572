"""Runs Arrival once, on a worker of its own: `python worker.py '{"goal": "…", "work_dir": "/…", …}'`."""

import asyncio
import json
import os
import sys
import uuid

from temporalio.client import Client
from temporalio.worker import Worker

import sklo
from activities import publish
from workflows import Arrival


async def main(config: dict) -> None:
    async with sklo.connect():  # Starts Temporal and Sklo's worker, unless TEMPORAL_ADDRESS names a cluster.
        address = os.environ.get("TEMPORAL_ADDRESS") or f"127.0.0.1:{os.environ.get('SKLO_PORT', 7233)}"
        client = await Client.connect(address)
        async with Worker(client, task_queue="harbour", workflows=[Arrival], activities=[publish]):
            name = f"arrival-{uuid.uuid4().hex[:6]}"
            print(await client.execute_workflow(Arrival.run, config, id=name, task_queue="harbour"))


if __name__ == "__main__":
    asyncio.run(main(json.loads(sys.argv[1])))
