"""A scripted model, served over HTTP, for tests and demos. Everything else in a run that uses it is real."""

from sklo.testing.model import ScriptedModel
from sklo.testing.replies import Raw, Reply, Request, Script, call, fail_verdict, pass_verdict, say, turn, write

__all__ = [
    "Raw",
    "Reply",
    "Request",
    "Script",
    "ScriptedModel",
    "call",
    "fail_verdict",
    "pass_verdict",
    "say",
    "turn",
    "write",
]
