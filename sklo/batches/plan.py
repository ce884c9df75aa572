"""Freezes a batch: finds its items, and checks beforehand that they can share one work_dir."""

import re
from pathlib import Path

from sklo import settings
from sklo.batches.items import artifact_paths, fill, for_item, items_folder
from sklo.batches.records import BatchPlan
from sklo.batches.tables import belongs_to, require_writable
from sklo.client import launch
from sklo.config import RunConfig
from sklo.config.inputs import find_inputs, spelling_in, work_dir
from sklo.contracts.registry import ContractRegistry
from sklo.errors import SkloError
from sklo.text import count

MAX_ITEMS = 10_000
_COLLECTED = (".xlsx", ".jsonl", ".csv")
_ID = re.compile(r"[A-Za-z0-9][\w.-]{0,99}", re.ASCII)


def find_items(config: RunConfig, each: str, collect: str | None) -> tuple[tuple[str, ...], list[str]]:
    """The files that `each` matches, and a warning if it also matches some that the batch itself writes."""
    if not each.strip():
        raise SkloError("--each is empty. Give a pattern such as 'mail/*.txt'.")
    found = find_inputs(config.model_copy(update={"inputs": (each,), "artifacts": (), "steps": ()}), MAX_ITEMS)
    root = work_dir(config)
    spelled, paths = spelling_in(root), artifact_paths(config)
    written = {made for item in found for path in paths if (made := spelled(fill(path, item))) != spelled(item)}
    tables = {item for item in found if collect and belongs_to(spelled(collect), spelled(str(root / item)))}
    own = tables | {item for item in found if spelled(item) in written}
    if not (items := tuple(item for item in found if item not in own)):
        raise SkloError(f"--each {each!r} matches only what the batch would write. Narrow it, or rename the output.")
    skipped = f"--each also matches {count(len(own), 'file')} that this batch writes, such as {min(own, default='')}."
    return items, [f"{skipped} They are no items."] if own else []


def collect_path(config: RunConfig, written: str) -> str:
    path = settings.absolute(written, work_dir(config))
    if path.suffix.lower() not in _COLLECTED or path.is_dir():
        raise SkloError(f"--collect takes a file that ends in .csv, .xlsx or .jsonl, and {written!r} is none.")
    return str(path)


def freeze(plan: BatchPlan) -> BatchPlan:
    """The plan, once it is known to be sound, with its config marked as a batch's."""
    if not _ID.fullmatch(plan.id) or plan.id == "last":
        raise SkloError(f"{plan.id[:50]!r} can't be a batch's id. Use up to 100 letters, digits, '.', '-' and '_'.")
    config, root = plan.config, work_dir(plan.config)
    _check_artifacts(plan, root)
    if plan.collect:
        require_writable(plan, Path(plan.collect))
    launch.check(config.model_copy(update={"inputs": tuple(name for name in config.inputs if fill(name, "") == name)}))
    registry = ContractRegistry(config.contracts)
    for contract in {artifact.contract for artifact in config.artifacts if artifact.contract is not None}:
        registry.load(contract)
    read_only = tuple(dict.fromkeys([*config.read_only, *items_folder(plan)]))
    return plan.model_copy(update={"config": config.model_copy(update={"batch": plan.id, "read_only": read_only})})


def _check_artifacts(plan: BatchPlan, root: Path) -> None:
    spelled = spelling_in(root)
    paths, items = artifact_paths(plan.config), set(map(spelled, plan.items))
    if plan.collect and not paths and not plan.config.planning:
        raise SkloError("--collect gathers artifacts, and there are none. Declare one, such as 'out/{stem}.json'.")
    owners: dict[str, str] = {}
    for item in plan.items:
        for path in paths:
            if spelled(made := fill(path, item)) in items:
                raise SkloError(f"The artifact {path!r} would replace the item {made}. Put it in another folder.")
            if (owner := owners.setdefault(spelled(made), item)) != item:
                blank = "{stem}" if made == path else "{item}"
                raise SkloError(f"{owner} and {item} would both write the artifact {made}. Put {blank} in its path.")
    inputs = for_item(plan.config, plan.items[0]).inputs
    if spelled(plan.collect or "") in {spelled(str(root / name)) for name in (*owners, *inputs)}:
        raise SkloError(f"--collect {plan.collect} is also an input or an artifact. Choose another file.")
