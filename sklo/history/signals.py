"""What a Temporal signal means to a run. The workflow and the trace both read signals through this."""

import json
from collections.abc import Sequence

from sklo.history.events import SignalReceived
from sklo.text import clip, well_formed

MAX_SIGNALS = 200
MAX_MESSAGE_CHARS = 20_000
INBOX_CHARS = 200_000
"""Of messages that the worker has yet to get."""
_REFUSALS = ("false", "no", "reject", "rejected", "deny", "denied")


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
            granted = name == "approve" and not _withholds(details)
            call_id = _text(first, 200) or _text(details.get("call_id"), 200)
            return SignalReceived(
                name=name, kind="approval", granted=granted, call_id=call_id, sender=sender, message=message
            )
        case "reject":
            rejected = _text(first, 200) or _text(details.get("name"), 200) or ""
            return SignalReceived(name=rejected, kind="signal", granted=False, sender=sender, message=message)
    granted = not _says_no(first) and not _withholds(details)
    message = message or (_text(first) if isinstance(first, str) else None)
    return SignalReceived(name=name, kind="signal", granted=granted, sender=sender, message=message)


def _value(payload: bytes) -> object:
    text = payload.decode(errors="replace")
    try:
        return json.loads(text) if text else None
    except (ValueError, RecursionError):
        return text


def _text(value: object, limit: int = MAX_MESSAGE_CHARS) -> str | None:
    return None if value in (None, "") else clip(well_formed(str(value)), limit)


def _says_no(value: object) -> bool:
    return str(value).strip(" .!\n").lower() in _REFUSALS


def _withholds(details: dict[str, object]) -> bool:
    answers = [details[key] for key in ("approved", "granted") if details.get(key) is not None]
    return any(not answer or _says_no(answer) for answer in answers)
