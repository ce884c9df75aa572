"""Drafting is plain code over a function that answers questions, so most of its tests need no Temporal."""

import json

from sklo.config import Artifact
from workflows.guidance import drafting
from workflows.guidance.evidence import Evidence, Line
from workflows.guidance.job import Draft, Job


def evidence(text, path="in.txt"):
    return Evidence(tuple(Line(path, number, row) for number, row in enumerate(text.splitlines(), 1)))


async def drafted(replies, given, goal="Write it.", path="out.json", room=9000, **fields):
    """The draft and the questions asked. `replies` is a list, of which the last repeats, or a function."""
    asked = []

    async def ask(question):
        asked.append(question)
        reply = replies(question) if callable(replies) else replies[min(len(asked), len(replies)) - 1]
        return Draft(reply if isinstance(reply, str) else json.dumps(reply))

    schema = {"type": "object", "properties": fields, "required": list(fields)} if fields else None
    artifact = Artifact(path=path, contract="c" if fields else None)
    return await drafting.draft(Job(goal, (), artifact, schema, given, room, ask, lambda *_: None)), asked
