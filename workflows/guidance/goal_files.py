"""The files that a goal names, for a run that declares none."""

import re

_FILE_NAME = re.compile(r"""[`"']([^`"'\n]{1,200}\.[A-Za-z]\w{0,5})[`"']|(?<![\w@:/.-])([\w*][\w./*-]*)""")
_WRITABLE = re.compile(r"[^*]+\.(?:jsonl?|md|txt|csv|tsv|ya?ml|toml|html|xml|ini|conf|cfg|log|rst|py|sh|sql)", re.I)
_VERB = re.compile(
    r"\b(?:(write|create|save|produce|generate|put|record|store|output|to|into)|read|from|using|of)\b", re.I
)


def names(goal: str) -> list[tuple[int, str]]:
    """Whatever in a text could be a path, with its position."""
    found = ((m.start(), (m[1] or m[2]).rstrip(".").removeprefix("./")) for m in _FILE_NAME.finditer(goal))
    return [(position, name) for position, name in found if re.search(r"[./]|\w_\w", name) and ".." not in name]


def without_names(goal: str) -> str:
    """What a goal says besides the names of files."""
    for _, name in names(goal):
        goal = goal.replace(name, "") if _WRITABLE.fullmatch(name) else goal
    return goal


def to_write(goal: str, existing: tuple[str, ...]) -> tuple[str, ...]:
    """The named files that don't exist yet; failing those, the ones that follow a word such as "write"."""
    named = [(at, name) for at, name in names(goal) if _WRITABLE.fullmatch(name) and not name.startswith("/")]

    def follows_writing_verb(position: int) -> bool:
        verbs = list(_VERB.finditer(goal, 0, position))
        return bool(verbs and verbs[-1][1])

    new = [(at, name) for at, name in named if name not in existing]
    chosen = [name for at, name in new if follows_writing_verb(at)] or [name for _, name in new]
    return tuple(dict.fromkeys(chosen or [name for at, name in named if follows_writing_verb(at)]))
