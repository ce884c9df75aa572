"""The wording of a small validator's requests."""

from activities.inquiries.inquiry import ASSISTANT, ShortPrompt
from sklo.history.schemas import STRING, object_of
from sklo.text import one_line, paragraphs

_WORD = 8
_CHECKER = (
    "You check statements against evidence. Answer yes if the evidence says the same as the statement, in any words "
    "or language. Answer no if the statement has another person or thing, swaps who did what or from and to, says the "
    "opposite, or adds a fact that the evidence lacks."
)
_FORM = "Evidence: {}\nStatement: {}\nDoes the evidence say this?"
_VAN = "van V2 left depot North for depot East, driver=okeefe"
_BOILER = "Kotol nebol skontrolovaný. Oprava stála 2 x 40 EUR."
_EXAMPLES = tuple(
    (_FORM.format(evidence, statement), answer)
    for evidence, statement, answer in (
        (_VAN, "The van went from depot East to depot North.", "no"),
        (f"2025-05-06T16:05:41Z {_VAN}", "On 6 May at 4:05 pm, Okeefe drove the van to depot East.", "yes"),
        ("Mira lent Tomas the key. The shed was not locked.", "Tomas lent the key to Mira.", "no"),
        (_BOILER, "The repair cost 80 euros.", "yes"),
        (_BOILER, "Kotol prešiel kontrolou.", "no"),
        (
            "The bridge opened in spring and has four lanes.",
            "The bridge, built by a local firm, opened in spring.",
            "no",
        ),
        ("2025-01-09 09:30 request denied by=albers", "Albers hat den Antrag am 9. 1. um 9:30 nicht genehmigt.", "yes"),
    )
)


def supports(evidence: str, statement: str) -> ShortPrompt:
    return ShortPrompt(
        one_line(statement, 60), _FORM.format(evidence, statement), None, _WORD, _CHECKER, _EXAMPLES, "supports"
    )


def case(goal: str, evidence: str, work: str) -> str:
    return paragraphs(f"My task: {goal}", evidence, f"What was written:{work}")


def is_covered(shown: str) -> ShortPrompt:
    return ShortPrompt(
        "the goal",
        f"{shown}\n\nDoes this give what my task asks for? Answer yes or no.",
        None,
        _WORD,
        ASSISTANT,
        kind="is_covered",
    )


def what_is_missing(shown: str) -> ShortPrompt:
    request = 'Reply in JSON. In "part", copy the few words of my task that ask for what is missing.'
    return ShortPrompt(
        "what is missing", f"{shown}\n\n{request}", object_of(part=STRING), 100, ASSISTANT, kind="what_is_missing"
    )
