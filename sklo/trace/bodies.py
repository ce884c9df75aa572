"""Events as `sklo trace --json` gives them: with every body whole, fetched from the store."""

import base64
import json

from sklo.errors import RunError
from sklo.history import events as ev
from sklo.record import Body, JsonObject
from sklo.store import Store
from sklo.store.requests import Requests

_PARSED = ("arguments", "tools")


def whole_text(body: Body, store: Store) -> str:
    """The whole text, or else its excerpt with the reason why the rest can't be had."""
    try:
        return store.text(body)
    except RunError as error:
        return f"{body.text}\n[{error}]"


class Bodies:
    def __init__(self, store: Store, *, with_requests: bool = True) -> None:
        """Each request repeats the ones before it. Without them, all of a run's bodies take linear space."""
        self.store, self.requests, self._with_requests = store, Requests(store), with_requests

    def expand(self, event: ev.Event) -> JsonObject:
        """An event that can't be had whole keeps its excerpts, and says why in `unavailable`."""
        fields: JsonObject = {"seq": event.seq, "time": event.time, **event.model_dump(mode="json")}
        for name in ("role", "turn", "round"):
            if fields[name] is None:
                del fields[name]
        try:
            self._fill(event, fields)
        except RunError as error:
            fields["unavailable"] = str(error)
        return fields

    def _fill(self, event: ev.Event, fields: JsonObject) -> None:
        bodies = {name: value for name, value in event if isinstance(value, Body)}
        fields.update({name: body.text for name, body in bodies.items()})
        for name, body in bodies.items():
            text = self.store.text(body)
            fields[name] = json.loads(text) if name in _PARSED else text
        match event:
            case ev.ProviderRequest() if self._with_requests:
                fields["body"] = None
                fields["body"] = event.request and self.requests.read(event.request)
            case ev.ProviderResponse():
                fields |= {"body": "", "text": fields["text"] or "", "reasoning": fields["reasoning"] or ""}
                received = self.store.get(event.response) if event.response else b""
                fields["body"] = text = received.decode(errors="replace")
                if text.encode() != received:
                    fields["body_base64"] = base64.b64encode(received).decode()
            case ev.AssertionsChecked() if event.all_violations:
                fields["violations"] = json.loads(self.store.get(event.all_violations))
            case ev.SignalAwaited(held_call=ev.HeldCall() as call):
                arguments, diff = (
                    json.loads(self.store.text(call.arguments)),
                    self.store.text(call.diff or Body(text="")),
                )
                fields["held_call"] = {"call_id": call.call_id, "tool": call.tool, "arguments": arguments, "diff": diff}
