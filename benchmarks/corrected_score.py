"""How often the human-corrected score's interval holds the truth, and how wide it is beside people's alone.

    python benchmarks/corrected_score.py [--trials 2000] [--seed 0]

Each trial makes a new benchmark with the official list's numbers of edits a type, on 91 photos, and has people rate a
few edits of each type. Photos and types differ in difficulty, and the judge's errors go by photo and by type too.
"""

import argparse
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from editval.stats.corrected import Output, corrected_score, expected_width

EDITS_BY_TYPE = (90, 26, 32, 91, 50, 14, 95, 62, 56, 51, 33, 32, 14)
PHOTOS = 91
#: The share of the variance of an edit's difficulty, and of the judge's luck, that its photo accounts for.
PHOTO_SHARE = 0.3
#: The share that is a variant's own, where there are several.
VARIANT_SHARE = 0.1

TYPES = np.repeat(np.arange(len(EDITS_BY_TYPE)), EDITS_BY_TYPE)
#: Large types are the easy ones, so that a mean that ignores the sampling by type is too low.
EASE = 0.6 * (np.array(EDITS_BY_TYPE) - np.mean(EDITS_BY_TYPE)) / np.std(EDITS_BY_TYPE)


class Scenario(NamedTuple):
    name: str
    #: People's score on a type of middling ease.
    level: float
    #: How often the judge passes a failed edit, and fails an applied one.
    false_passes: float
    false_fails: float
    per_type: int = 8
    missing: float = 0.0
    #: Outputs of each edit. Those of one edit mostly succeed or fail together, and all are rated or none.
    variants: int = 1


SCENARIOS = (
    Scenario("Good judge", 0.5, 0.08, 0.08),
    Scenario("Lenient judge", 0.35, 0.35, 0.03),
    Scenario("Harsh judge", 0.6, 0.03, 0.35),
    Scenario("Nearly perfect judge", 0.5, 0.02, 0.005),
    Scenario("Useless judge", 0.4, 0.6, 0.4),
    Scenario("Weak method", 0.03, 0.1, 0.2),
    Scenario("A fifth of outputs missing", 0.5, 0.15, 0.08, missing=0.2),
    Scenario("Good judge, 2 a type", 0.5, 0.08, 0.08, per_type=2),
    Scenario("Five variants, 2 a type", 0.5, 0.2, 0.2, per_type=2, variants=5),
)


class Outcome(NamedTuple):
    rated: float
    judge_bias: float
    bias: float
    #: Of people's score on all such photos, and on the 646 edits at hand.
    coverage: float
    coverage_of_these: float
    width: float
    people_coverage: float
    people_width: float
    wider: int
    #: The width that `study create --run` would have foretold, in the first trial.
    forecast: float


def simulate(scenario: Scenario, trials: int, seed: int) -> Outcome:
    rng = np.random.default_rng(seed)
    types = np.tile(TYPES, scenario.variants)
    thresholds = (ndtri(scenario.level) + EASE)[types]
    truth = float(ndtr(thresholds).mean()) * (1 - scenario.missing)
    records = []
    for _ in range(trials):
        photos = rng.integers(PHOTOS, size=len(TYPES))
        difficulty, luck = np.sqrt(PHOTO_SHARE) * rng.normal(size=(2, PHOTOS))[:, photos] + np.sqrt(
            1 - PHOTO_SHARE
        ) * rng.normal(size=(2, len(TYPES)))
        if scenario.variants > 1:
            shared, own = np.tile([difficulty, luck], scenario.variants), rng.normal(size=(2, len(types)))
            difficulty, luck = np.sqrt(1 - VARIANT_SHARE) * shared + np.sqrt(VARIANT_SHARE) * own
        missing = rng.random(len(types)) < scenario.missing
        people = (difficulty < thresholds) & ~missing
        error_rate = np.where(people, scenario.false_fails, scenario.false_passes) * (0.7 + 0.3 * (types % 3))
        judge = (people ^ (ndtr(luck) < error_rate)) & ~missing
        rated = np.zeros(len(TYPES), dtype=bool)
        for edit_type in range(len(EDITS_BY_TYPE)):
            rated[rng.choice(np.flatnonzero(edit_type == TYPES), scenario.per_type, replace=False)] = True
        photos, rated = np.tile(photos, scenario.variants), np.tile(rated, scenario.variants)
        rows = zip(*(column.tolist() for column in (types, photos, judge, people, rated, missing)), strict=True)
        outputs = [
            Output(str(t), photo, float(j), float(p) if seen else None, gone) for t, photo, j, p, seen, gone in rows
        ]
        found, alone, _ = corrected_score(outputs)
        if not records:
            edits = {str(edit_type): count for edit_type, count in enumerate(EDITS_BY_TYPE)}
            unrated = [output._replace(human=None) for output in outputs]
            forecast = expected_width(unrated, dict.fromkeys(edits, scenario.per_type), edits)
        records.append(
            (
                found.n,
                judge.mean() - people.mean(),
                found.value - truth,
                found.low <= truth <= found.high,
                found.low <= people.mean() <= found.high,
                found.high - found.low,
                alone.low <= truth <= alone.high,
                alone.high - alone.low,
            )
        )
    return Outcome(
        *map(fmean, zip(*records, strict=True)),
        wider=sum(record[5] > record[7] for record in records),
        forecast=forecast,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    header = "Scenario | Rated | Judge's bias | Corrected bias | Coverage | Of these 646 | Width | Forecast"
    print(f"| {header} | People alone: coverage | Width | Trials wider |\n{'|---' * 11}|")
    for scenario in SCENARIOS:
        o = simulate(scenario, options.trials, options.seed)
        print(
            f"| {scenario.name} | {o.rated:.0f} | {o.judge_bias:+.3f} | {o.bias:+.3f} | {o.coverage:.1%} | "
            f"{o.coverage_of_these:.1%} | {o.width:.3f} | {o.forecast:.3f} | "
            f"{o.people_coverage:.1%} | {o.people_width:.3f} | {o.wider} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
