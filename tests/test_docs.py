"""The reference pages name everything that there is, and their links lead somewhere."""

import re
from typing import get_args

import pytest

from sklo import config
from sklo.cli import build
from sklo.errors import ErrorCode
from sklo.history import events
from tests.harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TABLES = (config.RunConfig, config.Artifact, config.Role, config.Budget, config.Limits)
EVENTS = [name for kind in events.Event.__subclasses__() for name in get_args(kind.model_fields["type"].annotation)]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("configuration.md", [key for table in TABLES for key in table.model_fields]),
        ("commands.md", [f"sklo {name}" for name in build() if not name.startswith("-")]),
        ("commands.md", EVENTS),
        ("concepts.md", get_args(ErrorCode)),
    ],
    ids=["keys", "commands", "events", "error codes"],
)
def test_the_reference_is_whole(page, names):
    text = (ROOT / "docs" / page).read_text()
    assert [name for name in names if not re.search(rf"`\[*{re.escape(name)}\b", text)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    text = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for path, _, anchor in (link.partition("#") for link in re.findall(r"]\((?!http)([^)\s]+)\)", text)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
