"""`--by COLUMN`: stored runs, with the values of one column of their list as the categories."""

from collections.abc import Sequence
from dataclasses import replace

from editval.model.records import EditRecord, Grouping
from editval.stats.sheet import split
from editval.stats.variants import natural
from editval.store.runs import Run
from editval.store.submissions import Result
from editval.support.errors import InputError
from editval.support.names import resolve

MAX_GROUPS = 100
_BLANK = "(blank)"


def columns_of(edit: EditRecord) -> dict[str, str]:
    own = {"category": edit.category, "class": edit.class_name, "edit_type": edit.edit_type, **edit.columns}
    return {name: value for name, value in own.items() if value}


def regrouped(results: Sequence[Result], by: str) -> list[Result]:
    """A run that did not store the column takes it from another run of its list."""
    listed = [
        (r.run.manifest.benchmark.sha256, e.id, columns_of(e)) for r in results for e in r.run.manifest.benchmark.edits
    ]
    column = resolve(by, dict.fromkeys(name for *_, own in listed for name in own), "column")
    values: dict[str, dict[str, str]] = {digest: {} for digest, *_ in listed}
    for digest, edit, own in listed:
        if column in own and values[digest].setdefault(edit, own[column]) != own[column]:
            raise InputError(
                f"the runs disagree on the {column} of {edit!r}: {values[digest][edit]!r} or {own[column]!r}"
            )
    if column == "category":
        return list(results)
    return [replace(r, run=_regrouped(r.run, column, values[r.run.manifest.benchmark.sha256])) for r in results]


def _regrouped(run: Run, column: str, values: dict[str, str]) -> Run:
    groups, benchmark = list(dict.fromkeys(values.values())), run.manifest.benchmark
    if not 0 < len(groups) <= MAX_GROUPS:
        raise InputError(
            f"--by takes a column of 1 to {MAX_GROUPS} values, and {column!r} has {len(groups)} in {run.path}"
        )
    if all(any(character.isdigit() for character in name) for name in groups):  # words keep the list's order
        groups.sort(key=natural)
    edits = [edit.model_copy(update={"category": values.get(edit.id, _BLANK)}) for edit in benchmark.edits]
    groups += [_BLANK] * any(edit.category == _BLANK for edit in edits)
    grouping = Grouping(noun=f"{column} group", categories={name: name for name in groups})
    rows = []
    for own in split(run.rows, "method").values():
        # A category that a method did not run is no failure, so its rows must not become ones in a new group.
        ran = {row.category for row in own if row.status not in ("missing", "unsupported")}
        kept = [row for row in own if row.status != "missing" or row.category in ran] or own
        rows += [row.model_copy(update={"category": values.get(row.id, _BLANK)}) for row in kept]
    benchmark = benchmark.model_copy(update={"edits": edits, "grouping": grouping, "official": False})
    return Run(run.path, run.manifest.model_copy(update={"benchmark": benchmark}), rows)
