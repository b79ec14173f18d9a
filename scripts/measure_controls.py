"""Score the five controls over a sample of each set's edits, and print their table of docs/judge-trust.md."""

from calibration import arguments, print_table, score_set

from editval.editors.controls import CONTROLS

SAMPLE = {"constructed": 40, "rated": 25, "regenerated": 10, "modern": 25}

if __name__ == "__main__":
    args = arguments(__doc__).parse_args()
    runs = [
        score_set(args.calibration / name, args.runs / f"{name}-controls", [], controls=True, limit=limit)
        for name, limit in SAMPLE.items()
    ]
    table = []
    for control in CONTROLS:
        rows = [row for run in runs for row in run.rows if row.method == control and row.status == "scored"]
        counts = (sum(bool(row.applied) for row in rows), sum(bool(row.clean) for row in rows))
        table.append([f"`{control}`", *(f"{count} of {len(rows)}" for count in counts)])
    print_table(["Control", "Judged applied", "Clean success"], table)
