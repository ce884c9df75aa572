"""A verdict from a small model: one statement or value a request, then whether the goal is covered.

Asked for a reason and a verdict on the whole, such a model refuses everything or nothing. Its "no" sends a file back
to the worker once, if it can point at something. Any other "no" is a doubt, for the expert and then a person.
"""

import asyncio
from dataclasses import dataclass, field, replace

from activities.inquiries.drafting.job import searched
from activities.inquiries.excerpts import Excerpt, read_sources
from activities.inquiries.inquiry import Asker, Recorded, Unanswered
from activities.inquiries.judging import exhibits, questions
from activities.inquiries.judging.statements import is_supported
from activities.inquiries.settling.readers import REFUSED, Readers, Unjudged, is_read
from activities.inquiries.settling.spans import Spans
from activities.runtime.host import Host, Run
from activities.tools.workspace import ToolError
from sklo import jsontext
from sklo.config import Artifact
from sklo.contracts.wanted import Wanted
from sklo.history.checks import ArtifactReport
from sklo.history.grounding import Judgement, Statement, Statements, Violation
from sklo.history.inquiries import Judged, JudgeRequest
from sklo.history.review import Candidate, Doubt, InFile, Value, Values
from sklo.store import Store
from sklo.text import clip, one_line

MOST_STATEMENTS = 400


async def judge(host: Host, request: JudgeRequest) -> Judged:
    run = host.run(request.setup)

    def work() -> Judged:
        record = Recorded(host, run, request)
        expert = record.asking("expert") if run.setup.config.roles.expert.model else None
        case, usable = _Case(host.store, run, request, record.asking("validator"), expert), True
        try:
            case.judge()
        except Unanswered as unanswered:
            return Judged(answers=record.head, question=unanswered.question)
        except (Unjudged, ToolError):
            usable = bool(case.objections or case.doubts)
        found = {"objections": case.objections[:50], "doubts": case.doubts, "judged": case.judged}
        judged = Judged.model_validate({"answers": record.head, "usable": usable} | found)
        return Judged.model_validate_json(run.credentials.mask(judged.encode().decode()))

    return await asyncio.to_thread(work)


