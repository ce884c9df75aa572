"""The Board on a socket."""

import socket
from collections.abc import Collection

import uvicorn

from sklo.board.address import token
from sklo.board.app import board


def listen(host: str, port: int) -> socket.socket:
    listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server(hosts: Collection[str] = ()) -> uvicorn.Server:
    """It keeps no access log, since the link that opens the Board holds the token."""
    config = uvicorn.Config(
        board(token(), hosts),
        lifespan="off",
        ws="none",
        access_log=False,
        log_level="warning",
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)
