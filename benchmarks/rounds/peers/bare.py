"""The floor: two Temporal activities a round, with the transcript in the worker's memory, where a crash loses it."""

import asyncio
import json
from datetime import timedelta
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

import task
from temporalio import activity, workflow
from temporalio.worker import Worker

LIMIT = timedelta(seconds=30)
connection = HTTPConnection(urlsplit(task.MODEL_URL).netloc)
transcript: list[dict[str, Any]] = []


@activity.defn
async def ask(rounds: int) -> dict[str, Any] | None:
    request = json.dumps({"model": f"reader-{rounds}", "messages": transcript})
    connection.request("POST", "/v1/chat/completions", request.encode())
    transcript.append(reply := json.load(connection.getresponse())["choices"][0]["message"])
    return reply["tool_calls"][0] if "tool_calls" in reply else None


@activity.defn
async def answer(call: dict[str, Any]) -> None:
    text = await task.read_file(**json.loads(call["function"]["arguments"]))
    transcript.append({"role": "tool", "tool_call_id": call["id"], "content": text})


@workflow.defn(sandboxed=False)
class Reader:
    @workflow.run
    async def run(self, rounds: int) -> None:
        while call := await workflow.execute_activity(ask, rounds, start_to_close_timeout=LIMIT):
            await workflow.execute_activity(answer, call, start_to_close_timeout=LIMIT)


async def main() -> None:
    client = await task.connect()

    async def run(rounds: int) -> None:
        transcript[:] = [{"role": "user", "content": task.GOAL}]
        await client.execute_workflow(Reader.run, rounds, id=f"rounds-{rounds}", task_queue="peer")

    async with Worker(client, task_queue="peer", workflows=[Reader], activities=[ask, answer]):
        await task.timed(run)


asyncio.run(main())
