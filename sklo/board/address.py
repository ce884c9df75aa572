"""Where the Board is, and the token that opens it."""

import os
import secrets
from contextlib import suppress
from urllib.parse import quote

from sklo.errors import SkloError
from sklo.home import board_port, home
from sklo.services.service import Service, answers


def token() -> str:
    """SKLO_BOARD_TOKEN, or one that is made once and kept in SKLO_HOME."""
    if named := os.environ.get("SKLO_BOARD_TOKEN"):
        return named
    path = home() / "board.token"
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = path.with_suffix(f".{secrets.token_hex(4)}")
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe(18))
        try:
            path.hardlink_to(draft)  # Fails if another process got there first, whose token then stands.
        except FileExistsError:
            pass
        finally:
            draft.unlink()
    return path.read_text().strip()


def link(run_id: str | None = None, port: int | None = None) -> str:
    return _link(("runs", run_id) if run_id else (), port)


def run_link(run_id: str) -> str:
    return _invitation(("runs", run_id))


def compare_link(a: str, b: str) -> str:
    return _invitation(("compare", a, b))


def eval_link(eval_id: str) -> str:
    return _invitation(("evals", eval_id))


def _invitation(parts: tuple[str, ...]) -> str:
    """A link to print, which says so if nothing answers there yet."""
    return _link(parts) if is_up() else f"{_link(parts)} (after `sklo board`)"


def is_up() -> bool:
    """Whether the Board answers. One that Sklo has just started is waited for."""
    if (service := Service("board")).running():
        with suppress(SkloError):
            service.await_ready(lambda: answers(board_port()))
    return answers(board_port())


def _link(parts: tuple[str, ...], port: int | None = None) -> str:
    if port is None:
        is_up()  # A link is printed at once, and clicked at once.
    page = "#" + "".join(f"/{quote(part, safe='')}" for part in parts) if parts else ""
    return f"http://127.0.0.1:{port or board_port()}/?token={quote(token(), safe='')}{page}"
