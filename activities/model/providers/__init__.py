"""The model servers' dialects. A new one is a module like these and a line in PROVIDERS."""

from activities.model.providers.anthropic import Anthropic
from activities.model.providers.dialect import Dialect
from activities.model.providers.ollama import Ollama
from activities.model.providers.openai import OpenAI
from activities.model.providers.responses import Responses

PROVIDERS: dict[str, Dialect] = {
    "ollama": Ollama(),
    "openai": OpenAI(),
    "openai-responses": Responses(),
    "anthropic": Anthropic(),
}
