import pytest

from sklo import settings
from sklo.client import launch
from sklo.client.runs import NoSuchRun, checked_id
from sklo.errors import SkloError
from sklo.services.notices import Notices
from sklo.testing import turn
from tests.harness import until


async def test_a_run_is_found_by_its_id_a_prefix_or_last_and_listed_as_it_stands(sklo):
    runs, config = sklo.runs, settings.resolve(sklo.layer([turn("wait", signal="GO")]))
    stem, sklo.id = sklo.id, f'{sklo.id} it\'s "two"'
    other = await runs.start(config, f"{stem} one")
    await runs.start(config, sklo.id)

    async def listed():
        return [(item.id, item.waiting_for) for item in await runs.list()][:2] == [(sklo.id, "GO"), (other, "GO")]

    await until(listed)
    assert [(await runs.open(name)).trace.id for name in (sklo.id, f"{stem} o", "last")] == [sklo.id, other, sklo.id]
    with pytest.raises(SkloError, match="starts 2 ids"):
        await runs.open(stem)
    with pytest.raises(NoSuchRun, match=f"{stem} one"):
        await runs.open(f"{stem} onf")
    with pytest.raises(SkloError, match="already a run"):
        await runs.start(config, other)

    warnings = (await launch.get_ready(config, Notices())).warnings
    assert len(warnings) == 2 and all("uses the same work_dir" in warning for warning in warnings)
    await runs.client.get_workflow_handle(other).terminate()


@pytest.mark.parametrize("run_id", ["", " ", "last", "a\nb", "x" * 201])
def test_what_cant_be_an_id(run_id):
    with pytest.raises(SkloError, match="can't be a run's id"):
        checked_id(run_id)
