"""The third of `modern`'s photos that no rule, threshold or weight of the judge was chosen on."""

import random
from collections.abc import Iterable

SEED = 11


def set_aside(photos: Iterable[str]) -> set[str]:
    names = sorted(set(photos))
    return set(random.Random(SEED).sample(names, round(len(names) / 3)))
