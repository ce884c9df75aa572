from collections import Counter

import pytest

from sklo.errors import SkloError
from sklo.evals import plan, suite
from sklo.evals.oracle import in_folder, judge
from tests.harness import ROOT
from tests.suites import write_task, write_toml


@pytest.fixture
def root(tmp_path):
    write_task(tmp_path, "easy/sum", tags=["math", "small"], files={"task.toml": "not a task"})
    write_task(tmp_path, "hard/sum", tags=["math"])
    write_task(tmp_path, "logs", tags=["small"])
    return tmp_path


@pytest.mark.parametrize(
    ("names", "tags", "chosen"),
    [
        ([], [], ["easy/sum", "hard/sum", "logs"]),
        (["sum"], [], ["easy/sum", "hard/sum"]),
        (["hard/*", "LOGS"], [], ["hard/sum", "logs"]),
        ([], ["Math", "small"], ["easy/sum"]),
    ],
)
def test_tasks_are_chosen_by_name_and_tag(root, names, tags, chosen):
    assert [task.name for task in suite.load(root, names, tags)] == chosen


def test_one_task_is_a_suite_too(root):
    assert [task.name for task in suite.load(root / "logs/task.toml")] == ["logs"]


@pytest.mark.parametrize(
    ("folder", "names", "tags", "problem"),
    [
        ("absent", [], [], "no task.toml"),
        (".", ["log"], [], "Did you mean 'logs'"),
        (".", [], ["maths"], "The tags are: math, small"),
    ],
)
def test_a_choice_of_nothing_is_an_error(root, folder, names, tags, problem):
    with pytest.raises(SkloError, match=problem):
        suite.load(root / folder, names, tags)


@pytest.mark.parametrize(
    ("rules", "problem"),
    [
        ({"oracle": []}, "oracle"),
        ({"oracle": [{"path": "a"}]}, "needs json, contains or lacks"),
        ({"oracle": [{"path": "a", "contain": "x"}]}, "Did you mean 'contains'"),
        ({"oracle": [{"path": "../a", "contains": "x"}]}, "inside work_dir"),
        ({"signal": ["GO"]}, "Did you mean 'signals'"),
    ],
)
def test_a_mistake_in_a_task_is_named(tmp_path, rules, problem):
    write_task(tmp_path, "one", **rules)

    with pytest.raises(SkloError, match=problem):
        suite.load(tmp_path)


def test_configs_are_files_times_variations_under_the_flags(tmp_path):
    files = [write_toml(tmp_path / f"{name}.toml", {"tools": name, "approval": "none"}) for name in ("a", "b")]

    configs = suite.configs(files, {"approval": "changes"}, ["budget.turns=1, 2"])

    assert list(configs) == ["a budget.turns=1", "a budget.turns=2", "b budget.turns=1", "b budget.turns=2"]
    assert configs["b budget.turns=2"] == {"tools": "b", "approval": "changes", "budget": {"turns": 2}}
    assert suite.configs([], {}, []) == {"default": {}}
    with pytest.raises(SkloError, match="KEY=A,B"):
        suite.configs([], {}, ["guidance"])


def test_too_many_runs_are_refused(root):
    with pytest.raises(SkloError, match="at most 10,000"):
        plan.freeze("big", root, suite.load(root), {"default": {}}, seeds=10**9)


def test_the_shipped_suite_can_run_and_holds_out_tasks_of_each_kind():
    root = ROOT / "examples/suite"
    tasks = suite.load(root)
    frozen = plan.freeze("shipped", root, tasks, {"default": {}}, None)
    frozen.save()

    assert plan.Plan.load("shipped") == frozen
    assert all(judge(task.rules.oracle, in_folder(task.folder / "files")) for task in tasks)
    tuning, held_out, tuning_2, held_out_2, held_out_3 = (
        Counter(t.rules.tags[1] for t in tasks if part in t.rules.tags)
        for part in ("tuning", "held-out", "tuning-2", "held-out-2", "held-out-3")
    )
    assert tuning - tuning_2 == held_out + held_out and held_out.total() == 20
    assert (tuning_2.total(), held_out_2.total(), held_out_3.total()) == (6, 21, 27)
    assert set(held_out_2.values()) == {2, 3} and set(held_out_3.values()) == {2, 3, 4}
