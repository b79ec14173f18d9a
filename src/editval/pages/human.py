"""A human study's tables, and its sentences for a paper."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from editval.benchmarks.editval.official import CONTENT_SHA256
from editval.model.human import QUESTIONS, HumanCell, HumanSummary, Means, RankedGroup
from editval.model.pairwise import PairwiseSummary
from editval.model.summary import AVERAGE, OVERALL
from editval.pages import pairwise, published
from editval.pages.table import Cell, Column, Row, Section, Table, in_sentence
from editval.stats.averages import overall
from editval.stats.studies import Study, summary_of
from editval.support.names import counted, plural
from editval.support.redact import redact_text

_SCORE = "Share of items that most of their raters call adequately or perfectly applied; a tie counts half."
_CAPTION = (
    f"{_SCORE} Each cell has its 95% interval, clustered by photo, then the number of items and the share of the "
    "sample that was rated."
)
NOT_REGROUPED = "A human study is not regrouped like the runs, since its sample was drawn by the list's categories."
_QUESTIONS_CAPTION = (
    "Mean answer to each question, from 0 to 3, with its 95% interval. It is over all the edits that have an image, so "
    "a category weighs as many edits as the list has of it."
)


@dataclass(frozen=True)
class HumanBoard:
    study: Study

    @cached_property
    def figures(self) -> HumanSummary | PairwiseSummary:
        return summary_of(self.study.ratings)

    @property
    def official(self) -> bool:
        """A results file of 2023 does not say which list it used, and there was only one."""
        return self.study.ratings.benchmark_sha256 in (None, CONTENT_SHA256)

    @property
    def title(self) -> str:
        size = counted(self.figures.items, "comparison" if self.study.ratings.questions else "item")
        return f"{self.study.name}: {counted(self.figures.ratings, 'rating')} of {size}"

    def row(self, method: str, cells: list[Cell]) -> Row:
        raters = self.study.raters.get(method, self.study.ratings.exclusion).counted
        return Row(method, cells, submitted=method in self.study.submitted, raters=raters)

    def for_paper(self) -> Table:
        """A row for each method, with the few columns that a paper prints."""
        if isinstance(self.figures, PairwiseSummary):
            table = pairwise.for_paper(self.figures)
            for row in table.rows:
                row.submitted = row.name in self.study.submitted
            return table
        figures, column = self.figures, Column("Applied", "human", "average")
        sections = [
            Section(
                "", group.note, [self.row(m, [_cell(_ranked(figures, m).cell(group.ranked_by))]) for m in group.methods]
            )
            for group in figures.groups
        ]
        for row in (row for section in sections for row in section.rows):
            row.rank = figures.standings[row.name].rank
        average = in_sentence(_average_title(figures, figures.groups[0], figures.ranked_by)) if figures.groups else ""
        caption = " ".join([f"{_SCORE.removesuffix('.')} ({average}).", *(g.note for g in figures.groups if g.note)])
        return Table("human", f"Human leaderboard: {average}", caption, [column], sections, column)

    def sentences(self) -> list[str]:
        """For the methods paragraph."""
        figures, ratings = self.figures, self.study.ratings
        # Studies that were joined each had raters of their own.
        panels = list({id(own): own for own in self.study.raters.values()}.values()) or [ratings.exclusion]
        sizes = " and ".join(dict.fromkeys(str(panel.counted) for panel in panels))
        raters = f"panels of {sizes} raters" if panels[1:] else counted(panels[0].counted, "rater")
        if isinstance(figures, PairwiseSummary):
            sentences = pairwise.sentences(figures, raters, sum(bool(pair.answers) for pair in ratings.comparisons))
        else:
            outputs = counted(sum(bool(item.answers) for item in ratings.items), "output")
            edits = counted(len({item.id for item in ratings.items}), "edit")
            sentences = [
                f"In a human study of {edits}, {raters} gave {counted(figures.ratings, 'rating')} of {outputs} on the "
                "three 0 to 3 scales of Basu et al. (2023).",
                "An edit counts as applied if most of its raters call it adequately or perfectly applied, and as half "
                "on a tie; a missing output counts as a failure.",
                *filter(None, [_alphas(figures)]),
            ]
        if self.study.submitted:
            sentences.append("Submitted ratings are as their authors gave them.")
        sentences += [ratings.exclusion.rule, *dict.fromkeys(s for p in panels for s in (p.outcome, p.overruling) if s)]
        return sentences + ["The study is not finished, so its figures may change."] * figures.provisional


#: A study of single outputs, and its figures.
_Rated = tuple[HumanBoard, HumanSummary]


def human_tables(boards: Sequence[HumanBoard], *, quoting: bool) -> list[Table]:
    """With `quoting`, or with a study of the official list, the first table is that of 2023."""
    rated = [(board, board.figures) for board in boards if isinstance(board.figures, HumanSummary)]
    tables = []
    official = [(board, figures) for board, figures in rated if board.official]
    if quoting or official:
        sections = [section for own in official for section in _sections(own, published.COLUMNS, AVERAGE)]
        sections.append(published.quoted_section(published.HUMAN, "Other people rated other samples"))
        tables.append(Table("human", "Six types", _CAPTION, published.COLUMNS, sections, published.COLUMNS[-1]))
    alike: dict[str, list[_Rated]] = {}
    for board, figures in rated:
        alike.setdefault(repr((board.official, figures.grouping)), []).append((board, figures))
    for number, members in enumerate(alike.values(), start=1):
        table = _by_category(members)
        if number > 1:
            table.name = f"{table.name}-{number}"
            table.label = f"{redact_text(members[0][0].study.ratings.benchmark_name or '2023')}: {table.label}"
        elif not tables:
            table.name = "human"
        tables.append(table)
    if rated:
        columns = [Column(question.title, question.key, "measure", (0, 3)) for question in QUESTIONS]
        sections = [_questions(*own, group) for own in rated for group in own[1].groups]
        tables.append(Table("human-questions", "Three questions", _QUESTIONS_CAPTION, columns, sections))
    paired = [
        pairwise.Shown(board.figures, board.title, _raters_note(board), board.study.submitted, board.study.place)
        for board in boards
        if isinstance(board.figures, PairwiseSummary)
    ]
    return tables + pairwise.tables(paired)


def _ranked(figures: HumanSummary, method: str) -> Means:
    return figures.standings[method].shared or figures.standings[method]


def _average_title(figures: HumanSummary, group: RankedGroup, key: str) -> str:
    mean = overall(figures.grouping, group.categories, of_all=group.categories == figures.types)
    return next((average.title for average in figures.grouping.averages if average.key == key), mean.title)


def _by_category(members: Sequence[_Rated]) -> Table:
    board, figures = members[0]
    grouping, groups = figures.grouping, [group for _, own in members for group in own.groups]
    categories = grouping.in_order(name for _, own in members for name in own.types)
    averages = [average for average in grouping.averages if set(average.categories) <= set(categories)]
    averages.append(overall(grouping, categories))
    if any(group.categories != categories for group in groups):
        averages[-1].title = f"Mean of shared {plural(grouping.noun)}"
    # The official list's own average ranks the table of six types, so this one is ranked by all of them.
    key = OVERALL if board.official else None
    columns = [Column(grouping.title(name), name) for name in categories if len(grouping.categories) != 1]
    last = key or figures.ranked_by
    columns += [Column(a.title, a.key, "average") for a in sorted(averages, key=lambda a: a.key == last)]
    sections = [section for own in members for section in _sections(own, columns, key)]
    return Table("human-all-types", f"All {plural(grouping.noun)}", _CAPTION, columns, sections, columns[-1])


def _sections(rated: _Rated, columns: list[Column], key: str | None) -> Iterator[Section]:
    """One for each group, in the order of the average `key`, or of the group's own. Averages are on shared edits."""
    board, figures = rated
    for group in figures.groups:
        rows = []
        for name in sorted(group.methods, key=board.study.place):
            own, means = figures.methods[name], _ranked(figures, name)
            cells = [
                _cell(own.get(c.key), "not_run") if c.kind == "category" else _cell(means.cell(c.key)) for c in columns
            ]
            rows.append(board.row(name, cells))
        ranking = next(c for c in columns if (c.kind, c.key) == ("average", key or group.ranked_by))
        whole = all(row.cells[columns.index(ranking)].score is not None for row in rows)
        notes = [_raters_note(board), group.note, f"Ranked by “{ranking.title}”." * (whole and ranking != columns[-1])]
        notes.append(f"Not ranked until each method has a score for “{ranking.title}”." * (not whole))
        section = Section(board.title, " ".join(filter(None, notes)), rows, "ranked" if whole else "unranked")
        section.order_by(columns, ranking, fixed=bool(board.study.order))
        yield section


