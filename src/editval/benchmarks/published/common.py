"""What the published benchmarks share: citations, and folders in their own layouts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from editval.benchmarks.benchmark import Benchmark, Published
from editval.benchmarks.layout import Match
from editval.benchmarks.table_layout import TableLayout, output_name
from editval.model.edits import Edit
from editval.model.records import Citation
from editval.support.names import file_name, fold


class PublishedLayout(TableLayout):
    """Outputs are written to the benchmark's own folders, and found by their keys at any depth."""

    def __init__(
        self,
        edits: Sequence[Edit],
        folders: Callable[[Edit], tuple[str, ...]],
        sets_aside: Callable[[PurePosixPath], str | None],
    ) -> None:
        super().__init__({edit: output_name(edit.id) for edit in edits})
        self._keys = TableLayout({edit: output_name(key_of(edit)) for edit in edits})
        self._by_id = {fold(edit.id): edit for edit in edits}
        self._folders, self._sets_aside = folders, sets_aside

    def output_path(self, edit: Edit, variant: str = "") -> PurePosixPath:
        return PurePosixPath(*map(file_name, self._folders(edit)), self._keys.output_path(edit, variant))

    def match(self, path: PurePosixPath) -> Match | None:
        if (match := super().match(path)) is None:
            return None
        twins = (self._by_id.get(fold(match.edits[0].id + folder)) for folder in reversed(match.folders))
        edit = next((twin for twin in twins if twin and key_of(twin) == match.edits[0].id), match.edits[0])
        own = tuple(map(file_name, self._folders(edit)))
        return match._replace(edits=(edit,), folders=tuple(folder for folder in match.folders if folder not in own))

    def sets_aside(self, path: PurePosixPath) -> str | None:
        return self._sets_aside(path)


def key_of(edit: Edit) -> str:
    """What the benchmark's own files call an edit. Of edits that share a key, all but one have the id KEY@CATEGORY."""
    return edit.id.removesuffix(f"@{edit.category}")


def arxiv(key: str, authors: str, title: str, number: str) -> Citation:
    """`authors` are as BibTeX has them, and `number` is like 2310.02426."""
    year, journal = f"20{number[:2]}", f"arXiv preprint arXiv:{number}"
    fields = {"title": f"{{{title}}}", "author": authors, "journal": journal, "year": year}
    bibtex = f"@article{{{key},\n" + "".join(f"  {name} = {{{text}}},\n" for name, text in fields.items()) + "}"
    return Citation(text=f"{authors.partition(',')[0]} et al., {year}", key=key, bibtex=bibtex)


def as_published(table: Benchmark, record: Published, size: int, found: int | None = None) -> Benchmark:
    """A list that does not have the published `size` says so in its name, which every report shows."""
    found = found or len(table)
    name = table.name if found == size else f"{table.name} (a list of {found}, not the published {size})"
    return replace(table, name=name, grouping=record.grouping or table.grouping, published=record)


def first_with(folders: Iterable[Path], name: str) -> Path | None:
    """The first folder that has this file or folder."""
    return next((folder for folder in folders if (folder / name).exists()), None)
