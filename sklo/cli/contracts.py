"""Commands for the contract registry."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from sklo import settings
from sklo.cli.output import Json, print_json, say, table
from sklo.contracts import formats
from sklo.contracts.registry import Contract, ContractRegistry
from sklo.errors import RunError, SkloError
from sklo.text import count, decode, one_line

app = App(name="contracts", help="List contracts, and check files against one.")
Folders = Annotated[list[Path] | None, Parameter(name="--contracts", help="A folder searched before the bundled ones.")]
_MAX_BYTES = 64_000_000


@app.command(name="list")
def list_contracts(*, folders: Folders = None, as_json: Json = False) -> None:
    """List the contracts by id."""
    registry, rows = _registry(folders), []
    for contract_id, path in sorted(registry.paths.items()):
        try:
            schema, problem = registry.load(contract_id).schema, None
        except RunError as error:
            schema, problem = None, str(error)
        title = str(schema.get("title", "")) if isinstance(schema, dict) else ""
        rows.append({"id": contract_id, "title": title, "path": str(path), "problem": problem})
    if as_json:
        print_json(rows)
    else:
        cells = [[row["id"], "UNAVAILABLE" if row["problem"] else row["title"], row["path"]] for row in rows]
        table(["ID", "TITLE", "FILE"], cells, text_columns=3)
        for problem in filter(None, (row["problem"] for row in rows)):
            say(one_line(problem, 600), "bad")


@app.command
def check(files: list[Path], /, *, contract: str, folders: Folders = None, as_json: Json = False) -> int:
    """Check JSON, JSON Lines, YAML, TOML, CSV or TSV files.

    Exit 0 if all are valid, 1 on violations, 2 if the contract is unavailable.

    Parameters
    ----------
    contract
        The contract's id.
    """
    loaded = _registry(folders).load(contract)
    results = {str(path): _violations(path, loaded) for path in files}
    if as_json:
        print_json([{"path": path, "valid": not found, "violations": found} for path, found in results.items()])
    else:
        for path, found in results.items():
            say(f"{path}: {count(len(found), 'violation') if found else 'valid'}", "bad" if found else "good")
            for violation in found:
                say(f"  {violation['pointer'] or '(root)'}: {violation['message']}")
    return int(any(results.values()))


def _registry(folders: list[Path] | None) -> ContractRegistry:
    if missing := next((folder for folder in folders or () if not folder.is_dir()), None):
        raise SkloError(f"--contracts {missing} is not a folder. Name the one that holds the ID.schema.json files.")
    return ContractRegistry(folders or settings.user_config().get("contracts", ()))


def _violations(path: Path, contract: Contract) -> list[dict[str, str]]:
    with path.open("rb") as file:
        if len(data := file.read(_MAX_BYTES + 1)) > _MAX_BYTES:
            raise SkloError(f"{path} is larger than {_MAX_BYTES // 1_000_000} MB, the most that is checked.")
    form = formats.format_of(path.name, True) or formats.JSON
    try:
        if (text := decode(data)) is None:
            raise ValueError(f"The file is not valid {form.title}: it is a binary file.")
        value = formats.parse(path.name, text, contract.inlined())
        found = [("contract", pointer, message) for pointer, message in contract.violations(value)]
    except ValueError as error:
        found = [(form.name, "", str(error))]
    return [{"artifact": str(path), "assertion": a, "pointer": p, "message": m} for a, p, m in found]
