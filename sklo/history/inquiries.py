"""Inquiries: drafting a file or judging one by many small questions.

The activity works out the next question from the answers so far, and the workflow only puts it to the model. So the
wording and the order of questions can change without breaking a run, and no question is asked twice.
"""

from pydantic import Field

from sklo.config import Artifact
from sklo.history.checks import ArtifactReport
from sklo.history.grounding import Judgement, Violation
from sklo.history.messages import Transcript
from sklo.history.review import Doubt, Reviewable, Reviewed
from sklo.history.rounds import Ask, Odds
from sklo.record import Body, Record, Ref, RoleName


class Answered(Record):
    key: str
    text: Body | None = None
    cut: bool = False
    """Whether the reply is unfinished or otherwise at fault."""
    odds: Odds | None = None


class Inquiry(Record):
    setup: Ref
    room_chars: int
    """How much evidence fits beside a question."""
    sources: tuple[str, ...] = ()
    said: tuple[str, ...] = ()
    """What people have sent."""
    answers: Ref | None = None
    """The head of the answers so far, which are stored as a transcript is."""
    latest: Answered | None = None


class Question(Record):
    key: str
    role: RoleName | None = None
    about: str
    transcript: Transcript
    ask: Ask


class Progressed(Record):
    """The next question, or else what the inquiry has come to."""

    answers: Ref | None = None
    question: Question | None = None


class DraftRequest(Inquiry):
    artifact: Artifact | None = None
    """Without one, a short answer is drafted for a step that owes no file."""
    step: str | None = None
    memory: dict[str, str] = Field(default_factory=dict)
    objections: tuple[Violation, ...] = ()
    rewrites: int = 0
    """How often guidance has already mended this file."""
    values: Body | None = None
    """Those on record, of which a repair keeps all that weren't refused."""
    validates: bool = False
    """Whether the validator is asked about each value now, so that a person gets all doubts at once."""


class Decided(Record):
    pointer: str = ""
    answers: tuple[str, ...] = ()
    chosen: str | None = None
    how: str


class Drafted(Progressed):
    arguments: Body | None = None
    """Those of the `write_file` call."""
    answer: str | None = None
    doubt: str | None = None
    """Why there is nothing to write."""
    decided: tuple[Decided, ...] = ()
    file: Reviewable | None = None
    revises: bool = False
    """Whether the model was shown the file as it stands, and gave it again."""
    doubts: tuple[Doubt, ...] = ()


class GoalRead(Progressed):
    only_reads: bool = False
    """Whether the model says that the goal changes none of the sources."""


class JudgeRequest(Inquiry):
    artifacts: tuple[ArtifactReport, ...]
    contracts: dict[str, str] = Field(default_factory=dict)
    """Each artifact's contract, by its path."""
    values: dict[str, Body] = Field(default_factory=dict)
    reviewed: tuple[Reviewed, ...] = ()
    repaired: tuple[str, ...] = ()
    """The artifacts that have been sent back once. What is still refused in them is a doubt."""
    baseline: Ref | None = None
    snapshot: Ref | None = None


class Judged(Progressed):
    usable: bool = True
    """False if small questions don't cover the work, or the model can't answer them."""
    objections: tuple[Violation, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    judged: tuple[Judgement, ...] = ()
