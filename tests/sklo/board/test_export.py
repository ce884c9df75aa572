import json

from hypothesis import given
from hypothesis import strategies as st

from sklo.board.documents import document
from sklo.board.export import RequestPack
from sklo.jsontext import compact

PIECES = st.sampled_from(['{"role":', '"user"},', "ž", "]}", "\\", ""])


@given(st.lists(st.lists(PIECES).map("".join)))
def test_a_pack_gives_back_every_request_to_the_letter(bodies):
    pack = RequestPack()
    for number, body in enumerate(bodies):
        pack.add(str(number), body)
    packed = pack.packed()
    for number, body in enumerate(bodies):
        (head, link), tail = packed["requests"][str(number)], ""
        while link >= 0:
            link, piece = packed["links"][link]
            tail = packed["pieces"][piece] + tail
        assert packed["pieces"][head] + tail == body


def test_a_pack_grows_linearly_even_if_messages_repeat_and_the_tools_come_and_go():
    def size(rounds):
        pack, messages = RequestPack(), []
        for number in range(rounds):
            messages += [{"role": "tool", "content": f"{number:0200}"}, {"role": "user", "content": "Go on."}]
            pack.add(str(number), compact({"tools": ["pwd"] * (number % 2), "messages": messages}))
        return len(json.dumps(pack.packed()))

    assert size(400) < 2.1 * size(200)


def test_documents_are_data_in_which_links_and_html_are_only_text():
    rendered = document("A.MD", "# T\n\n- <b>x</b> [y](z.md)\n")["rendered"]
    assert rendered == [["h1", "T"], ["ul", ["li", "<b>x</b> ", "y", " ", ["code", "z.md"]]]]
    table = document("a.csv", 'id,name\r\n1,"a,b"\r\n')["rendered"]
    assert table == [["table", ["tr", ["th", "id"], ["th", "name"]], ["tr", ["td", "1"], ["td", "a,b"]]]]


def test_markdown_nested_without_end_is_shown_as_its_source():
    text = f"{'*' * 4000}deep{'*' * 4000}"
    assert document("a.md", text) == {"text": text}
