"""The contract registry: JSON Schemas by id, whose references never leave the registry."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, cast
from urllib.parse import unquote, urldefrag, urlsplit

from jsonschema import Draft202012Validator, SchemaError, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from jsonschema_specifications import REGISTRY as META_SCHEMAS  # type: ignore[import-untyped]
from pydantic import JsonValue
from referencing import Registry, Resource
from referencing.exceptions import NoSuchResource, Unresolvable
from referencing.jsonschema import DRAFT202012, specification_with

from sklo import jsontext
from sklo.contracts import SUFFIX
from sklo.contracts.keywords import FORMATS, SCHEMA_FORMATS, exact
from sklo.contracts.shapes import both
from sklo.errors import RunError, SkloError
from sklo.home import bundled
from sklo.record import JsonObject
from sklo.settings import read_text
from sklo.text import clip, suggestion

_MOST_INLINED = 5000
"""Definitions that refer to each other can write out to millions of nodes."""


def _unavailable(contract_id: str, why: str) -> RunError:
    return RunError("completion_contract_unavailable", f"The contract {contract_id!r} is unavailable: {why}")


class Contract:
    """One schema, and every document that it refers to, by the address that it uses for it."""

    def __init__(self, contract_id: str, documents: JsonObject) -> None:
        self.id, self.documents = contract_id, documents
        self.schema: Any = documents[""]

    @cached_property
    def _registry(self) -> Registry[Any]:
        resources = [(address, _resource(document)) for address, document in self.documents.items() if address]
        return Registry().with_resources(resources)

    def check(self) -> None:
        """Raises ValueError unless the schema is a valid one of a known draft."""
        if not isinstance(self.schema, dict | bool):
            raise ValueError("a schema is a JSON object")
        try:
            _draft(self.schema).check_schema(cast(Any, self.schema), format_checker=SCHEMA_FORMATS)  # type: ignore[call-arg]
        except SchemaError as error:
            where = jsontext.pointer(error.absolute_path) or "its root"
            raise ValueError(f"it is no valid schema at {where}: {clip(error.message, 200)}") from None

    def violations(self, value: JsonValue) -> list[tuple[str, str]]:
        """Every way in which `value` breaks the contract, as a JSON pointer and a message."""
        validator = exact(_draft(self.schema))(self.schema, registry=self._registry, format_checker=FORMATS)
        try:
            found = [(jsontext.pointer(error.absolute_path), _message(error)) for error in validator.iter_errors(value)]
        except (Unresolvable, RecursionError, re.error) as error:
            raise _unavailable(self.id, f"it can't be applied ({clip(str(error), 200)}). Mend its schema.") from None
        return list(dict.fromkeys(found))

    def inlined(self) -> JsonValue:
        """The schema with its references written out, for a model server. Recursion ends in an open schema."""

        budget = iter(range(_MOST_INLINED))

        def inline(node: Any, resolver: Any, trail: tuple[int, ...]) -> Any:
            if isinstance(node, list):
                return [inline(item, resolver, trail) for item in node]
            if not isinstance(node, dict):
                return node
            if id(node) in trail or len(trail) > 24 or (len(trail) > 2 and next(budget, None) is None):
                return {}
            trail = (*trail, id(node))
            if isinstance(node.get("$id"), str):
                resolver = resolver.in_subresource(DRAFT202012.create_resource(node))
            target = {}
            if isinstance(node.get("$ref"), str):
                resolved = resolver.lookup(node["$ref"])
                target = inline(resolved.contents, resolved.resolver, trail)
            own: JsonObject = {}
            for key, item in node.items():
                if key in ("properties", "patternProperties", "dependentSchemas") and isinstance(item, dict):
                    own[key] = {name: inline(schema, resolver, trail) for name, schema in item.items()}
                elif key in ("const", "enum", "default", "examples"):
                    own[key] = item
                elif not key.startswith("$") and key != "definitions":
                    own[key] = inline(item, resolver, trail)
            return both(target, own) if target and isinstance(target, dict) else own

        root = self._registry.combine(META_SCHEMAS).resolver_with_root(_resource(self.schema))
        schema: JsonValue = inline(self.schema, root, ())
        return schema


class ContractRegistry:
    """`ID.schema.json` files in the given folders, then the bundled ones. The first with an id wins."""

    def __init__(self, folders: Iterable[str | Path] = ()) -> None:
        self.folders = [*map(Path, folders), bundled("contracts")]
        self.paths: dict[str, Path] = {}
        for folder in self.folders:
            for path in sorted(folder.glob("*")):
                if path.name.lower().endswith(SUFFIX):
                    self.paths.setdefault(path.name[: -len(SUFFIX)], path)

    def load(self, contract_id: str) -> Contract:
        if contract_id not in self.paths:
            raise _unavailable(
                contract_id,
                f"there is no {contract_id}{SUFFIX} in {', '.join(map(str, self.folders))}."
                f"{suggestion(contract_id, self.paths)} Name its folder with --contracts.",
            )
        documents: JsonObject = {}

        def retrieve(address: str) -> Resource[Any]:
            if address not in documents:
                documents[address] = self._read(self._find(address))
            return _resource(documents[address])

        try:
            documents[""] = self._read(self.paths[contract_id])
            root = _resource(documents[""])
            registry: Registry[Any] = Registry(retrieve=retrieve).combine(META_SCHEMAS)  # type: ignore[call-arg]
            _follow_references(root, registry.resolver_with_root(root), set())
        except SkloError as error:
            raise _unavailable(contract_id, str(error)) from None
        return Contract(contract_id, documents)

    def _find(self, address: str) -> Path:
        """The file that a reference means: by its name, by a contract's id or by the `$id` inside."""
        name = PurePosixPath(unquote(urlsplit(address).path)).name
        for candidate in (name.removesuffix(SUFFIX), address):
            if candidate in self.paths:
                return self.paths[candidate]
        for path in self.paths.values():
            try:
                if urldefrag(_resource(self._read(path)).id() or "").url == address:
                    return path
            except SkloError:
                continue
        raise NoSuchResource(address)

    @staticmethod
    def _read(path: Path) -> JsonValue:
        try:
            schema = jsontext.parse(read_text(path, "contract"))
            Contract(path.name, {"": schema}).check()
        except ValueError as error:
            raise SkloError(f"{path} is damaged: {error}. Mend the file.") from None
        return schema


