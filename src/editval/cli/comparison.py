"""The terminal tables of `editval compare`."""

from editval.cli.console import stdout
from editval.cli.tables import Json, print_heading, print_table, printable
from editval.vocabulary.edit_types import EDIT_TYPES


def print_comparison(comparison: Json) -> None:
    console = stdout()
    print_heading(console, comparison)
    unvalidated = comparison["protocol"]["unvalidated_types"]
    measure = "clean success" if comparison["measure"] == "clean" else "edits applied"
    conclusions, marked = [], False
    too_small: dict[str, str] = {}
    for pair in comparison["pairs"]:
        first, second, found = pair["first"], pair["second"], pair["differences"]
        rows = [
            [_label(scope, gap) + "*" * (scope in unvalidated), _gap(gap), _verdict(gap)]
            for scope, gap in found.items()
        ]
        marked |= any(scope in unvalidated for scope in found)
        print_table(console, f"{first} minus {second}: {measure}", ["", "Difference [interval]", "Verdict"], rows)
        if not pair["same_edits"]:
            console.print("These two cover different edits, and are compared on those that both have.")
        too_small |= {scope: gap["words"] for scope, gap in found.items() if gap["verdict"] == "too_few_photos"}
        for scope, gap in list(found.items())[:1]:
            conclusions.append(f"{first} and {second}, {_label(scope, gap).lower()}: {gap['words']}.")
    console.print()
    for line in conclusions + [f"{scope}: {words}." for scope, words in too_small.items() if scope in EDIT_TYPES]:
        console.print(printable(line))
    console.print()
    console.print(
        f"Intervals are clustered by photo and corrected for {comparison['comparisons']} comparisons: all hold "
        "together at 95%. Methods that cannot be separated may still differ, by as much as their interval allows."
    )
    if marked:
        console.print("* Unvalidated: too few labelled examples to check the judge on this type.")


def _label(scope: str, gap: Json) -> str:
    if scope == "overall":
        return f"Mean of {len(gap['types'])} types" if "types" in gap else "Mean of shared types"
    return "Average of six types" if scope == "average" else scope


def _gap(gap: Json) -> str:
    return f"{gap['difference']:+.2f} [{gap['low']:+.2f}, {gap['high']:+.2f}]" if "difference" in gap else "-"


def _verdict(gap: Json) -> str:
    """Short enough for one line at 80 columns."""
    if gap["verdict"] == "not_separated":
        return f"{gap['n']} edits cannot separate them"
    if gap["verdict"] == "too_few_photos":
        return f"too few photos to tell ({gap['photos']})"
    return str(gap["words"]).removeprefix("not compared: ")
