import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sklo import settings
from sklo.errors import SkloError
from sklo.testing import turn, write
from tests.conftest import KEY
from tests.harness import DONE, TEXT, outcome, until

WAIT = turn("wait", signal="GO")


@pytest.fixture
def hook():
    """A server that refuses the first request that it gets."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.got.append(
                (self.path, self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            )
            self.send_response(503 if len(server.got) == 1 else 204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.got, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def told(driver):
    path = driver.root / "told.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def recorder(driver):
    return {"command": f"cat >> '{driver.root}/told.jsonl'"}


async def test_a_command_gets_the_report_on_its_input_at_each_wait_and_at_the_end(sklo):
    summary = "$(touch owned) `touch owned`\n'; touch owned"
    script = [WAIT, write("out.md", TEXT), turn("complete", summary)]
    named = {"command": f"echo $SKLO_RUN $SKLO_STATUS $PWD >> '{sklo.root}/names'"}
    await sklo.start(script, notify=[recorder(sklo), named], approval="changes", artifacts=["out.md"])
    await sklo.waiting()
    await sklo.signal("GO")
    await until(lambda: len(told(sklo)) == 2)
    await sklo.signal("approve")
    report = await sklo.wait()

    signal, approval, end = told(sklo)
    assert (signal["status"], signal["waiting_for"]["name"], approval["waiting_for"]["tool"]) == (
        "waiting",
        "GO",
        "write_file",
    )
    timed = {"finished": None, "seconds": None, "metrics": None}
    assert end | timed == report.model_dump(mode="json") | timed and end["summary"] == summary
    assert (sklo.root / "names").read_text().splitlines()[-1] == f"{sklo.id} completed {sklo.runs.store.root.parent}"


async def test_a_cancelled_run_and_one_that_never_began_are_told_of(sklo):
    await sklo.start([WAIT], notify=[recorder(sklo)])
    await until(lambda: told(sklo))
    await sklo.runs.cancel(await sklo.trace())
    await sklo.wait()
    await sklo.runs.start(settings.resolve(sklo.layer([DONE], notify=[recorder(sklo)], inputs=["none.log"])))
    await until(lambda: len(told(sklo)) == 3)

    assert [report["status"] for report in told(sklo)] == ["waiting", "cancelled", "failed"]
    assert "none.log" in told(sklo)[-1]["error"]["message"]


async def test_a_failure_warns_and_is_tried_again_and_the_secret_stays_a_reference(sklo, hook):
    secret = {"url": hook.url + "/in?token=${TEST_API_KEY}", "headers": {"Authorization": "Bearer ${TEST_API_KEY}"}}
    done = sklo.cli("run", sklo.run_file([DONE], notify=[secret]), "--id", sklo.id, "--json")
    assert done.returncode == 0 and "answered 503" in done.stderr and "503" in json.loads(done.stdout)["warnings"][0]

    await until(lambda: len(hook.got) == 2)
    path, headers, report = hook.got[1]
    assert (path, headers["Authorization"], report["status"]) == (f"/in?token={KEY}", f"Bearer {KEY}", "completed")
    history = await sklo.runs.client.get_workflow_handle(sklo.id).fetch_history()
    assert not any(KEY.encode() in event.SerializeToString() for event in history.events)


async def test_a_delivery_outlives_its_worker(fragile, own_stack):
    ready = fragile.root / "ready"
    command = f"test -e '{ready}' || {{ echo not yet >&2; exit 7; }}; {recorder(fragile)['command']}"
    report = await fragile.run([DONE], notify=[{"command": command}])
    assert outcome(report) == "completed" and "exited 7: not yet" in report.warnings[0]

    own_stack.kill("worker")
    ready.touch()
    own_stack.start_worker()
    assert (await until(lambda: told(fragile)))[0]["id"] == fragile.id


@pytest.mark.parametrize(
    ("entry", "says"),
    [
        ("notify-send Sklo", "must be a table"),
        ({"command": "true", "url": "http://127.0.0.1"}, "either"),
        ({"url": "example.com/hook"}, "must be like"),
        ({"url": "https://me:hunter2@example.com"}, "would be recorded"),
        ({"url": "https://example.com/?token=hunter2"}, "would be recorded"),
        ({"url": "https://example.com", "headers": {"Authorization": "Bearer hunter2"}}, "would be recorded"),
        ({"comand": "true"}, "Did you mean 'command'"),
    ],
)
def test_a_bad_recipient_is_refused(entry, says):
    with pytest.raises(SkloError, match=says) as refused:
        settings.resolve({"goal": "g", "notify": [entry]})
    assert "hunter2" not in str(refused.value)
