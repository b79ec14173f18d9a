"""How often the intervals of every kind of measure hold the truth, on one category and on averages of small ones.

    python benchmarks/continuous_coverage.py [--trials 1000] [--seed 0]

An edit's value is a quantile of its measure's distribution. On the normal scale, two edits of one photo have a
correlation of 0.3, categories differ in how hard they are, and a second method is a little worse.
"""

import argparse
from collections.abc import Callable, Iterable

import numpy as np
from scipy.special import ndtr, ndtri

from editval.stats.intervals import YES_OR_NO, Part, Scale, difference, interval, spreads

#: The number of categories, of photos in each, and the most edits that a photo has.
DESIGNS = ((1, 8, 4), (1, 30, 4), (1, 100, 4), (3, 2, 1), (3, 4, 1), (9, 2, 1), (9, 5, 1))
CORRELATION = 0.3
#: On the normal scale: how much worse the second method is, and how far the hardest category is from the middle.
HANDICAP, HARDEST = 0.3, 0.8
KEPT, GRADE = Scale((0, 1), (0, 1)), Scale((0, 10), (0, 10))
#: Each measure's scale, and its value at a quantile.
MEASURES: dict[str, tuple[Scale, Callable[[np.ndarray], np.ndarray]]] = {
    "Yes or no, a third yes": (YES_OR_NO, lambda q: (q > 2 / 3) * 1.0),
    "Kept, spread around 0.8": (KEPT, lambda q: q**0.25),
    "Kept, within a hair of 1": (KEPT, lambda q: 1 - 0.01 * (1 - q) ** 3),
    "Kept, 1 but for a tenth that are ruined": (KEPT, lambda q: np.minimum(q * 10, 1) ** 2),
    "Similarity, around 0.9": (Scale((-1, 1), (0, 1)), lambda q: q ** (1 / 9)),
    "Grade, 0 for a fifth and else 5 to 10": (GRADE, lambda q: np.where(q < 0.2, 0, np.round(3.75 + 6.25 * q))),
    "Bounded metric, skewed like L1": (Scale((0, 1)), lambda q: 1 - (1 - q) ** (1 / 20)),
    "Unbounded metric, normal like PSNR": (Scale(), lambda q: 22 + 4 * ndtri(q)),
    "Unbounded metric, log-normal": (Scale(), lambda q: np.exp(ndtri(q))),
}
Design = tuple[int, int, int]


def simulate(trials: int, seed: int = 0, designs: Iterable[Design] = DESIGNS) -> dict[tuple[str, Design], np.ndarray]:
    """For each measure and design: the coverage of a mean, and of a paired difference."""
    random = np.random.default_rng(seed)
    grid = ndtri((np.arange(20_000) + 0.5) / 20_000)
    coverage = {}
    for categories, photos, most in designs:
        ease = np.linspace(-HARDEST, HARDEST, categories)[:, None] * (categories > 1)
        photo = np.arange(categories * photos).repeat(most).reshape(categories, -1)
        for name, (scale, value_at) in MEASURES.items():
            truth, rival = (value_at(ndtr(grid + ease - handicap)).mean() for handicap in (0, HANDICAP))
            of_photo = random.normal(size=(2, trials, categories * photos))[..., photo]
            normal = CORRELATION**0.5 * of_photo + (1 - CORRELATION) ** 0.5 * random.normal(size=of_photo.shape) + ease
            first, second = value_at(ndtr(normal[0])), value_at(ndtr(normal[1] - HANDICAP))
            sizes = random.integers(1, most + 1, (trials, categories * photos))[:, photo]
            first[np.arange(photos * most) % most >= sizes] = np.nan
            means, gaps = (
                spreads([Part(values[:, n], photo[n]) for n in range(categories)], span)
                for values, span in ((first, scale.jump), (first - second, 2 * scale.jump))
            )
            found = [(interval(mean, scale), difference(gap, scale)) for mean, gap in zip(means, gaps, strict=True)]
            hits = [(mean.low <= truth <= mean.high, gap.low <= truth - rival <= gap.high) for mean, gap in found]
            coverage[name, (categories, photos, most)] = np.mean(hits, axis=0)
    return coverage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=1000, help="for each measure and design")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    coverage = simulate(options.trials, options.seed)
    print(f"Coverage in percent of a mean (and of a paired difference), {options.trials} trials each\n")
    print("| Categories x photos | " + " | ".join(f"{a} x {b}" for a, b, _ in DESIGNS) + " |")
    print("|---" * (len(DESIGNS) + 1) + "|")
    for name in MEASURES:
        print(f"| {name} | " + " | ".join("{:.0f} ({:.0f})".format(*100 * coverage[name, d]) for d in DESIGNS) + " |")


if __name__ == "__main__":
    main()
