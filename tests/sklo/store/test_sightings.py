import random

from sklo.store import Store
from sklo.store.sightings import FORGOTTEN, Sightings


def noted(store, head, name, fingerprint):
    (seen := Sightings(store, head)).note(name, fingerprint)
    return seen.save()


def test_the_latest_sighting_of_each_file_is_found():
    store, head, expected, dice = Store(), None, {}, random.Random(1)
    with store.in_bulk():
        for number in range(230):
            name, fingerprint = f"{dice.randrange(40)}.txt", dice.choice([str(number), str(number), FORGOTTEN])
            head, expected[name] = noted(store, head, name, fingerprint), fingerprint or None
            seen = Sightings(store, head)
            assert {name: seen.get(name) for name in expected} == expected
    assert seen.save() is None


def test_a_call_does_not_store_the_earlier_ones_again():
    store, heads = Store(), [None]
    with store.in_bulk():
        for number in range(200):
            heads.append(noted(store, heads[-1], f"page-{number}.txt", "0" * 16))
    assert sum(len(store.get(head)) for head in heads[1:]) < 200 * 160


def test_a_record_without_a_chain_is_read():
    store = Store()
    head = noted(store, store.put(b'{"files":{"a.txt":"1"}}'), "b.txt", "2")
    assert [Sightings(store, head).get(name) for name in ("a.txt", "b.txt", "c.txt")] == ["1", "2", None]
