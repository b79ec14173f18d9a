"""The terminal tables of `editval study results`."""

from collections.abc import Iterator
from typing import Any

from rich.console import Console

from editval.cli.console import stdout
from editval.cli.tables import print_table, printable
from editval.model.human import QUESTIONS
from editval.model.records import Grouping
from editval.support.names import plural

Json = dict[str, Any]


def print_results(summary: Json) -> None:
    console = stdout()
    ranked_by, grouping = summary["ranked_by"], Grouping.model_validate(summary["grouping"])
    titles = {average.key: average.title for average in grouping.averages}
    titles["overall"] = f"Mean of all {plural(grouping.noun)}"
    for method, cells in summary["methods"].items():
        averages = {label: cell for key, label in titles.items() if (cell := summary["standings"][method][key])}
        rows = [
            [name, _interval(cell), str(cell["n"]), *(_interval(cell[q.key], "mean", 1) for q in QUESTIONS)]
            for name, cell in (cells | averages).items()
        ]
        title = f"{method}: share of items applied, and mean answers from 0 to 3 [95% interval]"
        print_table(
            console, title, [_heading(grouping), "Score", "n", *(question.title for question in QUESTIONS)], rows
        )
    rows = [
        [str(row["rank"] or "-"), method, _interval(row[ranked_by]), str((row[ranked_by] or {"n": "-"})["n"])]
        for method, row in summary["standings"].items()
    ]
    print_table(console, f"Human leaderboard: {titles[ranked_by].lower()}", ["#", "Method", "Score", "n"], rows)
    if "agreement" in summary:
        _judge(console, summary, grouping)
    rows = [
        [r["name"], str(r["ratings"]), f"{r['checks_failed']} of {r['checks']}", _number(r["median_seconds"], 1), why]
        for r in summary["raters"]
        if (why := " and ".join(r["flags"]))
    ]
    if rows:
        print_table(console, "Flagged raters", ["Rater", "Items", "Checks failed", "Median seconds", "Why"], rows)
    console.print()
    for note in _notes(summary):
        console.print(printable(note), soft_wrap=True)


def _heading(grouping: Grouping) -> str:
    return "Edit type" if grouping.noun == "type" else "Category"


def _number(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def _interval(cell: Json | None, key: str = "score", digits: int = 2) -> str:
    if cell is None or cell[key] is None:
        return "-"
    return f"{cell[key]:.{digits}f} [{cell['low']:.{digits}f}, {cell['high']:.{digits}f}]"


def _judge(console: Console, summary: Json, grouping: Grouping) -> None:
    agreement = summary["agreement"]
    rows = [
        [
            name,
            _interval(cell, "accuracy"),
            _number(cell["kappa"]),
            *(str(count) for count in (cell["n"], cell["applied_by"]["judge_only"], cell["applied_by"]["people_only"])),
        ]
        for name, cell in (agreement["types"] | {"All items": agreement["items"]}).items()
    ]
    header = [_heading(grouping), "Agreement", "Kappa", "n", "Judge only", "People only"]
    print_table(console, 'People and the judge on "applied", by item (tied items left out)', header, rows)
    ranking = agreement["ranking"]
    rows = [
        [method, _number(s["people"]), _number(s["judge"]), str(s["n"])] for method, s in ranking["methods"].items()
    ]
    title = f"Their ranking of the methods, on the same items: Kendall's tau {_number(ranking['kendall_tau'])}"
    if len(rows) > 1:
        print_table(console, title, ["Method", "People", "Judge", "n"], rows)
    tables = {"over all outputs": summary["corrected"]}
    for average in grouping.averages:
        tables[average.title.lower()] = {m: cell and cell[average.key] for m, cell in summary["corrected"].items()}
    for title, cells in tables.items():
        rows = [
            [method, _interval(c), _interval(c["people_alone"]), _number(c["judge"]), f"{c['n']} of {c['outputs']}"]
            for method, c in cells.items()
            if c
        ]
        if rows:
            header = ["Method", "Corrected", "People alone", "Judge alone", "Rated"]
            print_table(console, f"Human-corrected score: {title}", header, rows)


def _notes(summary: Json) -> Iterator[str]:
    if (done := summary["progress"]) and done["ratings"] < done["needed"]:
        yield f"The study is not finished: it has {done['ratings']} of its {done['needed']} ratings."
    for method, cells in summary["methods"].items():
        if missing := sum(cell["missing"] for cell in cells.values()):
            yield f"{method}: no usable image for {missing} of its items, counted as failures."
        if unrated := sum(cell["unrated"] for cell in cells.values()):
            yield f"{method}: no rating that counts for {unrated} of its items, left out of n."
    for method, cell in summary.get("corrected", {}).items():
        if cell and cell["unrated_types"]:
            yield f"{method}: the corrected score leaves out {', '.join(cell['unrated_types'])}, which nobody rated."
    alphas = ", ".join(f"{q.title.lower()} {_number(summary['alpha'][q.key])}" for q in QUESTIONS)
    yield f"Krippendorff's alpha (ordinal): {alphas}."
    exclusion = summary["exclusion"]
    fate = "left out" if exclusion["applied"] else "counted all the same"
    yield f"{exclusion['rule']} Flagged: {exclusion['flagged']} of {exclusion['raters']} raters, {fate}."
