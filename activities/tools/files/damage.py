"""Texts that models write by mistake, and that would spoil a file. Each check looks for the harm, not only the look."""

import re
from collections import Counter
from difflib import SequenceMatcher
from pathlib import PurePath

from activities.tools.workspace import ToolError

LINE_NUMBER = re.compile(r"^(\d{1,9}):(?: |$)", re.MULTILINE)
_ASIDE = re.compile(r"(?:#|//|/\*|\{/\*|<!--|--|;|%|[*_]?[(\[<])+\s*(.*?)[\s*/>)\]}_-]*")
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
    if not doubtful:
        return
    gone = Counter(before) - Counter(after)
    blocks = [(0, len(before), 0, len(after))]
    if max(len(before), len(after)) <= _MOST_MATCHED_LINES:
        blocks = [step[1:] for step in SequenceMatcher(None, before, after).get_opcodes() if step[0] == "replace"]
    for a, b, c, d in blocks:
        lost = sum((Counter(before[a:b]) & gone).values())
        for number in doubtful.keys() & range(c, d):
            if lost >= 2 if doubtful[number] > 1 else lost > max(2 * (d - c), 3):
                raise ToolError(
                    f"Not written: the line {after[number][:80]!r} stands in for {lost} lines of {path}, which "
                    "would be lost. Use edit_file to change only a part, or give the whole text."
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
