"""How many planted errors are caught, and how many true statements refused: python -m benchmarks.planted

Matching needs no model. With --endpoint and --model, what it lets through goes to that model as a small validator.
"""

import argparse
import asyncio
import json
import tempfile
from collections import Counter
from pathlib import Path

from activities.checks.files import check_files
from activities.inquiries.inquiry import Answer
from activities.inquiries.judging.statements import is_supported
from activities.model.providers.dialect import Prompt
from benchmarks.asking import reply_to
from sklo import settings
from sklo.config import Artifact, RunConfig

CASES = Path(__file__).with_name("cases")
LITERAL_ERRORS = ("identifier", "time", "number", "quotation")
WHOLE = "none, as one report"
REPORT = "checked-report.md"


def asker(endpoint, model):
    config = settings.resolve({"goal": "-", "roles": {"worker": {"endpoint": endpoint, "model": model}}}, user={})

    async def send(prompt):
        role = config.roles.worker.model_copy(update={"temperature": 0, "prediction_limit": prompt.tokens})
        reply = await reply_to(Prompt(role, prompt.system, prompt.messages), config.limits)
        return Answer(reply.text)

    return lambda prompt: asyncio.run(send(prompt))


def refusals(document, ask):
    """For each statement: its error, and whether matching or the validator refused it."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in document["files"].items():
            (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        artifact = Artifact(path=REPORT, grounded=True)
        config = RunConfig(goal="-", work_dir=folder, inputs=tuple(document["files"]), artifacts=(artifact,))
        whole = [{"text": document["report"], "error": WHOLE}] if "report" in document else []
        for case in [*document["statements"], *whole]:
            Path(folder, REPORT).write_text(case["text"], encoding="utf-8")
            [inspected] = check_files(config)
            by, why = ("matching", inspected.violations[0].message) if inspected.violations else (None, "")
            for statement in inspected.statements if ask and not by else ():
                if statement.words and not is_supported(ask, statement.words, statement.grounds):
                    by = "validator"
            yield case | {"why": why}, by


def measure_planted(path, ask, verbose):
    """A list of {"files": {name: text}, "statements": [{"text", "error"}]}. A true statement's error is null.

    A document may also have a "report", which is true as a whole.
    """
    documents = json.loads(path.read_text(encoding="utf-8"))
    results = [result for document in documents for result in refusals(document, ask)]
    total, refused = Counter(case["error"] for case, _ in results), Counter((case["error"], by) for case, by in results)
    print("| error | statements | refused by matching | by the validator |\n|---|---|---|---|")
    for error in sorted(total, key=lambda error: (error is None, error not in LITERAL_ERRORS, error)):
        judged = refused[error, "validator"] if ask else "-"
        print(f"| {error or 'none'} | {total[error]} | {refused[error, 'matching']} | {judged} |")
    for case, by in results if verbose else ():
        is_true = case["error"] in (None, WHOLE)
        if bool(by) == is_true and (ask or is_true or case["error"] in LITERAL_ERRORS):
            print(f"{case['error']}, {by}: {case['text'][:300]}\n    {case['why']}")


def measure_claims(path, half, ask):
    """Lines of {"claim", "evidence", "supported"}. The first half is for tuning."""
    claims = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]
    claims = claims[: len(claims) // 2] if half == "tuning" else claims[len(claims) // 2 :]
    tally = Counter()
    for done, claim in enumerate(claims, 1):
        tally[claim["supported"], bool(is_supported(ask, claim["claim"], claim["evidence"]))] += 1
        print(f"{tally[True, True] + tally[False, False]} of {done} agree", end="\r", flush=True)
    print(f"\n{tally[True, False]} supported claims refused, {tally[False, True]} unsupported ones passed")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=["tuning", "held-out"], default="held-out")
    parser.add_argument("--cases", type=Path, help="a file of statements like those in cases/, in place of --half")
    parser.add_argument("--endpoint")
    parser.add_argument("--model")
    parser.add_argument("--claims", type=Path, help="measure on this file of labelled claims instead")
    parser.add_argument("--verbose", action="store_true", help="print each statement that was misjudged")
    options = parser.parse_args()
    if bool(options.endpoint) != bool(options.model) or (options.claims and not options.model):
        parser.error("give both --endpoint and --model")
    ask = options.model and asker(options.endpoint, options.model)
    if options.claims:
        measure_claims(options.claims, options.half, ask)
    else:
        measure_planted(options.cases or CASES / f"{options.half}.json", ask, options.verbose)


if __name__ == "__main__":
    main()
