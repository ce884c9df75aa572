import json

import pytest

from sklo import settings
from sklo.client.inspection import inspect
from sklo.history.inspection import InspectRequest
from sklo.settings import resolve
from sklo.testing import Raw, Reply, call, fail_verdict, pass_verdict, turn, write
from tests.activities.tools.servers import UNRULY, servers
from tests.harness import DONE, cli, free_port, outcome

ABLE_WORKER = [call("read_file", path="notes.txt"), turn("complete", "It is borealis.")]
ABLE_VALIDATOR = [pass_verdict(), fail_verdict("answer", "That is the old host.")] * 12


async def diagnosed(sklo, question, layer):
    request = InspectRequest(config=resolve(layer), question=question, token=sklo.runs.store.put(b"token"))
    return {found.check: found for found in (await inspect(sklo.runs.client, request)).diagnoses}


async def test_tools_prints_exactly_what_the_model_is_offered(sklo):
    tuned = {"tool_descriptions": {"pwd": "Where am I?", "odd__bar": "x"}, "mcp_config": servers(sklo, odd=UNRULY)}
    printed = sklo.cli("tools", sklo.run_file([DONE], **tuned), "--json")
    sklo.model.close()
    assert outcome(await sklo.run([DONE], **tuned)) == "completed"
    shown = json.loads(printed.stdout)
    assert shown["tools"] == sklo.asked()[0].json["tools"] and "Where am I?" in printed.stdout
    assert shown["tokens"] == sum(shown["tokens_by_tool"]) > 300 and "Did you mean 'odd__bare'?" in printed.stderr


async def test_doctor_passes_a_healthy_setup(sklo):
    done = sklo.cli(
        "doctor", sklo.run_file(ABLE_WORKER, validator=ABLE_VALIDATOR, mcp_config=servers(sklo, odd=UNRULY))
    )
    assert done.returncode == 0, done.stdout
    for check in (
        "Temporal",
        "worker",
        "store",
        "validator model",
        "worker context size",
        "MCP odd",
        "worker probe",
        "validator probe",
    ):
        assert f"ok      {check}: " in done.stdout
    assert "warning retention" in done.stdout and "--retention 3650d" in done.stdout


def test_doctor_exits_2_without_temporal(monkeypatch):
    monkeypatch.setenv("TEMPORAL_ADDRESS", address := f"127.0.0.1:{free_port()}")
    done = cli("doctor", "--json")
    assert done.returncode == 2 and address in done.stderr and json.loads(done.stdout)["ok"] is False


@pytest.mark.parametrize(
    ("role", "pages", "check", "status", "words"),
    [
        ({"model": "scripted-wroker"}, {}, "worker model", "fault", "ollama pull"),
        ({"endpoint": f"http://127.0.0.1:{free_port()}"}, {}, "worker endpoint", "fault", "Start that server"),
        ({"api_key_env": "NO_SUCH_KEY"}, {}, "worker key", "fault", "NO_SUCH_KEY is not set"),
        (
            {"provider": "openai"},
            {"/v1/models": Raw(b"Who?", 401), "/api/ps": None},
            "worker key",
            "fault",
            "api_key_env",
        ),
        ({"provider": "openai"}, {"/v1/models": None}, "worker endpoint", "warning", "lists no models"),
        ({}, {"/api/show": {"capabilities": ["completion"]}}, "worker tool support", "fault", "tool-calling model"),
        (
            {"context_size": 9000},
            {"/api/show": {"model_info": {"x.context_length": 4096}}},
            "worker context size",
            "warning",
            "Lower",
        ),
    ],
)
async def test_each_fault_of_a_model_server_comes_with_its_cure(sklo, role, pages, check, status, words):
    layer = sklo.layer([DONE], provider="ollama", roles={"worker": role})
    sklo.model.pages |= pages
    found = (await diagnosed(sklo, "health", layer))[check]
    assert found.status == status and words in f"{found.detail} {found.cure}"


async def test_faults_of_the_tools_and_the_inputs_are_found_together(sklo):
    broken = servers(sklo, lab={"command": "no-such-program"})
    found = await diagnosed(sklo, "health", sklo.layer([DONE], mcp_config=broken, inputs=["*.csv"], sandbox="off"))
    assert [found[check].status for check in ("MCP", "work_dir", "sandbox")] == ["fault", "fault", "warning"]
    assert "no-such-program" in found["MCP"].detail


@pytest.mark.parametrize(
    ("worker", "validator", "details"),
    [
        ([DONE], [pass_verdict()], ["didn't call the tool", "caught 0 of 12"]),
        ([ABLE_WORKER[0], Reply("atlas")], ABLE_VALIDATOR[1:2], ["no valid, right reply", "12 false alarms"]),
        ([Raw(b"Go away", 403)], [Reply("Fine!")], ["no reply: HTTP 403: Go away", "no usable verdict"]),
    ],
)
async def test_the_probe_tells_how_a_model_falls_short(sklo, worker, validator, details):
    found = await diagnosed(sklo, "probe", sklo.layer(worker, validator=validator))
    assert all(words in probed.detail and probed.cure for words, probed in zip(details, found.values(), strict=True))


async def test_ask_works_in_the_current_folder_and_is_recorded(sklo):
    worker = sklo.layer([write("report.md", "All quiet.\n"), Reply("I wrote it.")])["roles"]["worker"]
    done = sklo.cli("ask", "create report.md", "--id", sklo.id, *(f"--{key}={value}" for key, value in worker.items()))
    assert (done.returncode, done.stdout) == (0, "I wrote it.\n") and "Unchecked" in done.stderr
    assert (sklo.root / "report.md").read_text() == "All quiet.\n" and await sklo.events("tool.result")


async def test_a_later_run_gives_the_score_that_the_doctor_measured(sklo):
    verdicts = [*ABLE_VALIDATOR[:-4], pass_verdict()]
    layer = sklo.layer([DONE], validator=verdicts)
    await diagnosed(sklo, "probe", layer)
    await sklo.runs.start(settings.resolve(layer), sklo.id)

    assurance = (await sklo.wait()).assurance
    assert assurance.startswith("Weakly validated") and "caught 10 of 12 planted errors" in assurance