def _draft(schema: Any) -> type[Validator]:
    if not isinstance(schema, dict) or "$schema" not in schema:
        return Draft202012Validator
    named = str(schema["$schema"])
    for address in (named, named.replace("https:", "http:"), named.replace("http:", "https:")):
        if draft := validator_for({"$schema": address}, default=None):  # type: ignore[arg-type]
            return draft
    raise ValueError(f"its $schema, {named!r}, names no known draft of JSON Schema")


def _resource(schema: Any) -> Resource[Any]:
    meta: Any = _draft(schema).META_SCHEMA
    return specification_with(meta["$schema"]).create_resource(schema)


def _follow_references(resource: Resource[Any], resolver: Any, seen: set[int]) -> None:
    """Resolves every reference now, so that a broken one is found before any model is called."""
    if id(resource.contents) in seen or not isinstance(resource.contents, dict):
        return
    seen.add(id(resource.contents))
    for reference in filter(None, map(resource.contents.get, ("$ref", "$dynamicRef"))):
        try:
            target = resolver.lookup(reference)
        except (Unresolvable, ValueError) as error:
            raise SkloError(
                f"its reference {reference!r} leads to no usable schema in the registry, and references are "
                "never fetched. Put that schema beside it, or mend the reference."
            ) from error
        _follow_references(Resource.from_contents(target.contents, DRAFT202012), target.resolver, seen)
    for child in resource.subresources():
        _follow_references(child, resolver.in_subresource(child), seen)


def _branch(miss: ValidationError) -> object:
    return next(iter(miss.relative_schema_path), None)


def _message(error: ValidationError) -> str:
    """jsonschema's words, with the value cut short and the nearest miss among alternatives added."""
    shown = repr(error.instance)
    message = error.message.replace(shown, clip(shown, 80), 1)
    if not error.context:
        return clip(message, 400)
    # An alternative that wants another type altogether isn't the one that the writer meant.
    wrong_type = [miss for miss in error.context if miss.validator == "type" and not miss.relative_path]
    unmeant = {_branch(miss) for miss in wrong_type}
    if nearest := best_match(miss for miss in error.context if _branch(miss) not in unmeant):
        is_deeper = nearest.absolute_path != error.absolute_path
        place = f"at {jsontext.pointer(nearest.absolute_path)}, " if is_deeper else ""
        return clip(f"{message} (nearest: {place}{_message(nearest)})", 400)
    types = dict.fromkeys(repr(miss.validator_value) for miss in wrong_type)
    return clip(f"{clip(shown, 80)} is not of type {' or '.join(types)}", 400)
