"""A scripted small model, which knows a question by its kind."""

import json
import re

from sklo.testing import Reply


def letter_of(prompt, written):
    """The option that is written so, or else the last, which is "none"."""
    options = re.findall(r"(?m)^([A-Z])\. (.*)$", prompt)
    return next((letter for letter, text in options if text in written), options[-1][0])


def reading(whole, *, pick=None, words=None, **others):
    """Gives a function of a question's kind and text. `pick` lists what it points at: by default the whole's values."""
    values = list(whole.values()) if isinstance(whole, dict) else [whole]
    pointed = [str(value) for value in values] if pick is None else pick
    replies = {
        "whole": whole,
        "pick": pick if callable(pick) else lambda prompt: letter_of(prompt, pointed),
        "words": words or "I can't tell.",
        "confirm": "yes",
        "sql": "I can't write one.",
        "is_counted": "no",
        "is_one_value": "no",
        "is_covered": "yes",
        **others,
    }

    def answer(kind, prompt):
        reply = replies[kind](prompt) if callable(replies[kind]) else replies[kind]
        return reply if isinstance(reply, str) else json.dumps(reply)

    return answer


def over_http(answer):
    return lambda request: Reply(text=answer(request.kind, request.prompt))
