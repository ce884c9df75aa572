import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sklo.history.messages import Message
from sklo.jsontext import compact
from sklo.store import Store
from sklo.store.requests import Requests, shared_prefix
from sklo.store.transcripts import Transcripts


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("store"))


def said(*texts):
    return [Message(role="user", content=text) for text in texts]


def test_two_chains_share_their_start_and_another_process_reads_both(store):
    transcripts = Transcripts(store)
    trunk = transcripts.extend(None, said("a", "b"))[-1][0]
    heads = [transcripts.extend(trunk, said(text))[-1][0] for text in "xy"]
    left, right = (Transcripts(store).read(head) for head in heads)
    assert left[:2] == right[:2]
    assert ["".join(message.content for _, message in chain) for chain in (left, right)] == ["abx", "aby"]


def test_an_attachment_becomes_part_of_its_message(store):
    message = Message(role="user", content="See: ", attachment=store.put("žltý".encode()))
    assert Transcripts(store).extend(None, [message])[0][1] == said("See: žltý")[0]


@given(st.text("ab"), st.text("ab"))
def test_the_shared_prefix_is_the_longest(old, new):
    assert shared_prefix(old, new) == max(n for n in range(len(old) + 1) if new.startswith(old[:n]))


@settings(max_examples=15)
@given(st.lists(st.tuples(st.text(max_size=8), st.sampled_from([1, 60]), st.booleans()), min_size=1, max_size=5))
def test_every_request_comes_back_exactly(store, steps):
    transcripts, requests, chain, ref, sent = Transcripts(store), Requests(store), (), None, {}
    for text, repeats, with_tools in steps:
        chain = transcripts.extend(chain[-1][0] if chain else None, said(text * repeats))
        body = compact({"tools": with_tools, "messages": [message.content for _, message in chain]})
        sent[ref := requests.save(body, ref, chain)] = body
    assert {ref: Requests(store).read(ref) for ref in sent} == sent


def test_a_request_takes_the_same_space_however_long_the_transcript(store):
    transcripts, requests, head, ref, sizes = Transcripts(store), Requests(store), None, None, []
    for number in range(20):
        chain = transcripts.extend(head, said(f"{number}\n" * 1000))
        head, ref = chain[-1][0], requests.save(compact([message.content for _, message in chain]), ref, chain)
        sizes.append(store.path(ref).stat().st_size)
    assert max(sizes) < 300
