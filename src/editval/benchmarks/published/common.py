"""What the published benchmarks share: where their files are said to be, and folders in their own layouts."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.layout import Match
from editval.benchmarks.table_cells import filled_cell
from editval.benchmarks.table_layout import TableLayout, output_name
from editval.benchmarks.table_rows import TableRow
from editval.model.edits import Edit
from editval.model.records import Grouping
from editval.support.errors import InputError
from editval.support.names import file_name, resolve


class Files(NamedTuple):
    """What `--edits`, `--images` and `--columns` say."""

    edits: str | None
    images: Path | None
    columns: Mapping[str, str]


class PublishedLayout(TableLayout):
    """Outputs are written to the benchmark's own folders, and found by their ids at any depth."""

    def __init__(
        self,
        edits: Iterable[Edit],
        folders: Callable[[Edit], tuple[str, ...]],
        sets_aside: Callable[[PurePosixPath], str | None],
    ) -> None:
        names = {edit: output_name(edit.id) for edit in edits}
        super().__init__(names)
        self._folders = {edit.id: tuple(map(file_name, folders(edit))) for edit in names}
        self._sets_aside = sets_aside

    def output_path(self, edit: Edit, variant: str = "") -> PurePosixPath:
        return PurePosixPath(*self._folders[edit.id], super().output_path(edit, variant))

    def match(self, path: PurePosixPath) -> Match | None:
        if (match := super().match(path)) is None:
            return None
        own = self._folders[match.edits[0].id]
        return match._replace(folders=tuple(folder for folder in match.folders if folder not in own))

    def sets_aside(self, path: PurePosixPath) -> str | None:
        return self._sets_aside(path)


def one_of(row: TableRow, column: str, valid: Iterable[str]) -> str:
    text = filled_cell(row, column)
    try:
        return resolve(text, valid, column)
    except InputError as error:
        raise row.error(column, str(error)) from error


def as_published(table: Benchmark, grouping: Grouping, size: int) -> Benchmark:
    """A list that does not have the published `size` says so in its name, which every report shows."""
    name = table.name if len(table) == size else f"{table.name} (a list of {len(table)}, not the published {size})"
    return replace(table, name=name, grouping=grouping)


def first_with(folders: Iterable[Path], name: str) -> Path | None:
    """The first folder that has this file or folder."""
    return next((folder for folder in folders if (folder / name).exists()), None)
