"""Fit the model that tells what kind of change a clause asks for, and print how well instructions are then read.

    fit_reader.py SHARED

It learns from the instructions in SHARED/benchmarks and SHARED/calibration, and from reader_examples.toml. A clause's
label is its list's category, narrowed by the kinds that the grammar allows.
Without a category it is the grammar's first choice.
"""

import json
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from editval.judges.standard.understanding import kinds
from editval.judges.standard.understanding.free_text import read_instruction
from editval.judges.standard.understanding.requests import EXTRA_KINDS, Refusal
from editval.model.arrays import Floats
from editval.support.fingerprint import digest_json
from editval.vision import sentences
from editval.vocabulary.edit_types import EDIT_TYPES

FOLDS = 5
#: The ridge penalty. A class's examples weigh more the fewer they are, by this power of their number.
PENALTY, BALANCING = 0.15, 0.5
CLASSES = sorted({*map(kinds.class_of, (*EDIT_TYPES, *EXTRA_KINDS)), kinds.OTHER})
_IMGEDIT = {
    "add": "object_addition",
    "remove": "object_removal",
    "replace": "object_replacement",
    "extract": "background",
    **{name: name for name in ("background", "style", "action")},
}
embed = cache(sentences.embed)


class Instruction(NamedTuple):
    source: str
    text: str
    #: The kinds that fit its category, if it has one.
    fitting: frozenset[str] = frozenset()

    @property
    def fold(self) -> int:
        return int(digest_json(self.text.lower().strip(". ")), 16) % FOLDS


def instructions(shared: Path) -> Iterator[Instruction]:
    def rows(name: str) -> list[dict[str, str]]:
        return [json.loads(line) for line in (shared / name).read_text(encoding="utf-8").splitlines()]

    for row in rows("benchmarks/instructions.jsonl"):
        yield Instruction("GEdit and REDEdit", row["instruction"], frozenset(row["kinds"]))
    for row in json.loads((shared / "benchmarks/imgedit_basic_edit.json").read_bytes()).values():
        yield Instruction("ImgEdit", row["prompt"], frozenset(_IMGEDIT.get(row["edit_type"], "").split()))
    for line in (shared / "benchmarks/magicbrush_train_instructions.txt").read_text(encoding="utf-8").splitlines():
        yield Instruction("MagicBrush", line)
    for row in rows("calibration/rated/instructions.jsonl") + rows("calibration/modern/edits.jsonl"):
        yield Instruction("calibration sets", row["instruction"])


def labelled_clauses(instruction: Instruction) -> list[tuple[str, set[str]]]:
    clauses: list[tuple[str, list[str]]] = []

    def note(clause: str, allowed: list[str]) -> str:
        clauses.append((clause, list(map(kinds.class_of, allowed))))
        return allowed[0]

    try:
        read_instruction(instruction.text, note)
    except Refusal:
        return []
    if len(clauses) > 1 or not instruction.fitting:
        return [(clause, {allowed[0]}) for clause, allowed in clauses]
    fitting = set(map(kinds.class_of, instruction.fitting))
    return [(clause, fitting.intersection(allowed) or fitting) for clause, allowed in clauses]


def own_examples() -> list[tuple[str, set[str]]]:
    written = tomllib.loads(Path(__file__).with_name("reader_examples.toml").read_text(encoding="utf-8"))
    return [(" ".join(clause.split()), {kind}) for kind, clauses in written.items() for clause in clauses.split(";")]


def fit(examples: list[tuple[str, set[str]]]) -> Floats:
    """Maximises the probability of each clause's set of classes. Returns a row of weights for each class."""
    x = np.array([np.append(embed(clause), 1) for clause, _ in examples], np.float32)
    allowed = np.array([[name in label for name in CLASSES] for _, label in examples])
    shares = allowed / allowed.sum(axis=1, keepdims=True)
    importance = shares @ (shares.sum(axis=0) ** -BALANCING)
    importance /= importance.mean()

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(len(CLASSES), -1)
        logits = (x @ weights.T.astype(np.float32)).astype(float)
        inside = np.where(allowed, logits, -np.inf)
        cost = importance @ (special.logsumexp(logits, axis=1) - special.logsumexp(inside, axis=1))
        errors = importance[:, None] * (special.softmax(logits, axis=1) - special.softmax(inside, axis=1))
        return cost + PENALTY * (flat @ flat) / 2, (errors.T.astype(np.float32) @ x).ravel() + PENALTY * flat

    best = optimize.minimize(loss, np.zeros(len(CLASSES) * x.shape[1]), jac=True, method="L-BFGS-B", tol=1e-6)
    return np.asarray(best.x.reshape(len(CLASSES), -1).round(2))


def outcome(instruction: Instruction, weights: Floats) -> str:
    def choose(clause: str, allowed: list[str]) -> str:
        probability = special.softmax(weights @ np.append(embed(clause), 1))
        return kinds.likeliest(allowed, dict(zip(CLASSES, probability, strict=True)))

    try:
        found = {kinds.class_of(request.kind) for request in read_instruction(instruction.text, choose)}
    except Refusal:
        return "refused"
    return (
        "unlabelled"
        if not instruction.fitting
        else "right"
        if found & set(map(kinds.class_of, instruction.fitting))
        else "wrong"
    )


def main() -> None:
    everything = list(instructions(Path(sys.argv[1])))
    clauses = {each: labelled_clauses(each) for each in everything}
    counts: dict[str, Counter[str]] = {each.source: Counter() for each in everything}
    for fold in range(FOLDS):
        weights = fit(own_examples() + [pair for each in clauses if each.fold != fold for pair in clauses[each]])
        for each in everything:
            if each.fold == fold:
                counts[each.source][outcome(each, weights)] += 1
    weights = fit(own_examples() + [pair for pairs in clauses.values() for pair in pairs])
    lines = (
        f'"{name}": {json.dumps(row.tolist(), separators=(",", ":"))}'
        for name, row in zip(CLASSES, weights, strict=True)
    )
    Path(kinds.__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    columns = ("right", "wrong", "unlabelled", "refused")
    print(f"Readings, with the model cross-validated in {FOLDS} folds\n")
    print("| Instructions | Number | Right | Wrong | Read, with no label | Refused |\n|---|---|---|---|---|---|")
    for source, count in counts.items():
        print(
            f"| {source} | {count.total()} | " + " | ".join(f"{count[c] / count.total():.1%}" for c in columns) + " |"
        )


if __name__ == "__main__":
    main()
