from concurrent.futures import ThreadPoolExecutor

from sklo.store import Store
from sklo.store.receipts import Receipt, Receipts


def test_of_many_attempts_only_one_begins_a_call():
    def begin(number):
        return Receipts(Store(), "run").begin("call", Receipt(began_ns=number))

    with ThreadPoolExecutor(8) as threads:
        began = list(threads.map(begin, range(8)))
    assert sum(began) == 1
    assert Receipts(Store(), "run").read("call") == Receipt(began_ns=began.index(True))


def test_receipts_belong_to_one_run():
    ours, theirs = Receipts(Store(), "../ours"), Receipts(Store(), "theirs")
    assert ours.begin("call", Receipt(began_ns=1)) and theirs.begin("call", Receipt(began_ns=2))
    ours.clear()
    assert (ours.read("call"), theirs.read("call")) == (None, Receipt(began_ns=2))


def test_a_damaged_receipt_still_says_that_the_call_began():
    receipts = Receipts(store := Store(), "run")
    receipts.begin("call", Receipt(began_ns=1))
    next(store.root.glob("receipts/*/*")).write_bytes(b"\0\0")
    assert receipts.read("call").outcome is None
