"""Score the five controls over each calibration set's edit list, and print their table of docs/judge-trust.md."""

from calibration import SETS, arguments, print_table, score_set

from editval.editors.controls import CONTROLS

if __name__ == "__main__":
    args = arguments(__doc__).parse_args()
    runs = [score_set(args.calibration / name, args.runs / f"{name}-controls", [], controls=True) for name in SETS]
    table = []
    for control in CONTROLS:
        rows = [row for run in runs for row in run.rows if row.method == control and row.status == "scored"]
        counts = (sum(bool(row.applied) for row in rows), sum(bool(row.clean) for row in rows))
        table.append([f"`{control}`", *(f"{count} of {len(rows)}" for count in counts)])
    print_table(["Control", "Judged applied", "Clean success"], table)
