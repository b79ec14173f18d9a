import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from editval.stats.corrected import Output, corrected_score

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "corrected_score.py"))


@pytest.mark.parametrize("scenario", SIMULATION["SCENARIOS"], ids=lambda s: s.name)
def test_it_covers_without_bias_and_is_no_wider_than_people_alone(scenario):
    outcome = SIMULATION["simulate"](scenario, trials=250, seed=1)
    assert outcome.coverage >= 0.91  # 95% less three standard errors of 250 trials
    assert abs(outcome.bias) < 0.015
    assert outcome.wider == 0
    assert 0.55 < outcome.width / outcome.forecast < 1.35
    if scenario.name == "Good judge":
        assert outcome.width < 0.8 * outcome.people_width


def test_types_weigh_by_their_size_and_not_by_their_sample():
    outputs = [Output("large", n, 0.5, 1.0 if n < 5 else None) for n in range(90)]
    outputs += [Output("small", n, 0.5, 0.0 if n < 5 else None) for n in range(10)]
    assert corrected_score(outputs).corrected.value == pytest.approx(0.9)
    assert corrected_score(outputs, equal_categories=True).corrected.value == pytest.approx(0.5)


def test_it_matches_the_regression_estimator_on_a_large_simple_sample():
    rng = np.random.default_rng(0)
    people = (rng.random(20_000) < 0.4).astype(float)
    judge = np.where(rng.random(20_000) < 0.75, people, 1.0)
    found = corrected_score([Output("t", n, judge[n], people[n] if n < 2000 else None) for n in range(20_000)])
    slope, intercept = np.polyfit(judge[:2000], people[:2000], 1)
    residuals = people[:2000] - slope * judge[:2000]
    error = np.sqrt(residuals.var() / 2000 + (people.var() - residuals.var()) / 20_000)
    assert found.judge_weight == pytest.approx(slope, abs=0.02)
    assert found.corrected.value == pytest.approx(intercept + slope * judge.mean(), abs=0.001)
    assert found.corrected.high - found.corrected.low == pytest.approx(2 * 1.96 * error, rel=0.03)


def test_missing_outputs_are_failures_whether_or_not_they_were_drawn():
    outputs = [Output("t", n, 1.0, 1.0 if n < 4 else None, missing=n >= 15) for n in range(20)]
    assert corrected_score(outputs).corrected.value == pytest.approx(0.75)


HUMAN = st.sampled_from([None, 0.0, 0.5, 1.0])


@given(st.lists(st.builds(Output, st.sampled_from("ab"), st.integers(0, 5), st.floats(0, 1), HUMAN, st.booleans())))
def test_any_sample_gives_a_proper_interval(outputs):
    found, alone, weight = corrected_score([*outputs, Output("a", 0, 1.0, 1.0)])
    assert 0 <= found.low <= found.value <= found.high <= 1
    assert 0 < found.high - found.low <= alone.high - alone.low
    assert 0 <= weight <= 1
