"""`sklo mcp`, through the official client."""

import os
import sys
from contextlib import asynccontextmanager

from mcp import ClientSession, StdioServerParameters, stdio_client

from sklo import settings
from sklo.testing import write
from tests.harness import DONE, TEXT, outcome


@asynccontextmanager
async def serving(folder, *words):
    arguments = ["-P", "-m", "sklo", "mcp", *map(str, words)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ), cwd=folder)
    async with stdio_client(server, errlog=sys.__stderr__) as streams, ClientSession(*streams) as session:
        await session.initialize()
        yield session


async def test_checks_and_queries_keep_to_the_folder_and_to_hidden(tmp_path):
    (work := tmp_path / "work").mkdir()
    for name in ("sales.csv", "wages.csv", "../beside.csv"):
        (work / name).write_text("host,amount\n192.0.2.41,8841\n")
    (work / "out.md").write_text("The host was 192.0.2.99 (sales.csv:2).\n")
    (work / "peek.md").write_text("The host was 192.0.2.99 (wages.csv:2).\n")
    async with serving(work, "--set", 'hidden=["wages.*"]') as session:
        names = {tool.name for tool in (await session.list_tools()).tools}
        assert names == {"check", "query_files", "start", "status", "wait", "cancel"}
        found = await session.call_tool("check", {"files": ["out.md"], "inputs": ["*.csv"]})
        assert [violation["line"] for violation in found.structured_content["violations"]] == [1]
        assert "8841" in str(await session.call_tool("query_files", {"sql": "select amount from 'sales.csv'"}))
        assert "8841" not in str(await session.call_tool("check", {"files": ["peek.md"]}))
        for tool, arguments, says in [
            ("query_files", {"sql": "from 'wages.csv'"}, "hidden"),
            ("query_files", {"sql": "from '../beside.csv'"}, "outside"),
            ("check", {"files": ["wages.csv"]}, "hidden"),
            ("check", {"files": ["../beside.csv"]}, "no file in the folder"),
            ("start", {"goal": "Look.", "inputs": ["../beside.csv"]}, "outside"),
        ]:
            refused = await session.call_tool(tool, arguments)
            assert refused.is_error and says in refused.content[0].text


async def test_a_run_outlives_the_server_and_keeps_its_approvals(sklo):
    run_file = sklo.run_file(lambda asked: DONE if asked.tool_results else write("out.md", TEXT), approval="changes")
    elsewhere = await sklo.runs.start(settings.resolve({"goal": "Look.", "work_dir": str(sklo.root)}))
    async with serving(sklo.root, run_file) as session:

        async def call(tool, **arguments):
            return (await session.call_tool(tool, arguments)).structured_content

        sklo.id = (await call("start", goal="Write it.", artifacts=["out.md"], approval="none"))["id"]
        assert (await call("wait", id=sklo.id, seconds=600))["waiting_for"]["tool"] == "write_file"
        assert (await session.call_tool("status", {"id": elsewhere})).is_error
        other = (await call("start", goal="Write it again."))["id"]
        await call("cancel", id=other)
        assert (await call("wait", id=other))["status"] == "cancelled"
    await sklo.signal("approve")
    assert (outcome(await sklo.wait()), (sklo.work / "out.md").read_text()) == ("completed", TEXT)
