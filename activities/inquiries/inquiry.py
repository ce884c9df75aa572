"""Runs an inquiry as far as the recorded answers take it, up to its next question.

An inquiry is ordinary code that calls `ask`. It is run from the start each time, and a question that has been answered
in this run, in the same words, gets that answer again.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from pydantic import JsonValue

from activities.runtime.host import Host, Run
from sklo import jsontext
from sklo.history.inquiries import Inquiry, Question
from sklo.history.messages import Message, Transcript, estimate_tokens
from sklo.history.protocol import file_content
from sklo.history.rounds import Ask, Odds
from sklo.record import Ref, RoleName
from sklo.store.objects import digest

LONGEST_REPLY = 4096
ASSISTANT = "You are a helpful AI assistant."
_LEAST_MASS = 0.02
"""Below this, the allowed answers were so far from a model's mind that their shares mean nothing."""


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
    kind: str = ""
    """Its sort, by which a test or a script knows it whatever its wording."""
    weighed: bool = False

    @property
    def messages(self) -> list[Message]:
        said = [(("user", question), ("assistant", answer)) for question, answer in self.examples]
        earlier = [Message.model_validate({"role": role, "content": text}) for pair in said for role, text in pair]
        return [*earlier, Message(role="user", content=self.text)]


@dataclass(frozen=True)
class Answer:
    text: str = ""
    cut: bool = False
    odds: Odds | None = None
    """None unless it was asked for and the server gives it."""

    def shares(self, allowed: Collection[str]) -> dict[str, float]:
        """The probabilities of the allowed one-token answers among themselves, the likeliest first."""
        mass: dict[str, float] = {}
        for token, probability in self.odds.first.items() if self.odds else ():
            if (word := token.strip(' "(*')) in allowed:
                mass[word] = mass.get(word, 0) + probability
        total, ranked = sum(mass.values()), sorted(mass, key=mass.__getitem__, reverse=True)
        return {word: mass[word] / total for word in ranked} if total >= _LEAST_MASS else {}

    def probability(self, start: int = 0, end: int | None = None) -> float | None:
        """That of the least likely token in a stretch of the text."""
        if not self.odds:
            return None
        end = len(self.text) if end is None else end
        return min((p for first, last, p in self.odds.unsure if first < end and start < last), default=1)

    @property
    def value(self) -> JsonValue:
        """The list that it is, or else its one object."""
        with suppress(ValueError):
            if isinstance(found := jsontext.parse(file_content(self.text, is_json=True), lenient=True), list):
                return found
        return self.fields or None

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

    def __init__(self, host: Host, run: Run, inquiry: Inquiry) -> None:
        self._host, self._run = host, run
        latest = []
        if answered := inquiry.latest:
            text = host.store.text(answered.text) if answered.text else ""
            latest = [Message(role="assistant", content=text, call_id=answered.key, failed=answered.cut or None)]
            if answered.odds:
                latest.append(Message(role="tool", content=answered.odds.encode().decode(), call_id=answered.key))
        chain = host.transcripts.extend(inquiry.answers, latest)
        self.head: Ref | None = chain[-1][0] if chain else None
        self._said = {(message.role, message.call_id): message for _, message in chain}

    def asking(self, role: RoleName) -> Asker:
        return partial(self._ask, role)

    def _ask(self, name: RoleName, prompt: ShortPrompt) -> Answer:
        role, mask = self._run.setup.config.roles[name], self._run.credentials.mask
        asked = [name, role.model, prompt.system, prompt.examples, prompt.text, prompt.schema, prompt.tokens]
        key = digest(jsontext.compact(asked).encode())[:24]
        if said := self._said.get(("assistant", key)):
            odds = self._said.get(("tool", key))
            return Answer(said.content, bool(said.failed), Odds.model_validate_json(odds.content) if odds else None)
        own_prompt = role.prompt if name in self._run.setup.own_prompts else None
        ask = Ask(
            reply_schema=None if prompt.schema is None else mask(jsontext.compact(prompt.schema)),
            system=mask("\n\n".join(filter(None, [own_prompt, prompt.system, role.instruction]))),
            temperature=0,
            prediction_limit=prompt.tokens,
            brief=True,
            kind=prompt.kind or None,
            weighed=prompt.weighed or None,
        )
        messages = self._run.masked(prompt.messages)
        head = self._host.transcripts.extend(None, messages)[-1][0]
        self._host.transcripts.forget(head)
        transcript = Transcript(head=head, tokens=estimate_tokens(sum(message.size for message in messages)))
        raise Unanswered(Question(key=key, role=name, about=mask(prompt.about), transcript=transcript, ask=ask))
