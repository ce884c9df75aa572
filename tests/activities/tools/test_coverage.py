import subprocess

import pytest

from activities.tools.coverage import inputs_read

FILES = {
    "jan.csv": "date,amount,currency\njan-01,7\ntotal,7\n",
    "feb.csv": "date,amount,currency\nfeb-01,7\ntotal,7\n",
    "old/feb.csv": "date,amount\n2019-02-01,9\n",
    "a.log": "---\nthe door was opened\n",
    "copy.log": "---\nthe door was opened\n",
}


@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("cat jan.csv", "jan.csv"),
        ("cat -n ./feb.csv", "feb.csv"),
        ("cat old/feb.csv", "old/feb.csv"),
        ("grep -rn jan-01 .", "jan.csv"),
        ("grep -r jan-01 . | sed 's/$/ is it/'", ""),
        ("cat a.log", "a.log"),
        ("cat *.log", "a.log copy.log"),
        ("head -1 *.csv", ""),
        ("awk -F, '{s += $2} END {print s}' jan.csv feb.csv", "jan.csv feb.csv"),
        ("for f in *.csv; do grep -c , $f; done", "jan.csv feb.csv"),
        ("sh -c 'grep -c , <jan.csv'", "jan.csv"),
        ("ls -l jan.csv; wc -l feb.csv; echo a.log", ""),
        ("cat jan.csv > /dev/null; echo done", ""),
        ("grep -q total jan.csv", ""),
        ("grep -c absent jan.csv", ""),
    ],
)
def test_an_input_is_read_by_a_line_of_its_own_or_by_being_worked_through(work, scope, command, read):
    (work / "old").mkdir()
    for name, text in FILES.items():
        (work / name).write_text(text)
    done = subprocess.run(["sh", "-c", command], cwd=work, capture_output=True, text=True, check=False)
    output, succeeded = f"{done.stdout}[Exit code {done.returncode}.]", done.returncode == 0
    assert (
        inputs_read(scope(inputs=list(FILES)).workspace, output, FILES, command if succeeded else None) == read.split()
    )


@pytest.mark.parametrize("output", ["the door was opened", "a.log:2:the door was opened", '["the door was opened"]'])
def test_a_line_counts_in_any_tools_output(work, scope, output):
    (work / "a.log").write_text(FILES["a.log"])
    assert inputs_read(scope(inputs=["a.log"]).workspace, output, ["a.log"]) == ["a.log"]
