"""Questions on data, put to a real model: python -m benchmarks.questions --endpoint URL --model NAME

Without --tables, a count and a "most frequent" on a generated log of 2,000 lines. Other flags go to `sklo eval`.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

TASK = """\
[run]
goal = {goal}
inputs = ["{source}"]
artifacts = [{{ path = "answer.json", contract = "answer.v1" }}]

[[oracle]]
path = "answer.json"
json = {{ answer = {answer} }}
"""


def write_task(folder, question, source, text, answer):
    """The contract says whether the answer is a whole number or a text, and nothing else of it."""
    field = {"type": "integer" if isinstance(answer, int) else "string", "description": f"The answer to: {question}"}
    contract = {"type": "object", "properties": {"answer": field}, "required": ["answer"]}
    goal, answer = (json.dumps(value, ensure_ascii=False) for value in (f"From {source}: {question}", answer))
    files = {
        "task.toml": TASK.format(goal=goal, source=source, answer=answer),
        f"files/{source}": text,
        "contracts/answer.v1.schema.json": json.dumps(contract),
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")


def on_tables(suite, path, half, most):
    """Lines of {"id", "question", "csv", "answer"}. The first half is for tuning."""
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]
    for row in (rows[: len(rows) // 2] if half == "tuning" else rows[len(rows) // 2 :])[:most]:
        write_task(suite / row["id"], row["question"], "table.csv", row["csv"], row["answer"])


def on_a_log(suite):
    """The address that fails most often is not the one with the most lines."""
    chance = random.Random(1)
    addresses = [f"198.51.100.{n}" for n in chance.sample(range(2, 250), 30)]
    forms = [
        "Failed password for {user} from {address} port {port} ssh2",
        "Accepted publickey for {user} from {address} port {port} ssh2",
        "Received disconnect from {address} port {port}: Bye Bye",
        "Invalid user {user} from {address} port {port}",
    ]
    lines, failed = [], Counter()
    for second in range(0, 6000, 3):
        form = chance.choice(forms)
        address = chance.choice(addresses + [addresses[7]] * 3 if form == forms[0] else addresses + [addresses[0]] * 9)
        failed[address] += form == forms[0]
        user, port = chance.choice(["root", "deploy", "test", "ana"]), chance.randrange(30000, 60000)
        start = f"Mar  9 {second // 3600:02}:{second // 60 % 60:02}:{second % 60:02} gate sshd[{2000 + second}]:"
        lines.append(f"{start} {form.format(user=user, address=address, port=port)}\n")
    log, worst = "".join(lines), failed.most_common(1)[0][0]
    write_task(suite / "count", "How many failed password attempts were there?", "auth.log", log, failed.total())
    write_task(suite / "most-frequent", "Which address had the most failed passwords?", "auth.log", log, worst)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, help="a file of questions on tables")
    parser.add_argument("--half", choices=["tuning", "held-out"], default="held-out")
    parser.add_argument("--most", type=int, default=40, help="how many questions, from the start of that half")
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.tables:
            on_tables(Path(folder), options.tables, options.half, options.most)
        else:
            on_a_log(Path(folder))
        sys.exit(subprocess.run([sys.executable, "-m", "sklo", "eval", folder, *flags], check=False).returncode)


if __name__ == "__main__":
    main()
