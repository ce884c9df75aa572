import json
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.activities.model.providers.wire import DONE, calls, delta, fragment, read

NORTH, SOUTH = ("read_file", {"path": "north"}), ("read_file", {"path": "south"})
HABITS = {
    "missing": lambda call, piece, fresh: None,
    "constant": lambda call, piece, fresh: 0,
    "by call": lambda call, piece, fresh: call,
    "first piece only": lambda call, piece, fresh: None if piece else call,
    "new every time": lambda call, piece, fresh: next(fresh),
}
habits = st.sampled_from(sorted(HABITS)).map(HABITS.get)


@given(st.lists(st.sampled_from(["read_file", "list_files"]), min_size=1, max_size=4), habits, habits, st.booleans())
def test_calls_come_together_whatever_a_server_does_with_index_id_and_name(names, indexes, ids, repeats_name):
    sent, fresh = [(name, {"path": f"file {n}"}) for n, name in enumerate(names)], count()
    chunks = []
    for number, (name, arguments) in enumerate(sent):
        text = json.dumps(arguments)
        for piece, part in enumerate([text[:4], text[4:11], text[11:]]):
            call_id = None if (mark := ids(number, piece, fresh)) is None else f"id{mark}"
            chunks.append(fragment(indexes(number, piece, fresh), call_id, name * (repeats_name or not piece), part))
    assert calls(read(*chunks, DONE)) == sent


@pytest.mark.parametrize(
    ("fragments", "expected"),
    [
        (
            [
                (0, "a", "read_file", ""),
                (1, "b", "read_file", ""),
                (1, "", "", '{"path":"south"}'),
                (0, "", "", '{"path":"north"}'),
            ],
            [NORTH, SOUTH],
        ),
        (
            [(0, "a", "pwd", "{"), (0, "b", "read_file", '{"path":'), (0, "a", "", "}"), (0, "b", "", '"north"}')],
            [("pwd", {}), NORTH],
        ),
        ([(0, "a", "read", None), (0, "", "_file", None), (0, "", "", '{"path":"north"}')], [NORTH]),
        ([(0, "a", None, None), (0, "", "read_file", '{"path":"north"}')], [NORTH]),
        ([(0, "a", "read_file", {"path": "north"})], [NORTH]),
        ([(0, "a", "read_file", '{"path":"north"}')] * 2, [NORTH]),
        ([(0, "a", "read_file", '{"path":"north"}'), (1, "b", "", "")], [NORTH]),
        ([(None, "", "pwd", ""), (None, "", "list_files", "")], [("pwd", {}), ("list_files", {})]),
    ],
    ids=[
        "interleaved by index",
        "interleaved by id",
        "name in pieces",
        "id first",
        "object",
        "sent twice",
        "empty stub",
        "no arguments",
    ],
)
def test_fragments_become_calls(fragments, expected):
    assert calls(read(*(fragment(*parts) for parts in fragments), delta("stop"))) == expected
