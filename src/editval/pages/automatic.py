"""The tables of the Automatic Evaluation leaderboard."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlencode

from editval.pages import published
from editval.pages.table import (
    AVERAGE,
    OVERALL,
    PUBLISHED_COLUMNS,
    Cell,
    Column,
    Row,
    Section,
    Table,
    quoted_section,
    type_columns,
)
from editval.stats.boards import Board, why_apart
from editval.stats.scores import in_type_order
from editval.support.redact import redact_text
from editval.vocabulary.edit_types import PUBLISHED_TYPES

Json = dict[str, Any]

_PRESERVATION = [
    Column("subject_kept", "Subject kept"),
    Column("rest_kept", "Rest kept"),
    Column("dino_similarity", "DINO similarity"),
    Column("preserved", "Preserved", average=True),
]
_READING = "Each cell has its 95% interval, clustered by photo, then the number of edits and the coverage."


@dataclass(frozen=True)
class Group:
    """Methods of one board that have the same edits, or that board's controls."""

    board: Board
    title: str
    note: str
    kind: Literal["ranked", "controls"]
    methods: dict[str, Json]

    @property
    def similarity_model(self) -> str | None:
        return self.board.manifest.protocol.similarity_model

    def cell(self, figures: Json | None, key: str, method: str) -> Cell:
        """`figures` has `types`, `average` and `overall`."""
        if figures is None or key in ("average", "overall"):
            return Cell.of(figures and figures[key])
        found = figures["types"].get(key, {"state": "not_run"})
        link = gallery_link(method=method, type=key) if found.get("score") is not None else None
        return Cell.of(found, unvalidated=key in self.board.manifest.protocol.unvalidated_types, link=link)

    def section(self, cells: Callable[[str, Json], list[Cell]]) -> Section:
        submitted = {entry.name for entry in self.board.entries if entry.result.submitted}
        rows = [
            Row(name, cells(name, method), link=gallery_link(method=name), submitted=name in submitted)
            for name, method in self.methods.items()
        ]
        return Section(self.title, self.note, rows, self.kind)


def gallery_link(**filters: str) -> str:
    return f"#gallery?{urlencode(filters)}"


def board_title(board: Board) -> str:
    benchmark, protocol = board.manifest.benchmark, board.manifest.protocol
    judge = "" if protocol.judge == "local" else f", judge {protocol.judge}"
    name = "Official list" if benchmark.official else benchmark.name
    return redact_text(f"{name}, protocol {protocol.name} v{protocol.version}{judge}")


def make_groups(boards: Sequence[Board]) -> list[Group]:
    return [group for board in boards for group in _groups(board, boards[0])]


def _groups(board: Board, first: Board) -> Iterator[Group]:
    methods = board.summary["methods"]
    total = board.manifest.benchmark.total_edits
    apart = "" if board is first else f"Ranked apart from the first: the runs differ in {why_apart(first, board)}."
    members: dict[int, Json] = {}
    for name, method in methods.items():
        if not method["control"]:
            members.setdefault(method["group"], {})[name] = method
    for number, group in enumerate(members.values()):
        edits = max(method["edits"] for method in group.values())
        size = f"{edits} edits" if edits == total else f"{edits} of {total} edits"
        note = "Ranked apart: these cover another selection of the list's edits." if number else redact_text(apart)
        yield Group(board, f"{board_title(board)}, {size}", note, "ranked", group)
    if controls := {name: method for name, method in methods.items() if method["control"]}:
        yield Group(
            board,
            "Controls",
            "Not editors: they show what the judge says when the edit is not made.",
            "controls",
            controls,
        )


def automatic_tables(groups: Sequence[Group]) -> list[Table]:
    types = in_type_order(name for group in groups for name in group.board.summary["judged_types"])
    six = set(types) >= set(PUBLISHED_TYPES)
    averages = [AVERAGE, OVERALL] if six and len(types) > 6 else [OVERALL]
    if any(method["average"] and not method["overall"] for group in groups for method in group.methods.values()):
        averages.reverse()  # the last column ranks, so it is the one that more methods have
    everything = [*type_columns(types), *averages]

    def table(name: str, label: str, caption: str, columns: list[Column], part: str | None = None) -> Table:
        sections = [_section(group, columns, part) for group in groups if part is None or group.similarity_model]
        return Table(name, label, f"{caption} {_READING}", columns, sections)

    applied = "Share of edits applied. A missing or unreadable output is a failure."
    tables = [
        table("automatic", "Six types", f"{applied} Average is the plain mean, and needs all six.", PUBLISHED_COLUMNS),
        table("automatic-all-types", "All types", applied, everything),
    ]
    tables[0].sections.append(quoted_section(published.AUTOMATIC, "They come from other rules and other outputs"))
    if checkpoints := sorted({group.similarity_model for group in groups if group.similarity_model}):
        caption = (
            "How well the subject and the rest of the image are kept, from 0 to 1, and the share of usable outputs "
            f"that keep both. DINO similarity is of the whole image, by {' or '.join(checkpoints)}."
        )
        sections = [_preservation(group) for group in groups if group.similarity_model]
        tables.append(Table("preservation", "Preservation", caption, _PRESERVATION, sections))
        caption = "Share of edits applied with the subject and the rest both preserved."
        tables.append(table("clean-success", "Clean success", caption, everything, "clean"))
    if settings := [section for group in groups for section in _settings(group, everything)]:
        caption = f"Edits applied with each setting. A method's score is their mean, never their best. {_READING}"
        tables.append(Table("settings", "Settings", caption, everything, settings))
    return tables


def _section(group: Group, columns: list[Column], part: str | None) -> Section:
    return group.section(lambda name, own: [group.cell(own[part] if part else own, c.key, name) for c in columns])


def _preservation(group: Group) -> Section:
    section = group.section(lambda _, own: [Cell.of(own["preservation"][column.key]) for column in _PRESERVATION])
    for row in section.rows:  # doing nothing preserves best
        row.rank = None
    return section


def _settings(group: Group, columns: list[Column]) -> Iterator[Section]:
    for name, method in group.methods.items():
        rows = [
            Row(variant or "(unnamed)", [group.cell(figures, column.key, name) for column in columns])
            for variant, figures in method["variants"].items()
        ]
        if len(rows) > 1:
            yield Section(name, "", rows, "unranked")
