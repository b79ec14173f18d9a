"""The tables of the Human Study leaderboard."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from editval.benchmarks.editval.official import CONTENT_SHA256
from editval.model.human import QUESTIONS, HumanCell, HumanSummary, MeanAnswer
from editval.model.summary import AVERAGE, OVERALL
from editval.pages import published
from editval.pages.table import Cell, Column, Row, Section, Table
from editval.stats.averages import overall
from editval.stats.human import human_summary
from editval.stats.studies import Study
from editval.support.names import counted, plural
from editval.support.redact import redact_text

_CAPTION = (
    "Share of items that most of their raters call adequately or perfectly applied; a tie counts half. Each cell "
    "has its 95% interval, clustered by photo, then the number of items and the share of the sample that was rated."
)


@dataclass(frozen=True)
class HumanBoard:
    study: Study

    @cached_property
    def figures(self) -> HumanSummary:
        return human_summary(self.study.ratings)

    @property
    def official(self) -> bool:
        """A results file of 2023 does not say which list it used, and there was only one."""
        return self.study.ratings.benchmark_sha256 in (None, CONTENT_SHA256)

    @property
    def title(self) -> str:
        return f"{self.study.name}: {counted(self.figures.ratings, 'rating')} of {counted(self.figures.items, 'item')}"

    def row(self, method: str, cells: list[Cell]) -> Row:
        raters = self.study.raters.get(method, self.study.ratings.exclusion).counted
        return Row(method, cells, submitted=method in self.study.submitted, raters=raters)


def human_tables(boards: Sequence[HumanBoard], *, quoting: bool) -> list[Table]:
    """With `quoting`, or with a study of the official list, the first table is that of 2023."""
    tables = []
    official = [board for board in boards if board.official]
    if quoting or official:
        sections = [_section(board, published.COLUMNS, AVERAGE) for board in official]
        sections.append(published.quoted_section(published.HUMAN, "Other people rated other samples"))
        tables.append(Table("human", "Six types", _CAPTION, published.COLUMNS, sections, published.COLUMNS[-1]))
    alike: dict[str, list[HumanBoard]] = {}
    for board in boards:
        alike.setdefault(repr((board.official, board.figures.grouping)), []).append(board)
    for number, members in enumerate(alike.values(), start=1):
        table = _by_category(members)
        if number > 1:
            table.name = f"{table.name}-{number}"
            table.label = f"{redact_text(members[0].study.ratings.benchmark_name or '2023')}: {table.label}"
        elif not tables:
            table.name = "human"
        tables.append(table)
    if boards:
        columns = [Column(question.title, question.key, "measure", (0, 3)) for question in QUESTIONS]
        caption = "Mean answer to each question, from 0 to 3, over all the edits, with its 95% interval."
        tables.append(Table("human-questions", "Three questions", caption, columns, list(map(_questions, boards))))
    return tables


def _by_category(boards: Sequence[HumanBoard]) -> Table:
    grouping = boards[0].figures.grouping
    categories = grouping.in_order(name for board in boards for name in board.figures.types)
    averages = [average for average in grouping.averages if set(average.categories) <= set(categories)]
    averages.append(overall(grouping, categories))
    # The official list's own average ranks the table of six types, so this one is ranked by all of them.
    keys = [OVERALL if board.official else board.figures.ranked_by for board in boards]
    columns = [Column(grouping.title(name), name) for name in categories if len(grouping.categories) != 1]
    columns += [Column(a.title, a.key, "average") for a in sorted(averages, key=lambda a: a.key == keys[0])]
    sections = [_section(board, columns, key) for board, key in zip(boards, keys, strict=True)]
    return Table("human-all-types", f"All {plural(grouping.noun)}", _CAPTION, columns, sections, columns[-1])


def _section(board: HumanBoard, columns: list[Column], key: str) -> Section:
    rows = []
    for name, cells in board.figures.methods.items():
        standing = board.figures.standings[name]
        figures = [cells.get(c.key) if c.kind == "category" else standing.cell(c.key) for c in columns]
        rows.append(board.row(name, list(map(_cell, figures, columns))))
    ranking = next(column for column in columns if (column.kind, column.key) == ("average", key))
    notes = [*_raters_notes(board), *[f"In the order of “{ranking.title}”."] * (ranking != columns[-1])]
    section = Section(board.title, " ".join(notes), rows, "ranked" if board.study.one_sample else "unranked")
    section.order_by(columns, ranking)
    return section


def _raters_notes(board: HumanBoard) -> Iterator[str]:
    exclusion = board.study.ratings.exclusion
    yield f"{exclusion.rule} Flagged raters' answers are {'left out' if exclusion.applied else 'kept'}."
    overruled: dict[str, list[str]] = {}
    for method in board.figures.methods:
        overruled.setdefault(board.study.raters.get(method, exclusion).overruling, []).append(method)
    for sentence, methods in overruled.items():
        if sentence:
            yield sentence if len(overruled) == 1 else f"For {', '.join(methods)}: {sentence}"
    if not board.study.one_sample:
        yield "Not ranked: the methods were rated on different samples of edits."


def _cell(figures: HumanCell | None, column: Column) -> Cell:
    if figures is None:
        return Cell(state="not_run" if column.kind == "category" else "")
    if figures.score is None:
        return Cell(state="unrated")
    rated = (figures.n - figures.missing) / (figures.n + figures.unrated)
    return Cell(
        figures.score, figures.low, figures.high, figures.n, rated, state="complete", provisional=figures.provisional
    )


def _questions(board: HumanBoard) -> Section:
    rows = []
    for name, standing in board.figures.standings.items():
        cells = [Cell()] * len(QUESTIONS)
        if whole := standing.overall:
            cells = [_answer(mean, whole.provisional) for mean in (whole.q1, whole.q2, whole.q3)]
        rows.append(board.row(name, cells))
    alphas = [f"{q.title.lower()} {alpha:.2f}" for q in QUESTIONS if (alpha := board.figures.alpha[q.key]) is not None]
    return Section(board.title, f"Krippendorff's alpha: {', '.join(alphas)}." if alphas else "", rows, "unranked")


def _answer(mean: MeanAnswer, provisional: bool) -> Cell:
    return Cell(mean.mean, mean.low, mean.high, mean.n, state="complete", provisional=provisional)
