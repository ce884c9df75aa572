"""Asks a model for one artifact's content, in requests that offer no tools."""

import re
from collections.abc import Sequence
from itertools import groupby

from sklo import jsontext
from sklo.config import Artifact
from sklo.messages import ToolCall, Transcript
from sklo.record import Body
from sklo.state import Conversation
from workflows import calls, prompts
from workflows.dialogue import reject
from workflows.evidence import Line
from workflows.rounds import Ask, take_round
from workflows.runtime import Runtime

SYSTEM = "You write the content of files. Use only facts from the given text."
_FENCED = re.compile(r"\s*```[\w-]*\n(.*?)\n?```\s*", re.DOTALL)


class Drafter:
    def __init__(self, run: Runtime, evidence: Sequence[Line]) -> None:
        self.run, self.evidence = run, evidence

    async def notes(self) -> str:
        return (await self._ask(f"Now: {self.run.step.text}\nAnswer briefly.", None, "notes")).text

    async def write_call(self, artifact: Artifact) -> ToolCall:
        run = self.run
        schema = run.prepared.schemas.get(artifact.contract or "")
        faults = [*run.state.faults.get(artifact.path, []), *run.state.faults.get("", [])]
        question = "\n".join(
            [f"Reply with the content of {artifact.path} alone.", *prompts.requirements(artifact), *faults]
        )
        text = (await self._ask(question, schema, artifact.path)).text
        if fenced := _FENCED.fullmatch(text):
            text = fenced[1]
        if artifact.is_json and len(found := jsontext.objects_in(text)) == 1 and not text.lstrip().startswith("["):
            text = jsontext.pretty(found[0])
        return calls.runtime_call("write_file", path=artifact.path, content=text.strip() + "\n")

    async def _ask(self, question: str, schema: str | None, about: str) -> Body:
        run, worker = self.run, self.run.state.worker
        files = [
            f"{path}:\n" + "\n".join(r.text for r in rows) for path, rows in groupby(self.evidence, lambda r: r.path)
        ]
        opening = "\n\n".join([*files, f"Goal: {run.config.goal}", *run.state.heard, question])
        talk = Conversation(role="worker", round=worker.round, transcript=Transcript().tell(opening))
        while True:
            result = await take_round(run, talk, Ask(reply_schema=schema, system=SYSTEM, temperature=0, about=about))
            worker.round = talk.round
            if result.text and not result.fault:
                return result.text
            reject(run, talk, result, result.fault.message if result.fault else "it has no text")
