"""How fast a library is searched: `python -m benchmarks.library`, and how well: `python -m benchmarks.library FILE`.

The timed library has 5,000 documents of 500 words: a tenth PDF, a tenth Word and the rest Markdown. Their words are
made up, and as unevenly frequent as real ones. A search is a whole call of `find_passages`.

FILE is JSON Lines with a `claim` and its `evidence`, a list of sentences. Each evidence becomes a document among all
the others, and its claim is the query.
"""

import json
import random
import re
import statistics
import sys
import time
from itertools import accumulate
from pathlib import Path
from textwrap import wrap

import docx

from activities.tools import library
from activities.tools.library.finding import find_passages
from activities.tools.tool import Scope
from activities.tools.workspace import Workspace
from benchmarks.measuring import fresh_home, print_machine, print_table
from sklo.config import RunConfig
from tests.pages import pdf, write

DOCUMENTS, PARAGRAPHS, WORDS, QUERIES = 5000, 10, 50, 50


def fill(folder: Path) -> list[str]:
    """Writes the documents, and gives some queries."""
    chance, word_file = random.Random(1), docx.Document()
    syllables = [start + vowel + end for start in "bdklmnprstv" for vowel in "aeiou" for end in ("", "n", "r", "s")]
    words = ["".join(chance.choices(syllables, k=1 + (rank > 50) + (rank > 2000))) for rank in range(30_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    paragraphs, queries = [word_file.add_paragraph() for _ in range(PARAGRAPHS)], []
    for number in range(DOCUMENTS):
        texts = [" ".join(chance.choices(words, cum_weights=weights, k=WORDS)) + "." for _ in range(PARAGRAPHS)]
        queries.append(" ".join(texts[3].split()[:10]))
        if number % 10 == 0:
            lines = [line for text in texts for line in wrap(text, 90)]
            (folder / f"{number}.pdf").write_bytes(
                pdf("".join(write(40, 800 - 14 * n, x) for n, x in enumerate(lines)))
            )
        elif number % 10 == 1:
            for paragraph, text in zip(paragraphs, texts, strict=True):
                paragraph.text = text
            word_file.save(str(folder / f"{number}.docx"))
        else:
            (folder / f"{number}.md").write_text("\n\n".join(texts))
    return queries[:QUERIES]


def speed(scope: Scope, queries: list[str]) -> None:
    seconds = []
    for query in ["first", *queries]:
        began = time.perf_counter()
        assert "[" not in re.sub(r"\[page \d+]", "", find_passages(scope, query).text)
        seconds.append(time.perf_counter() - began)
    row = (f"{seconds[0]:.0f}", f"{statistics.median(seconds[1:]):.3f}", f"{max(seconds[1:]):.3f}")
    print_table(["seconds to convert and index", "median search", "slowest search"], [row])


def quality(scope: Scope, folder: Path, file: Path) -> None:
    cases = list(map(json.loads, file.read_text().splitlines()))
    for number, case in enumerate(cases):
        (folder / f"{'x' * (number + 1)}.txt").write_text("\n".join(case["evidence"]))
    ranks = []
    for case in cases:
        found = library.search(scope.workspace, case["claim"], 5, 300).passages
        holds = (any(one.lines[0] in sentence for sentence in case["evidence"]) for one in found)
        ranks.append(next((rank for rank, is_it in enumerate(holds, 1) if is_it), None))
    print_table(["claims", "first", "in the first five"], [(len(ranks), ranks.count(1), sum(map(bool, ranks)))])


if __name__ == "__main__":
    print_machine()
    with fresh_home() as home:
        (docs := home.with_name("work") / "docs").mkdir(parents=True)
        where = Scope(Workspace(RunConfig(goal="-", work_dir=str(docs.parent), library=("docs",))), 24_000, 3600)
        quality(where, docs, Path(sys.argv[1])) if sys.argv[1:] else speed(where, fill(docs))
