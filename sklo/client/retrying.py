"""The state that a retry starts from."""

import shlex

from sklo.errors import SkloError
from sklo.history.events import RunRetried, SignalReceived
from sklo.history.signals import MAX_SIGNALS
from sklo.history.state import Decision, RunState
from sklo.store import Store
from sklo.text import clip
from sklo.trace import journal
from sklo.trace.projection import Trace

CUT_SHORT = (
    "This run was stopped by force, and goes on from an earlier point. Calls that you made after that point are not "
    "shown here, and their outcome is unknown. Check what has been done before you change anything."
)


def require_not_undone(trace: Trace, store: Store) -> None:
    """A retry would go on from files that are no longer there, and could complete on the old ones."""
    if undos := journal.undos(trace, store):
        whose = "Its changes" if undos[-1].run == trace.id else f"The changes of {undos[-1].run}, which it follows up,"
        raise SkloError(
            f"The run {trace.id} can't be retried. {whose} have been undone since. "
            f"Start a new run, or go on with `sklo continue {shlex.quote(trace.id)} TEXT`."
        )


def retry_state(trace: Trace, *, terminated: bool) -> RunState:
    """The last state on record, with every signal that was granted, even after it, and none that was rejected."""
    state = trace.last_state().model_copy(deep=True)
    answers: dict[str, Decision] = {}
    for event in trace.events:
        if isinstance(event, RunRetried):
            answers = {name: answer for name, answer in answers.items() if answer.granted}
        elif isinstance(event, SignalReceived) and event.kind == "signal" and len(answers) < MAX_SIGNALS:
            message = event.message and clip(event.message, 1000)
            answers.setdefault(event.name, Decision(granted=bool(event.granted), sender=event.sender, message=message))
    state.signals = {name: answer for name, answer in (answers | state.signals).items() if answer.granted}
    state.reviewed = list(trace.reviewed)
    if terminated:
        state.inbox.append(CUT_SHORT)
    return state
