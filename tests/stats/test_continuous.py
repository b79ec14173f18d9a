import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from editval.stats.intervals import Part, Scale, difference, mean_interval, spread, spreads

KEPT = Scale((0, 1), (0, 1))
SIMULATION = Path(__file__).parents[2] / "benchmarks" / "continuous_coverage.py"


def interval(values, scale=KEPT):
    return mean_interval(values, range(len(values)), scale)


def test_a_perfect_mean_and_a_nearly_perfect_one_get_nearly_the_same_interval():
    assert interval([1] * 8)[:3] == pytest.approx((1, 8 / 9, 1))
    for nearly in ([0.995] * 8, [1] * 7 + [0.96], [0.99, 1] * 4):
        assert interval(nearly).low == pytest.approx(8 / 9, abs=0.01)


@given(st.lists(st.sampled_from([0, 1, 0.5, 0.97]), min_size=2, max_size=12), st.sampled_from([KEPT, Scale((0, 1))]))
def test_a_tiny_change_of_one_value_changes_the_interval_little(values, scale):
    found, nudged = interval(values, scale), interval([abs(values[0] - 1e-9), *values[1:]], scale)
    assert 0 <= found.low <= found.value <= found.high <= 1
    assert nudged[:3] == pytest.approx(found[:3], abs=1e-3)


def test_an_unbounded_metric_gets_students_interval():
    values = np.random.default_rng(0).normal(25, 4, 12)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert interval(values, Scale())[1:3] == pytest.approx(expected, abs=2e-3)
    assert difference(spread([(values, range(12))], 0), Scale())[1:3] == pytest.approx(expected, abs=2e-3)


def test_a_bounded_metric_far_from_its_bounds_gets_about_students_interval():
    values = np.random.default_rng(1).normal(0.27, 0.03, 30)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert interval(values, Scale((-1, 1)))[1:3] == pytest.approx(expected, abs=2e-4)


def test_one_photo_says_nothing_of_others():
    assert interval([0.3])[1:3] == (0, 1)
    assert interval([31.0], Scale()).as_json() == {"score": 31, "low": None, "high": None, "n": 1, "photos": 1}


@pytest.mark.parametrize("design", [(1, 12, 4), (3, 2, 1), (3, 4, 1)])
def test_intervals_cover(design):
    found = runpy.run_path(str(SIMULATION))["simulate"](300, designs=[design])
    assert min(found.pop(("Unbounded metric, log-normal", design))) >= 0.78  # the known weak case, which the docs give
    coverage = np.array(list(found.values()))
    assert coverage.min() >= 0.9
    assert (coverage.mean(axis=0) >= 0.94).all()


@pytest.mark.parametrize("seed", range(5))
def test_many_lines_at_once_have_the_spread_of_each_alone(seed):
    random = np.random.default_rng(seed)
    parts = []
    for edits, photos in ((15, 6), (4, 1), (9, 9)):
        values = random.choice([0, 1, 0.25, np.nan], (3, edits))
        values[:, 0] = 1
        parts.append(Part(values, random.integers(0, photos, edits) * 2))
    for line, found in enumerate(spreads(parts, 2)):
        own = [(part.values[line], part.photos) for part in parts]
        assert found == pytest.approx(
            spread([(values[~np.isnan(values)], of[~np.isnan(values)]) for values, of in own], 2)
        )
