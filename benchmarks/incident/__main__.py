"""The incident investigation on a real model: python -m benchmarks.incident --endpoint URL --model NAME

Each run works on a fresh copy, has its gate granted, and is held against the facts in facts.toml.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

HERE = Path(__file__).parent
INCIDENTS = {
    "first": HERE.parents[1] / "examples/incident",
    "second": HERE / "second",
    "deployment": HERE / "deployment",
}


def sklo(*words):
    done = subprocess.run([sys.executable, "-m", "sklo", *map(str, words), "--json"], stdout=subprocess.PIPE, text=True)
    if done.returncode not in (0, 1, 4):  # Completed, failed, or in review.
        sys.exit(done.returncode)
    return json.loads(done.stdout)


def measure(incident, seed, flags):
    folder = shutil.copytree(INCIDENTS[incident], Path(tempfile.mkdtemp(prefix="sklo-incident-"), incident))
    started = sklo("run", folder, *flags, "--set", f"roles.worker.seed={seed}", "--detach")
    for name in started["config"]["required_signals"]:
        sklo("signal", started["id"], name)
    report = sklo("wait", started["id"])
    document = Path(report["config"]["work_dir"], report["artifacts"][0]["path"])
    text = document.read_text(encoding="utf-8") if document.exists() else ""
    facts = tomllib.loads((HERE / "facts.toml").read_text(encoding="utf-8"))[incident]
    missed = [name for name, words in facts.items() if words not in text]
    invented = [found["value"] for artifact in report["artifacts"] for found in artifact["unsupported"]]
    metrics = report["metrics"]
    cells = [incident, seed, report["status"], ", ".join(missed) or "none", ", ".join(invented) or "none"]
    cells += [metrics["repairs"], metrics["output_tokens"], round(report["seconds"] / 60), report["id"], document]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--incident", choices=INCIDENTS, default="first")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    options, flags = parser.parse_known_args()
    print("| incident | seed | outcome | facts missed | invented | repairs | tokens written | minutes | run | file |")
    print("|---" * 10 + "|", flush=True)
    for seed in options.seeds:
        measure(options.incident, seed, flags)


if __name__ == "__main__":
    main()
