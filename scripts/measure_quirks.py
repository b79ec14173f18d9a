"""Score the odd pictures that real editors save, and print their table of docs/judge-trust.md.

The pictures are made by tools/quirks.py, which lies beside the folder of calibration sets.
"""

import subprocess
import sys

from calibration import arguments, print_table, score_set

if __name__ == "__main__":
    args = arguments(__doc__).parse_args()
    made = args.runs / "quirks-set"
    maker = args.calibration.parent / "tools/quirks.py"
    subprocess.run([sys.executable, maker, args.calibration / "constructed", made], check=True)
    scored = [row for row in score_set(made, args.runs / "quirks").rows if row.status == "scored"]
    table = []
    for group in ("idle", "spill", "right"):
        rows = [row for row in scored if row.method.startswith(group)]
        counts = (sum(bool(row.applied) for row in rows), sum(bool(row.clean) for row in rows))
        table.append([f"`{group}`", *(f"{count} of {len(rows)}" for count in counts)])
    print_table(["Outputs", "Judged applied", "Clean success"], table)
