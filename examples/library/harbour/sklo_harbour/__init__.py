"""A plugin as a package: once it is installed beside Sklo, every run has its tool and can name its assertion."""

from collections.abc import Iterator

import sklo

DEPTHS = {"Riga": 16, "Gdansk": 17}


@sklo.tool(read_only=True)
def depth(port: str) -> int:
    """Give a port's depth in metres."""
    return DEPTHS[port]


@sklo.assertion
def signed(artifact: sklo.Artifact) -> Iterator[str]:
    if "Signed" not in artifact.text:
        yield "The note is not signed."
