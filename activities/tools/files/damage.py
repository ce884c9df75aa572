"""Texts that models write by mistake, and that would spoil a file. Each check looks for the harm, not only the look."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher, get_close_matches
from pathlib import PurePath

from activities.tools.workspace import ToolError
from sklo.store.diffs import shared_lines

LINE_NUMBER = re.compile(r"^(\d{1,9}):(?: |$)", re.MULTILINE)
_ASIDE = re.compile(r"(?:#|//|/\*|\{/\*|<!--|--|;|%|[*_]?[(\[<])+\s*(.*?)[\s*/>)\]}_-]*")
_COMMENT = re.compile(r"""^(?:(?:#+|--|;+|%+|')(?![!-~])|//|\{?/\*|<!--|\(\*\s|"{3}|'{3}|REM\s)|\s(?:#|//|/\*)\s""")
_PROSE_REMARK = re.compile(r"^(?:<!--|[*_]*[(\[\uff08][^()\[\]]*[)\]\uff09][*_.]*$)")
_PROSE = (".md", ".markdown", ".txt", ".rst", ".adoc")
_DOTS = re.compile(r"^(?:\.\.\.|…)|(?:\.\.\.|…)$")
_PART = r"(?:file|code|content|document|text|implementation|config\w*|class|function|method|line|section|test|row)e?s?"
_THE_REST = re.compile(
    rf"""^\W* (?:(?:the|all|keep)\s)*
    (?: (?:rest|remainder) (?:\sof(?:\s\w+){{0,2}}\s{_PART})?
      | (?:existing|previous|other|remaining|original) (?:\s\w+)? \s{_PART}
      | everything\selse | {_PART}(?=\s\w) | (?=unchanged|same\sas) )
    \W* (?:(?:is|are|remains?|stays?|goes|go|left|kept|the)\s)*
    (?:(?:unchanged|unmodified|omitted|same|as\sbefore|as\sis|here)[\w\s]{{0,15}})? \W*$""",
    re.IGNORECASE | re.VERBOSE,
)
_READ_ON = re.compile(r"\[(?:There is more|This line is cut)\. Read on with offset=\d+.*\]")
_DOTS_ARE_CODE = (".py", ".pyi", ".yaml", ".yml")
_MOST_MATCHED_LINES = 5000
_QUOTED = re.compile(r"""`[^`]*`|"(?:\\.|[^"\\])*"|(?<!\w)'[^']*'|\b[A-Za-z]:\\\S*|\\\\\S+""")
_ESCAPED_NEWLINE = re.compile(r"(?<![ /])\\n(?!/)|\\n(?![ /,.])")
_BACKSLASHES_ARE_CODE = (".tex", ".sty", ".cls", ".sed")


def refuse_elision(path: str, old: str, new: str) -> None:
    """A new line such as "# … the rest is unchanged", where lines of the old text are gone."""
    before, after = _filled(old), _filled(new)
    known = set(before)
    doubtful = {n: doubt for n, line in enumerate(after) if line not in known and (doubt := _doubt(path, line))}
    for lost, added in _replaced(before, after) if doubtful else ():
        for number in doubtful.keys() & added:
            if len(lost) >= 2 if doubtful[number] > 1 else len(lost) > max(2 * len(added), 3):
                raise _stands_in(path, after[number], len(lost))


def refuse_stand_in(path: str, old: str, new: str, *, sentences_too: bool) -> None:
    """A new comment in the place of far more lines, whatever it says. In prose, a plain sentence can be one."""
    before, after = _filled(old), _filled(new)
    known, is_prose = set(before), path.lower().endswith(_PROSE)
    sentences_too = sentences_too and is_prose and sum(line in known for line in after) >= 2
    for lost, added in _replaced(before, after):
        lines = [after[number] for number in added if after[number] not in known]
        remarks = [line for line in lines if (_PROSE_REMARK if is_prose else _COMMENT).search(line)]
        is_only_remarks = all((_PROSE_REMARK if is_prose else _COMMENT).match(line) for line in lines)
        if remarks and len(lost) > (3 if is_only_remarks else 7) * len(lines):
            raise _stands_in(path, remarks[0], len(lost))
        if sentences_too and _is_a_sentence_for(lost, lines):
            raise _stands_in(path, lines[0], len(lost))


def _is_a_sentence_for(lost: list[str], lines: list[str]) -> bool:
    """One that resembles a line beside the gap is that line, changed."""
    is_far_shorter = 0 < len(lines) <= 2 and len(lost) >= 5 and sum(map(len, lost)) > 4 * sum(map(len, lines))
    return is_far_shorter and not get_close_matches(lines[0], (lost[0], lost[-1]), cutoff=0.8)


def _replaced(before: list[str], after: list[str]) -> Iterator[tuple[list[str], range]]:
    """For each stretch that is replaced: its lines that are nowhere in the new text, and where the new ones stand."""
    gone, head = Counter(before) - Counter(after), shared_lines(before, after)
    tail = shared_lines(before[head:][::-1], after[head:][::-1])
    old, new = before[head : len(before) - tail], after[head : len(after) - tail]
    blocks = [(0, len(old), 0, len(new))]
    if max(len(old), len(new)) <= _MOST_MATCHED_LINES:
        blocks = [step[1:] for step in SequenceMatcher(None, old, new).get_opcodes() if step[0] == "replace"]
    for a, b, c, d in blocks:
        yield list((Counter(old[a:b]) & gone).elements()), range(head + c, head + d)


def _stands_in(path: str, line: str, lost: int) -> ToolError:
    return ToolError(
        f"Not written: the line {line[:80]!r} stands in for {lost} lines of {path}, which would be lost. "
        "Use edit_file to change only a part, or give the whole text."
    )


def _filled(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.splitlines())))


