import runpy
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from made_up_runs import edit_list
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from editval.benchmarks.editval.nested_list import read_edit_list
from editval.stats.intervals import (
    ALPHA,
    YES_OR_NO,
    Scale,
    average_interval,
    difference,
    mean_interval,
    photos_needed,
    spread,
)

SIMULATION = Path(__file__).parents[2] / "benchmarks" / "interval_coverage.py"
pairs = st.lists(st.tuples(st.sampled_from([0, 1, 0.5, 1 / 3]), st.integers(0, 8)), min_size=1, max_size=40)


def difference_interval(samples, alpha=ALPHA):
    return difference(spread(samples, 2), YES_OR_NO, alpha)


def test_variance_is_the_cluster_robust_one_for_photos_of_equal_size():
    photos = np.repeat(np.arange(12), 4)
    values = np.random.default_rng(0).random(48) / 2 + photos / 30
    fit = sm.OLS(values, np.ones(48)).fit(cov_type="cluster", cov_kwds={"groups": photos})
    assert spread([(values, photos)], 1).variance == pytest.approx(fit.bse[0] ** 2)


@pytest.mark.parametrize("successes", [0, 3, 150, 400])
def test_one_edit_a_photo_gives_wilsons_interval(successes):
    found = mean_interval([1] * successes + [0] * (400 - successes), range(400))
    assert (found.low, found.high) == pytest.approx(proportion_confint(successes, 400, method="wilson"), abs=1e-3)


def test_agrees_with_a_bootstrap_of_photos():
    random = np.random.default_rng(1)
    sizes = random.integers(1, 9, 150)
    wins = random.binomial(sizes, random.beta(1, 1.5, 150))
    drawn = random.integers(0, 150, (4000, 150))
    expected = np.quantile(wins[drawn].sum(1) / sizes[drawn].sum(1), [0.025, 0.975])
    values = [int(edit < won) for won, size in zip(wins, sizes, strict=True) for edit in range(size)]
    found = mean_interval(values, np.repeat(np.arange(150), sizes))
    assert (found.low, found.high) == pytest.approx(expected, abs=0.006)


@given(pairs)
def test_an_interval_holds_its_mean_within_the_bounds_and_has_width(data):
    values, photos = zip(*data, strict=True)
    found = mean_interval(values, photos)
    assert found.value == pytest.approx(np.mean(values))
    assert 0 <= found.low <= found.value <= found.high <= 1
    assert found.high - found.low > 0.005
    assert (found.n, found.photos) == (len(data), len(set(photos)))


@given(pairs)
def test_order_and_repeating_every_edit_change_nothing(data):
    found = mean_interval(*zip(*data, strict=True))
    assert mean_interval(*zip(*reversed(data), strict=True)) == found
    assert mean_interval(*zip(*data * 3, strict=True))[:3] == pytest.approx(found[:3])


def test_all_failures_count_photos_not_edits():
    found = mean_interval([0] * 14, [photo // 2 for photo in range(14)])
    assert found.low == 0
    assert found.high == pytest.approx(stats.beta.ppf(0.975, 1, 7), abs=0.03)  # the exact bound for 0 of 7


def test_graded_values_get_about_the_t_interval():
    values = np.random.default_rng(2).normal(0.8, 0.03, 60)
    found = mean_interval(values, range(60))
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(), abs=1e-3)


@pytest.mark.parametrize("scale", [YES_OR_NO, Scale((0, 1), (0, 1)), Scale()])
def test_small_categories_that_each_agree_do_not_make_their_average_sure(scale):
    values = [[1, 1], [0, 0], [0, 0, 0]]
    found = average_interval(
        [(own, [(number, n) for n in range(len(own))]) for number, own in enumerate(values)], scale
    )
    pooled = mean_interval([1, 1, 0, 0, 0, 0, 0], range(7), scale)
    assert found.value == pytest.approx(1 / 3)
    assert found.high - found.low == pytest.approx(pooled.high - pooled.low, rel=0.15)


def test_a_sample_of_one_photo_widens_an_average_by_its_weight():
    many = ([0, 1] * 100, range(200))
    alone, found = mean_interval(*many), average_interval([many, ([1], ["other"])], weights=[200, 1])
    assert found.value == pytest.approx(101 / 201)
    assert found.high - found.low == pytest.approx(alone.high - alone.low, rel=0.01)


def test_an_average_weighs_samples_equally_and_knows_when_they_share_photos():
    assert average_interval([([1] * 90, range(90)), ([0] * 10, range(10))]).value == 0.5
    values = [0, 1] * 20
    shared = average_interval([(values, range(40))] * 2)
    apart = average_interval([(values, range(40)), (values, range(40, 80))])
    assert shared[:3] == pytest.approx(mean_interval(values, range(40))[:3])
    assert apart.high - apart.low < 0.75 * (shared.high - shared.low)


def test_no_values_is_an_error():
    with pytest.raises(ValueError, match="at least one"):
        mean_interval([], [])


def test_differences_get_about_the_paired_t_interval():
    gaps = np.random.default_rng(3).choice([-1, 0, 1], 300, p=[0.1, 0.6, 0.3])
    found = difference_interval([(gaps, range(300))], 0.01)
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(gaps, 0).confidence_interval(0.99), abs=2e-3)


@pytest.mark.parametrize("alpha", [0.05, 0.004])
def test_a_sweep_separates_only_where_the_sign_test_can(alpha):
    for photos in range(1, 14):
        possible = stats.binomtest(photos, photos).pvalue <= alpha
        assert (photos >= photos_needed(alpha)) == possible
        assert (difference_interval([([1] * photos * 5, list(range(photos)) * 5)], alpha).low > 0) == possible


def test_methods_that_always_agree_are_not_called_equal():
    found = difference_interval([([0] * 14, range(14))])
    assert found.value == 0
    assert found.high == -found.low > 0.1


def _mean_coverage(edits, trials):
    coverage = runpy.run_path(str(SIMULATION))["simulate"](edits, trials, seed=0)
    return {key: np.mean(scenarios) for key, scenarios in coverage.items()}


def test_intervals_cover_where_unclustered_ones_do_not():
    coverage = _mean_coverage(edit_list(["size"], 20, 6) + edit_list(["alter_parts"], 7, 2), trials=60)
    assert 0.93 <= coverage["size", "score"] <= 0.98
    assert 0.93 <= coverage["size", "difference"] <= 0.99
    assert coverage["alter_parts", "score"] >= 0.94
    assert coverage["all differences at once", "difference"] >= 0.95
    assert coverage["size", "unclustered"] < 0.88


def test_intervals_cover_on_the_official_list(shared):
    coverage = _mean_coverage(read_edit_list(shared / "editval" / "object.json"), trials=15)
    for kind in ("score", "difference"):
        found = [share for (_, of), share in coverage.items() if of == kind]
        assert min(found) > 0.91
        assert 0.94 < np.mean(found) < 0.985
