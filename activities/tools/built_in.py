"""The built-in tools. Each is declared with `@tool` as a plugin's is, but runs in the worker and is given a Scope."""

from activities.tools.commands import command
from activities.tools.files import listing, reading, searching, writing
from activities.tools.library import finding
from activities.tools.tables import querying
from activities.tools.tool import LocalTool, built_in

LOCAL_TOOLS: dict[str, LocalTool] = {
    tool.spec.name: tool
    for tool in (
        built_in(listing.list_files),
        built_in(reading.read_file, opens=True),
        built_in(searching.search_files),
        built_in(finding.find_passages),
        built_in(querying.query_files),
        built_in(writing.write_file),
        built_in(writing.edit_file, patches=True),
        built_in(command.run_command, confined=True),
        built_in(command.run_outside_sandbox),
        built_in(listing.pwd),
    )
}
