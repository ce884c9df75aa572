"""Which evidence a model is shown, where all of it is too much."""

from dataclasses import replace

from activities.inquiries.drafting import notes
from activities.inquiries.drafting.job import Job, searched


def fitted(job: Job) -> Job:
    """The job with evidence that fits a request. More than that is read in parts."""
    if job.excerpt.size <= job.room:
        return job
    kept = next(job.excerpt.only(notes.sift(job, job.excerpt)).parts(job.room))
    job.note(f"the input doesn't fit at once; read in parts, {len(kept.lines)} of {len(job.excerpt.lines)} lines kept")
    return replace(job, excerpt=kept)


def narrowed(job: Job, words: str) -> Job:
    """The job with what a search for these words finds, if a few lines stand out."""
    if found := searched(job.excerpt, words, job.room):
        job.note(f"searched the input and kept {len(found.lines)} of {len(job.excerpt.lines)} lines")
        return replace(job, excerpt=found)
    return fitted(job)
