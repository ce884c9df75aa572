"""A coding agent's stop hook: the work is checked, and the agent sent back to it a limited number of times."""

from hashlib import sha256
from pathlib import Path

from pydantic import ValidationError

from sklo.errors import SkloError
from sklo.home import home
from sklo.record import Record
from sklo.text import clip, count, printable

_REASON_CHARS = 8000


class StopEvent(Record):
    session_id: str
    cwd: Path | None = None

    @classmethod
    def read(cls, data: bytes) -> "StopEvent":
        try:
            return cls.model_validate_json(data.decode("utf-8-sig", "replace"))
        except ValidationError:
            raise SkloError('Standard input must hold an agent\'s event, such as {"session_id": "test"}.') from None


def folder_with(path: Path, start: Path) -> Path:
    """The nearest that holds `path`, from `start` upwards, since an agent may have gone into a subfolder."""
    return next((folder for folder in (start, *start.parents) if (folder / path).exists()), start)


def answer(event: StopEvent, problems: list[str], work: str, repairs: int) -> dict[str, str]:
    """To refused work. Each block is a byte in a file of that session and that `work`."""
    listed = clip(printable("\n".join(problems)), _REASON_CHARS)
    (folder := home() / "hooks").mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / sha256(repr((event.session_id, work)).encode()).hexdigest()[:32]).open("ab") as blocks:
        if blocks.tell() >= repairs:
            return {"systemMessage": f"The work still fails Sklo's checks, after {count(repairs, 'repair')}:\n{listed}"}
        blocks.write(b".")
    return {"decision": "block", "reason": f"Sklo's checks refuse the work. Mend each of these, then finish:\n{listed}"}
