import json
import os
import pty
import select
import signal
import subprocess
import sys
from functools import partial

from sklo.testing import turn, write
from tests.harness import DONE, ROOT, TEXT, outcome

WAIT = turn("wait", "May I?", signal="GO")


class Terminal:
    """`sklo` on a pseudo-terminal."""

    def __init__(self, *words):
        self.screen, (self.fd, child) = "", pty.openpty()
        command = [sys.executable, "-P", "-m", "sklo", *map(str, words)]
        heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job inherits ignoring it.
        self.process = subprocess.Popen(command, stdin=child, stdout=child, stderr=child, preexec_fn=heed_ctrl_c)
        os.close(child)

    def expect(self, text):
        while text not in self.screen:
            assert select.select([self.fd], [], [], 90)[0], self.screen
            self.screen += os.read(self.fd, 65536).decode(errors="replace")


async def test_a_run_prints_plain_progress_and_says_what_stands_behind_it(sklo):
    run_file = sklo.run_file([write("out.md", "\x1b[2J" + TEXT), turn("complete", "\x1b]0;title\x07")])
    done = subprocess.run(
        [sys.executable, ROOT / "starter.py", run_file, "--artifact", "out.md"], capture_output=True, text=True
    )

    assert done.returncode == 0 and "\x1b" not in done.stdout + done.stderr
    for expected in ("write_file", "assertions passed: out.md", "Completed [scripted model]", "Assertions only"):
        assert expected in done.stdout


async def test_a_failed_run_exits_1_with_json_alone(sklo):
    done = sklo.cli("run", sklo.run_file([turn("fail", "No logs.")]), "--json")
    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (1, "worker_gave_up")


async def test_a_timeout_exits_3_and_the_run_goes_on(sklo):
    done = sklo.cli("run", sklo.run_file([WAIT, DONE]), "--id", sklo.id, "--timeout", "0.1")
    assert done.returncode == 3 and (await sklo.waiting())["name"] == "GO"
    assert sklo.cli("signal", sklo.id[:-1], "GO").returncode == 0
    assert outcome(await sklo.wait()) == "completed"


async def test_a_terminal_is_asked_and_its_message_reaches_the_worker(sklo):
    terminal = Terminal("run", sklo.run_file([WAIT, DONE]), "--id", sklo.id)
    terminal.expect("Allow it?")
    os.write(terminal.fd, b"y but gently\n")
    terminal.expect("Completed")

    assert terminal.process.wait() == 0 and "but gently" in sklo.asked()[-1].prompt


async def test_ctrl_c_detaches(sklo):
    terminal = Terminal("run", sklo.run_file([WAIT]), "--id", sklo.id)
    terminal.expect("Allow it?")
    terminal.process.send_signal(signal.SIGINT)
    terminal.expect("Detached")

    assert terminal.process.wait() == 130 and (await sklo.report()).status == "waiting"


async def test_bad_usage_exits_2_before_any_run_starts(sklo):
    for flags, says in ((["--input", "none.txt"], "matches no file"), (["--no-mcp", "--only-mcp"], "exclude")):
        done = sklo.cli("run", sklo.run_file([DONE]), *flags)
        assert (done.returncode, says in done.stderr, sklo.asked()) == (2, True, [])


async def test_the_demo_completes_on_a_copy_and_says_that_it_is_scripted(sklo):
    done = sklo.cli("demo", "--work-dir", sklo.work, "--json")

    assert "SCRIPTED" in done.stderr and json.loads(done.stdout)["status"] == "completed"
    assert (sklo.work / "REMEDIATION_PLAN.json").exists()