def _raters_note(board: HumanBoard) -> str:
    exclusion = board.study.ratings.exclusion
    notes = [f"{exclusion.rule} Flagged raters' answers are {'left out' if exclusion.applied else 'kept'}."]
    overruled: dict[str, list[str]] = {}
    for method in board.figures.methods:
        overruled.setdefault(board.study.raters.get(method, exclusion).overruling, []).append(method)
    notes += [text if len(overruled) == 1 else f"For {', '.join(of)}: {text}" for text, of in overruled.items() if text]
    return " ".join(notes)


def _cell(figures: HumanCell | None, absent: str = "") -> Cell:
    if figures is None or figures.score is None:
        return Cell(state="unrated" if figures else absent)
    rated = (figures.n - figures.missing) / (figures.n + figures.unrated)
    return Cell(
        figures.score, figures.low, figures.high, figures.n, rated, state="complete", provisional=figures.provisional
    )


def _questions(board: HumanBoard, figures: HumanSummary, group: RankedGroup) -> Section:
    rows = []
    for name in sorted(group.methods, key=board.study.place):
        cells = [Cell()] * len(QUESTIONS)
        if whole := _ranked(figures, name).all_edits:
            means = (whole.q1, whole.q2, whole.q3)
            cells = [Cell(q.mean, q.low, q.high, q.n, state="complete", provisional=whole.provisional) for q in means]
        rows.append(board.row(name, cells))
    return Section(board.title, f"{_alphas(figures)} {group.note}".strip(), rows, "unranked")


def _alphas(figures: HumanSummary) -> str:
    alphas = [f"{q.title.lower()} {alpha:.2f}" for q in QUESTIONS if (alpha := figures.alpha[q.key]) is not None]
    return f"The raters' agreement, as Krippendorff's ordinal alpha: {', '.join(alphas)}." if alphas else ""
