"""The local tools. A new one is a module like these and an entry in LOCAL_TOOLS."""

from activities.tools import command, listing, querying, reading, searching, writing
from activities.tools.tool import LocalTool

LOCAL_TOOLS: dict[str, LocalTool] = {
    tool.spec.name: tool
    for tool in (
        listing.LIST_FILES,
        reading.READ_FILE,
        searching.SEARCH_FILES,
        querying.QUERY_FILES,
        writing.WRITE_FILE,
        writing.EDIT_FILE,
        command.RUN_COMMAND,
        listing.PWD,
    )
}
