import errno
import os
import stat

import pytest

from sklo import atomic
from sklo.errors import RunError
from sklo.store import Store, syncing
from sklo.store.objects import INLINE_BYTES


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


def test_equal_bytes_are_one_object_in_a_private_folder(store):
    ref = store.put(b"once")
    assert (store.put(b"once"), store.get(ref)) == (ref, b"once")
    assert list(store.root.glob("objects/*/*")) == [store.path(ref)]
    assert stat.S_IMODE(store.root.stat().st_mode) == 0o700


def test_a_damaged_object_is_named_and_a_put_mends_it(store):
    path = store.path(ref := store.put(b"whole"))
    path.write_bytes(b"wholE")
    with pytest.raises(RunError, match=f"{ref} is damaged.*restore {path}"):
        store.get(ref)
    assert store.get(store.put(b"whole")) == b"whole"
    path.unlink()
    with pytest.raises(RunError, match="is missing"):
        store.get(ref)


def test_only_a_hash_names_an_object(store):
    with pytest.raises(RunError, match="not the name"):
        store.get("../FORMAT")


def test_a_newer_format_is_refused(store):
    store.put(b"")
    (store.root / "FORMAT").write_text("2\n")
    with pytest.raises(RunError, match=r"format '2'.*Upgrade"):
        Store(store.root)


@pytest.mark.parametrize(("text", "inline"), [("a" * 8000, True), ("a" * 9000, False), ("\0" * 2000, False)])
def test_a_body_stays_in_history_only_if_it_is_small_as_json(store, text, inline):
    body = store.body(text)
    assert (body.sha256 is None, store.text(body)) == (inline, text)
    assert len(body.encode()) <= INLINE_BYTES + 100


async def test_a_batch_ends_only_once_its_objects_and_their_names_are_synced(store, monkeypatch):
    synced = []
    monkeypatch.setattr(syncing, "sync", lambda path: synced.append(atomic.sync(path) or path))
    async with store.batch():
        paths = [store.path(store.put(b"%d" % number)) for number in range(40)]
    assert {*paths, *(path.parent for path in paths)} <= set(synced)


async def test_a_sync_that_fails_fails_its_batch(store, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(syncing, "sync", refuse)
    with pytest.raises(RunError, match=r"No space left on device. Free space"):
        async with store.batch():
            store.put(b"late")


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    (folder := tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError):
        atomic.write_atomically(folder, b"new")
    assert list(tmp_path.iterdir()) == [folder]


def test_a_repeated_write_clears_up_after_the_one_that_crashed(tmp_path):
    (tmp_path / f"{atomic.TEMPORARY_PREFIX}call").write_bytes(b"ha")
    (tmp_path / "script").touch(0o750)
    atomic.rewrite(tmp_path / "script", b"half and half", "call")
    assert [(path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) for path in tmp_path.iterdir()] == [
        (b"half and half", 0o750)
    ]
