from contextlib import nullcontext
from itertools import pairwise

import pytest

from sklo.client import schedules
from sklo.client.schedules import Timing
from sklo.config import RunConfig
from sklo.errors import SkloError


async def times_of(sklo, cron, timezone="UTC"):
    await schedules.add(sklo.runs.client, sklo.id, Timing(cron=cron, timezone=timezone), RunConfig(goal="Look."))
    described = await sklo.runs.client.get_schedule_handle(sklo.id).describe()
    await schedules.remove(sklo.runs.client, sklo.id)
    return described.info.next_action_times


async def test_a_day_and_a_weekday_are_joined_by_or(sklo):
    times = await times_of(sklo, "0 3 13 * 5")
    assert any(time.day == 13 for time in times) and all(time.day == 13 or time.weekday() == 4 for time in times)
    assert all(1 <= (later - earlier).days <= 7 for earlier, later in pairwise(times))


@pytest.mark.parametrize(
    ("cron", "zone", "refusal"),
    [
        ("30 2 * * 7", "Europe/Bratislava", "lost or doubled"),
        ("30 1 * 11 *", "America/New_York", "lost or doubled"),
        ("@daily", "America/Havana", "lost or doubled"),
        ("0 0 3 * * *", "UTC", "has 6 fields"),
        ("30 2 * * 1-5", "Europe/Bratislava", None),
        ("0 3 * * *", "Europe/Bratislava", None),
        ("30 * * * *", "Europe/Bratislava", None),
    ],
)
async def test_a_line_that_temporal_would_read_otherwise_is_refused(sklo, cron, zone, refusal):
    with pytest.raises(SkloError, match=refusal) if refusal else nullcontext():
        assert await times_of(sklo, cron, zone)
    assert not await schedules.find(sklo.runs.client, sklo.id)
