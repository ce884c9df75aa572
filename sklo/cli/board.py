"""Commands that show runs in a browser."""

import errno
import gc
import re
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sklo.atomic import rewrite
from sklo.board.address import link
from sklo.cli.output import Run, say, warn
from sklo.errors import SkloError
from sklo.home import board_port
from sklo.proxies import is_loopback
from sklo.record import Record
from sklo.services.service import Service

_EVERYWHERE = ("0.0.0.0", "::", "")


async def board(
    *, port: int | None = None, host: str = "127.0.0.1", allow_host: list[str] | None = None, quiet: bool = False
) -> None:
    """Serve the Board, a local page that shows every byte of every run.

    Parameters
    ----------
    port
        Default: SKLO_PORT + 1001, which is 8234. With 0, any free one.
    host
        The address to listen on. The Board has no TLS, so prefer an SSH tunnel to another address.
    allow_host
        A name that browsers may reach the Board by, besides the loopback ones.
    quiet
        Don't print the link, which holds the token.
    """
    from sklo.board.server import listen, server

    port = board_port() if port is None else port
    if not 0 <= port <= 65535:
        raise SkloError(f"There is no port {port}. Choose one from 1 to 65535, or 0 for any free one.")
    name = "127.0.0.1" if host in _EVERYWHERE else f"[{host}]" if ":" in host else host
    serving = server([name, *(allow_host or ())])
    serving.config.load()
    Record.build_all()
    gc.freeze()  # Reading a long run sets off collections, which needn't go through all that was imported.
    try:
        listener = listen(host, port)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise SkloError(f"Can't listen on {host}:{port}: {error.strerror}. Check --host and --port.") from None
        if quiet or not (running := Service("board").running()) or running.mark != str(port):
            raise SkloError(f"Port {port} is taken, perhaps by another Board. Choose another with --port.") from None
        say(f"The Board is already at {link(port=port)}")
        return
    if not is_loopback(name) or host in _EVERYWHERE:
        warn("The Board is open to the network without TLS. Whoever gets its token can run commands here.")
    if not quiet:
        say(f"The Board is at {link(port=listener.getsockname()[1]).replace('127.0.0.1', name, 1)}")
        say("Ctrl-C stops it. Runs go on without it.", "dim", sys.stderr)
    await serving.serve([listener])


async def export(run: Run, /, *, output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None) -> None:
    """Write a run as one offline page. It holds all that the models read and wrote, and no configured credential.

    Parameters
    ----------
    output
        The file to write. Default: the run's id and .html.
    """
    from sklo.board.experiments import parent_of
    from sklo.board.export import export_page
    from sklo.board.view import RunView
    from sklo.client.runs import Runs

    if output and (output.is_dir() or not output.absolute().parent.is_dir()):
        raise SkloError(f"Can't write {output}. Name a file in a folder that exists, such as run.html.")
    runs = await Runs.connect()
    reader = await runs.open(run)
    view = RunView(reader.trace, runs.store)
    view.update(reader.live)
    output = output or Path(re.sub(r"[^\w-]+", "-", reader.trace.id)[:60] + ".html")
    page = export_page(view, await parent_of(runs, reader.trace)).encode()
    if output.exists() and not output.is_file():  # Such as /dev/stdout, which must not be replaced.
        output.write_bytes(page)
        return
    try:
        rewrite(output.resolve(), page)
    except OSError as error:
        raise SkloError(f"Can't write {output}: {error.strerror}. Name another file with -o.") from None
    say(f"Wrote {output} ({len(page) / 1e6:.1f} MB).")
