"""Word files and workbooks, made of the text that a model can write."""

from pathlib import PurePath

from activities.tools.office import sheets, word
from activities.tools.workspace import ToolError

_MAKERS = {".docx": word.from_markdown, ".xlsx": sheets.from_rows}


def made(path: str, content: str) -> bytes | None:
    """None unless the path names such a file. The same content gives the same bytes, so a write can be repeated."""
    if not (make := _MAKERS.get(PurePath(path).suffix.lower())):
        return None
    try:
        return make(content.removeprefix("\ufeff"))
    except ValueError as error:
        raise ToolError(f"{path} can't be made: {str(error).rstrip('.')}.") from None
