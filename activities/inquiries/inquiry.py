"""Runs an inquiry as far as the recorded answers take it, up to its next question.

An inquiry is ordinary code that calls `ask`. It is run from the start each time, and a question that has been answered
in this run, in the same words, gets that answer again.
"""

from collections.abc import Callable
from dataclasses import dataclass

from pydantic import JsonValue

from activities.runtime.host import Host, Run
from sklo import jsontext
from sklo.history.inquiries import Inquiry, Question
from sklo.history.messages import Message, Transcript, estimate_tokens
from sklo.history.work import Ask
from sklo.record import Ref, RoleName
from sklo.store.objects import digest

LONGEST_REPLY = 4096


@dataclass(frozen=True)
class ShortPrompt:
    """One request, in a context of its own and without tools."""

    about: str
    text: str
    schema: object = None
    tokens: int = 300
    """A limit on the reply, so that a model that loops is soon stopped."""
    system: str = ""
    examples: tuple[tuple[str, str], ...] = ()
    """Questions with their answers. They come first, so a server reads them only once."""

    @property
    def messages(self) -> list[Message]:
        said = [(("user", question), ("assistant", answer)) for question, answer in self.examples]
        earlier = [Message.model_validate({"role": role, "content": text}) for pair in said for role, text in pair]
        return [*earlier, Message(role="user", content=self.text)]


@dataclass(frozen=True)
class Answer:
    text: str = ""
    cut: bool = False

    @property
    def fields(self) -> dict[str, JsonValue]:
        """Its one JSON object, or nothing."""
        found = jsontext.objects_in(self.text)
        return found[0] if len(found) == 1 else {}

    @property
    def yes(self) -> bool | None:
        """None if it is neither yes nor no."""
        word = str(self.fields.get("answer", self.text)).strip(' \n"*').casefold()
        return {"yes": True, "no": False}.get(word[:4].partition(" ")[0].rstrip(".,:!\n*"))


Asker = Callable[[ShortPrompt], Answer]


class Unanswered(Exception):
    def __init__(self, question: Question) -> None:
        self.question = question


class Recorded:
    """Answers from the record, and raises Unanswered at the first question that it lacks."""

    def __init__(self, host: Host, run: Run, role: RoleName, inquiry: Inquiry) -> None:
        self._host, self._run, self._role = host, run, role
        latest = []
        if answered := inquiry.latest:
            text = host.store.text(answered.text) if answered.text else ""
            latest = [Message(role="assistant", content=text, call_id=answered.key, failed=answered.cut or None)]
        chain = host.transcripts.extend(inquiry.answers, latest)
        self.head: Ref | None = chain[-1][0] if chain else None
        self._answers = {message.call_id: Answer(message.content, bool(message.failed)) for _, message in chain}

    def __call__(self, prompt: ShortPrompt) -> Answer:
        role, mask = self._run.setup.config.roles[self._role], self._run.credentials.mask
        asked = [self._role, role.model, prompt.system, prompt.examples, prompt.text, prompt.schema, prompt.tokens]
        if (key := digest(jsontext.compact(asked).encode())[:24]) in self._answers:
            return self._answers[key]
        own_prompt = role.prompt if self._role in self._run.setup.own_prompts else None
        ask = Ask(
            reply_schema=None if prompt.schema is None else mask(jsontext.compact(prompt.schema)),
            system=mask("\n\n".join(filter(None, [own_prompt, prompt.system, role.instruction]))),
            temperature=0,
            prediction_limit=prompt.tokens,
            brief=True,
        )
        messages = self._run.masked(prompt.messages)
        head = self._host.transcripts.extend(None, messages)[-1][0]
        self._host.transcripts.forget(head)
        transcript = Transcript(head=head, tokens=estimate_tokens(sum(message.size for message in messages)))
        raise Unanswered(Question(key=key, about=mask(prompt.about), transcript=transcript, ask=ask))
