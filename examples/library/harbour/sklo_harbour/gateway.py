"""The provider `harbour-gateway`: OpenAI's protocol, with the key in a header of its own."""

from activities.model.providers.openai import OpenAI


class Gateway(OpenAI):
    def headers(self, key: str | None) -> dict[str, str]:
        return {"x-harbour-pass": key or "guest"}
