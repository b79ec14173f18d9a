"""The tables of `editval validate`."""

from collections import defaultdict
from typing import Any

from rich import box
from rich.table import Table

from editval.cli import console
from editval.cli.layout import print_table, printable
from editval.stats.agreement import ENOUGH_EXAMPLES
from editval.support.events import log

_MEASURES = {
    "accepted": "Accepted",
    "rejected": "Rejected",
    "balanced_accuracy": "Balanced",
    "auc": "AUC",
    "kappa": "Kappa",
}


def print_agreement(result: dict[str, Any]) -> None:
    out = console.stdout()
    category = "Edit type" if result["noun"] == "type" else "Category"
    for heading, rows in ((category, result["types"] | {"all": result["all"]}), ("Method", result["methods"])):
        table = Table(heading, "Yes/no", *_MEASURES.values(), box=box.SIMPLE_HEAD, show_edge=False, padding=0)
        table.columns[0].no_wrap = True
        table.padding = (0, 0 if out.width < 100 else 1)
        for name, row in rows.items():
            mark = "*" if heading == category and not row["validated"] else ""
            table.add_row(
                printable(name) + mark, f"{row['applied']}/{row['failed']}", *(_cell(row[key]) for key in _MEASURES)
            )
        out.print(table, "")
    out.print("Yes/no: outputs labelled applied and failed. 95% intervals by photo.")
    if not all(row["validated"] for row in result["types"].values()):
        out.print(f"* unvalidated: fewer than {ENOUGH_EXAMPLES} applied or {ENOUGH_EXAMPLES} failed examples.")
    if result["judged"] < 1:
        out.print(f"The judge supports {result['judged']:.0%} of the labelled outputs; the figures are of those.")
    bands = [
        [
            f"{band['from']:.1f} to {band['to']:.1f}",
            str(band["right"]["n"]),
            f"{band['confidence']:.2f}",
            _cell(band["right"]),
        ]
        for band in result["calibration"]
    ]
    title = "Calibration: how often the judge is right, by its confidence"
    print_table(out, title, ["Confidence", "Verdicts", "Mean confidence", "Right"], bands)
    out.print(f"\nDisagreements, most confident first: {len(result['disagreements'])}")
    for row in result["disagreements"]:
        said = f"judged {'applied' if row['applied'] else 'failed'} ({row['confidence'] or 1:.2f})"
        out.print(printable(f"  {row['method']}/{row['file'] or row['id']}: {said}: {row['reason']}"), soft_wrap=True)
    lines = defaultdict(list)
    for label in result["left_out"]:
        lines[label["why"]].append(str(label["line"]))
    for why, numbers in lines.items():
        more = ", …" if len(numbers) > 8 else ""
        log.warning("%d labels are left out (%s): line %s%s", len(numbers), why, ", ".join(numbers[:8]), more)


def _cell(estimate: dict[str, float] | None) -> str:
    return "-" if estimate is None else f"{estimate['score']:.2f} [{estimate['low']:.2f},{estimate['high']:.2f}]"
