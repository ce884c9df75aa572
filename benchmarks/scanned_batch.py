"""Scanned receipts as one batch on a real model: python -m benchmarks.scanned_batch FOLDER --endpoint URL --model NAME

FOLDER is as for `benchmarks.scans`, with each receipt's `company` too. The last ten are taken. Nobody answers doubts.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import print_table
from benchmarks.questions import RECEIPT, receipt_oracle, schema_of
from sklo.evals.oracle import Expectation, judge

RUN = """goal = "Record the receipt {item} in records/{stem}.json."
work_dir = "."
contracts = ["contracts"]
artifacts = [{ path = "records/{stem}.json", contract = "receipt.v1" }]
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--most", type=int, default=10)
    options, flags = parser.parse_known_args()
    keys = [json.loads(line) for line in (options.folder / "keys.jsonl").read_text().splitlines()][-options.most :]
    work = Path(tempfile.mkdtemp(prefix="sklo-scans-"))
    (work / "contracts").mkdir()
    (work / "contracts/receipt.v1.schema.json").write_text(schema_of(RECEIPT))
    (work / "run.toml").write_text(RUN)
    for key in keys:
        shutil.copy(options.folder / f"{key['id']}.jpg", work)
    command = [sys.executable, "-m", "sklo", "batch", "run.toml", "--each", "*.jpg", "--json", *flags]
    report = json.loads(subprocess.run(command, cwd=work, stdout=subprocess.PIPE, check=False).stdout)
    rows = []
    for key, item in zip(sorted(keys, key=lambda key: key["id"]), report["items"], strict=True):
        outcome, path = {"waiting": "asked"}.get(item["status"], item["status"]), f"records/{key['id']}.json"
        if outcome == "completed":
            oracle = [Expectation.model_validate({"path": path, **receipt_oracle(key)})]
            outcome = "wrong" if judge(oracle, lambda name: (work / name).read_bytes()) else "right"
        rows.append((key["id"], outcome))
    print_table(["scan", "outcome"], rows)
    print(f"The batch is {report['id']}, in {work}.")


if __name__ == "__main__":
    main()
