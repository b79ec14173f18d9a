"""How often the intervals of preservation, grades and metrics hold the truth.

    python benchmarks/continuous_coverage.py [--trials 1000] [--seed 0]

Each trial draws photos with one to four edits each. An edit's value is a quantile of its measure's distribution, and
two edits of one photo have a correlation of 0.3 on the normal scale. A second method is a little worse.
"""

import argparse
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import betaincinv, ndtr, ndtri

from editval.stats.continuous import Scale, continuous_difference, continuous_interval
from editval.stats.intervals import spread

PHOTOS = (8, 30, 100)
CORRELATION = 0.3
#: How much worse the second method is, on the normal scale.
HANDICAP = 0.3
KEPT, GRADE = Scale((0, 1), (0, 1)), Scale((0, 10), (0, 10))
#: Each measure's scale, and its value at a quantile.
MEASURES: dict[str, tuple[Scale, Callable[[np.ndarray], np.ndarray]]] = {
    "Kept, spread around 0.8": (KEPT, lambda q: betaincinv(4, 1, q)),
    "Kept, within a hair of 1": (KEPT, lambda q: 1 - 0.01 * (1 - q) ** 3),
    "Kept, 1 but for a tenth that are ruined": (KEPT, lambda q: np.minimum(q * 10, 1) ** 2),
    "Similarity, around 0.9": (Scale((-1, 1), (0, 1)), lambda q: betaincinv(9, 1, q)),
    "Grade, 0 for a fifth and else 5 to 10": (GRADE, lambda q: np.where(q < 0.2, 0, np.round(3.75 + 6.25 * q))),
    "Bounded metric, skewed like L1": (Scale((0, 1)), lambda q: betaincinv(2, 30, q)),
    "Unbounded metric, normal like PSNR": (Scale(), lambda q: 22 + 4 * ndtri(q)),
    "Unbounded metric, log-normal": (Scale(), lambda q: np.exp(ndtri(q))),
}


def simulate(trials: int, seed: int = 0, sizes: Sequence[int] = PHOTOS) -> dict[tuple[str, int], tuple[float, float]]:
    """For each measure and number of photos: the coverage of a mean, and of a paired difference."""
    random = np.random.default_rng(seed)
    grid = ndtri((np.arange(20_000) + 0.5) / 20_000)
    coverage = {}
    for name, (scale, value_at) in MEASURES.items():
        truth, rival = (value_at(ndtr(grid - handicap)).mean() for handicap in (0, HANDICAP))
        for photos in sizes:
            means = differences = 0
            for _ in range(trials):
                photo = np.repeat(np.arange(photos), random.integers(1, 5, photos))
                of_photo, of_edit = random.normal(size=(2, photos))[:, photo], random.normal(size=(2, len(photo)))
                normal = CORRELATION**0.5 * of_photo + (1 - CORRELATION) ** 0.5 * of_edit
                first, second = value_at(ndtr(normal[0])), value_at(ndtr(normal[1] - HANDICAP))
                mean = continuous_interval([(first.tolist(), photo.tolist())], scale)
                gap = continuous_difference(spread([((first - second).tolist(), photo.tolist())], 0), scale)
                means += mean.low <= truth <= mean.high
                differences += gap.low <= truth - rival <= gap.high
            coverage[name, photos] = (means / trials, differences / trials)
    return coverage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=1000, help="for each measure and number of photos")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    coverage = simulate(options.trials, options.seed)
    print(f"Coverage of a mean (and of a paired difference), {options.trials} trials each\n")
    print("| | " + " | ".join(f"{photos} photos" for photos in PHOTOS) + " |\n|---" + "|---" * len(PHOTOS) + "|")
    for name in MEASURES:
        print(f"| {name} | " + " | ".join("{:.1%} ({:.1%})".format(*coverage[name, n]) for n in PHOTOS) + " |")


if __name__ == "__main__":
    main()
