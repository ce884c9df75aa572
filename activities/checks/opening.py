"""Which files have a text that assertions can be applied to, and what that is for a Word file or a workbook."""

import mimetypes
import zipfile
from pathlib import Path, PurePath
from typing import Any

from activities.tools import documents
from activities.tools.workspace import ToolError
from sklo import jsontext
from sklo.config import Artifact, RunConfig
from sklo.contracts import csvtext
from sklo.contracts.formats import format_of
from sklo.errors import RunError
from sklo.text import decode

_MAIN_PARTS = {".docx": "word/document", ".xlsx": "xl/workbook"}
_PACKED = (".pdf", ".doc", ".xls", ".ppt", ".pptx", ".odt", ".ods", ".odp", ".zip", ".gz", ".parquet", ".sqlite")


def is_office(path: str) -> bool:
    return _ending(path) in _MAIN_PARTS


def is_binary(path: str) -> bool:
    """Whether its ending names a kind of file that is never plain text."""
    kind = mimetypes.types_map.get(_ending(path), "")
    return _ending(path) in _PACKED or kind in ("image/png", "image/jpeg", "image/gif", "audio/mpeg", "video/mp4")


def require_applicable(config: RunConfig) -> None:
    for artifact in config.artifacts:
        if problem := _inapplicable(artifact):
            raise RunError("invalid_config", f"{artifact.path} can't be held to {problem}")


def _inapplicable(artifact: Artifact) -> str | None:
    named = [key for key in ("contract", "sections", "cites_evidence", "grounded") if getattr(artifact, key)]
    ending = _ending(artifact.path)
    if named and is_binary(artifact.path):
        return f"`{named[0]}`: a {ending} file has no text for it. Use .md, .docx or .xlsx, or test it with `checks`."
    if artifact.contract and ending == ".docx":
        return "a contract, which is for values. Use .xlsx, .csv or .json, or name its `sections`."
    if artifact.sections and format_of(artifact.path, artifact.contract is not None):
        return "`sections`: it holds values and has no headings. Use .md or .docx, or require them in a contract."
    return None


def text_of(path: Path, seconds: float, schema: Any = None) -> str | None:
    return open_office(path, seconds, schema) if is_office(path.name) else decode(path.read_bytes())


def open_office(path: Path, seconds: float, schema: Any) -> str:
    """A Word file as Markdown, and a workbook as CSV or, if it has several sheets, as JSON. Raises ValueError."""
    ending = _ending(path.name)
    try:
        with zipfile.ZipFile(path) as archive:
            if not any(name.lower().startswith(_MAIN_PARTS[ending]) for name in archive.namelist()):
                raise ToolError("it is another kind of archive.")
        return documents.markdown_of(path, seconds) if ending == ".docx" else _rows(path, seconds, schema)
    except (ToolError, zipfile.BadZipFile) as error:
        given = "Markdown" if ending == ".docx" else "CSV or JSON rows"
        raise ValueError(f"It doesn't open as a {ending} file ({error}). Give write_file {given} to make it.") from None


def _rows(path: Path, seconds: float, schema: Any) -> str:
    sheets: dict[str, list[list[str]]] = {}
    rows: list[list[str]] = []
    for entry in documents.sheets_of(path, seconds):
        if isinstance(entry, list):
            rows.append([cell if isinstance(cell, str) else f"{cell:.15g}" for cell in entry])
        else:
            rows = sheets[entry["name"]] = []
    by_name = schema.get("properties", {}) if isinstance(schema, dict) else {}
    if len(sheets) < 2 and not by_name:
        return csvtext.table(",", rows)
    schemas = {name: by_name.get(name) if by_name or at else schema for at, name in enumerate(sheets)}
    values = {name: csvtext.read(",", csvtext.table(",", rows), schemas[name]) for name, rows in sheets.items()}
    return jsontext.pretty(values)


def _ending(path: str) -> str:
    return PurePath(path).suffix.lower()
