"""OCR on scanned receipts: `python -m benchmarks.scans FOLDER`, or its confidence: `python -m benchmarks.scans`.

FOLDER has pictures named ID.jpg, and a keys.jsonl with each one's `id`, `date` and `total`. The first picture also
loads the models.

With no folder, lines whose text is known are printed, then blurred, shrunk and speckled until some are misread.
"""

import json
import random
import statistics
import sys
import time
from decimal import Decimal
from difflib import SequenceMatcher
from pathlib import Path

from PIL import Image, ImageFilter

from activities.converters import ocr
from activities.evidence.amounts import amounts
from activities.tools import documents
from benchmarks.measuring import fresh_home, print_machine, print_table
from tests.pages import paper

THRESHOLDS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
LABELS = ("Total", "Net", "Tax", "Cash", "Change", "Deposit", "Freight", "Refund", "Balance")
PAGES = 30


def receipts(folder: Path) -> None:
    seconds, found = [], []
    for key in map(json.loads, (folder / "keys.jsonl").read_text().splitlines()):
        began = time.perf_counter()
        lines, total = documents.lines_of(folder / f"{key['id']}.jpg", 300), Decimal(str(key["total"]))
        seconds.append(time.perf_counter() - began)
        totals = [line for line in lines if any(total in one.readings for one in amounts(line.text))]
        found.append((totals, [line for line in lines if key["date"].lower() in line.text.lower()]))
    rows = [
        (
            name,
            len(part),
            *(sum(bool(both[which]) for both in part) for which in (0, 1)),
            sum(map(all, part)),
            sum(all(any(not line.place.is_unsure for line in lines) for lines in both) for both in part),
        )
        for name, part in (("first half", found[: len(found) // 2]), ("second half", found[len(found) // 2 :]))
    ]
    print_table(["scans", "of", "total", "date", "both", "both, each in a sure line"], rows)
    first, *rest = seconds
    print(f"Seconds a page: first {first:.1f}, then median {statistics.median(rest):.1f} and most {max(rest):.1f}")


def spoiled(picture: Image.Image, chance: random.Random) -> Image.Image:
    scale = chance.uniform(0.35, 0.7)
    small = picture.filter(ImageFilter.GaussianBlur(chance.uniform(1.2, 2.6)))
    small = small.resize((round(picture.width * scale), round(picture.height * scale)))
    noise = Image.frombytes("L", small.size, chance.randbytes(small.width * small.height))
    return Image.blend(small, noise, chance.uniform(0.1, 0.3))


def confidence() -> None:
    chance = random.Random(1)
    seen: list[tuple[float, bool]] = []
    for _ in range(PAGES):
        printed = [f"{label} {chance.randrange(10, 10**6) / 100:.2f}" for label in chance.sample(LABELS, 7)]
        printed.append(f"Date {chance.randint(1, 28):02}/{chance.randint(1, 12):02}/20{chance.randint(10, 39)}")
        for line in ocr.page_lines(spoiled(paper(*printed, width=300), chance), 1):
            meant = max(printed, key=lambda one: SequenceMatcher(None, one, line.text).ratio())
            digits = ["".join(sign for sign in text if sign in "0123456789./") for text in (meant, line.text)]
            if digits[1]:
                seen.append((line.place.confidence or 0, digits[0] == digits[1]))
    right, wrong = ([sure for sure, is_right in seen if is_right == kind] for kind in (True, False))
    header = ["unsure below", f"of {len(wrong)} misread numbers", f"of {len(right)} right ones"]
    print_table(header, ((t, *(sum(sure < t for sure in kind) for kind in (wrong, right))) for t in THRESHOLDS))


if __name__ == "__main__":
    print_machine()
    with fresh_home():
        receipts(Path(sys.argv[1]).resolve()) if sys.argv[1:] else confidence()
