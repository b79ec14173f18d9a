"""How often a pairwise study's intervals hold the truth, and how often it finds the lead that `create` says it can.

    python benchmarks/pairwise_study.py [--trials 2000] [--seed 0]

A method's quality on an output is its own level, plus its luck on the photo and on the edit. Each rater sees the gap
between two outputs through noise, leans a little to the left, and calls a small gap a tie.
"""

import argparse
from itertools import combinations
from typing import NamedTuple

import choix
import numpy as np

from editval.stats.intervals import mean_interval
from editval.stats.pairwise import ASSUMED_CORRELATION, Vote, bradley_terry, detectable_win_rate

PHOTO_LUCK, EDIT_LUCK, LEAN, TIE = 0.8, 0.6, 0.2, 0.5
#: The truth is what a study of this many photos finds.
ALL_PHOTOS = 100_000


class Scenario(NamedTuple):
    name: str
    levels: tuple[float, ...]
    photos: int
    edits_a_photo: int = 1
    raters: int = 3
    #: Only the first method against each of the others.
    against: bool = False

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return [pair for pair in combinations(range(len(self.levels)), 2) if pair[0] == 0 or not self.against]


SCENARIOS = (
    Scenario("Equal methods", (0, 0, 0), 30),
    Scenario("Unequal methods", (1, 0.5, 0), 30),
    Scenario("Few photos", (1, 0.5, 0), 10),
    Scenario("Five edits a photo", (1, 0.5, 0), 10, edits_a_photo=5),
    Scenario("One rater", (1, 0.5, 0), 60, raters=1),
    Scenario("One far ahead", (4, 0.5, 0), 20),
    Scenario("One against four", (1, 1, 0.5, 0, -1), 30, against=True),
)


def study(scenario: Scenario, photos: int, rng: np.random.Generator) -> np.ndarray:
    """The votes for the first of each pair, by pair, photo, edit and rater."""
    shape = (len(scenario.levels), photos, scenario.edits_a_photo, 1)
    quality = np.reshape(scenario.levels, (-1, 1, 1, 1)) + EDIT_LUCK * rng.normal(size=shape)
    quality += PHOTO_LUCK * rng.normal(size=(*shape[:2], 1, 1))
    gaps = np.array([quality[a] - quality[b] for a, b in scenario.pairs])
    seen = gaps + LEAN * rng.choice([-1, 1], gaps.shape) + rng.logistic(size=(*gaps.shape[:3], scenario.raters))
    return (1 + np.sign(seen) * (abs(seen) > TIE)) / 2


def coverage(scenario: Scenario, trials: int, seed: int) -> tuple[float, float, float, float]:
    """The coverage and the mean width of the win rates' intervals, and the same of the strengths'."""
    rng = np.random.default_rng(seed)
    true_rates = study(scenario, ALL_PHOTOS, rng).mean(axis=(1, 2, 3))
    wins = np.zeros((len(scenario.levels),) * 2)
    for (a, b), rate in zip(scenario.pairs, true_rates, strict=True):
        wins[a, b], wins[b, a] = rate, 1 - rate
    true_strengths, names = choix.ilsr_pairwise_dense(wins), list(map(str, range(len(wins))))
    photos = np.repeat(np.arange(scenario.photos), scenario.edits_a_photo * scenario.raters).astype(str).tolist()
    rates, strengths = [], []
    for _ in range(trials):
        votes = []
        for (a, b), own, truth in zip(scenario.pairs, study(scenario, scenario.photos, rng), true_rates, strict=True):
            found = mean_interval(own.ravel(), photos)
            rates.append((found.low <= truth <= found.high, found.high - found.low))
            votes += [Vote(names[a], names[b], v, photo, "") for v, photo in zip(own.ravel(), photos, strict=True)]
        for found in bradley_terry(names, votes):
            strengths.append((found.low <= true_strengths[int(found.method)] <= found.high, found.high - found.low))
    return (*np.mean(rates, axis=0), *np.mean(strengths, axis=0))


def power(photos: int, edits_a_photo: int, raters: int, trials: int, seed: int) -> tuple[float, float]:
    """The win rate that is said to be detectable, and how often it is found if the plan's assumptions hold."""
    rng, votes = np.random.default_rng(seed), edits_a_photo * raters
    rate = detectable_win_rate([edits_a_photo] * photos, raters)
    concentration = 1 / ASSUMED_CORRELATION - 1
    chances = rng.beta(rate * concentration, (1 - rate) * concentration, (trials, photos, 1))
    studies = rng.random((trials, photos, votes)) < chances
    return rate, np.mean([mean_interval(own.ravel(), np.repeat(range(photos), votes)).low > 0.5 for own in studies])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(f"| Scenario | Photos | Win rate: coverage | Width | Strength: coverage | Width |\n{'|---' * 6}|")
    for scenario in SCENARIOS:
        figures = coverage(scenario, options.trials, options.seed)
        print(
            "| {} | {} | {:.1%} | {:.2f} | {:.1%} | {:.2f} |".format(scenario.name, scenario.photos, *figures),
            flush=True,
        )
    print(f"\n| Photos | Edits a photo | Raters | Detectable win rate | Found |\n{'|---' * 5}|")
    for size in ((10, 1, 3), (30, 1, 3), (30, 4, 3), (100, 1, 1), (100, 1, 3), (400, 1, 3)):
        print(
            "| {} | {} | {} | {:.0%} | {:.0%} |".format(*size, *power(*size, options.trials, options.seed)), flush=True
        )


if __name__ == "__main__":
    main()
