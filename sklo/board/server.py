"""The Board on a socket."""

import re
import socket
from collections.abc import Collection

import uvicorn

from sklo.board.address import token
from sklo.board.app import board
from sklo.errors import SkloError


def listen(host: str, port: int) -> socket.socket:
    listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server(hosts: Collection[str] = ()) -> uvicorn.Server:
    """It keeps no access log, since the link that opens the Board holds the token."""
    if not re.fullmatch("[!-~]+", secret := token()):
        raise SkloError(
            "The Board's token must be ASCII with no spaces. Mend SKLO_BOARD_TOKEN, or delete board.token in SKLO_HOME."
        )
    config = uvicorn.Config(
        board(secret, hosts),
        lifespan="off",
        ws="none",
        access_log=False,
        log_level="warning",
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)
