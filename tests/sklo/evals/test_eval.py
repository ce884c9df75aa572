import json
import secrets
import threading

import pytest

from activities.tools.commands import sandbox
from sklo.client.runs import Runs
from sklo.errors import SkloError
from sklo.evals import evals, plan, suite
from sklo.services.notices import Notices
from sklo.settings import merge
from sklo.testing import ScriptedModel, call, fail_verdict, pass_verdict, turn, write
from tests.harness import DONE, until
from tests.small_model import over_http, reading
from tests.suites import write_task, write_toml

RIGHT, WRONG = (write("answer.json", json.dumps({"host": host})) for host in ("Zeus7", "hera2"))


def by_task(**scripts):
    """A worker that follows the script of whichever task it is given."""

    def reply(request):
        script = next(script for name, script in scripts.items() if f"the task {name}." in request.prompt)
        said = sum(message["role"] == "assistant" for message in request.json["messages"])
        return script[min(said, len(script) - 1)]

    return reply


def settings_for(driver, worker, validator=None, **more):
    driver.model = ScriptedModel(worker=worker, **({"validator": validator} if validator else {}))
    return merge(driver.model.settings(), {"guidance": "off", "validation": "required" if validator else "off"}, more)


async def start(driver, configs, **options):
    root = driver.root / "suite"
    return await evals.start(root, suite.load(root), configs, Notices(), **options)


async def finished(evaluation):
    async def ended():
        return None if (report := await evaluation.report()).status == "running" else report

    return await until(ended, 300)


def outcomes(report):
    return {trial.task: trial.result.error or trial.result.outcome for trial in report.trials}


async def test_runs_are_right_wrong_or_failed_and_the_validator_is_audited(sklo):
    for name in ("good", "bad", "quitter", "boaster"):
        write_task(sklo.root / "suite", name)
    again = write("answer.json", '{"host": "zeus7"}')
    worker = by_task(
        good=[RIGHT, DONE, again, DONE], bad=[WRONG, DONE], quitter=[turn("fail")], boaster=[DONE, RIGHT, DONE]
    )
    refused = []

    def validator(request):
        if "the task good." in request.prompt and not refused:
            refused.append(True)
            return fail_verdict("answer.json", "I doubt it.")
        return pass_verdict()

    report = await finished(await start(sklo, {"only": settings_for(sklo, worker, validator)}, parallel=2))

    assert outcomes(report) == {"good": "right", "bad": "wrong", "quitter": "worker_gave_up", "boaster": "right"}
    assert report.trials[0].result.problems == ('answer.json has "hera2" at /host, not "zeus7"',)
    (score,) = report.scores
    assert [rate.count for rate in (score.right, score.wrong, score.failed)] == [2, 1, 1]
    assert (score.false_claims, score.scripted) == (2, True)
    assert [(rate.count, rate.of) for rate in (score.false_passes, score.false_fails)] == [(1, 1), (1, 3)]
    assert score.tokens.low < score.tokens.mean < score.tokens.high
    assert not list((sklo.root / "suite").rglob("answer.json"))


async def test_a_run_with_a_doubt_counts_as_asked_and_the_curve_says_what_accepting_it_would_cost(sklo):
    for name in ("sure", "unsure"):
        run = {"inputs": ["notes.txt"], "artifacts": [{"path": "answer.json", "contract": "host"}]}
        task = write_task(sklo.root / "suite", name, files={"notes.txt": "up: zeus7\ndown: hera2\n"}, run=run)
        (task / "contracts").mkdir()
        (task / "contracts/host.schema.json").write_text('{"properties": {"host": {"type": "string"}}}')

    def worker(request):
        script = reading({"host": "hera2" if "task unsure" in request.prompt else "zeus7"}, pick=["zeus7"])
        return over_http(script)(request)

    report = await finished(await start(sklo, {"only": settings_for(sklo, worker, guidance="on")}))

    (score,) = report.scores
    assert outcomes(report) == {"sure": "right", "unsure": "asked"} and score.among_candidates.count == 1
    assert [(point.accepted, point.error) for point in score.curve] == [(0.5, 0), (1, 0.5)]


async def test_what_the_task_grants_is_granted_and_all_else_refused(sklo):
    root, gated, held = sklo.root / "suite", {"required_signals": ["GO"]}, {"approval": "changes"}
    write_task(root, "granted", run=gated, signals=["GO"])
    write_task(root, "ungranted", run=gated)
    write_task(root, "approved", run=held, approve=["write_file"])
    write_task(root, "denied", run=held)
    script = [RIGHT, DONE]
    worker = by_task(granted=script, ungranted=script, approved=script, denied=script)

    report = await finished(await start(sklo, {"only": settings_for(sklo, worker)}, parallel=4))

    expected = {"granted": "right", "ungranted": "signal_rejected", "approved": "right", "denied": "repair_loop"}
    assert outcomes(report) == expected
    events = (await sklo.runs.open(next(trial.run for trial in report.trials if trial.task == "granted"))).trace.events
    gate = [event for event in events if event.type.startswith("signal.")]
    assert ([event.type for event in gate], gate[1].sender) == (["signal.awaited", "signal.received"], "sklo eval")


