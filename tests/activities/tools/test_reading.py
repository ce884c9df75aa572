import gzip
import os
import re
import tracemalloc

import pytest

from activities.tools.files.listing import list_files
from activities.tools.files.reading import read_file
from activities.tools.files.searching import search_files
from activities.tools.workspace import ToolError

TEXT = "začiatok\nprihlásenie zlyhalo pre používateľa\n"
SAVED = {
    "UTF-8": TEXT.encode(),
    "UTF-8 with BOM": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without BOM": TEXT.encode("utf-16-be"),
    "UTF-32": TEXT.encode("utf-32"),
    "cp1250": TEXT.encode("cp1250"),
    "CR": TEXT.replace("\n", "\r").encode(),
    "no last line end": TEXT.strip().encode(),
    "gzip": gzip.compress(TEXT.encode("utf-16")),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_reads_and_searches_the_same_however_it_was_saved(work, scope, form):
    (work / "auth log").write_bytes(SAVED[form])
    read, found = read_file(scope(), "auth log").text, search_files(scope(), "^pri.*ľa$").text
    assert read.partition("\n[")[0] == "1: začiatok\n2: prihlásenie zlyhalo pre používateľa"
    assert found.partition("\n[")[0] == "auth log:2: prihlásenie zlyhalo pre používateľa"
    assert ("is a guess" in read) == ("is a guess" in found) == (form in ("cp1250", "UTF-16 without BOM"))


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_an_encoding_may_show_itself_only_far_into_a_log(work, scope, encoding):
    (work / "a.log").write_bytes(b"all is well\n" * 200_000 + "Ошибка входа для пользователя\n".encode(encoding))
    assert read_file(scope(), "a.log", offset=200_001).text.startswith("200001: Ошибка входа для пользователя")


def test_following_the_notes_reads_every_character_once(work, scope):
    lines = ["short", "", "long " * 700, "x" * 499, *(f"entry {n}" for n in range(200))]
    (work / "a.log").write_text("\n".join(lines))
    seen, position = {}, (1, 1)
    while position:
        page = read_file(scope(chars=500), "a.log", offset=position[0], column=position[1])
        assert len(page.text) < 600
        for number, text in re.findall(r"^(\d+): (.*)", page.text, re.MULTILINE):
            seen[int(number)] = seen.get(int(number), "") + text
        if position := page.read_on:
            assert f"offset={position[0]}" in page.text
    assert list(seen.values()) == lines


def test_offset_and_limit_count_lines_from_one(work, scope):
    (work / "a.log").write_text("a\nb\x0cstill b\nc\nd\n")
    assert read_file(scope(), "a.log", 2, 2).text == "2: b\x0cstill b\n3: c\n[There is more. Read on with offset=4.]"
    with pytest.raises(ToolError, match="ends at line 4"):
        read_file(scope(), "a.log", offset=5)


def test_one_enormous_line_is_read_and_searched_in_bounded_memory(work, scope):
    before = 40 * 2**20 - 3  # The needle lies across the edge of a block.
    (work / "a.json.gz").write_bytes(gzip.compress(b"x" * before + b"NEEDLE" + b"x" * 1000, 1))
    tracemalloc.start()
    found, page = search_files(scope(), "NEEDLE"), read_file(scope(), "a.json.gz", column=before + 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert f"[from column {before - 199}]" in found.text and page.text.startswith("1: NEEDLExx")
    assert peak < 15_000_000


def test_binary_empty_and_damaged_files_are_named_as_such(work, scope):
    (work / "logo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    (work / "empty").touch()
    (work / "cut.gz").write_bytes(gzip.compress(b"line\n" * 100)[:-12])
    with pytest.raises(ToolError, match="binary file of 264 bytes"):
        read_file(scope(), "logo.png")
    assert read_file(scope(), "empty").text == "empty is empty."
    with pytest.raises(ToolError, match="damaged gzip"):
        read_file(scope(), "cut.gz")
    assert "Not searched: logo.png (binary)" in search_files(scope(), "PNG").text


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("../outside", "outside the working folder"),
        ("link", "outside the working folder"),
        ("Logs/Auth.log", "Did you mean 'logs/auth.log'"),
        ("logs", "is a folder"),
        ("pipe", "no regular file"),
        ("a\0b", "not a usable path"),
    ],
)
def test_a_path_that_cant_be_read_says_why(work, scope, path, words):
    (work.parent / "outside").write_text("private")
    (work / "link").symlink_to(work.parent / "outside")
    (work / "logs").mkdir()
    (work / "logs/auth.log").write_text("line")
    os.mkfifo(work / "pipe")
    with pytest.raises(ToolError, match=words):
        read_file(scope(), path)
    assert search_files(scope(), "private").text == "No matches."


def test_a_pathological_pattern_times_out(work, scope):
    (work / "a.log").write_text("a" * 100 + "!\n")
    with pytest.raises(ToolError, match="timed out"):
        search_files(scope(seconds=0.3), "^(a|aa)+$")


@pytest.mark.parametrize("pattern", ["(?R)", "(a{1000}){1000}", ""])
def test_a_pattern_that_would_exhaust_memory_or_match_all_is_refused(scope, pattern):
    with pytest.raises(ToolError, match="simpler"):
        search_files(scope(), pattern)


def test_a_search_is_forgiving_of_case_and_of_a_broken_pattern(work, scope):
    (work / "a.py").write_text("Error here\nmain(argv\n")
    assert search_files(scope(), "error").text == "a.py:1: Error here"
    assert search_files(scope(), "ERROR").text == "No matches."
    assert search_files(scope(), "main(").text.startswith("a.py:2: main(argv\n[The pattern is not a valid")


def test_long_results_are_cut_with_a_note(work, scope):
    for n in range(100):
        (work / f"{n}.log").write_text("match\n")
    assert search_files(scope(chars=500), "match").text.endswith("Narrow the pattern or the path to see them.]")
    assert list_files(scope(chars=500)).text.endswith("List a subfolder to see more.]")


def test_a_listing_enters_no_folder_of_dependencies(work, scope):
    for name in ("src/a.py", "node_modules/b.js"):
        (work / name).parent.mkdir()
        (work / name).write_text("12345")
    assert list_files(scope()).text.splitlines() == ["node_modules/", "src/", "src/a.py (5 bytes)"]
    assert read_file(scope(), "src\\a.py").text == "1: 12345"
