"""The runtime shows the model a few lines only where the goal's words leave no doubt which."""

import pytest

from tests.workflows.guidance.helpers import drafted, evidence
from workflows.guidance.evidence import Evidence
from workflows.guidance.job import Job
from workflows.guidance.spotting import spot

JOBS = evidence(
    """\
2026-01-05T01:00:00Z job=mail ok took 41s size 12 MB
2026-01-05T02:00:00Z job=wiki aborted took 7s size 900 MB
2026-01-05T03:00:00Z job=shop ok took 380s size 2 GB
2026-01-05T04:00:00Z job=blog aborted took 9s size 3 MB
2026-01-05T05:00:00Z job=chat skipped took 1s size 0 MB""",
    "jobs.log",
)
HOTELS = 'hotel,price,stars\nAster,"1,020",3\nBirch,95,4\nCedar,130,5\nDune,95.5,2'
TABLE = (
    "# Hotels\n\n| hotel | price | stars |\n|---|---|---|\n| Aster | 120 | 3 |\n| Birch | 95 | 4 |\n| Cedar | 130 | 4 |"
)


def shown(goal, given):
    found = spot(Job(goal, (), None, None, given, 9000, None, None), {})
    return found and [line.text for line in found.evidence.lines if line not in given.headers]


@pytest.mark.parametrize(
    ("goal", "jobs"),
    [
        ("Which job in jobs.log was skipped? Write out.json.", ["chat"]),
        ("Report the aborted job.", ["wiki", "blog"]),
        ("Report the first aborted job.", ["wiki"]),
        ("Report the last aborted job.", ["blog"]),
        ("Which job was the slowest?", ["shop"]),
        ("Which aborted job took the longest?", ["blog"]),
        ("One job took over 60 seconds.", ["shop"]),
        ("Which job ran after the skipped one?", None),
        ("Which job was not ok?", None),
        ("Which job has the largest size?", None),
        ("Jobs must be faster than a minute. Which wasn't?", None),
        ("Which job has the most errors?", None),
        ("Report the most recent aborted job.", ["blog"]),
        ("Which are the two slowest jobs?", None),
        ("Which was the second slowest?", None),
        ("Summarise the night for the wiki.", None),
        ("Report the job.", None),
    ],
)
def test_the_records_of_a_log(goal, jobs):
    lines = shown(goal, JOBS)
    assert (lines and [line.split()[1].removeprefix("job=") for line in lines]) == jobs


@pytest.mark.parametrize(
    ("goal", "text", "path", "hotel"),
    [
        ("Which hotel is the cheapest?", HOTELS, "in.csv", "Birch"),
        ("Which hotel is the most expensive?", HOTELS, "IN.CSV", "Aster"),
        ("Which has the most stars?", HOTELS, "in.csv", "Cedar"),
        ("Which is the cheapest?", "hotel;price\nAster;120\nBirch;95\nCedar;130", "in.csv", "Birch"),
        ("Which hotel is the cheapest?", TABLE, "in.md", "Birch"),
        ("Which has the most stars?", TABLE, "in.md", None),
        ("Which is the highest?", HOTELS, "in.csv", None),
        ("Which is the cheapest?", "Aster is 120 a night,\nBirch is 95,\nand Cedar is 130.", "in.txt", None),
    ],
)
def test_the_rows_of_a_table(goal, text, path, hotel):
    lines = shown(goal, evidence(text, path))
    assert (len(lines) == 1 and hotel in lines[0]) if hotel else lines is None


@pytest.mark.parametrize(
    ("rules", "broken"),
    [
        ("1. pool_size must be 20.\n2. TlsMode must be strict.", "TlsMode: lax"),
        ("- pool_size may be at most 10.\n- idle_minutes has to be at least 2.", "pool_size = 20"),
        ("Keep the pool size at 20 or less, and leave a connection idle\nfor no more than 3 minutes.", "idle_"),
        ("- pool_size may be at most 20.\n- idle_minutes has to be at least 5.", None),
        ("- pool_size must be 10.\n- idle_minutes must be 3.", None),
        ("- pool_size must not be 10.", None),
        ("- idle_minutes may be at most 1 hour.", None),
    ],
)
def test_the_one_setting_that_breaks_a_rule(rules, broken):
    config = evidence("[db]\npool_size = 20\nidle_minutes = 5\nTlsMode: lax", "app.conf")
    given = Evidence(evidence(rules, "RULES.md").lines + config.lines)
    lines = shown("Which setting breaks a rule?", given)
    assert (len(lines) == 2 and broken in lines[1]) if broken else lines is None
    assert shown("What is the pool's size?", given) is None


def test_a_log_that_runs_backwards_has_no_last_record():
    assert len(shown("Report the last aborted job.", Evidence(JOBS.lines[::-1]))) == 2


async def test_the_model_sees_only_the_record():
    fields = {"job": {"type": "string"}, "time": {"type": "string"}}
    draft, asked = await drafted([{"job": "chat", "time": "05:00:00"}], JOBS, "Report the skipped job.", **fields)
    assert draft.fields == {"job": "chat", "time": "05:00:00"} and not any("wiki" in q.text for q in asked)


@pytest.mark.parametrize("guess", ["chat", "news"])
async def test_the_model_sees_all_if_the_record_lacks_a_value(guess):
    def reply(question):
        return {"skipped": "chat", "oldest": "mail" if "job=mail" in question.text else guess}

    fields = {"skipped": {"type": "string"}, "oldest": {"type": "string"}}
    draft, _ = await drafted(reply, JOBS, "Report the skipped job.", **fields)
    assert draft.fields == {"skipped": "chat", "oldest": "mail"}
