"""The file cites evidence as `path:line`, and every cited line exists."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from activities.assertions.subject import Finding, Subject
from activities.tools.textfile import count_lines
from activities.tools.workspace import ToolError

_LINE = re.compile(r":L?(\d{1,12})(?:[-\u2013]L?(\d{1,12}))?(?![\d]|\.\d)")
_TOKEN = re.compile(r"[\w./\\@+~-]+$")
_URL = re.compile(r"\w+://\S+")
_FILE_ENDINGS = frozenset(
    [
        "log",
        "txt",
        "md",
        "json",
        "jsonl",
        "csv",
        "tsv",
        "yaml",
        "yml",
        "toml",
        "ini",
        "conf",
        "cfg",
        "xml",
        "html",
        "gz",
        "out",
        "env",
        "sql",
        "rst",
        "py",
        "js",
        "ts",
        "go",
        "rs",
        "c",
        "h",
        "java",
    ]
)


def cites_evidence(subject: Subject) -> Iterator[Finding]:
    workspace, lengths, evidence = subject.workspace, dict[str, int](), 0
    citations = list(dict.fromkeys(_citations(subject)))
    for name, first, last in citations:
        cited = f"{name}:{first}" + (f"-{last}" if last != first else "")
        try:
            path = workspace.file(name)
            if name not in lengths:
                lengths[name] = count_lines(path, workspace.config.limits.tool_seconds)
        except (ToolError, OSError) as error:
            yield Finding(f"The citation {cited} points to nothing: {error}")
            continue
        if not 1 <= first <= last <= lengths[name]:
            yield Finding(f"The citation {cited} points to nothing: {name} has lines 1 to {lengths[name]}.")
        evidence += workspace.name(path) not in subject.artifacts or workspace.name(path) in workspace.inputs
    if not evidence and len(lengths) == len({name for name, _, _ in citations}):
        example = f", such as {workspace.inputs[0]}:1" if workspace.inputs else ""
        yield Finding(f"The file cites no evidence. Back its claims with path:line{example}. Artifacts don't count.")


def _citations(subject: Subject) -> Iterator[tuple[str, int, int]]:
    """What looks like a citation and not like a time, an address or a host with a port."""
    endings = _FILE_ENDINGS | {PurePosixPath(name).suffix[1:].lower() for name in subject.workspace.inputs}
    text = _URL.sub(" ", subject.text)
    for line in _LINE.finditer(text):
        before = text[max(line.start() - 300, 0) : line.start()].rpartition("\n")[2]
        if not (token := _TOKEN.search(before[-260:].rpartition(" ")[2])) or not any(map(str.isalpha, token[0])):
            continue
        # A path with spaces shows where it starts only by naming a real file.
        starts = [word.start() for word in re.finditer(r"(?<![\w./\\-])[\w.]", before[: -len(token[0])])]
        candidates = [*(before[start:] for start in starts[-8:]), token[0]]
        name = next((candidate for candidate in candidates if _exists(subject, candidate)), None)
        path = PurePosixPath(token[0].replace("\\", "/"))
        ending = path.suffix[1:].lower()
        in_real_folder = len(path.parts) > 1 and not path.is_absolute() and _exists(subject, path.parts[0], folder=True)
        if name or in_real_folder or (ending in endings and ending.isalpha()):
            yield name or token[0], int(line[1]), int(line[2] or line[1])


def _exists(subject: Subject, name: str, *, folder: bool = False) -> bool:
    try:
        path = subject.workspace.resolve(name)
        return path.is_dir() if folder else path.is_file()
    except (ToolError, OSError):
        return False
