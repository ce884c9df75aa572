import json
from itertools import pairwise

import pytest

from sklo.testing import incident
from tests.harness import outcome

GATE = "APPROVE REMEDIATION"


@pytest.mark.parametrize("provider", ["openai", "ollama", "anthropic"])
async def test_a_model_that_commits_every_sin_still_ends_right(sklo, provider):
    before = sorted(incident.EXAMPLE.rglob("*"))
    sklo.model = incident.scripted_model()
    await sklo.runs.start(incident.config(sklo.model, sklo.work, provider), sklo.id)
    assert (await sklo.waiting())["name"] == GATE
    assert not (sklo.work / "INCIDENT_REPORT.md").exists()
    await sklo.signal(GATE)
    report = await sklo.wait()

    assert (outcome(report), report.checked_by, report.scripted) == ("completed", ("assertions", "validator"), True)
    for name in ("INCIDENT_REPORT.md", "REMEDIATION_PLAN.json"):
        assert (sklo.work / name).read_text() == (incident.EXAMPLE / "scripted" / name).read_text()
    assert set(report.memory) == {"timeline", "findings"}
    assert [event["step"] for event in await sklo.events("step.finished")] == [1, 2, 3, 4, 5, 6]
    assert len(await sklo.events("signal.awaited")) == len(await sklo.events("reply.rejected")) == 1
    refusals = [{v["assertion"] for v in e["violations"]} for e in await sklo.events("assertions.checked")]
    assert list(filter(None, refusals)) == [
        {"exists"},
        {"sections", "cites_evidence", "not_placeholder"},
        {"json"},
        {"json"},
    ]
    assert (report.metrics.false_claims, report.metrics.repairs) == (1, 4)
    assert sorted(incident.EXAMPLE.rglob("*")) == before


async def test_prompts_only_append_and_the_trace_has_their_exact_bytes(sklo):
    sklo.model = incident.scripted_model()
    await sklo.runs.start(incident.config(sklo.model, sklo.work), sklo.id)
    await sklo.signal(GATE)
    await sklo.wait()

    sent = [request.raw.decode() for request in sklo.asked()]
    assert [e["body"] for e in await sklo.events("provider.request") if e["role"] == "worker"] == sent
    for earlier, later in pairwise(json.loads(body)["messages"] for body in sent):
        assert later[: len(earlier)] == earlier
    with_tools = [request.raw for request in sklo.asked() if request.tools]
    assert all(later.startswith(earlier[: -len("]}")]) for earlier, later in pairwise(with_tools))
