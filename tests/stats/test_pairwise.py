import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import log_expit

from editval.model.human import Compared, Exclusion, SideBySide, StudyRatings
from editval.stats.pairwise import Vote, bradley_terry, pairwise_summary

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "pairwise_study.py"))
VOTES = st.builds(
    Vote,
    st.sampled_from("ab"),
    st.sampled_from("cd"),
    st.sampled_from([0, 0.5, 1]),
    st.sampled_from("123"),
    st.just(""),
)


def votes_of(first, second, *values):
    return [Vote(first, second, value, f"{first}{second}{n}", "") for n, value in enumerate(values)]


def test_strengths_are_the_likeliest_with_a_tie_as_half_a_win():
    votes = votes_of("a", "b", 1, 1, 0.5, 0) + votes_of("a", "c", 1, 1, 1, 0) + votes_of("b", "c", 1, 0.5, 0, 1, 1)

    def surprise(strengths):
        gaps = [(strengths["abc".index(v.first)] - strengths["abc".index(v.second)], v.value) for v in votes]
        return -sum(won * log_expit(gap) + (1 - won) * log_expit(-gap) for gap, won in gaps)

    best = minimize(surprise, np.zeros(3)).x
    assert [own.strength for own in bradley_terry("abc", votes)] == pytest.approx(best - best.mean(), abs=1e-4)


def test_a_clean_sweep_is_ranked_and_methods_that_never_met_are_not():
    sweep = votes_of("a", "b", *[1] * 300) + votes_of("b", "c", *[1] * 300) + votes_of("c", "d", *[1] * 300)
    assert [own.method for own in bradley_terry("dcba", sweep)] == list("abcd")
    assert bradley_terry("abcd", votes_of("a", "b", 1, 0) + votes_of("c", "d", 1, 0)) == []


@settings(max_examples=40, deadline=None)
@given(st.lists(VOTES, min_size=4, max_size=30))
def test_any_votes_give_finite_intervals_with_width(votes):
    assert all(-math.inf < own.low < own.strength < own.high < math.inf for own in bradley_terry("abcd", votes))


def test_raters_who_always_say_left_lean_left_and_favour_no_method():
    comparisons = [
        Compared(id=str(n), image_id=str(n), first="a", second="b", swapped=n % 2, answers=[(0,), (0,)])
        for n in range(12)
    ]
    exclusion = Exclusion(rule="", applied=False, raters=2, flagged=2)
    ratings = StudyRatings(questions=[SideBySide()], exclusion=exclusion, items=[], comparisons=comparisons)
    (found,) = pairwise_summary(ratings).questions
    assert (found.pairs[0].win_rate, found.side_bias.left_share, found.side_bias.low > 0.5) == (0.5, 1, True)


def test_the_intervals_cover_and_the_promised_lead_is_found():
    rates, _, strengths, _ = SIMULATION["coverage"](SIMULATION["SCENARIOS"][3], trials=150, seed=1)
    assert 0.91 < min(rates, strengths) <= max(rates, strengths) < 0.995
    assert 0.73 < SIMULATION["power"](30, 1, 3, trials=300, seed=1)[1] < 0.9
