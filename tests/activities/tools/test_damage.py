import pytest

from activities.tools.files.damage import refuse_stand_in
from activities.tools.files.writing import edit_file, write_file
from activities.tools.workspace import ToolError

CODE = "".join(f"def rate_{n}(kilos):\n    return kilos * {n}\n\n" for n in range(20))
HEAD, MORE = "".join(CODE.splitlines(keepends=True)[:6]), "def extra():\n    return 0\n"
INI = "[kiln]\nheat = 900\n\nhours = 6\n"


@pytest.mark.parametrize(
    "marker",
    [
        "# ... rest of the existing functions unchanged ...",
        "// ... existing code ...",
        "/* remaining methods stay the same */",
        "<!-- rest of the file -->",
        "(The rest of the document is unchanged.)",
        "The rest is unchanged.",
        "# … zvyšok bez zmeny …",
        "[...]",
        "# unchanged",
        "[There is more. Read on with offset=7.]",
    ],
)
def test_a_line_that_stands_in_for_lost_text_is_refused(work, scope, marker):
    (work / "a.py").write_text(CODE)
    with pytest.raises(ToolError, match="stands in for 36 lines"):
        write_file(scope(), "a.py", f"{HEAD}{marker}\n{MORE}")
    with pytest.raises(ToolError, match="stands in for"):
        edit_file(scope(), "a.py", CODE, f"{HEAD}{marker}\n")


PROSE = "".join(
    f"Clause {n} says that the tenant pays for item {n * 7} by the first of the month.\n" for n in range(20)
)


def with_the_middle_as(text, middle):
    lines = text.splitlines(keepends=True)
    return "".join([*lines[:6], middle, *lines[-6:]])


@pytest.mark.parametrize(
    ("path", "old", "middle"),
    [
        ("a.py", CODE, "# zóny 2 až 17 ako doteraz\n"),
        ("a.py", CODE * 200, "#中间的函数保持不变\n"),
        ("a.py", CODE, '"""Zones 2 to 17 go here."""\n' + MORE),
        ("a.py", CODE, "pass  # see the old version\n"),
        ("a.js", CODE, "{/* wie bisher */}\n"),
        ("a.md", PROSE, "*(clauses 6 to 13 carry over)*\n"),
        ("a.md", PROSE, "Body 6 až 13 platia ďalej.\n"),
    ],
    ids=range(7),
)
def test_a_stand_in_is_known_by_what_it_would_cost_in_any_words(path, old, middle):
    with pytest.raises(ToolError, match="stands in for"):
        refuse_stand_in(path, old, with_the_middle_as(old, middle), sentences_too=True)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", CODE, with_the_middle_as(CODE, "")),
        ("a.py", CODE, with_the_middle_as(CODE, "rates = make_rates(2, 18)\n")),
        ("a.py", CODE, "# Rates by zone.\n" + CODE),
        ("a.py", "".join(CODE.splitlines(keepends=True)[:12]), "# One for all zones.\n" + MORE),
        ("a.md", PROSE, "# Lease\n\nIt has ended.\n"),
        ("a.md", PROSE, with_the_middle_as(PROSE, PROSE.splitlines()[6] + " Always.\n")),
    ],
    ids=range(6),
)
def test_an_honest_cut_or_rewrite_is_no_stand_in(path, old, new):
    assert refuse_stand_in(path, old, new, sentences_too=True) is None


@pytest.mark.parametrize(
    ("before", "text", "words"),
    [
        (INI, "1: [kiln]\n2: heat = 950\n3: \n4: hours = 6\n", "line numbers"),
        (INI, "1: [kiln]\n2: heat = 900\nvent = open\n3:\n4: hours = 6\n", "line numbers"),
        ("1: lobby\n2: roof\n", "1: 1: lobby\n2: 2: attic\n", "line numbers"),
        (None, "# Hive\\n\\nThe queen's well.\\n- It's warm\\n", "real line breaks"),
        (None, 'import os\\nprint("a")\\nprint("b")\\n', "real line breaks"),
        (None, '{\\n  \\"a\\": 1,\\n  \\"b\\": 2\\n}', "real line breaks"),
        ("Größe prüfen\n".encode("cp1252"), "размер\n", "can't hold that text"),
    ],
)
def test_a_spoilt_text_is_refused_with_its_reason(work, scope, before, text, words):
    if before:
        (work / "a").write_bytes(before if isinstance(before, bytes) else before.encode())
    with pytest.raises(ToolError, match=words):
        write_file(scope(), "a", text)


@pytest.mark.parametrize(
    ("before", "text"),
    [
        (CODE, "# ... existing code ...\n" + CODE),
        (CODE, "# The rest of the zones keep their previous rates, unchanged.\n" + MORE),
        (CODE, "def rate(kilos):\n    ...\n"),
        (CODE, HEAD),
        ("# ... existing code ...\n" + CODE, "# ... existing code ...\n" + MORE),
        (None, "# ... existing code ...\n"),
        (None, "1: lobby\n2: canteen\n3: roof\n"),
        ("1: lobby\n2: canteen\n3: roof\n", "1: lobby\n2: bar\n3: roof\n"),
        (None, "printf 'one\\ntwo\\nthree\\n'\n"),
        (None, '{"text": "one\\ntwo\\n\\"three\\"\\nfour"}'),
        (None, "Look in C:\\new\\notes\\names for it.\n"),
        (None, "Use \\n to end a line, \\n again, and \\n once more.\n"),
    ],
)
def test_honest_text_is_written_as_it_is(work, scope, before, text):
    if before:
        (work / "a.py").write_text(before)
    assert write_file(scope(), "a.py", text).content == text.encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_rewrite_keeps_the_encoding_and_the_line_endings(work, scope, encoding, ending):
    (work / "a.ini").write_bytes(f"Größe prüfen{ending}old{ending}".encode(encoding))
    assert write_file(scope(), "a.ini", "Größe\nnew\n").content == f"Größe{ending}new{ending}".encode(encoding)


@pytest.mark.parametrize(
    "old", ['    if a {\n        say("it\'s")', "\tif a {\n\t\tsay(“it\u2019s”)", '2: \tif a {\n3: \t\tsay("it\'s")']
)
def test_an_edit_that_nearly_hits_is_shown_the_real_text(work, scope, old):
    (work / "a.go").write_bytes(b'func f() {\r\n\tif a {\r\n\t\tsay("it\'s")\r\n\t}\r\n}\r\n')
    with pytest.raises(ToolError) as refused:
        edit_file(scope(), "a.go", old, "x")
    real = str(refused.value).partition("real text:\n")[2]
    assert edit_file(scope(), "a.go", real, "x").content == b"func f() {\r\nx\r\n\t}\r\n}\r\n"


def test_an_edit_may_number_lines_but_not_copy_a_number_back(work, scope):
    (work / "a.ini").write_text(INI)
    with pytest.raises(ToolError, match="line number"):
        edit_file(scope(), "a.ini", "heat = 900", "2: heat = 950")
    assert edit_file(scope(), "a.ini", "[kiln]", "1: [kiln]").content.startswith(b"1: [kiln]")
