"""Pydantic AI on Temporal. It continues as new, without which Temporal ends it at the history limit."""

import asyncio

import task
from pydantic_ai import Agent, RunContext, UsageLimits
from pydantic_ai.durable_exec.temporal import PydanticAIPlugin, PydanticAIWorkflow, TemporalDurability
from pydantic_ai.messages import ModelMessage
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from temporalio import workflow
from temporalio.worker import Worker


def renew(context: RunContext[int]) -> None:
    workflow.continue_as_new(args=[context.deps, context.messages])


provider = OpenAIProvider(base_url=task.MODEL_URL, api_key="none")
models = {str(n): OpenAIChatModel(f"reader-{n}", provider=provider) for n in (task.WARM_UP, task.ROUNDS)}
agent = Agent(
    OpenAIChatModel("reader-0", provider=provider),
    name="reader",
    deps_type=int,
    tools=[task.read_file],
    capabilities=[TemporalDurability(models=models, continue_as_new=renew)],
)


@workflow.defn(sandboxed=False)
class Reader(PydanticAIWorkflow):
    __pydantic_ai_agents__ = (agent,)

    @workflow.run
    async def run(self, rounds: int, so_far: list[ModelMessage] | None = None) -> None:
        goal, unlimited = None if so_far else task.GOAL, UsageLimits(request_limit=None)
        await agent.run(goal, message_history=so_far, deps=rounds, model=str(rounds), usage_limits=unlimited)


async def main() -> None:
    client = await task.connect(PydanticAIPlugin())
    async with Worker(client, task_queue="peer", workflows=[Reader]):
        await task.timed(lambda n: client.execute_workflow(Reader.run, n, id=f"rounds-{n}", task_queue="peer"))


asyncio.run(main())
