"""The terminal tables of a run. Types go down the page and methods across it, as many at a time as fit."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from editval.cli.console import stdout
from editval.vocabulary.edit_types import PUBLISHED_TYPES

Json = dict[str, Any]

_LABEL_WIDTH = 22
_COLUMN_WIDTH = 29
_MAX_SETTINGS = 24
_SIX, _ALL = "Average of six types", "Mean of all types"
_NO_SCORE = {"not_run": "not run", "unsupported": "unsupported", "incomplete": "incomplete!", "complete": "-"}


def printable(text: str) -> str:
    """A user's name, without the characters that would steer a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def print_table(console: Console, title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A row with no cells is a gap."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for name in header:
        table.add_column(printable(name), overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    console.print()
    console.print(printable(title), style="bold")
    console.print(table)


def print_heading(console: Console, summary: Json) -> None:
    benchmark, protocol = summary["benchmark"], summary["protocol"]
    part = f" of {benchmark['total_edits']}" if benchmark["edits"] < benchmark["total_edits"] else ""
    console.print(
        printable(
            f"{benchmark['name']}: {benchmark['edits']}{part} edits on {benchmark['photos']} photos; "
            f"protocol {protocol['name']} v{protocol['version']}, judge {protocol['judge']}"
        )
    )


def print_summary(summary: Json) -> None:
    console = stdout()
    print_heading(console, summary)
    methods = {name: method for name, method in summary["methods"].items() if not method["control"]}
    controls = {name: method for name, method in summary["methods"].items() if method["control"]}
    _by_type(console, "Edits applied: score [95% interval], n edits, coverage", methods, summary)
    for name, method in methods.items():
        if len(method["variants"]) > 1:
            settings = {variant or "(unnamed)": table for variant, table in method["variants"].items()}
            shown = dict(list(settings.items())[:_MAX_SETTINGS])
            _by_type(console, f"Each setting of {name} (its score above is their mean)", shown, summary)
            if len(shown) < len(settings):
                console.print(f"summary.json has the other {len(settings) - len(shown)} settings.")
    _preservation(console, summary)
    _standings(console, "Controls (not ranked)", controls, summary)
    groups: dict[int, Json] = {}
    for name, method in methods.items():
        groups.setdefault(method["group"], {})[name] = method
    for number, members in enumerate(groups.values()):
        title = "Ranking, on another selection of edits" if number else "Ranking"
        _standings(console, title, members, summary)
    console.print()
    for note in _notes(summary):
        console.print(printable(note))


def _score(cell: Json | None) -> str:
    if cell is None:
        return "-"
    if cell["score"] is None:
        return _NO_SCORE[cell["state"]]
    mark = "!" if cell.get("state") == "incomplete" else " "
    return f"{cell['score']:.2f}{mark}[{cell['low']:.2f}, {cell['high']:.2f}]"


def _percent(share: float | None) -> str:
    """Never 100% while something is missing."""
    return "-" if share is None else f"{share if share == 1 else min(share, 0.99):.0%}"


def _full(cell: Json | None) -> str:
    if cell is None or cell["score"] is None:
        return _score(cell)
    return f"{_score(cell)} {cell['n']:>3} {_percent(cell['coverage']):>4}"


def _averages(summary: Json) -> dict[str, str]:
    """The averages that this run can have, and their labels."""
    labels = {"average": _SIX} if summary["ranked_by"] == "average" else {}
    return labels if set(summary["judged_types"]) == set(PUBLISHED_TYPES) else labels | {"overall": _ALL}


def _by_type(console: Console, title: str, tables: Json, summary: Json) -> None:
    names = list(tables)
    across = max((console.width - _LABEL_WIDTH) // _COLUMN_WIDTH, 1)
    unvalidated = summary["protocol"]["unvalidated_types"]
    for start in range(0, len(names), across):
        block = names[start : start + across]
        rows = [
            [edit_type + "*" * (edit_type in unvalidated), *(_full(tables[n]["types"].get(edit_type)) for n in block)]
            for edit_type in summary["judged_types"]
        ]
        rows += [[label, *(_full(tables[name][key]) for name in block)] for key, label in _averages(summary).items()]
        print_table(console, title, ["Edit type", *block], rows)


def _preservation(console: Console, summary: Json) -> None:
    if checkpoint := summary["protocol"]["similarity_model"]:
        fields = ("subject_kept", "rest_kept", "dino_similarity")
        rows = [
            [name + " (control)" * method["control"], *(_score(method["preservation"][field]) for field in fields)]
            for name, method in summary["methods"].items()
        ]
        title = f"Preservation (similarity: whole image, {checkpoint})"
        print_table(console, title, ["Method", "Subject kept", "Rest kept", "DINO similarity"], rows)


def _standings(console: Console, title: str, methods: Json, summary: Json) -> None:
    if not methods:
        return
    key = summary["ranked_by"]
    with_clean = summary["protocol"]["similarity_model"] is not None
    rows = [
        [
            str(method["rank"] or "-"),
            name,
            _score(method[key]),
            *([_score(method["clean"][key])] if with_clean else []),
            _percent(method["coverage"]),
        ]
        for name, method in methods.items()
    ]
    header = ["#", "Method", "Applied", *["Clean success"] * with_clean, "Coverage"]
    print_table(console, f"{title}: {_averages(summary)[key].lower()}", header, rows)


def _notes(summary: Json) -> Iterable[str]:
    if set(summary["protocol"]["unvalidated_types"]) & set(summary["judged_types"]):
        yield "* Unvalidated: too few labelled examples to check the judge on this type."
    if left_out := [name for name in summary["types"] if name not in summary["judged_types"]]:
        yield f"Left out as unsupported by this protocol: {', '.join(left_out)}."
    for name, method in summary["methods"].items():
        cells = method["types"]
        counted = [cell["counts"] for cell in cells.values() if cell["state"] in ("complete", "incomplete")]
        failures = {status: sum(counts[status] for counts in counted) for status in ("missing", "unreadable")}
        if named := [f"{count} {status}" for status, count in failures.items() if count]:
            yield f"{name}: {' and '.join(named)}, counted as failures."
        if errors := method["counts"]["error"]:
            yield f"{name}: the judge failed on {errors}. Cells marked ! are incomplete and not ranked; score again."
        if not_run := [edit_type for edit_type, cell in cells.items() if cell["state"] == "not_run"]:
            yield f"{name}: no files for {', '.join(not_run)}; no average is built on a type that was not run."
        if method["edits"] < summary["benchmark"]["edits"]:
            yield f"{name}: made for {method['edits']} of the {summary['benchmark']['edits']} edits."
