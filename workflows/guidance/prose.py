"""A short text: two drafts, of which the better is taken unless they tell of different things."""

from sklo.placeholders import is_placeholder, slots
from sklo.protocol import file_content
from workflows.guidance import questions
from workflows.guidance.evidence import words
from workflows.guidance.job import Doubt, Draft, Job


async def settle(job: Job) -> Draft | Doubt:
    reply = await job.ask(questions.short_text(job))
    first = file_content(reply.text, is_json=False)
    if reply.stored or "text" not in reply.fields:
        return Draft(first, reply.stored)
    focus = job.evidence.focused(job.goal)
    second = (await job.ask(questions.short_text_again(job, focus))).fields.get("text")
    drafts = [first, second] if isinstance(second, str) and second.strip() else [first]

    facts = set(words(job.evidence.text)) - set(words(job.goal))
    told = [facts.intersection(words(text)) for text in drafts]
    if all(told) and not set.intersection(*told):
        why = "the model's two drafts have no fact of the inputs in common"
        job.decided("", drafts, None, why)
        return Doubt(why)

    def flaws(index: int) -> tuple[bool, ...]:
        text = drafts[index]
        is_copy = text.strip().count("\n") > 1 and len(told[index]) > len(facts) * 0.6
        return is_placeholder(text) or bool(slots(text)), not told[index], is_copy

    best = drafts[min(range(len(drafts)), key=flaws)]
    job.decided("", drafts, best, "the draft with the fewest flaws")
    return Draft(best)
