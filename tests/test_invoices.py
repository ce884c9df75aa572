import csv
import json
import re
import shutil

from sklo.testing import ScriptedModel, call, write
from tests.harness import DONE, ROOT

FIELDS = ("supplier", "number", "issued", "currency", "net", "tax", "total")
RECORDS = {
    "brindlewick": ("Brindlewick Paper Mill Ltd", "BPM-20417", "2026-03-04", "GBP", 840, 168, 1008),
    "hollowfen": ("Hollowfen Freight", "HF/5521", "2026-03-11", "EUR", 215, 45.15, 260.15),
    "lepidla-vrbolist": ("Lepidlá Vŕbolist s.r.o.", "2026-0088", "2026-03-17", "EUR", 1250, 287.5, 1537.5),
    "marrowgate": ("Marrowgate Blade Works", "7730", "2026-03-19", "USD", 186, 14.88, 208.8),
    "tindersedge": ("Tindersedge Foil Company", "TFC-311", "2026-03-23", "USD", 377.4, 30.19, 407.59),
}


def bookkeeper(request):
    item, stem = re.search(r"(invoices/([\w-]+)\.\w+)", request.prompt).groups()
    record = json.dumps(dict(zip(FIELDS, RECORDS[stem], strict=True)))
    return [call("read_file", path=item), write(f"records/{stem}.json", record), DONE][
        min(len(request.tool_results), 2)
    ]


async def test_the_example_tables_the_invoices_that_add_up(sklo):
    folder = shutil.copytree(ROOT / "examples/invoices", sklo.root / "invoices")
    sklo.model = ScriptedModel(worker=bookkeeper)
    scripted = ["--model", "scripted-worker", "--endpoint", f"{sklo.model.url}/v1", "--set", "scripted=true"]
    done = sklo.cli(
        "batch", folder, "--each", "invoices/*", "--collect", "invoices.csv", *scripted, "--guidance", "off"
    )

    assert done.returncode == 1 and "4 of 5 items completed" in done.stdout and "marrowgate.txt" in done.stdout
    with (folder / "invoices.csv").open(encoding="utf-8") as table:
        assert [row["total"] for row in csv.DictReader(table)] == ["1008", "260.15", "1537.5", "407.59"]
