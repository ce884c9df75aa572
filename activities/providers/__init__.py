"""The model servers' dialects. A new one is a module like these and a line in PROVIDERS."""

from activities.providers.anthropic import Anthropic
from activities.providers.dialect import Dialect
from activities.providers.ollama import Ollama
from activities.providers.openai import OpenAI
from activities.providers.responses import Responses

PROVIDERS: dict[str, Dialect] = {
    "ollama": Ollama(),
    "openai": OpenAI(),
    "openai-responses": Responses(),
    "anthropic": Anthropic(),
}
