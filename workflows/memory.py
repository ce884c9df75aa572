"""The worker's memory: saving to it at any round, and the one chance to do so before the context is compacted."""

from pydantic import ValidationError

from sklo.history.events import MemorySaved
from sklo.history.messages import CHARS_PER_TOKEN
from sklo.history.protocol import AgentTurn, InvalidReply
from sklo.history.state import Conversation
from sklo.jsontext import objects_in
from workflows import prompts
from workflows.rounds import fullest_prompt, usable_tokens
from workflows.runtime import Runtime

MAX_CHARS = 64_000


def offer_to_save(run: Runtime, talk: Conversation) -> bool:
    """Warns once between two compactions, at the last point where one more result still fits. True if that is now."""
    usable, fullest = usable_tokens(run, talk.role), fullest_prompt(run, talk.role)
    if not usable or not fullest or talk.warned or not talk.transcript.head:
        return False
    result = min(run.config.limits.tool_output_chars // CHARS_PER_TOKEN, fullest // 4)
    if min(usable, fullest - result) < talk.transcript.tokens <= fullest:
        talk.warned, talk.transcript = True, talk.transcript.tell(prompts.NEARLY_FULL)
    return talk.warned


def saved_in_passing(run: Runtime, talk: Conversation, text: str) -> bool:
    """Saves a reply's memory if it comes with no action, whether alone or beside calls. True if it is such a reply."""
    found = objects_in(text)
    if len(found) != 1 or found[0].keys() != {"memory"}:
        return False
    try:
        notes = AgentTurn.model_validate({"action": "continue", "summary": "", **found[0]}).memory
        require_room(run, notes)
    except ValidationError:
        talk.to_tell = prompts.not_saved("it must be an object of texts")
    except InvalidReply as problem:
        talk.to_tell = prompts.not_saved(str(problem))
    else:
        save(run, notes)
        talk.to_tell = None if talk.calls else prompts.SAVED
    return True


def require_room(run: Runtime, notes: dict[str, str]) -> None:
    if sum(len(key) + len(text) for key, text in (run.state.memory | notes).items()) > MAX_CHARS:
        raise InvalidReply(f"memory holds at most {MAX_CHARS} characters; shorten it, or use a file")


def save(run: Runtime, notes: dict[str, str]) -> None:
    if notes:
        run.state.memory |= notes
        run.note(MemorySaved(memory=notes, **run.position(run.state.worker, last=True).model_dump()))
