"""Fit the standard judge's weights, and measure its agreement with the labels by cross-validation.

Writes the judge's fitted.json, and prints the tables of docs/judge.md. The cross-validated verdicts are also
written as runs (RUNS/<set>-cv) for `editval validate`.
"""

import json
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from calibration import SETS, arguments, interval, photo_groups, print_table, score_set
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from editval.api.validate import agreement_tables, match_labels
from editval.judges.local import Observation
from editval.judges.standard import rules
from editval.judges.standard.judge import Standard
from editval.model.records import ScoreRow
from editval.stats.summary import summarise
from editval.store.runs import write_run
from editval.support.fingerprint import digest_json
from editval.vocabulary.edit_types import EDIT_TYPES, PUBLISHED_TYPES

FITTED = Path(__file__).parents[1] / "src/editval/judges/standard/fitted.json"
FOLDS = 10
EVIDENCE = {
    "content": ("gain", "lead", "lead_gain", "heading", "paint"),
    "property": ("lead", "heading"),
    "removal": ("gain", "drop"),
}


class Example(NamedTuple):
    set_name: str
    photo: str
    row: ScoreRow
    applied: bool

    @property
    def fold(self) -> int:
        return int(digest_json(self.photo), 16) % FOLDS


def fit(examples: list[Example]) -> dict[str, dict[str, float]]:
    """A logistic regression per group of types, on the examples that no rule of geometry already rejects.

    Applied and failed examples of each set weigh the same, which puts the threshold at the best balanced accuracy.
    """
    open_cases = [e for e in examples if all(c.log_odds > 0 for c in rules.conditions(e.row.edit, e.row.evidence, {}))]
    counts = Counter((e.set_name, e.applied) for e in examples)
    weights = {}
    for group, names in EVIDENCE.items():
        own = [e for e in open_cases if rules.group_of(e.row.edit_type) == group]
        values = [[e.row.evidence.get(name, 0.0) for name in names] for e in own]
        scaler = StandardScaler(with_mean=False).fit(values)
        importance = [len(examples) / len(counts) / counts[e.set_name, e.applied] for e in own]
        model = LogisticRegression().fit(scaler.transform(values), [e.applied for e in own], importance)
        found = (*(model.coef_[0] / scaler.scale_), model.intercept_[0])
        weights[group] = {name: round(float(value), 4) for name, value in zip((*names, "bias"), found, strict=True)}
    return weights


def cross_validate(examples: list[Example]) -> list[Example]:
    """Each example, judged with weights that were fitted without its photo."""
    judges = [Standard({"weights": fit([e for e in examples if e.fold != fold])}) for fold in range(FOLDS)]
    judged = []
    for example in examples:
        verdict = judges[example.fold].decide(example.row.edit, Observation(example.row.evidence))
        changes = asdict(verdict) | {"clean": verdict.applied and verdict.preserved}
        judged.append(example._replace(row=example.row.model_copy(update=changes)))
    return judged


def measure(examples: list[Example]) -> dict[str, Any]:
    return agreement_tables([(e.row, e.applied) for e in examples], {e.row.image_id: e.photo for e in examples})


def print_tables(judged: list[Example], legacy: list[Example]) -> None:
    def by_set(examples: list[Example]) -> list[dict[str, Any]]:
        parts = [[e for e in examples if e.set_name == name] for name in SETS]
        parts.insert(2, [e for e in examples if e.row.method == "dalle2"])
        return [measure(part)["all"] for part in parts]

    now, six, then = map(by_set, (judged, [e for e in judged if e.row.edit_type in PUBLISHED_TYPES], legacy))
    lines = [
        ("Applied / failed examples", [f"{m['applied']} / {m['failed']}" for m in now]),
        ("**Balanced accuracy**", [interval(m["balanced_accuracy"], 3) for m in now]),
        *((name, [interval(m[name.lower()]) for m in now]) for name in ("Accepted", "Rejected", "AUC", "Kappa")),
        ("Balanced accuracy, six published types", [interval(m["balanced_accuracy"]) for m in six]),
        ("The same for the 2023 rules", [interval(m["balanced_accuracy"]) for m in then]),
    ]
    print_table(["", "constructed", "rated", "rated, `dalle2` only", "regenerated"], [[k, *v] for k, v in lines])
    types, old_types = measure(judged)["types"], measure(legacy)["types"]
    rows = []
    for name in EDIT_TYPES:
        m = types.get(name, {"applied": 0, "failed": 0})
        figures = (m.get("balanced_accuracy"), m.get("auc"), old_types.get(name, {}).get("balanced_accuracy"))
        title = f"`{name}`" + ("" if m.get("validated") else " (unvalidated)")
        rows.append([title, f"{m['applied']} / {m['failed']}", *map(interval, figures)])
    print_table(["Type", "Applied / failed", "Balanced accuracy", "AUC", "2023 rules"], rows)


def main() -> None:
    args = arguments(__doc__).parse_args()
    runs, examples = {}, {"standard": [], "2023": []}
    for name in SETS:
        for protocol, found in examples.items():
            run = score_set(args.calibration / name, args.runs / f"{name}-{protocol}", protocol=protocol)
            photos = photo_groups(run)
            labelled, _ = match_labels(run.rows, args.calibration / name / "labels.csv")
            found += [Example(name, photos[row.image_id], row, applied) for row, applied in labelled]
            runs[name, protocol] = run
    judged = cross_validate(examples["standard"])
    for name in SETS:
        run = replace(
            runs[name, "standard"], path=args.runs / f"{name}-cv", rows=[e.row for e in judged if e.set_name == name]
        )
        write_run(run, summarise(run.manifest, run.rows))
    types = measure(judged)["types"]
    unvalidated = [name for name in EDIT_TYPES if not types.get(name, {}).get("validated")]
    FITTED.write_text(
        json.dumps({"weights": fit(examples["standard"]), "unvalidated_types": unvalidated}, indent=1) + "\n"
    )
    print_tables(judged, examples["2023"])


if __name__ == "__main__":
    main()
