"""A short text: one value that a sentence has to bear out, or else the better of two drafts."""

import re
from collections.abc import Sequence

from activities.assertions.placeholders import is_placeholder, slots
from sklo.history.protocol import file_content
from workflows.guidance import goal_files, questions
from workflows.guidance.choosing import Choice, is_free_text, same
from workflows.guidance.evidence import occurs, words
from workflows.guidance.job import Doubt, Draft, Job

_ASKS_FOR_PROSE = re.compile(
    r"\b(?:summar|draft|describ|explain|announc|thank|greet)|\b(?:an?|short|brief) (?:message|note|reply|post|report)",
    re.I,
)
_ASKS_FOR_A_VALUE = re.compile(r"\b(?:just|only|nothing else)\b", re.I)


async def settle(job: Job) -> Draft | Doubt:
    goal = goal_files.without_names(job.goal)
    is_value = _is_one_value(goal, job.path)
    reply = await job.ask(questions.short_answer(job) if is_value else questions.short_text(job))
    first = reply.fields.get("answer", reply.fields.get("text"))
    if first is None or isinstance(first, dict | list):
        return Draft(file_content(reply.text, is_json=False), reply.stored)
    drafts = [str(first)]
    sentence = (await job.ask(questions.answer_in_a_sentence(job))).text if is_value else ""
    if not occurs(first, sentence):
        second = (await job.ask(questions.short_text_again(job, job.evidence.focused(goal)))).fields.get("text")
        drafts += [second] if isinstance(second, str) and second.strip() else []
    choice = _choose(job, drafts, sentence)
    job.decided("", drafts, str(choice.value) if isinstance(choice, Choice) else None, choice.reason)
    return Draft(file_content(str(choice.value), is_json=False)) if isinstance(choice, Choice) else choice


def _is_one_value(goal: str, path: str) -> bool:
    return not _ASKS_FOR_PROSE.search(goal) and (path.lower().endswith(".txt") or bool(_ASKS_FOR_A_VALUE.search(goal)))


def _choose(job: Job, drafts: Sequence[str], sentence: str) -> Choice | Doubt:
    if borne_out := [text for text in drafts if occurs(text, sentence)]:
        return Choice(borne_out[0], "the model says the same in a sentence")
    if sentence and not same(drafts[0], drafts[-1]) and not any(map(is_free_text, drafts)):
        return Doubt("the model gives another answer each time")
    facts = set(words(job.evidence.text)) - set(words(job.goal))
    told = [facts.intersection(words(text)) for text in drafts]
    if all(told) and not set.intersection(*told):
        return Doubt("the model's two drafts have no fact of the inputs in common")

    def flaws(index: int) -> tuple[bool, ...]:
        text = drafts[index]
        is_copy = text.strip().count("\n") > 1 and len(told[index]) > len(facts) * 0.6
        says_less = not sentence and any(told[index] < other for other in told)
        return is_placeholder(text) or bool(slots(text)), not told[index], is_copy, says_less

    return Choice(drafts[min(range(len(drafts)), key=flaws)], "the draft with the fewest flaws")
