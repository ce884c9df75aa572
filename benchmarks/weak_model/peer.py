"""The Pydantic AI baseline: a plain agent with Sklo's own tools, scored by the same oracle.

sweep.py runs this in an environment of its own: peer.py ENDPOINT MODEL SUITE TAG [TASK…].
It prints a line of JSON for each task.
"""

import asyncio
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import bounds
from pydantic_ai import Agent, AgentRunError, ModelRetry, RunUsage, Tool, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.ollama import OllamaProvider

from activities.fanout.trials import copy_afresh
from activities.tools.built_in import LOCAL_TOOLS
from activities.tools.commands import sandbox
from activities.tools.files import writing
from activities.tools.tool import LocalTool, Reader, Scope, Writer
from activities.tools.workspace import ToolError, Workspace
from sklo import jsontext
from sklo.config import RunConfig
from sklo.contracts.registry import ContractRegistry
from sklo.evals import suite
from sklo.evals.oracle import in_folder, judge
from sklo.evals.records import TrialResult, Verdicts
from sklo.evals.scores import TrialStatus
from sklo.history.state import RunState
from workflows.prompts import brief

INSTRUCTIONS = "Do the task with the tools: read the files that it needs, and write the files that it asks for."
OUTPUT_CHARS = 6144
"""What Sklo gives a tool's output at this context size."""


def as_pydantic_tool(tool: LocalTool, scope: Scope) -> Tool:
    async def call(**arguments: Any) -> str:
        try:
            match tool:
                case Reader():
                    return tool.run(scope, **arguments).text
                case Writer():
                    writing.apply(change := tool.plan(scope, **arguments), "peer")
                    return f"Wrote {len(change.content)} bytes to {arguments['path']}."
                case _ if scope.sandboxed:
                    return (await tool.run(scope, **arguments)).text
        except (ToolError, OSError, TypeError, AttributeError) as error:  # The last two: arguments that don't fit.
            raise ModelRetry(str(error)) from None
        return "This call was denied."

    return Tool.from_schema(call, tool.spec.name, tool.spec.description, tool.spec.parameters)


def prompt(config: RunConfig) -> str:
    """What Sklo's worker is told of the task. There is nobody to ask here, so a gate is open from the start."""
    registry = ContractRegistry(config.contracts)
    schemas = {
        a.contract: jsontext.compact(registry.load(a.contract).inlined()) for a in config.artifacts if a.contract
    }
    state = RunState(owed=[artifact.path for artifact in config.artifacts])
    told = brief(config.model_copy(update={"required_signals": ()}), state, config.inputs, schemas)
    return told + "\n\nThe approval has been given." * bool(config.required_signals)


async def attempt(model: OpenAIChatModel, number: int, task: suite.Task, work_dir: Path) -> TrialResult:
    """The run counts as completed if the agent gives a final answer."""
    copy_afresh(task.folder / "files", work_dir)
    config = RunConfig(**task.run, work_dir=str(work_dir), contracts=(str(task.folder / "contracts"),))
    config = config.model_copy(update={"sandbox_hidden": (str(task.folder),)})
    scope = Scope(Workspace(config, config.inputs), OUTPUT_CHARS, bounds.SECONDS, sandboxed=not sandbox.problem())
    agent = Agent(
        model,
        instructions=INSTRUCTIONS,
        tools=[as_pydantic_tool(tool, scope) for tool in LOCAL_TOOLS.values()],
        retries=bounds.REQUESTS,
        model_settings={
            "temperature": bounds.TEMPERATURE,
            "timeout": bounds.SECONDS,
            "extra_body": {"max_tokens": bounds.PREDICTION_LIMIT},
        },
    )
    usage, error, began = RunUsage(), None, time.monotonic()
    try:
        async with asyncio.timeout(bounds.SECONDS):
            await agent.run(prompt(config), usage=usage, usage_limits=UsageLimits(request_limit=bounds.REQUESTS))
    except (AgentRunError, TimeoutError) as stop:
        error = "time_limit" if isinstance(stop, TimeoutError) else type(stop).__name__
    print(f"{task.name}: {usage.requests} requests, {usage.tool_calls} tool calls ran", file=sys.stderr)
    problems = judge(task.rules.oracle, in_folder(work_dir))
    return TrialResult(
        trial=number,
        outcome="failed" if error else "wrong" if problems else "right",
        error=error,
        problems=tuple(problems),
        false_claims=0,
        verdicts=Verdicts(),
        tokens=usage.total_tokens or None,
        seconds=round(time.monotonic() - began, 3),
    )


async def main(endpoint: str, model_name: str, suite_folder: str, tag: str, *names: str) -> None:
    model = OpenAIChatModel(model_name, provider=OllamaProvider(base_url=f"{endpoint}/v1"))
    for number, task in enumerate(suite.load(Path(suite_folder), names, [tag])):
        with tempfile.TemporaryDirectory() as folder:
            result = await attempt(model, number, task, Path(folder, "work"))
        print(TrialStatus(task=task.name, config="default", result=result).model_dump_json(), flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
