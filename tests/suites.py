"""Small suites for tests of eval."""

from tests.harness import toml


def write_task(suite, name, *, files=None, run=None, **rules):
    """A task whose answer.json must say {"host": "zeus7"}, unless `rules` has another oracle."""
    (folder := suite / name / "files").mkdir(parents=True)
    for path, content in (files or {"notes.txt": "The host is up.\n"}).items():
        (folder / path).write_text(content)
    written = {
        "run": {"goal": f"Do the task {name}.", "artifacts": ["answer.json"], **(run or {})},
        "oracle": [{"path": "answer.json", "json": {"host": "zeus7"}}],
        **rules,
    }
    write_toml(folder.parent / "task.toml", written)
    return folder.parent


def write_toml(path, table):
    path.write_text("".join(f"{key} = {toml(value)}\n" for key, value in table.items()))
    return path