async def test_the_oracle_is_out_of_the_runs_sight(sklo):
    secret = secrets.token_hex(8)
    task = write_task(sklo.root / "suite", "looker", oracle=[{"path": "answer.json", "contains": secret}])
    eval_id = f"eval-{secrets.token_hex(4)}"
    places = [task / "task.toml", plan.folder(eval_id) / "plan.json"]
    looks = [call("read_file", path=str(path)) for path in (*places, "../../plan.json")]
    if not sandbox.problem():
        looks.append(call("run_command", command=f"cat notes.txt {places[0]} {places[1]}"))
    config = settings_for(sklo, [*looks, WRONG, DONE], sandbox_paths=[str(sklo.root), str(places[1].parent)])

    report = await finished(await start(sklo, {"only": config}, eval_id=eval_id))

    assert all(secret in path.read_text() for path in places)
    assert outcomes(report) == {"looker": "wrong"}
    assert sandbox.problem() or "The host is up." in sklo.asked()[-1].prompt
    assert not any(secret.encode() in request.raw for request in sklo.asked())
    history = await sklo.runs.client.get_workflow_handle(report.trials[0].run).fetch_history()
    assert not any(secret.encode() in event.SerializeToString() for event in history.events)


async def test_a_run_past_the_time_limit_fails_and_cancelling_stops_the_open_run(sklo):
    write_task(sklo.root / "suite", "slow")
    release = threading.Event()
    config = settings_for(sklo, lambda _: release.wait(120) and DONE)
    try:
        assert outcomes(await finished(await start(sklo, {"only": config}, time_limit=0.5))) == {"slow": "time_limit"}

        evaluation = await start(sklo, {"only": config}, seeds=2)

        async def first_run():
            return (await evaluation.report()).trials[0].run

        reader = await sklo.runs.open(await until(first_run))
        await evaluation.cancel()
        report = await finished(evaluation)
        assert (report.status, report.done, report.trials[1].run) == ("cancelled", 0, None)

        async def stopped():
            await reader.refresh()
            return sklo.runs.report(reader).status == "cancelled"

        await until(stopped)
        with pytest.raises(SkloError, match="already ended"):
            await evaluation.cancel()
    finally:
        release.set()


async def test_an_eval_outlives_its_server_and_worker_and_ignores_edits_to_the_suite(fragile, own_stack):
    tasks = [write_task(fragile.root / "suite", name) for name in ("a", "b", "c")]
    reached, release = threading.Event(), threading.Event()

    def worker(request):
        if "the task b." in request.prompt:
            reached.set()
            release.wait(120)
        return DONE if request.tool_results else RIGHT

    evaluation = await start(fragile, {"only": settings_for(fragile, worker)})
    await until(reached.is_set)
    own_stack.kill("worker")
    own_stack.kill("server")
    write_toml(tasks[2] / "task.toml", {"broken": True})
    release.set()
    own_stack.start_server()
    own_stack.start_worker()

    report = await finished(await evals.open_eval(await Runs.connect(), evaluation.plan.id))

    assert outcomes(report) == dict.fromkeys("abc", "right")
    assert sum("the task a." in request.prompt for request in fragile.asked()) == 2


async def test_a_long_eval_continues_as_new_and_loses_no_trial(sklo, monkeypatch):
    write_task(sklo.root / "suite", "quick")
    monkeypatch.setattr(evals, "TRIALS_AN_EXECUTION", 2)
    seeds = 5

    evaluation = await start(sklo, {"only": settings_for(sklo, [turn("fail")])}, seeds=seeds, parallel=2)
    report = await finished(evaluation)

    assert (report.status, report.done, report.scores[0].failed.count) == ("completed", seeds, seeds)
    assert sorted(request.json["seed"] for request in sklo.asked()) == list(range(1, seeds + 1))

    async def listed():
        return [(e.done, e.status) for e in await evals.list_evals(sklo.runs) if e.id == report.id] == [
            (seeds, "completed")
        ]

    await until(listed)


async def test_a_task_that_cannot_run_is_refused_before_anything_starts(sklo):
    task = write_task(sklo.root / "suite", "lost", run={"inputs": ["absent.txt"]})

    with pytest.raises(SkloError, match=f"The task lost can't run.*absent.txt.*{task}"):
        await start(sklo, {"only": settings_for(sklo, [DONE])}, eval_id="refused")

    assert not plan.folder("refused").exists()
    with pytest.raises(SkloError, match="can't be an eval's id"):
        await start(sklo, {"only": {}}, eval_id="../elsewhere")


async def test_the_command_prints_progress_a_table_and_json(sklo):
    write_task(sklo.root / "suite", "one", tags=["small"])
    write_task(sklo.root / "suite", "other")

    def worker(request):
        return DONE if request.tool_results else RIGHT if request.json["temperature"] == 0 else WRONG

    write_toml(sklo.root / "base.toml", settings_for(sklo, worker))
    choice = ["--tag", "small", "--config", "base.toml", "--vary", "roles.worker.temperature=0,1"]

    done = sklo.cli("eval", "suite", *choice, "--id", sklo.id)

    assert done.returncode == 0, done.stderr
    assert f"[2/2] wrong  {sklo.id}-2-one" in done.stderr
    assert "SCRIPTED" in done.stdout
    assert "right 1/1 100% [21%, 100%] 0/1 0% [0%, 79%]" in " ".join(done.stdout.split())
    shown = json.loads(sklo.cli("eval", "--show", sklo.id, "--json").stdout)
    assert [score["config"] for score in shown["scores"]] == [f"base worker.temperature={n}" for n in (0, 1)]
    assert sklo.id in sklo.cli("eval", "--list").stdout


async def test_an_ended_eval_is_deleted_with_its_runs_and_folders(sklo):
    write_task(sklo.root / "suite", "good")
    evaluation = await start(sklo, {"only": settings_for(sklo, [RIGHT, DONE])})
    report = await finished(evaluation)

    assert sklo.cli("eval", "--delete", report.id).returncode == 0
    assert not await sklo.runs.read(report.trials[0].run) and not evaluation.plan.work_dir(0).exists()
    assert sklo.cli("eval", "--show", report.id).returncode == 2
