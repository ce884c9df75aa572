"""Runs that version 0.1.0 recorded are drawn as they happened."""

import pytest

from sklo.board.export import export_page
from sklo.board.view import RunView
from sklo.store import Store
from tests.replay.recording import RECORDED, Recording


def view_of(path):
    recording, store = Recording.load(path), Store()
    for text in recording.objects.values():
        store.put(text.encode())
    return RunView(recording.trace(), store)


def from_top_to_bottom(nodes):
    for node in sorted(nodes, key=lambda node: node.order):
        yield node
        yield from from_top_to_bottom(node.children)


@pytest.mark.parametrize("path", sorted(RECORDED.glob("0.1.0/*.json.gz")), ids=lambda path: path.name)
def test_it_exports_and_its_tree_is_in_the_order_of_its_events(path):
    view = view_of(path)
    assert view.trace.id in export_page(view)
    rows = from_top_to_bottom(node for node in view.outline.nodes.values() if not node.parent)
    starts = [row.events[0].seq for row in rows if row.kind in ("turn", "round", "end", "note")]
    assert starts == sorted(starts)


def test_a_guided_runs_rounds_stood_outside_the_transcript_and_its_turns_were_the_runtimes():
    nodes = list(view_of(RECORDED / "0.1.0/guidance.json.gz").outline.nodes.values())
    start = next(node.order for node in nodes if node.label == "Guidance")
    assert {node.form for node in nodes if node.kind == "round" and node.order > start} == {"aside"}
    assert [node.by for node in nodes if node.kind == "turn"][-1] == "runtime"
