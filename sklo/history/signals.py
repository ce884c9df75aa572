"""What a Temporal signal means to a run. The workflow and the trace both read signals through this."""

import json
from collections.abc import Sequence
from typing import Literal

from sklo.history.events import SignalReceived
from sklo.history.review import Review
from sklo.text import clip, well_formed

MAX_SIGNALS = 200
MAX_MESSAGE_CHARS = 20_000
INBOX_CHARS = 200_000
"""Of messages that the worker has yet to get."""
_REFUSALS = ("false", "no", "reject", "rejected", "deny", "denied")
_CONSENTS = ("true", "yes", "ok", "approve", "approved")
_ANSWER_KEYS = ("approved", "granted")
_NOT_ANSWERS = ("by", "sender", "message", "call_id")


def interpret(name: str, payloads: Sequence[bytes]) -> SignalReceived:
    """Reads any payloads, or none. Details may ride in an object: {"approved", "by", "message"}."""
    values = [_value(payload) for payload in payloads]
    details = {key: item for value in values if isinstance(value, dict) for key, item in value.items()}
    first = values[0] if values and not isinstance(values[0], dict) else None
    sender, message = _text(details.get("by") or details.get("sender"), 200), _text(details.get("message"))
    match name:
        case "say":
            said = _text(first) or message or _text(details.get("text"))
            return SignalReceived(name=name, kind="say", sender=sender, message=said)
        case "approve" | "deny":
            granted = name == "approve" and _answer(name, None, details)
            return SignalReceived(
                name=name,
                kind="unclear" if granted is None else "approval",
                granted=granted,
                call_id=_text(first, 200) or _text(details.get("call_id"), 200),
                sender=sender,
                message=message,
            )
        case "review" if details.keys() & {"values", "accept"}:  # With any other payload it is a gate's name.
            try:
                review = Review.model_validate_json(well_formed(json.dumps(details | {"sender": sender})))
            except ValueError:
                return SignalReceived(name=name, kind="unclear", sender=sender)
            return SignalReceived(name=name, kind="review", sender=sender, review=review)
        case "reject":
            rejected = _text(first, 200) or _text(details.get("name"), 200) or ""
            return SignalReceived(name=rejected, kind="signal", granted=False, sender=sender, message=message)
    granted = _answer(name, first, details)
    message = message or (_text(first) if isinstance(first, str) else None)
    kind: Literal["signal", "unclear"] = "unclear" if granted is None else "signal"
    return SignalReceived(name=name, kind=kind, granted=granted, sender=sender, message=message)


def _answer(name: str, bare: object, details: dict[str, object]) -> bool | None:
    """Yes, no, or None for a payload that only its sender understands, such as "nie" or {"decision": "later"}."""
    answers = [details[key] for key in _ANSWER_KEYS if key in details]
    if _word(bare) in _REFUSALS or any(one is not None and (not one or _word(one) in _REFUSALS) for one in answers):
        return False
    answers += [] if bare is None else [bare]
    answers = answers or [value for key, value in details.items() if key not in _NOT_ANSWERS]
    return all(_word(one) in (*_CONSENTS, _word(name)) for one in answers) or None


def _value(payload: bytes) -> object:
    text = payload.decode(errors="replace")
    try:
        return json.loads(text) if text else None
    except (ValueError, RecursionError):
        return text


def _text(value: object, limit: int = MAX_MESSAGE_CHARS) -> str | None:
    return None if value in (None, "") else clip(well_formed(str(value)), limit)


def _word(value: object) -> str:
    return str(value).strip(" .!\n").lower()
