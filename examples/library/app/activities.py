from pathlib import Path

from temporalio import activity


@activity.defn
async def publish(summary: str, path: str) -> str:
    return f"{summary}\n{Path(path).read_text()}"