@dataclass
class _Case:
    store: Store
    run: Run
    request: JudgeRequest
    ask: Asker
    expert: Asker | None
    objections: list[Violation] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    judged: list[Judgement] = field(default_factory=list)
    cited: set[tuple[str, int]] = field(default_factory=set)

    @property
    def goal(self) -> str:
        return "\n".join([self.run.setup.config.goal, *self.request.said])

    def judge(self) -> None:
        reports = self.request.artifacts
        stated = [self.store.load(Statements, r.statements).statements if r.statements else () for r in reports]
        if sum(bool(one.citations) for each in stated for one in each) > MOST_STATEMENTS:
            raise Unjudged
        for report, statements in zip(reports, stated, strict=True):
            self._judge_cited(report, statements)
        if self.objections:
            return
        evidence = read_sources(self.run.workspace, self.request.sources)
        covered = [self._judge_values(*pair, evidence) for pair in zip(reports, stated, strict=True)]
        if not (self.objections or self.doubts or (covered and all(covered))):
            self._judge_coverage(evidence)

    def _judge_cited(self, report: ArtifactReport, statements: tuple[Statement, ...]) -> None:
        given = [str(answer.value) for answer in self.request.reviewed if answer.artifact == report.path]
        for index, statement in enumerate(statements):
            self.cited.update((c.path, c.first + n) for c in statement.citations for n in range(len(c.lines)))
            lines = statement.grounds
            if not (words := statement.words if statement.citations else None) or any(
                statement.text in text for text in given
            ):
                continue
            if (holds := is_supported(self.ask, words, lines)) is None:
                raise Unjudged
            self.judged.append(Judgement(artifact=report.path, statement=index, holds=holds))
            if holds:
                continue
            first = statement.citations[0]
            quote = one_line(" ".join(first.lines), 250)
            if report.path not in self.request.repaired:
                said = f"{first.path}:{first.first} says: {quote}"
                self._object(report, statement, f'The cited lines don\'t bear out "{one_line(words, 250)}" {said}')
            elif self.expert and is_supported(self.expert, words, lines):
                self.judged[-1] = Judgement(artifact=report.path, statement=index, holds=True, by="expert")
            else:
                source = InFile(path=first.path, line=first.first, quote=quote, written=quote)
                candidate = Candidate(value=statement.text, source=source, reader="file")
                place = {"line": statement.line} if statement.pointer is None else {"pointer": statement.pointer}
                reason = "the validator says that the cited lines don't bear it out"
                self.doubts.append(
                    Doubt.model_validate(place | {"artifact": report.path, "reason": reason, "candidates": [candidate]})
                )

    def _judge_values(self, report: ArtifactReport, statements: tuple[Statement, ...], evidence: Excerpt) -> bool:
        """Each value that was only read, against the evidence. True if the file is nothing but such settled values."""
        body = self.request.values.get(report.path)
        values = Values.model_validate_json(self.store.text(body)).values if body else ()
        schema = self.run.schema(Artifact(path=report.path, contract=self.request.contracts.get(report.path)))
        indexes = {statement.pointer: index for index, statement in enumerate(statements)}
        are_settled = []
        for value in values:
            wanted = Wanted(schema or {}).at(value.pointer)
            holds = True if value.validated else self._judge_value(report, wanted, value, evidence)
            if holds is not None and value.pointer in indexes:
                self.judged.append(Judgement(artifact=report.path, statement=indexes[value.pointer], holds=holds))
            are_settled.append(holds is not None or value.by != "worker" or value.confidence is not None)
        return bool(values) and all(are_settled)

    def _judge_value(self, report: ArtifactReport, wanted: Wanted, value: Value, evidence: Excerpt) -> bool | None:
        """None if it isn't asked: about a person's or the expert's value, a query's, a list's, or a text of its own."""
        is_listed = any(step.isdecimal() for step in value.pointer.split("/"))
        if value.by != "worker" or is_listed or not (is_read(value) and wanted.schema and evidence.lines):
            return None
        shown = searched(evidence, f"{self.goal} {wanted.label}", self.request.room_chars) or evidence
        if shown.size > self.request.room_chars:
            return None
        readers = Readers(
            self.ask, self.run.workspace, self.run.setup.config.goal, Spans(shown, evidence), self.request.said
        )
        if (others := readers.objection(wanted, value.value)) is None:
            return True
        better = next((one.candidate for one in others if isinstance(one.candidate.source, InFile)), None)
        if better and isinstance(at := better.source, InFile) and report.path not in self.request.repaired:
            message = (
                f"It should be {one_line(jsontext.compact(better.value))}, since {at.path}:{at.line} says: {at.quote}"
            )
            self._object(report, Statement(text="", pointer=value.pointer), message)
        elif self.expert and replace(readers, ask=self.expert).confirms(wanted, value.value):
            return None
        else:
            own = Candidate(value=value.value, source=value.source, reader="file")
            candidates = (own, *(one.candidate for one in others))
            self.doubts.append(
                Doubt(artifact=report.path, pointer=value.pointer, reason=REFUSED, candidates=candidates)
            )
        return False

    def _judge_coverage(self, evidence: Excerpt) -> None:
        """It is also shown evidence that no statement cites. Its "no" points at something if it quotes the goal."""
        request, room = self.request, self.request.room_chars
        let_stand = {answer.sha256 for answer in request.reviewed}
        if any(report.sha256 in let_stand for report in request.artifacts if report.sha256):
            return
        work = exhibits.work(self.store, self.run, request.artifacts, request.baseline, request.snapshot)
        if not work or len(work) > room:
            raise Unjudged
        rest = replace(evidence, lines=tuple(x for x in evidence.lines if (x.path, x.number) not in self.cited))
        rest = searched(rest, self.goal, room - len(work)) or rest
        case = questions.case(self.goal, clip(rest.plain(), min(room - len(work), 6000) + 1), work)
        if (is_met := self.ask(questions.is_covered(case)).yes) is None:
            raise Unjudged
        if is_met:
            return
        part = str(self.ask(questions.what_is_missing(case)).fields.get("part", "")).strip(" .")
        quoted = f': "{one_line(part, 300)}"' if " " in part and part.casefold() in self.goal.casefold() else ""
        if not request.artifacts or (quoted and "" not in request.repaired):
            message = f"A part of the goal is not met{quoted}."
            self.objections.append(Violation(artifact="", assertion="validator", message=message))
        elif not (self.expert and self.expert(questions.is_covered(case)).yes):
            first, reason = request.artifacts[0], f"the validator says that a part of the goal is not met{quoted}"
            self.doubts.append(Doubt(artifact=first.path, sha256=first.sha256, reason=reason))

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
