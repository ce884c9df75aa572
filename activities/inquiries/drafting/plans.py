"""A plan that is drafted beside a report answers each of its findings with a step, or names it as open."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import JsonValue

from activities.checks import opening
from activities.checks.headings import lines_of
from activities.checks.outline import Outline
from activities.evidence import statements
from activities.evidence.citations import FILE_ENDINGS, Finder
from activities.evidence.literals import Passage, missing
from activities.inquiries.drafting import document_questions as questions
from activities.inquiries.drafting import notes
from activities.inquiries.drafting.job import Job
from activities.inquiries.drafting.links import Links
from activities.tools.workspace import ToolError
from sklo import jsontext
from sklo.contracts.registry import Contract
from sklo.contracts.wanted import Wanted
from sklo.markdown import Blocks
from sklo.text import one_line

_MOST_FINDINGS, _MOST_ADDED = 12, 5


def completed(job: Job, plan: JsonValue) -> JsonValue:
    """The plan with a step for each finding that the model says it lacks. Any other structure is left as it is."""
    root, contract = Wanted(job.schema or {}), Contract("", {"": job.schema or {}})
    lists = [(root.inside(key), value) for key, value in plan.items()] if isinstance(plan, dict) else [(root, plan)]
    for wanted, steps in lists:
        step = wanted.inside(0)
        if isinstance(steps, list) and step.properties and job.ask(questions.is_plan(job, list(step.properties))).yes:
            break
    else:
        return plan
    room, left = _MOST_ADDED, []
    for finding, name in list(dict(_findings(job)).items())[:_MOST_FINDINGS]:
        if not _is_open(job, steps, finding, name):
            continue
        new = job.ask(questions.step_for(job, finding, name, list(step.properties), step.schema)).fields if room else {}
        before = len(contract.violations(plan))
        steps.append(new)
        if not new or len(contract.violations(plan)) > before or _invents(job, new):
            steps.pop()
            left.append(finding)
        job.note(f'{"no step answers" if finding in left else "added a step for"} the finding "{one_line(finding)}"')
        room -= bool(room)
    return _with_open(job, root, plan, left) if left else plan


def _is_open(job: Job, steps: list[JsonValue], finding: str, name: str) -> bool:
    """An event is open if no step has its name. Asked to put right what was denied, a small model would allow it."""
    if name:
        return name not in jsontext.compact(steps) and not job.ask(questions.was_stopped(finding)).yes
    return not job.ask(questions.is_answered(job, [_gist(one) for one in steps], finding)).yes


def _with_open(job: Job, root: Wanted, plan: JsonValue, findings: list[str]) -> JsonValue:
    """They go into the first field that takes any text, if the contract has one."""
    for name in root.properties if isinstance(plan, dict) else ():
        if isinstance(plan, dict) and root.inside(name).types == {"string"}:
            named = plan | {name: f"{plan.get(name) or ''} Open: {' '.join(findings)}".strip()}
            if not Contract("", {"": job.schema}).violations(named):
                return named
    return plan


def _invents(job: Job, step: Mapping[str, JsonValue]) -> bool:
    """Whether it has a code, path or address that is in neither the evidence nor the task."""
    said = "\n".join(value for value in step.values() if isinstance(value, str))
    lacking = missing(said, [Passage(job.brief), Passage(job.excerpt.text)])
    return any(found.kind in ("code", "address") for found in lacking)


def _findings(job: Job) -> Iterator[tuple[str, str]]:
    """Each event of the main episode that names something which no other line does, with that name, since a plan
    most often misses those. Then the findings of the reports."""
    noted = {note.line: note for note in notes.take(job)}
    links = Links(list(noted), job.goal)
    for line in links.episode():
        if own := links.own_names(line):
            yield noted[line].text, max(sorted(own), key=line.text.rfind)
    for report in job.workspace.config.artifacts:
        with suppress(ToolError, OSError, ValueError):
            if report.cites_evidence and report.sections:
                yield from ((text, "") for text in _stated(job, job.workspace.file(report.path), report.sections))


def _stated(job: Job, file: Path, sections: tuple[str, ...]) -> Iterator[str]:
    blocks = Blocks.of(opening.text_of(file, job.workspace.config.limits.tool_seconds) or "")
    name = job.ask(questions.section_for_findings(sections)).fields.get("section")
    found = Outline(lines_of(blocks), sections).sections(str(name)) if name in sections else []
    finder = Finder({line.path for line in job.excerpt.lines}.__contains__, lambda _: False, FILE_ENDINGS)
    for claim in statements.of_text(blocks, finder):
        if claim.cited and any((claim.line or 0) - 1 in section for section in found):
            yield claim.words


def _gist(step: JsonValue) -> str:
    texts = [value for value in step.values() if isinstance(value, str)] if isinstance(step, dict) else []
    return one_line(next((text for text in texts if " " in text), " ".join(texts)), 200)
