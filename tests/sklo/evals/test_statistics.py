import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklo.evals.statistics import mean, rate


def width(found):
    return found.high - found.low


@pytest.mark.parametrize(("count", "low", "high"), [(0, 0, 0.2775), (6, 0.3127, 0.8318), (10, 0.7225, 1)])
def test_one_run_a_task_gives_wilsons_interval(count, low, high):
    found = rate([(n < count, 1) for n in range(10)])

    assert (found.low, found.high) == (low, high)


def test_repeats_narrow_the_interval_only_as_far_as_they_differ():
    once, agreeing, mixed = (rate(groups * 5) for groups in ([(1, 1), (0, 1)], [(4, 4), (0, 4)], [(3, 4), (1, 4)]))

    assert width(once) == width(agreeing) > width(mixed)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1).filter(lambda pairs: any(map(sum, pairs))))
def test_an_interval_holds_its_rate(pairs):
    found = rate([(hits, hits + misses) for hits, misses in pairs])

    assert 0 <= found.low <= found.rate <= found.high <= 1


def test_no_sample_gives_no_figure():
    assert (rate([(0, 0)]).rate, mean([[]]).mean, mean([[3.0]]).low) == (None, None, None)


def test_a_means_interval_is_near_the_normal_one_and_always_the_same():
    groups = [[float(n)] for n in range(100)]
    found = mean(groups)

    assert (found.mean, found.low, found.high) == pytest.approx((49.5, 43.8, 55.2), abs=0.6)
    assert found == mean(groups)
