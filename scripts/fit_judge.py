"""Fit the standard judge's weights, and measure its agreement with the labels.

Writes the judge's fitted.json, and prints the tables of docs/judge-trust.md. The photos of `modern` that are put aside
are never fitted on. Every other output is judged with weights that were fitted without its photo.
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
    photos_aside,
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
from editval.vocabulary.edit_types import EDIT_TYPES

FITTED = Path(__file__).parents[1] / "src/editval/judges/standard/fitted.json"
#: An editor's score is compared with the labels' when it has this many outputs.
FEWEST_OUTPUTS = 15


class Labelled(NamedTuple):
    example: Example
    method: str
    from_text: bool
    aside: bool


class Judged(NamedTuple):
    example: Example
    method: str
    from_text: bool
    aside: bool
    verdict: Verdict
    preserved: bool


def labelled_outputs(sets: Path, runs: Path) -> list[Labelled]:
    found, aside = [], photos_aside(sets)
    for name, from_text in [*((name, False) for name in SETS), *((name, True) for name in INSTRUCTIONS)]:
        folder = sets / name
        run = score_instructions(folder, runs / f"{name}-text") if from_text else score_set(folder, runs / name)
        photos = photo_groups(run, folder)
        labelled, left_out = match_labels(run.rows, folder / "labels.csv")
        unjudged = sum(label["why"] == "unsupported" for label in left_out)
        print(f"{run.path.name}: {len(labelled)} of {len(labelled) + unjudged} labelled outputs are judged\n")
        for row, applied in labelled:
            example = Example(name, photos[row.image_id], row.edit, Observation(row.evidence), applied)
            found.append(Labelled(example, row.method, from_text, name == "modern" and example.photo in aside))
    return found


def fit_and_judge(labelled: list[Labelled]) -> tuple[Fitted, list[Judged]]:
    examples = [one.example for one in labelled if not one.aside]
    by_fold = weights_by_fold(examples)
    # Constructed edits are easier than real ones, and would make the judge overconfident.
    slope = fit_calibration([e for e in examples if e.set_name != "constructed"], by_fold)
    final = Fitted(weights=fit_weights(examples), calibration=slope)
    judged = []
    for one in labelled:
        judge = Standard(final if one.aside else Fitted(weights=by_fold[one.example.fold], calibration=slope))
        verdict = judge.decide(one.example.edit, one.example.seen)
        judged.append(
            Judged(*one, verdict, judge.guard(one.example.edit, one.example.seen, verdict).preservation.preserved)
        )
    return final, judged


def measure(part: Sequence[Judged]) -> dict[str, Any]:
    scores = [j.verdict.confidence if j.verdict.applied else 1 - j.verdict.confidence for j in part]
    return agreement(
        [j.example.applied for j in part], [j.verdict.applied for j in part], scores, [j.example.photo for j in part]
    )


def parts_of(judged: list[Judged]) -> dict[str, list[Judged]]:
    """The rows of the main table. Without `from_text`, only the edits that have a class, a type and a target."""
    parts = {}
    for from_text, given in ((False, "typed"), (True, "instruction alone")):
        own = [j for j in judged if j.from_text == from_text and (from_text or j.example.edit.edit_type)]
        by_set = {name: [j for j in own if j.example.set_name == name] for name in SETS}
        rows = {
            "modern, photos put aside": [j for j in own if j.aside],
            "modern, other photos": [j for j in by_set["modern"] if not j.aside],
            "modern, all": by_set.pop("modern"),
            "rated, `dalle2` only": [j for j in own if j.method == "dalle2"],
            **by_set,
        }
        parts |= {f"{name} | {given}": part for name, part in rows.items() if part}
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
        known = [(j, label == "1") for j in part if (label := labels[j.method, j.example.edit.id]["preserved"])]
        verdicts, photos = [j.preserved for j, _ in known], [j.example.photo for j, _ in known]
        kept = agreement([truth for _, truth in known], verdicts, verdicts, photos)
        errors = defaultdict(list)
        for j in part:
            errors[j.method].append(j.verdict.applied - j.example.applied)
        large = [abs(fmean(own)) for own in errors.values() if len(own) >= FEWEST_OUTPUTS]
        rows.append([name, interval(kept["balanced_accuracy"], 3), f"{fmean(large):.3f}" if large else "-"])
    print_table(["Set | Given", "Preserved: balanced accuracy", "Mean error of an editor's score"], rows)


def print_confidence(parts: dict[str, list[Judged]]) -> None:
    rows = []
    for name in ("modern, photos put aside", "modern, other photos", "rated"):
        part = parts[f"{name} | instruction alone"]
        right = [j.verdict.applied == j.example.applied for j in part]
        for band in calibration([j.verdict.confidence for j in part], right, [j.example.photo for j in part]):
            rows.append([name, f"{band['from']} to {band['to']}", str(band["right"]["n"]), interval(band["right"])])
    print_table(["Set", "Confidence", "Verdicts", "Right"], rows)


def by_kind(judged: list[Judged]) -> dict[str, dict[str, Any]]:
    """Each output once, with its type where the set gives one."""
    kinds = defaultdict(list)
    for j in judged:
        if not j.from_text:
            kinds[understand(j.example.edit).requests[0].kind].append(j)
    return {kind: measure(kinds[kind]) for kind in FAMILIES if kinds[kind]}


def main() -> None:
    args = arguments(__doc__).parse_args()
    fitted, judged = fit_and_judge(labelled_outputs(args.calibration, args.runs))
    kinds = by_kind(judged)
    fitted.unvalidated_types = [name for name in EDIT_TYPES if name not in kinds or not kinds[name]["validated"]]
    FITTED.write_text(fitted.model_dump_json(indent=1) + "\n")
    parts = parts_of(judged)
    print_agreement(parts)
    print_modern(parts, args.calibration)
    print_confidence(parts)
    rows = [[f"`{k}`", f"{m['applied']} / {m['failed']}", interval(m["balanced_accuracy"])] for k, m in kinds.items()]
    print_table(["Kind", "Applied / failed", "Balanced accuracy"], rows)


if __name__ == "__main__":
    main()
