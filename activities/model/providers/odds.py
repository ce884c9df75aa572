"""A reply's token probabilities, in the form that Ollama and OpenAI's protocol share."""

import math
from collections.abc import Sequence

from activities.model.providers.fields import Fields
from sklo.history.rounds import Odds

ALTERNATIVES = 20
"""The most that servers give for a token."""
_CERTAIN = 0.99
_NEGLIGIBLE = 0.0001
_MOST_UNSURE = 200


def odds_of(tokens: Sequence[Fields], text: str) -> Odds | None:
    """None unless the tokens spell the text. Before it they may spell reasoning, or markup that was taken out."""
    pieces = [token.text("token") for token in tokens]
    if not text.strip() or (skipped := "".join(pieces).rfind(text.strip()[:16])) < 0:
        return None
    first, unsure, at = None, [], text.index(text.strip()[0]) - skipped
    for token, piece in zip(tokens, pieces, strict=True):
        start, at = at, at + len(piece)
        if at <= 0 or not piece.strip():
            continue
        if (probability := _probability(token)) is None or not token.each("top_logprobs"):
            return None  # Speculative decoding reports certainty and no alternatives, which means that it doesn't know.
        first = first or token
        if probability < _CERTAIN:
            unsure.append((max(start, 0), at, round(probability, 4)))
    likely: dict[str, float] = {}
    for rival in first.each("top_logprobs") if first else ():
        if (probability := _probability(rival) or 0) >= _NEGLIGIBLE:
            word = rival.text("token")[:8]
            likely[word] = round(likely.get(word, 0) + probability, 4)
    return Odds(first=likely, unsure=tuple(sorted(unsure, key=lambda token: token[2])[:_MOST_UNSURE]))


def _probability(token: Fields) -> float | None:
    logprob = token.raw.get("logprob")
    return math.exp(min(logprob, 0)) if isinstance(logprob, int | float) else None
