import pytest

from sklo.config import RunConfig
from sklo.config.inputs import MAX_INPUTS, find_inputs
from sklo.errors import RunError

FILES = ["logs/a.log", "logs/old/b.log", "logs/.hidden.log", ".git/c.log", "notes [v2].md", "report.md"]


@pytest.fixture
def find(tmp_path):
    for name in FILES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    return lambda *inputs: find_inputs(
        RunConfig(goal="g", work_dir=str(tmp_path), inputs=inputs, artifacts=["report.md"])
    )


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("logs/*.log", FILES[:1]),
        (".\\logs\\a.log", FILES[:1]),
        ("LOGS/*.LOG", FILES[:1]),
        ("logs/", FILES[:2]),
        ("logs/**", FILES[:2]),
        ("**/*.log", FILES[:2]),
        ("logs/.*.log", ["logs/.hidden.log"]),
        ("notes [v2].md", ["notes [v2].md"]),
        ("*.md", ["notes [v2].md"]),
        (".", [*FILES[:2], "notes [v2].md"]),
    ],
)
def test_patterns_as_people_write_them(find, pattern, found):
    assert find(pattern) == found


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("*.csv", "matches no file"),
        ("../*", "outside work_dir"),
        ("report.md", "both an input and"),
        ("link", "link out"),
    ],
)
def test_a_pattern_that_cant_be_used_says_why(find, tmp_path, pattern, words):
    (tmp_path / "link").symlink_to(__file__)
    with pytest.raises(RunError, match=words):
        find(pattern)


def test_many_inputs_are_all_found_or_refused_and_never_cut_short(find, tmp_path):
    for n in range(MAX_INPUTS - 2):
        (tmp_path / f"logs/old/{n}").touch()
    assert len(find("logs/**")) == MAX_INPUTS
    with pytest.raises(RunError, match=f"more than {MAX_INPUTS}"):
        find(".")
