"""`sklo commit`."""

from sklo.cli.output import Json, Run, print_json, say
from sklo.cli.summary import print_changes
from sklo.client import committing
from sklo.client.runs import Runs
from sklo.text import count


async def commit(run: Run, /, *, branch: str | None = None, message: str | None = None, as_json: Json = False) -> None:
    """Commit just a completed run's changes, with the checks that it passed in the message.

    Parameters
    ----------
    branch
        A new branch to make and switch to first.
    message
        The commit's subject. Default: the start of the goal.
    """
    runs = await Runs.connect()
    done = committing.commit(runs.store, (await runs.open(run)).trace, branch=branch, subject=message)
    if as_json:
        print_json(done.model_dump(mode="json"))
    else:
        on = f" on {done.branch}" if done.branch else ""
        say(f"Committed {count(len(done.changes), 'file')} as {done.commit[:10]}{on}.", "good")
        print_changes(done.changes)
