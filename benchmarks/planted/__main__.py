"""How many planted errors are caught, and how many true statements refused: python -m benchmarks.planted

Matching needs no model. With --endpoint and --model, what it lets through goes to that model as a small validator.
"""

import argparse
import asyncio
import json
import tempfile
from collections import Counter
from pathlib import Path

from activities.evidence import statements
from activities.evidence.matching import ground
from activities.evidence.sources import Evidence
from activities.inquiries.inquiry import Answer
from activities.inquiries.judging.statements import is_supported
from activities.model.providers.dialect import Prompt
from activities.tools.workspace import Workspace
from benchmarks.asking import reply_to
from sklo import settings
from sklo.store import Store

CASES = Path(__file__).with_name("cases")
LITERAL_ERRORS = ("identifier", "time")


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
        config = settings.resolve({"goal": "-", "work_dir": folder}, user={})
        evidence = Evidence(Workspace(config, list(document["files"])), Store(Path(folder, ".store")), seconds=60)
        for case in document["statements"]:
            grounding = ground(list(statements.of_text(case["text"], evidence.finder)), evidence)
            by = "matching" if grounding.miscited or grounding.invented else None
            for statement in grounding.statements if ask and not by else ():
                lines = [line for citation in statement.citations for line in citation.lines]
                if statement.words and not is_supported(ask, statement.words, lines):
                    by = "validator"
            yield case, by


def measure_planted(half, ask, verbose):
    documents = json.loads((CASES / f"{half}.json").read_text(encoding="utf-8"))
    results = [result for document in documents for result in refusals(document, ask)]
    total, refused = Counter(case["error"] for case, _ in results), Counter((case["error"], by) for case, by in results)
    print("| error | statements | refused by matching | by the validator |\n|---|---|---|---|")
    for error in sorted(total, key=lambda error: (error is None, error not in LITERAL_ERRORS, error)):
        judged = refused[error, "validator"] if ask else "-"
        print(f"| {error or 'none'} | {total[error]} | {refused[error, 'matching']} | {judged} |")
    for case, by in results if verbose else ():
        if bool(by) != bool(case["error"]) and (ask or case["error"] in (None, *LITERAL_ERRORS)):
            print(f"{case['error']}, {by}: {case['text']}")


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
        measure_planted(options.half, ask, options.verbose)


if __name__ == "__main__":
    main()
