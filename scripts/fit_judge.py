"""Fit the standard judge's weights, and measure its agreement with the labels.

Writes the judge's fitted.json, and prints the tables of docs/judge-trust.md. Every output is judged with weights
that were fitted without its photo.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from calibration import (
    INSTRUCTIONS,
    SETS,
    arguments,
    interval,
    modern_labels,
    photo_groups,
    print_table,
    score_instructions,
    score_set,
)
from fitting import Example, fit_calibration, fit_weights, weights_by_fold

from editval.api.validate import match_labels
from editval.judges.local import Observation
from editval.judges.standard.families import FAMILIES
from editval.judges.standard.judge import Fitted, Standard
from editval.judges.standard.understanding import understand
from editval.model.verdicts import Verdict
from editval.stats.agreement import agreement, calibration

FITTED = Path(__file__).parents[1] / "src/editval/judges/standard/fitted.json"
#: An editor's score is compared with the labels' when it has this many outputs.
FEWEST_OUTPUTS = 15


class Judged(NamedTuple):
    example: Example
    verdict: Verdict


def labelled_outputs(sets: Path, runs: Path) -> list[Example]:
    found = []
    for name, from_text in [*((name, False) for name in SETS), *((name, True) for name in INSTRUCTIONS)]:
        folder = sets / name
        run = score_instructions(folder, runs / f"{name}-text") if from_text else score_set(folder, runs / name)
        photos = photo_groups(run, folder)
        labelled, left_out = match_labels(run.rows, folder / "labels.csv")
        unjudged = sum(label["why"] == "unsupported" for label in left_out)
        print(f"{run.path.name}: {len(labelled)} of {len(labelled) + unjudged} labelled outputs are judged\n")
        found += [
            Example(name, photos[row.image_id], row.edit, Observation(row.evidence), applied, row.method, from_text)
            for row, applied in labelled
        ]
    return found


def fit_and_judge(examples: list[Example]) -> tuple[Fitted, list[Judged]]:
    by_fold = weights_by_fold(examples)
    # Constructed edits are easier than real ones, and would make the judge overconfident.
    slope = fit_calibration([e for e in examples if e.set_name != "constructed"], by_fold)
    judges = [Standard(Fitted(weights=weights, calibration=slope)) for weights in by_fold]
    judged = [Judged(e, judges[e.fold].guard(e.edit, e.seen, judges[e.fold].decide(e.edit, e.seen))) for e in examples]
    return Fitted(weights=fit_weights(examples), calibration=slope), judged


def measure(part: Sequence[Judged]) -> dict[str, Any]:
    scores = [j.verdict.confidence if j.verdict.applied else 1 - j.verdict.confidence for j in part]
    return agreement(
        [j.example.applied for j in part], [j.verdict.applied for j in part], scores, [j.example.photo for j in part]
    )


def parts_of(judged: list[Judged]) -> dict[str, list[Judged]]:
    """The rows of the main table. Without `from_text`, only the edits that have a class, a type and a target."""
    parts = {}
    for from_text, given in ((False, "typed"), (True, "instruction alone")):
        own = [j for j in judged if j.example.from_text == from_text and (from_text or j.example.edit.edit_type)]
        by_set = {name: [j for j in own if j.example.set_name == name] for name in SETS}
        by_set["rated, `dalle2` only"] = [j for j in own if j.example.method == "dalle2"]
        parts |= {f"{name} | {given}": part for name, part in by_set.items() if part}
    return parts


def print_agreement(parts: dict[str, list[Judged]]) -> None:
    rows = []
    for name, part in parts.items():
        found = measure(part)
        others = (f"{found[key]['score']:.2f}" for key in ("accepted", "rejected", "auc"))
        rows.append([name, f"{found['applied']} / {found['failed']}", interval(found["balanced_accuracy"], 3), *others])
    print_table(["Set | Given", "Applied / failed", "Balanced accuracy", "Accepted", "Rejected", "AUC"], rows)


def print_modern(parts: dict[str, list[Judged]], sets: Path) -> None:
    """Agreement on what is preserved, and the error in editors' scores."""
    labels, rows = modern_labels(sets), []
    for name, part in parts.items():
        if not name.startswith("modern"):
            continue
        known = [(j, label == "1") for j in part if (label := labels[j.example.method, j.example.edit.id]["preserved"])]
        verdicts, photos = [j.verdict.preservation.preserved for j, _ in known], [j.example.photo for j, _ in known]
        kept = agreement([truth for _, truth in known], verdicts, verdicts, photos)
        errors = defaultdict(list)
        for j in part:
            errors[j.example.method].append(j.verdict.applied - j.example.applied)
        large = [abs(fmean(own)) for own in errors.values() if len(own) >= FEWEST_OUTPUTS]
        rows.append([name, interval(kept["balanced_accuracy"], 3), f"{fmean(large):.3f}" if large else "-"])
    print_table(["Set | Given", "Preserved: balanced accuracy", "Mean error of an editor's score"], rows)


def print_confidence(parts: dict[str, list[Judged]]) -> None:
    rows = []
    for name in ("modern", "rated"):
        part = parts[f"{name} | instruction alone"]
        right = [j.verdict.applied == j.example.applied for j in part]
        for band in calibration([j.verdict.confidence for j in part], right, [j.example.photo for j in part]):
            rows.append([name, f"{band['from']} to {band['to']}", str(band["right"]["n"]), interval(band["right"])])
    print_table(["Set", "Confidence", "Verdicts", "Right"], rows)


def by_kind(judged: list[Judged]) -> dict[str, dict[str, Any]]:
    """Each output once, with its type where the set gives one."""
    kinds = defaultdict(list)
    for j in judged:
        if not j.example.from_text:
            kinds[understand(j.example.edit).requests[0].kind].append(j)
    return {kind: measure(kinds[kind]) for kind in FAMILIES if kinds[kind]}


def print_ablation(examples: list[Example]) -> None:
    """How many more cross-validated verdicts are wrong without each rule, and without each measurement."""

    def wrong(changed: list[Example]) -> int:
        by_fold = weights_by_fold(changed)
        return sum((e.log_odds(by_fold[e.fold]) > 0) != e.applied for e in changed)

    rules, baseline = sorted({rule for e in examples for rule in e.rules}), wrong(examples)
    rows = [[rule, f"{wrong([e.without(rule) for e in examples]) - baseline:+d}"] for rule in rules]
    print_table(["Switched off", f"Wrong verdicts, beside {baseline} of {len(examples)}"], rows)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--ablate", action="store_true", help="fit nothing, and switch each rule off in turn")
    args = parser.parse_args()
    examples = labelled_outputs(args.calibration, args.runs)
    if args.ablate:
        return print_ablation(examples)
    fitted, judged = fit_and_judge(examples)
    kinds = by_kind(judged)
    fitted.unvalidated_types = [name for name in FAMILIES if name not in kinds or not kinds[name]["validated"]]
    FITTED.write_text(fitted.model_dump_json(indent=1) + "\n")
    parts = parts_of(judged)
    print_agreement(parts)
    print_modern(parts, args.calibration)
    print_confidence(parts)
    rows = [[f"`{k}`", f"{m['applied']} / {m['failed']}", interval(m["balanced_accuracy"])] for k, m in kinds.items()]
    print_table(["Kind", "Applied / failed", "Balanced accuracy"], rows)


if __name__ == "__main__":
    main()
