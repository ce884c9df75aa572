"""Pydantic AI on DBOS, with SQLite as its system database."""

import asyncio

import task
from dbos import DBOS
from pydantic_ai import Agent, UsageLimits
from pydantic_ai.durable_exec.dbos import DBOSDurability
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

DBOS(config={"name": "reader", "system_database_url": f"sqlite:///{task.DATABASE}", "log_level": "ERROR"})
provider = OpenAIProvider(base_url=task.MODEL_URL, api_key="none")
models = {str(n): OpenAIChatModel(f"reader-{n}", provider=provider) for n in (task.WARM_UP, task.ROUNDS)}
agent = Agent(
    OpenAIChatModel("reader-0", provider=provider),
    name="reader",
    tools=[DBOS.step()(task.read_file)],
    capabilities=[DBOSDurability(models=models)],
)


@DBOS.workflow()
async def run(rounds: int) -> None:
    await agent.run(task.GOAL, model=str(rounds), usage_limits=UsageLimits(request_limit=None))


async def main() -> None:
    DBOS.launch()
    await task.timed(run)


asyncio.run(main())
DBOS.destroy()
