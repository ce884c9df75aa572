"""Exits 1 unless a record's amounts stand in its invoice, and net and tax make the total."""

import json
import re
import sys
from decimal import Decimal
from pathlib import Path

record = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8-sig"), parse_float=Decimal)
printed = re.findall(r"\d{1,3}(?:[ .,]?\d{3})*[.,]\d\d\b", Path(sys.argv[2]).read_text(encoding="utf-8"))
cents = {int(re.sub(r"\D", "", amount)) for amount in printed}

for name in ("net", "tax", "total"):
    if record[name] * 100 not in cents:
        sys.exit(f"The invoice prints no amount of {record[name]}, which the record gives as {name}.")
if record["net"] + record["tax"] != record["total"]:
    sys.exit(f"Net {record['net']} and tax {record['tax']} don't make the total {record['total']}.")
