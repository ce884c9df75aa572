"""Questions on documents and data, put to a real model: python -m benchmarks.questions --endpoint URL --model NAME

Without --receipts, --tables or --suite, a count and a "most frequent" on a generated log of 2,000 lines. Other flags
go to `sklo eval`. Last comes the baseline: how often a run's first request, for the whole under the contract, was
right. It covers the tasks that owe just one file, under a contract.
"""

import argparse
import asyncio
import json
import random
import secrets
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import tomli_w

from sklo.client.runs import Runs
from sklo.evals import evals, statistics
from sklo.evals.oracle import judge
from sklo.history.events import ProviderRequest, ProviderResponse

RECEIPT = {
    "company": {"type": "string", "description": "The name of the company that issued the receipt"},
    "date": {"type": "string", "description": "The date of the purchase, as it is printed"},
    "total": {"type": "number", "description": "The total amount to pay"},
}


def schema_of(fields):
    return json.dumps({"type": "object", "properties": fields, "required": list(fields)})


def write_task(folder, goal, source, text, fields, oracle):
    run = {"goal": goal, "inputs": [source], "artifacts": [{"path": "answer.json", "contract": "answer.v1"}]}
    files = {
        "task.toml": tomli_w.dumps({"run": run, "oracle": [{"path": "answer.json", **oracle}]}),
        f"files/{source}": text,
        "contracts/answer.v1.schema.json": schema_of(fields),
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")


def write_question(folder, question, source, text, answer):
    """The contract says whether the answer is a whole number or a text, and nothing else of it."""
    field = {"type": "integer" if isinstance(answer, int) else "string", "description": f"The answer to: {question}"}
    write_task(folder, f"From {source}: {question}", source, text, {"answer": field}, {"json": {"answer": answer}})


def rows_of(path, half, most):
    """The first half is for tuning."""
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]
    return enumerate((rows[: len(rows) // 2] if half == "tuning" else rows[len(rows) // 2 :])[:most])


def on_tables(suite, rows):
    for at, row in rows:
        write_question(suite / f"{at:03}-{row['id']}", row["question"], "table.csv", row["csv"], row["answer"])


def receipt_oracle(row):
    return {"json": {"total": row["total"]}, "contains": [row["company"], row["date"]]}


def on_receipts(suite, rows):
    for at, row in rows:
        goal = "Record the receipt in answer.json."
        write_task(suite / f"{at:03}-{row['id']}", goal, "receipt.txt", row["text"], RECEIPT, receipt_oracle(row))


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
    write_question(suite / "count", "How many failed password attempts were there?", "auth.log", log, failed.total())
    write_question(suite / "most-frequent", "Which address had the most failed passwords?", "auth.log", log, worst)


async def print_baseline(eval_id):
    runs = await Runs.connect()
    evaluation, right = await evals.open_eval(runs, eval_id), []
    for number, trial in enumerate((await evaluation.report()).trials):
        task = evaluation.plan.task_of(number)
        artifacts = task.configs[trial.config].artifacts
        if trial.result and len(artifacts) == 1 and artifacts[0].contract:
            events = (await runs.open(trial.run)).trace.events
            asked = next(event.seq for event in events if isinstance(event, ProviderRequest) and event.has_schema)
            reply = next(event.text for event in events[asked:] if isinstance(event, ProviderResponse))
            files = {artifacts[0].path: runs.store.text(reply).encode()} if reply else {}
            right.append((not judge(task.rules.oracle, files.get), 1))
    if (rate := statistics.rate(right)).of:
        print(f"One plain request: {rate.count}/{rate.of} right [{rate.low:.0%}, {rate.high:.0%}].")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, help='lines of {"id", "question", "csv", "answer"}')
    parser.add_argument("--receipts", type=Path, help='lines of {"id", "text", "company", "date", "total"}')
    parser.add_argument("--suite", type=Path, help="a suite of your own")
    parser.add_argument("--half", choices=["tuning", "held-out"], default="held-out")
    parser.add_argument("--most", type=int, default=25, help="how many, from the start of that half")
    parser.add_argument("--id", default=f"questions-{secrets.token_hex(3)}")
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.receipts:
            on_receipts(Path(folder), rows_of(options.receipts, options.half, options.most))
        elif options.tables:
            on_tables(Path(folder), rows_of(options.tables, options.half, options.most))
        else:
            on_a_log(Path(folder))
        suite = options.suite or folder
        subprocess.run([sys.executable, "-m", "sklo", "eval", suite, "--id", options.id, *flags], check=False)
    asyncio.run(print_baseline(options.id))


if __name__ == "__main__":
    main()
