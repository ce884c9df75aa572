"""The format of a run's history.

Workflow code runs only histories of its own format. An open run of an older one is *handed over*: Temporal resets it
to its first task, and the new execution goes on from the state that the old one had reached.
"""

FORMAT = 3
"""Raised by a release that changes what AgentRun does."""
FORMAT_SINCE = (0, 3, 0)
"""The first version that writes this format."""
PATCH_PREFIX = "format-"
PATCH = f"{PATCH_PREFIX}{FORMAT}"
