"""How often the intervals of the tables and of `editval compare` hold the truth, on an edit list's own structure.

    python benchmarks/interval_coverage.py EDITS.json [--trials 400] [--seed 0]

Each trial draws every photo anew. A method's chance of success on a photo comes from a beta distribution with a known
mean, and holds for all of that photo's edits, whatever their type. Half of the photos are as hard for one method as
for the other. `correlation` is that between two edits of one photo.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import betaincinv

from editval.benchmarks.editval.nested_list import read_edit_list
from editval.model.edits import Edit
from editval.stats.intervals import ALPHA, YES_OR_NO, Estimate, Part, difference, interval, spreads
from editval.vocabulary.edit_types import EDIT_TYPES, PUBLISHED_TYPES

RATES = ((0.1, 0.1), (0.3, 0.5), (0.5, 0.5), (0.7, 0.3), (0.9, 0.8))
CORRELATIONS = (0.0, 0.2, 0.5)
TOGETHER = "all differences at once"


def holds(found: Estimate, truth: float) -> bool:
    return found.low <= truth <= found.high


def simulate(edits: Sequence[Edit], trials: int, seed: int = 0) -> dict[tuple[str, str], list[float]]:
    """For each row of the table and "score", "difference" or "unclustered": the coverage in every scenario."""
    random = np.random.default_rng(seed)
    photo = np.unique([edit.image_id for edit in edits], return_inverse=True)[1]
    of_type = {t: found for t in EDIT_TYPES if (found := [i for i, edit in enumerate(edits) if edit.edit_type == t])}
    rows = {name: [found] for name, found in of_type.items()} | {"mean of all types": list(of_type.values())}
    if of_type.keys() >= set(PUBLISHED_TYPES):
        rows["average of six types"] = [of_type[name] for name in PUBLISHED_TYPES]

    def outcomes(rate: float, correlation: float, ease: np.ndarray) -> np.ndarray:
        chance = np.full(ease.shape, rate)
        if correlation:
            chance = betaincinv(rate * (1 / correlation - 1), (1 - rate) * (1 / correlation - 1), ease)
        return (random.random((trials, len(edits))) < chance[:, photo]).astype(float)

    coverage = defaultdict(list)
    for (rate, rival), correlation in product(RATES, CORRELATIONS):
        ease, other, shared = random.random((3, trials, photo.max() + 1))
        first = outcomes(rate, correlation, ease)
        gaps = first - outcomes(rival, correlation, np.where(shared < 0.5, ease, other))
        together = np.full(trials, True)
        for name, parts in rows.items():
            for kind, clusters in (("score", photo), ("unclustered", np.arange(len(edits)))):
                found = spreads([Part(first[:, part], clusters[part]) for part in parts], 1)
                coverage[name, kind].append(np.mean([holds(interval(own, YES_OR_NO), rate) for own in found]))
            found = spreads([Part(gaps[:, part], photo[part]) for part in parts], 2)
            coverage[name, "difference"].append(
                np.mean([holds(difference(own, YES_OR_NO), rate - rival) for own in found])
            )
            together &= [holds(difference(own, YES_OR_NO, ALPHA / len(rows)), rate - rival) for own in found]
        coverage[TOGETHER, "difference"].append(together.mean())
    return dict(coverage)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("edits", type=Path)
    parser.add_argument("--trials", type=int, default=400, help="for each scenario")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    coverage = simulate(read_edit_list(options.edits), options.trials, options.seed)
    print(f"Coverage: mean (lowest) of {len(RATES) * len(CORRELATIONS)} scenarios, {options.trials} trials each\n")
    print("| | Score | Paired difference | Score, if edits were taken as independent |\n|---|---|---|---|")
    for name in dict.fromkeys(name for name, _ in coverage):
        found = [coverage.get((name, kind)) for kind in ("score", "difference", "unclustered")]
        print(f"| {name} | " + " | ".join(f"{np.mean(c):.1%} ({min(c):.1%})" if c else "" for c in found) + " |")


if __name__ == "__main__":
    main()
