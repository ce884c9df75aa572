import fcntl

from sklo.atomic import write_atomically


def test_the_drives_cache_is_flushed_where_that_takes_a_call_of_its_own(tmp_path, monkeypatch):
    commands = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: commands.append(command))
    write_atomically(tmp_path / "a", b"tide")
    assert commands == [51, 51] and (tmp_path / "a").read_bytes() == b"tide"
