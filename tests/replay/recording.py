"""A run as one file: its history and the objects that it refers to."""

import gzip
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from temporalio.client import WorkflowHistory

from sklo.trace.projection import Trace
from sklo.upgrades import joining

RECORDED = Path(__file__).with_name("recorded")


@dataclass
class Recording:
    status: str
    event_types: list[str]
    executions: list[dict]
    objects: dict[str, str]

    @classmethod
    def load(cls, path):
        return cls(**json.loads(gzip.decompress(path.read_bytes())))

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(json.dumps(asdict(self)).encode(), mtime=0))

    def histories(self):
        return [WorkflowHistory.from_json("recorded", execution) for execution in self.executions]

    def trace(self):
        trace = Trace("recorded")
        for history in self.histories():
            joining.feed(trace, history.run_id, history.events)
        return trace
