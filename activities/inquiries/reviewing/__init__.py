"""The side effects of a review: taking a person's answers, putting them into files, and each value's source."""

import asyncio
from contextlib import suppress

from activities.checks.inputs import hash_of
from activities.checks.opening import text_of
from activities.runtime.host import Host, Run
from activities.tools.workspace import ToolError
from sklo import jsontext
from sklo.errors import RunError, SkloError
from sklo.history.review import Amended, Reviewable, ReviewRequest, Taken
from sklo.review.amending import amended
from sklo.review.taking import Reviewing
from sklo.store.objects import digest


async def take_review(host: Host, request: ReviewRequest) -> Taken:
    run = host.run(request.setup)

    def work() -> Taken:
        assert request.review
        try:
            taken = Reviewing(host.store, run.setup, request.files, request.doubts, request.answers).take(
                request.review
            )
        except RunError:
            raise
        except SkloError as error:
            return Taken(refusal=run.credentials.mask_around_cuts(str(error)))
        evidence = _evidence(run, request)
        return Taken(answers=tuple(answer.model_copy(update={"evidence": evidence}) for answer in taken))

    return await asyncio.to_thread(work)


async def amend(host: Host, request: ReviewRequest) -> Amended:
    """A draft is always to be written, and a file only if it lacks an answer."""
    run = host.run(request.setup)

    def work() -> Amended:
        evidence = _evidence(run, request)
        answers, writes = [answer for answer in request.answers if answer.evidence == evidence], {}
        for file in request.files:
            with suppress(ValueError, ToolError, OSError):  # The assertions will say what is wrong with the file.
                if (text := _text(host, run, file)) is None:
                    continue
                content = amended(file.artifact.path, text, run.schema(file.artifact), answers)
                if file.is_draft or content != text:
                    arguments = jsontext.compact({"path": file.artifact.path, "content": content})
                    writes[file.artifact.path] = host.store.body(run.credentials.mask(arguments))
        return Amended(writes=writes, evidence=evidence)

    return await asyncio.to_thread(work)


def _text(host: Host, run: Run, file: Reviewable) -> str | None:
    if file.is_draft and file.content:
        return host.store.text(file.content)
    seconds = run.setup.config.limits.tool_seconds
    return text_of(run.workspace.file(file.artifact.path), seconds, run.schema(file.artifact))


def _evidence(run: Run, request: ReviewRequest) -> str:
    paths = (run.workspace.root / name for name in sorted(request.inputs))
    return digest(" ".join(hash_of(path) if path.is_file() else "" for path in paths).encode())[:24]
