"""How often the Scorer's reward prefers the better of two outputs of one edit, in the `modern` calibration set.

One output is better when its label is at least as high on both q1 (applied) and q3 (rest kept), and a whole point
higher on one of them. Equal rewards count as half right. Prints the figure of docs/judge-trust.md.
"""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from calibration import arguments, score_instructions

import editval
from editval.scoring.judgement import reward
from editval.stats.intervals import mean_interval


class Output(NamedTuple):
    photo: str
    q1: float
    q3: float
    reward: float


def is_better(a: Output, b: Output) -> bool:
    return min(a.q1 - b.q1, a.q3 - b.q3) >= 0 and max(a.q1 - b.q1, a.q3 - b.q3) >= 1


def outputs_by_edit(run: editval.Run, labels: Path) -> Iterator[list[Output]]:
    rewards = {(row.method, row.id): reward(row) for row in run.rows if row.status == "scored"}
    by_edit = defaultdict(list)
    with labels.open(encoding="utf-8", newline="") as file:
        for label in csv.DictReader(file):
            earned = rewards.get((label["method"], label["id"]))
            if earned is not None and label["q1"] and label["q3"]:
                by_edit[label["id"]].append(Output(label["photo"], float(label["q1"]), float(label["q3"]), earned))
    yield from by_edit.values()


def print_share(title: str, edits: list[list[Output]], better: Callable[[Output, Output], bool]) -> None:
    pairs = [(a, b) for outputs in edits for a, b in permutations(outputs, 2) if better(a, b)]
    right = [0.5 if a.reward == b.reward else float(a.reward > b.reward) for a, b in pairs]
    found = mean_interval(right, [a.photo for a, _ in pairs]).as_json()
    print(f"| {title} | {len(pairs)} | {found['score']:.2f} [{found['low']:.2f}, {found['high']:.2f}] |")


def main() -> None:
    args = arguments(__doc__).parse_args()
    run = score_instructions(args.calibration / "modern", args.runs / "modern-text")
    edits = list(outputs_by_edit(run, args.calibration / "modern/labels.csv"))
    print("| The better output | Pairs | The reward prefers it |\n|---|---|---|")
    print_share("is a point better on one scale, and no worse on the other", edits, is_better)
    print_share("has the higher sum of the two", edits, lambda a, b: a.q1 + a.q3 > b.q1 + b.q3)


if __name__ == "__main__":
    main()
