"""The assertions that plugins add."""

from collections.abc import Iterator

from activities.checks.subject import contract_of
from sklo.config import Artifact
from sklo.contracts import formats
from sklo.history.setup import Setup


def plugin_assertions(setup: Setup, artifact: Artifact, text: str | None) -> Iterator[tuple[str, list[str]]]:
    """Each one that the artifact names, with what it finds. None is run on a file that is refused for not parsing."""
    data = None
    if artifact.assertions and text is not None and formats.format_of(artifact.path, artifact.contract is not None):
        schema = contract.inlined() if (contract := contract_of(setup, artifact)) else None
        try:
            data = formats.parse(artifact.path, text, schema)
        except ValueError:
            return
    for name in artifact.assertions:
        from activities.tools import plugins  # It loads every tool, which `sklo check` has no time for.

        yield name, plugins.violations(setup, name, artifact.path, text, data)
