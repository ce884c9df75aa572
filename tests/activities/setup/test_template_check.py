import httpx
import pytest

from activities.model.providers.transport import describe
from activities.setup.template_check import template_fault
from sklo.config import Role
from sklo.testing import ScriptedModel

PROPS = {"default_generation_settings": {"n_ctx": 9000}}
CAPABILITIES = {"chat_template_caps": {"supports_tools": True, "supports_tool_calls": False}}


@pytest.mark.parametrize(
    ("provider", "pages", "words"),
    [
        ("openai", {"/props": PROPS | CAPABILITIES}, "past calls"),
        ("openai", {"/props": PROPS, "/apply-template": {"prompt": "Quillhaven 7341 fathoms"}}, "drops the tools. "),
        ("openai", {"/props": PROPS, "/apply-template": {"prompt": "Tells a depth. Quillhaven 7341 fathoms"}}, None),
        ("ollama", {"/api/show": {"template": "{{ .Prompt }}"}}, "is missing"),
        ("ollama", {"/api/show": {"template": "{{ .Prompt }}", "modelfile": "FROM x\nRENDERER qwen3.5"}}, None),
        ("ollama", {"/api/show": {"template": "{{ .Tools }}{{ .Messages }}"}}, "past calls"),
        ("ollama", {"/api/show": {"template": "{{ .Tools }}{{ range .Messages }}{{ .ToolCalls }}{{ end }}"}}, None),
    ],
)
async def test_a_template_that_leaves_something_out_is_noticed(provider, pages, words):
    async with httpx.AsyncClient(trust_env=False) as http:
        with ScriptedModel() as server:
            server.pages = pages
            role = Role(provider=provider, endpoint=server.url, model="m")
            fault = await template_fault(http, role, await describe(http, role))
    assert words in fault if words else fault is None
