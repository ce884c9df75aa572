"""LangGraph on SQLite, with each checkpoint written before the next step begins."""

import asyncio
from pathlib import Path

import task
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver


def read_file(path: str) -> str:
    """Read a file."""
    return Path(path).read_text()


with SqliteSaver.from_conn_string(task.DATABASE) as saver:
    agents = {
        n: create_agent(
            ChatOpenAI(model=f"reader-{n}", base_url=task.MODEL_URL, api_key="none"), [read_file], checkpointer=saver
        )
        for n in (task.WARM_UP, task.ROUNDS)
    }

    async def run(rounds: int) -> None:
        options = {"configurable": {"thread_id": str(rounds)}, "recursion_limit": 2 * rounds + 10}
        agents[rounds].invoke({"messages": [("user", task.GOAL)]}, options, durability="sync")

    asyncio.run(task.timed(run))