def _doubt(path: str, line: str) -> int:
    """2 for a line that says that text is left out, and 1 for one that only may mean it."""
    if len(line) > 120:
        return 0
    aside = _ASIDE.fullmatch(line)
    words = aside[1] if aside else line
    if _READ_ON.fullmatch(line):
        return 2
    if _THE_REST.search(words) and (aside or " " in words):
        return 2 if _DOTS.search(words) or re.search("(?i)unchanged|omitted|same|as before|rest of", words) else 1
    if aside:
        return 1 if _DOTS.search(words) else 0
    return 1 if line.startswith(("...", "…")) and (line != "..." or not path.endswith(_DOTS_ARE_CODE)) else 0


def refuse_line_numbers(path: str, old: str, new: str) -> None:
    """The file's own lines, each after the number that read_file put before it."""
    rows = [row for row in new.splitlines() if row.strip()]
    numbered = [row[found.end() :].strip() for row in rows if (found := LINE_NUMBER.match(row))]
    known = set(_filled(old))
    copied = sum(text in known for text in numbered)
    if copied and len(numbered) * 2 > len(rows) and copied * 3 >= sum(map(bool, numbered)):
        raise ToolError(
            "Not written: the lines start with the line numbers that read_file shows, which are not part of "
            f"{path}. Leave them out. If they are meant, add them with edit_file."
        )


def refuse_numbered_edit(old: str, new: str, line: int) -> None:
    """A changed passage that starts with the number of its line. One that only gains numbers is meant to."""
    first = LINE_NUMBER.match(new)
    if first and int(first[1]) == line and not LINE_NUMBER.match(old) and LINE_NUMBER.sub("", new) != old:
        raise ToolError("Not written: `new` starts with the line number that read_file shows. Leave that out.")


def refuse_escaped_newlines(path: str, text: str) -> None:
    """A document on one line, with a backslash and an n, outside any quotes, wherever a line should end."""
    if "\n" in text.strip() or "\\n" not in text or PurePath(path).suffix.lower() in _BACKSLASHES_ARE_CODE:
        return
    bare = _QUOTED.sub("q", text[:20_000].replace('\\"', '"') if text.find('\\"') < text.find('"') else text[:20_000])
    breaks = len(_ESCAPED_NEWLINE.findall(bare))
    if breaks >= 3 or (breaks == 2 and ("\\n\\n" in bare or bare.rstrip().endswith("\\n"))):
        raise ToolError(
            "Not written: the text is one line, with a backslash and an n wherever a line should end. "
            "Send it again with real line breaks."
        )
