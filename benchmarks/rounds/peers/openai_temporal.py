"""The OpenAI Agents SDK on Temporal, with its tracing off."""

import asyncio
from datetime import timedelta

import agents
import task
from openai import AsyncOpenAI
from temporalio import activity, openai_agents, workflow
from temporalio.worker import Worker

LIMIT = timedelta(seconds=30)
read_file = activity.defn(task.read_file)


@workflow.defn(sandboxed=False)
class Reader:
    @workflow.run
    async def run(self, rounds: int) -> None:
        tool = openai_agents.workflow.activity_as_tool(read_file, start_to_close_timeout=LIMIT)
        agent = agents.Agent(name="reader", model=f"reader-{rounds}", tools=[tool])
        untraced = agents.RunConfig(tracing_disabled=True)
        # A plain string fails validation once it has crossed Temporal.
        goal = [{"role": "user", "content": [{"type": "input_text", "text": task.GOAL}]}]
        await agents.Runner.run(agent, goal, max_turns=rounds + 1, run_config=untraced)


async def main() -> None:
    http = AsyncOpenAI(base_url=task.MODEL_URL, api_key="none", max_retries=0)
    plugin = openai_agents.OpenAIAgentsPlugin(
        model_provider=agents.OpenAIProvider(openai_client=http, use_responses=False),
        model_params=openai_agents.ModelActivityParameters(start_to_close_timeout=LIMIT),
        add_temporal_spans=False,
    )
    client = await task.connect(plugin)
    async with Worker(client, task_queue="peer", workflows=[Reader], activities=[read_file]):
        agents.set_trace_processors([])  # The plugin installs a trace provider of its own.
        agents.set_tracing_disabled(True)
        await task.timed(lambda n: client.execute_workflow(Reader.run, n, id=f"rounds-{n}", task_queue="peer"))


asyncio.run(main())
