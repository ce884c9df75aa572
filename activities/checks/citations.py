"""The file's statements cite evidence and agree with it, and give no value that comes from nowhere."""

from collections.abc import Iterable, Iterator

from activities.checks.subject import Finding, Subject
from activities.evidence.matching import Problem


def cites_evidence(subject: Subject) -> Iterator[Finding]:
    grounding, inputs = subject.grounding, subject.workspace.inputs
    yield from _findings(grounding.miscited)
    if not grounding.cites and not grounding.miscited:
        example = f", such as ({inputs[0]}:1)" if inputs else ""
        yield Finding(
            f"The file cites no evidence. End each statement with the path:line that bears it out{example}. "
            "A bare list of citations is not enough, and files written in this run don't count."
        )


def is_grounded(subject: Subject) -> Iterator[Finding]:
    cites = subject.artifact.cites_evidence
    told = {id(problem.claim) for problem in subject.grounding.miscited} if cites else set()
    yield from _findings(problem for problem in subject.grounding.invented if id(problem.claim) not in told)


def _findings(problems: Iterable[Problem]) -> Iterator[Finding]:
    for problem in problems:
        claim = problem.claim
        if claim.pointer is None:
            yield Finding(f"Line {claim.line}: {problem.message}", statement=claim.text)
        else:
            yield Finding(problem.message, claim.pointer)
