"""The programs that Sklo runs: from PATH, or else from conda-forge, each in an environment of its own."""

import asyncio
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sklo.errors import SkloError
from sklo.home import home
from sklo.services.notices import Notices

_PACKAGES = {"temporal": "temporalio-cli", "llama-server": "llama.cpp"}
_MODEL_SERVERS = ("ollama", "llama.cpp")


def program(name: str, notices: Notices, folder: Path | None = None) -> Path:
    if found := shutil.which(name):
        return Path(found)
    prefix = (folder or home() / "programs") / name
    if not (prefix / ".installed").exists():
        notices.tell(f"Installing {name} from conda-forge into {prefix}")
        try:
            with ThreadPoolExecutor(1) as thread:  # The caller may be inside an event loop of its own.
                thread.submit(asyncio.run, _install(_PACKAGES.get(name, name), prefix)).result()
        except Exception as error:
            raise SkloError(
                f"Can't install {name} from conda-forge: {error}\nCheck the network, or put `{name}` on PATH yourself."
            ) from None
        (prefix / ".installed").touch()
    return prefix / "bin" / name


async def _install(package: str, prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    machine = VirtualPackage.detect()
    has_gpu = any("cuda" in repr(found).lower() for found in machine)
    cpu_build = package in _MODEL_SERVERS and sys.platform == "linux" and not has_gpu
    records = await solve(["conda-forge"], [f"{package} * cpu*" if cpu_build else package], virtual_packages=machine)
    await install(records, prefix, show_progress=sys.stderr.isatty())
