import os
import threading

from sklo.client.runs import Runs
from sklo.services import embedded
from tests.harness import DONE, Driver, cli, outcome, until


async def test_starting_a_run_with_another_path_and_a_new_key_disturbs_no_other(tmp_path):
    for name in ("first", "second", "bin"):
        (tmp_path / name).mkdir()
    (tmp_path / "bin/only-here").write_text("#!/bin/sh\n")
    (tmp_path / "bin/only-here").chmod(0o755)
    second_began = threading.Event()
    try:
        cli("up")
        runs = await Runs.connect()
        first, second = Driver(tmp_path / "first", runs), Driver(tmp_path / "second", runs)
        slow = first.run_file(lambda _: second_began.wait(120) and DONE, checks=["only-here"], approval="none")
        cli(
            "run", slow, "--id", first.id, "--detach", env=os.environ | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
        )
        await until(lambda: first.model.requests.get("worker"))

        keyed = second.run_file([DONE], roles={"worker": {"api_key_env": "NEW_KEY"}}, checks=["true"], approval="none")
        assert cli("run", keyed, env=os.environ | {"NEW_KEY": "the second key"}).returncode == 0
        second_began.set()

        assert (outcome(await first.wait()), len(first.asked())) == ("completed", 1)
    finally:
        second_began.set()
        embedded.down()
    first.model.close()
    second.model.close()
