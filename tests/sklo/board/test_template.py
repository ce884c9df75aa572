import json

import pytest

from sklo.board.template import rendered_prompt
from sklo.config import Role
from sklo.errors import SkloError
from sklo.testing import ScriptedModel
from tests.harness import DONE


async def render(endpoint, model):
    body = json.dumps({"model": model, "stream": True, "messages": [{"role": "user", "content": "Count the keys."}]})
    return await rendered_prompt(Role(provider="ollama", endpoint=endpoint), f"{endpoint}/api/chat", body)


@pytest.mark.live
async def test_a_real_ollama_gives_the_prompt_after_its_chat_template(ollama):
    assert "<|im_start|>user\nCount the keys.<|im_end|>" in await render(ollama.endpoint, ollama.model)


async def test_a_server_that_cannot_render_says_why_and_generates_one_token_at_most():
    with ScriptedModel(worker=[DONE]) as model:
        with pytest.raises(SkloError, match="doesn't render prompts"):
            await render(model.url, "scripted-worker")
        with pytest.raises(SkloError, match=r"404.*not found"):
            await render(model.url, "gone")
    assert model.requests["worker"][0].json["options"] == {"num_predict": 1}
    with pytest.raises(SkloError, match="isn't answering"):
        await render(model.url, "scripted-worker")
