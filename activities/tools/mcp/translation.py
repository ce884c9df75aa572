"""MCP tools as model servers accept them, and their results as text."""

import base64
import re
from collections.abc import Collection
from contextlib import suppress

from pydantic import JsonValue
from referencing.exceptions import Unresolvable

from activities.model.providers.fields import Fields
from activities.tools.tool import Output
from sklo import jsontext
from sklo.contracts.registry import Contract
from sklo.history.messages import ToolSpec
from sklo.record import JsonObject
from sklo.store.objects import digest

_LONGEST_NAME = 64


def translate(server: str, tool: Fields, taken: Collection[str]) -> ToolSpec:
    """Raises ValueError, with the reason, for a tool that no provider would take."""
    remote_name, schema = tool.text("name"), tool.raw.get("inputSchema") or {}
    if not remote_name or not isinstance(schema, dict):
        raise ValueError("it needs a name, and an object as its inputSchema")
    if tool["execution"].text("taskSupport") == "required":
        raise ValueError("it runs only as an MCP task, which Sklo doesn't start")
    name = re.sub(r"[^\w-]", "_", f"{server}__{remote_name}", flags=re.ASCII)
    if len(name) > _LONGEST_NAME or name in taken:
        name = f"{name[: _LONGEST_NAME - 9]}_{digest(f'{server}/{remote_name}'.encode())[:8]}"
    contract = Contract(name, {"": schema})
    try:
        contract.check()
        parameters = _as_one_object(Fields(_plain(contract.inlined())))
    except Unresolvable as error:
        raise ValueError(f"its schema refers to {error.ref!r}, which it doesn't hold") from None
    return ToolSpec(
        name=name,
        description=tool.text("description") or tool.text("title") or remote_name,
        parameters=parameters,
        source="mcp",
        changes=tool["annotations"].raw.get("readOnlyHint") is not True,
        server=server,
        remote_name=remote_name,
        remote_schema=schema,
    )


def _plain(schema: JsonValue) -> JsonValue:
    """Rewrites the keywords that Ollama drops or OpenAI refuses."""
    if not isinstance(schema, dict):
        return {} if schema is True else schema
    plain: JsonObject = {}
    for key, value in schema.items():
        if key == "properties" and isinstance(value, dict):
            plain[key] = {name: _plain(item) for name, item in value.items() if item is not False}
        elif key in ("anyOf", "oneOf", "allOf") and isinstance(value, list):
            plain["allOf" if key == "allOf" else "anyOf"] = [_plain(item) for item in value]
        elif key == "const":
            plain["enum"] = [value]
        else:
            plain[key] = (
                _plain(value) if key in ("items", "additionalProperties") and isinstance(value, dict) else value
            )
    match plain.get("allOf"):
        case [dict() as only]:  # How older generators put a description beside a reference.
            plain = only | {key: value for key, value in plain.items() if key != "allOf" and value != {}}
    types = named if isinstance(named := plain.get("type"), list) else [named]
    for kind, needed in (("object", "properties"), ("array", "items")):
        if kind in types:
            plain.setdefault(needed, {})
    return plain


def _as_one_object(root: Fields) -> JsonObject:
    """Folds alternatives at the root into one object. The original schema still checks each call."""
    if root.raw.get("type", "object") != "object":
        raise ValueError("its arguments are not an object")
    properties: JsonObject = {}
    for part in (*root.each("anyOf"), *root.each("allOf"), root):
        for name, schema in part["properties"].raw.items():
            other = properties.get(name, schema)
            properties[name] = schema if other == schema or part is root else {"anyOf": [other, schema]}
    lists = [part.raw.get("required") for part in (root, *root.each("allOf"))]
    required = [name for names in lists if isinstance(names, list) for name in names]
    return {"type": "object", "properties": properties, "required": list(dict.fromkeys(map(str, required)))}


def _is_told(structured: JsonValue, texts: list[str]) -> bool:
    """Whether the text holds all of it: as JSON, or as the bare value or items that SDKs wrap in a "result"."""
    if not structured:
        return any(map(str.strip, texts))
    told: list[JsonValue] = []
    for text in texts:
        with suppress(ValueError):
            told.append(jsontext.parse(text, lenient=True))
    forms: list[JsonValue] = [structured]
    if isinstance(structured, dict) and len(structured) == 1 and structured.keys() <= {"result", "content"}:
        forms += structured.values()
    return any(form in (told, texts) or form in told or form in texts for form in forms)


def as_output(result: Fields, limit: int) -> Output:
    texts, images = [], []
    for block in result.each("content"):
        resource = block["resource"]
        if block.text("type") in ("image", "audio") or resource.text("blob"):
            images.append(data := base64.b64decode(block.text("data") or resource.text("blob")))
            kind = block.text("mimeType") or resource.text("mimeType") or "binary"
            texts.append(f"[{block.text('type')}: {kind}, {len(data):,} bytes, stored as {digest(data)[:12]}]")
        elif block.text("type") == "resource_link":
            texts.append(f"[link: {block.text('name')} {block.text('uri')}]")
        else:
            texts.append(block.text("text") or resource.text("text"))
    structured = result.raw.get("structuredContent")
    if structured is not None and not _is_told(structured, texts):
        texts.append(jsontext.compact(structured))
    text = "\n".join(filter(None, texts)) or "The tool returned nothing."
    if len(text) > limit:
        kept = text[:limit].rpartition(" ")[0] if " " in text[limit - 200 : limit] else text[:limit]
        text = f"{kept}\n[{len(text) - len(kept):,} more characters are cut. Ask the tool for a smaller part.]"
    return Output(text, ok=not result.raw.get("isError"), images=images)
