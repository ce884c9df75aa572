"""The public name of the client."""

from sklo.client.runs import Listing, NoSuchRun, Runs

__all__ = ["Listing", "NoSuchRun", "Runs"]
