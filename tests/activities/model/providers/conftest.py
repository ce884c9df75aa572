import pytest

from activities.model.attempt import _Attempt
from activities.runtime.host import Host
from activities.tools.built_in import LOCAL_TOOLS
from sklo.config import RunConfig
from sklo.history.messages import Message, Transcript
from sklo.history.rounds import ModelRequest, Position
from sklo.history.setup import Setup
from sklo.store import Store
from sklo.testing import ScriptedModel


class Bench:
    """Attempts at a round on a scripted model, with no workflow around them."""

    def __init__(self, host, model):
        self.host, self.model = host, model

    def use(self, script, provider="openai", output_limits=None, **options):
        self.model.scripts["worker"] = script
        role = self.model.settings(provider)["roles"]["worker"] | options
        config = RunConfig(goal="Look.", roles={"worker": role})
        empty = {"inputs": (), "contracts": {}, "servers": {}, "sandboxed": False, "output_limits": output_limits or {}}
        setup = Setup(
            version="0", config=config, systems={"worker": "Work."}, tools=(LOCAL_TOOLS["read_file"].spec,), **empty
        )
        self.setup = self.host.store.save(setup)

    async def ask(self, transcript=None, **ask):
        at, transcript = Position(role="worker", turn=1, round=0), transcript or Transcript().tell("Look.")
        request = ModelRequest(setup=self.setup, at=at, attempt=1, transcript=transcript, **ask)
        return await _Attempt(self.host, self.host.run(self.setup), request).make()

    async def second_round(self):
        """What is sent back of a first reply, once its calls have been answered."""
        first = await self.ask(with_tools=True)
        transcript = first.transcript
        for call in first.calls:
            transcript = transcript.add(Message(role="tool", content="Calm.", call_id=call.id, tool=call.name))
        self.host.transcripts.forget(transcript.head)  # As after a crash, only the store has it.
        self.transcript = transcript
        return await self.ask(transcript, with_tools=True)

    @property
    def sent(self):
        return self.model.requests["worker"][-1].json


@pytest.fixture
async def bench(tmp_path):
    host = Host(Store(tmp_path / "store"))
    with ScriptedModel(worker=[]) as model:
        yield Bench(host, model)
    await host.aclose()
