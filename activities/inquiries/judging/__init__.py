"""A verdict from a small model: one statement a request, then whether the goal is covered.

Asked for a reason and a verdict on the whole, such a model refuses everything or nothing.
"""

import asyncio
from dataclasses import dataclass, field, replace

from activities.inquiries.drafting import fields
from activities.inquiries.drafting.choosing import occurs, same
from activities.inquiries.drafting.drafting import searched
from activities.inquiries.drafting.questions import Field, description, pointer
from activities.inquiries.excerpts import Excerpt, read_sources
from activities.inquiries.inquiry import Asker, Recorded, Unanswered
from activities.inquiries.judging import exhibits, questions
from activities.inquiries.judging.statements import is_supported
from activities.runtime.host import Host, Run
from activities.tools.workspace import ToolError
from sklo import jsontext
from sklo.contracts import Contract
from sklo.history.grounding import Judgement, Statement, Statements, Violation
from sklo.history.inquiries import Judged, JudgeRequest
from sklo.history.work import ArtifactReport
from sklo.store import Store
from sklo.text import clip, one_line

MOST_STATEMENTS = 400
_SHORTEST_QUOTE = 8


class _Unusable(Exception):
    """Small questions don't cover this work, or the model can't answer them."""


async def judge(host: Host, request: JudgeRequest) -> Judged:
    run = host.run(request.setup)

    def work() -> Judged:
        ask = Recorded(host, run, "validator", request)
        case = _Case(host.store, run, request, ask)
        try:
            case.judge()
        except Unanswered as unanswered:
            return Judged(answers=ask.head, question=unanswered.question)
        except (_Unusable, ToolError):
            if not case.objections:
                return Judged(answers=ask.head, usable=False, judged=tuple(case.judged))
        return Judged(answers=ask.head, objections=tuple(case.objections[:50]), judged=tuple(case.judged))

    return await asyncio.to_thread(work)


@dataclass
class _Case:
    store: Store
    run: Run
    request: JudgeRequest
    ask: Asker
    objections: list[Violation] = field(default_factory=list)
    judged: list[Judgement] = field(default_factory=list)
    cited: set[tuple[str, int]] = field(default_factory=set)

    @property
    def goal(self) -> str:
        return "\n".join([self.run.setup.config.goal, *self.request.said])

    def judge(self) -> None:
        reports = self.request.artifacts
        stated = [self.store.load(Statements, r.statements).statements if r.statements else () for r in reports]
        if sum(bool(one.citations) for each in stated for one in each) > MOST_STATEMENTS:
            raise _Unusable
        for report, statements in zip(reports, stated, strict=True):
            self._judge_cited(report, statements)
        if self.objections:
            return
        evidence = read_sources(self.run.workspace, self.request.sources)
        for report, statements in zip(reports, stated, strict=True):
            self._judge_fields(report, statements, evidence)
        if not self.objections:
            self._judge_coverage(evidence)

    def _judge_cited(self, report: ArtifactReport, statements: tuple[Statement, ...]) -> None:
        for index, statement in enumerate(statements):
            self.cited.update((c.path, c.first + n) for c in statement.citations for n in range(len(c.lines)))
            lines = [line for citation in statement.citations for line in citation.lines]
            if not (words := statement.words if lines else None):
                continue
            if (holds := is_supported(self.ask, words, lines)) is None:
                raise _Unusable
            self.judged.append(Judgement(artifact=report.path, statement=index, holds=holds))
            if not holds:
                first = statement.citations[0]
                said = f"{first.path}:{first.first} says: {one_line(' '.join(first.lines), 250)}"
                self._object(report, statement, f'The cited lines don\'t bear out "{one_line(words, 250)}" {said}')

    def _judge_fields(self, report: ArtifactReport, statements: tuple[Statement, ...], evidence: Excerpt) -> None:
        """Each value against the whole evidence, or against what a search for the field finds."""
        name = self.request.contracts.get(report.path)
        flat = fields.of(Contract(name, self.run.setup.contracts[name]).inlined()) if name else None
        by_pointer = {pointer(key): (key, wanted) for key, wanted in (flat or {}).items()}
        for index, statement in enumerate(statements if evidence.lines else ()):
            place = statement.pointer or ""
            if place not in by_pointer or place in self.request.computed.get(report.path, ()):
                continue  # Counting by eye is no check on a query.
            key, wanted = by_pointer[place]
            room = self.request.room_chars
            shown = searched(evidence, f"{self.goal} {description(key, wanted)}", room) or evidence
            if shown.size <= room:
                problem = self._objection(shown, key, wanted, statement.text)
                self.judged.append(Judgement(artifact=report.path, statement=index, holds=not problem))
                if problem:
                    self._object(report, statement, problem)

    def _objection(self, shown: Excerpt, key: str, wanted: Field, value: str) -> str | None:
        """It stands if the validator quotes a real line that holds another value, and then says yes to that."""
        subject = description(key, wanted)
        if (agrees := self.ask(questions.is_it(self.goal, shown, subject, value)).yes) is None:
            raise _Unusable
        if agrees:
            return None
        given = self.ask(questions.right_value(self.goal, shown, subject, wanted)).fields
        quote, better = str(given.get("line", "")).strip(), given.get("right")
        text = better if isinstance(better, str) else jsontext.compact(better)
        line = next((line for line in shown.lines if len(quote) >= _SHORTEST_QUOTE and quote in line.text), None)
        is_other = not same(text, value) and not occurs(better, value) and not occurs(value, text)
        if (
            line
            and is_other
            and occurs(better, line.text)
            and self.ask(questions.is_it(self.goal, shown, subject, text)).yes
        ):
            return f"It should be {one_line(text)}, since {line.path}:{line.number} says: {one_line(line.text)}"
        return None

    def _judge_coverage(self, evidence: Excerpt) -> None:
        """It is also shown evidence that no statement cites. A "no" stands if it then names words of the goal."""
        request, room = self.request, self.request.room_chars
        work = exhibits.work(self.store, self.run, request.artifacts, request.baseline, request.snapshot)
        if not work or len(work) > room:
            raise _Unusable
        rest = replace(evidence, lines=tuple(x for x in evidence.lines if (x.path, x.number) not in self.cited))
        rest = searched(rest, self.goal, room - len(work)) or rest
        case = questions.case(self.goal, clip(rest.plain(), min(room - len(work), 6000) + 1), work)
        if (is_met := self.ask(questions.is_covered(case)).yes) is None:
            raise _Unusable
        part = "" if is_met else str(self.ask(questions.what_is_missing(case)).fields.get("part", "")).strip(" .")
        if " " in part and occurs(part, self.goal) and self.ask(questions.is_done(case, part)).yes is False:
            message = f'This part of the goal is not met: "{one_line(part, 300)}".'
            self.objections.append(Violation(artifact="", assertion="validator", message=message))

    def _object(self, report: ArtifactReport, statement: Statement, message: str) -> None:
        self.objections.append(
            Violation(
                artifact=report.path,
                assertion="validator",
                pointer=statement.pointer or "",
                message=self.run.credentials.mask_around_cuts(message),
                statement=clip(statement.text, 1000) if statement.pointer is None else None,
            )
        )
