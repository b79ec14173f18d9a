"""What `editval study create` and `editval study results` print."""

import shlex
from collections.abc import Iterator
from typing import Any

from rich.console import Console

from editval.cli.console import stdout
from editval.cli.layout import print_table, printable
from editval.model.human import QUESTIONS, Exclusion
from editval.model.records import Grouping
from editval.support.names import counted, plural

Json = dict[str, Any]


def print_created(made: Json) -> None:
    minutes, folder = made["estimated_seconds"] / 60, shlex.quote(made["study"])
    time = f"{minutes / 60:.1f} hours" if minutes > 90 else f"{max(round(minutes), 1)} min"
    methods = printable(", ".join(made["methods"]))
    print(f"{made['study']}: {made['edits']} of {made['population']} edits (seed {made['seed']}) for {methods}")
    print(f"Items: {made['items']}, and {made['checks']} attention checks. Raters an item: {made['raters_per_item']}.")
    print(f"Estimated rating time: {time} in all, for {made['ratings']} ratings at {made['seconds_per_rating']} s each")
    if len(made["methods"]) > 1:
        print("Names, sizes and formats are hidden from raters. A method's own look, such as a watermark, cannot be.")
    if "expected_width" in made:
        rows = [[name, f"{width:.2f}", f"± {width / 2:.2f}"] for name, width in made["expected_width"].items()]
        agreement = f"{made['assumed_agreement']:.0%}"
        title = f"Expected 95% interval of the corrected score, if people agree with up to {agreement} of verdicts"
        print_table(stdout(), title, ["Method", "Width", "About"], rows)
    print(f"\nTo host it yourself:    editval study serve --study {folder}")
    print(f"For a crowd platform:   editval study export --study {folder} --base-url URL")
    print(f"Once it is rated:       editval study results --study {folder}")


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
    print_raters(console, summary["raters"])
    console.print()
    for note in _notes(summary):
        console.print(printable(note), soft_wrap=True)


def print_raters(console: Console, raters: list[Json]) -> None:
    """Those who are flagged, or on whom the owner has decided."""
    rows = [
        [
            rater["name"],
            str(rater["ratings"]),
            f"{rater['checks_failed']} of {rater['checks']}",
            _number(rater["median_seconds"], 1),
            " and ".join(rater["flags"]) or "-",
            ("counted" if rater["counted"] else "left out") + ("" if rater["overruled"] is None else " by the owner"),
        ]
        for rater in raters
        if rater["flags"] or rater["overruled"] is not None
    ]
    if rows:
        header = ["Rater", "Items", "Checks failed", "Median seconds", "Flag", "Answers"]
        print_table(console, "Flagged raters, and the owner's decisions", header, rows)


def _heading(grouping: Grouping) -> str:
    return "Edit type" if grouping.noun == "type" else "Category"


def _number(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def _interval(cell: Json | None, key: str = "score", digits: int = 2) -> str:
    if cell is None or cell[key] is None:
        return "-"
    mark = "*" if cell.get("provisional") else ""
    return f"{cell[key]:.{digits}f} [{cell['low']:.{digits}f}, {cell['high']:.{digits}f}]{mark}"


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
    if summary["provisional"]:
        yield "* Provisional: some of its items still lack raters."
    for method, cells in summary["methods"].items():
        if missing := sum(cell["missing"] for cell in cells.values()):
            yield f"{method}: no usable image for {missing} of its items, counted as failures."
        if unrated := sum(cell["unrated"] for cell in cells.values()):
            yield f"{method}: no rating that counts for {unrated} of its items, left out of n."
    for method, cell in summary.get("corrected", {}).items():
        if cell and cell["unrated_types"]:
            yield f"{method}: the corrected score leaves out {', '.join(cell['unrated_types'])}, which nobody rated."
        if cell and cell["borrowed_types"]:
            yield f"{method}: nobody has rated {', '.join(cell['borrowed_types'])} yet; the other ratings stand in."
    alphas = ", ".join(f"{q.title.lower()} {_number(summary['alpha'][q.key])}" for q in QUESTIONS)
    yield f"Krippendorff's alpha (ordinal): {alphas}."
    exclusion = Exclusion.model_validate(summary["exclusion"])
    fate = "left out" if exclusion.applied else "counted all the same"
    yield f"{exclusion.rule} Flagged: {exclusion.flagged} of {counted(exclusion.raters, 'rater')}, {fate}."
    if exclusion.overruling:
        yield f"{exclusion.overruling} So the answers of {counted(exclusion.counted, 'rater')} count."
