"""The file's statements cite evidence and agree with it, and give no value that comes from nowhere."""

from collections.abc import Iterable, Iterator

from activities.checks.subject import Finding, Subject
from activities.evidence.matching import Problem


def cites_evidence(subject: Subject) -> Iterator[Finding]:
    grounding, inputs = subject.grounding, subject.workspace.inputs
    yield from _findings(problems := [problem for problem in grounding.problems if not problem.is_uncited])
    if not grounding.cites and not any(problem.claim.cited or problem.claim.queries for problem in problems):
        example = f", such as ({inputs[0]}:1)" if inputs else ""
        yield Finding(
            f"The file cites no evidence. End each statement with the path:line that bears it out{example}. "
            "A bare list of citations is not enough, and files written in this run don't count."
        )


def is_grounded(subject: Subject) -> Iterator[Finding]:
    """Everything that `cites_evidence` hasn't already refused."""
    cites = subject.artifact.cites_evidence
    yield from _findings(problem for problem in subject.grounding.problems if problem.is_uncited or not cites)


def _findings(problems: Iterable[Problem]) -> Iterator[Finding]:
    for problem in problems:
        claim = problem.claim
        if claim.pointer is None:
            yield Finding(problem.message, statement=claim.text, line=claim.line)
        else:
            yield Finding(problem.message, claim.pointer)
