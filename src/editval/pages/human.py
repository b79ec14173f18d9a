"""The tables of the Human Study leaderboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from editval.model.edits import EditKey
from editval.model.human import QUESTIONS, RatedItem, StudyRatings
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
from editval.stats.boards import unused
from editval.stats.human import summarise_human
from editval.stats.scores import alike, in_type_order
from editval.vocabulary.edit_types import PUBLISHED_TYPES

Json = dict[str, Any]


@dataclass(frozen=True)
class Study:
    name: str
    ratings: StudyRatings

    @cached_property
    def summary(self) -> Json:
        return summarise_human(self.ratings)

    @cached_property
    def by_method(self) -> dict[str, list[RatedItem]]:
        items: dict[str, list[RatedItem]] = {}
        for item in self.ratings.items:
            items.setdefault(item.method, []).append(item)
        return items

    @cached_property
    def one_sample(self) -> bool:
        """Whether all methods were rated on the same edits."""
        edits: dict[str, dict[str, set[EditKey]]] = {method: {} for method in self.by_method}
        for item in self.ratings.items:
            edits[item.method].setdefault(item.edit_type, set()).add(item.edit.key)
        return len(alike(edits)) <= 1


def join_studies(studies: Sequence[Study]) -> list[Study]:
    """Studies of the same sample of one list under one exclusion rule become one. A repeated method counts once."""
    joined: list[Study] = []
    for study in studies:
        fresh = {m: own for m, own in study.by_method.items() if all(s.by_method.get(m) != own for s in joined)}
        taken = {method for earlier in joined for method in earlier.by_method}
        names = {m: unused(f"{m} ({study.name})", {*taken, *fresh}) if m in taken else m for m in fresh}
        items = [item.model_copy(update={"method": names[m]}) for m, own in fresh.items() for item in own]
        if not items:
            continue
        for index, earlier in enumerate(joined):
            if _same_design(earlier.ratings, study.ratings):
                both = earlier.ratings.model_copy(update={"items": earlier.ratings.items + items})
                joined[index] = Study(f"{earlier.name}, {study.name}", both)
                break
        else:
            joined.append(Study(study.name, study.ratings.model_copy(update={"items": items})))
    return joined


def _same_design(a: StudyRatings, b: StudyRatings) -> bool:
    first, second = (
        (r.benchmark_sha256, r.photos, r.exclusion.rule, r.exclusion.applied, {item.edit.key for item in r.items})
        for r in (a, b)
    )
    return first == second


def human_tables(studies: Sequence[Study]) -> list[Table]:
    caption = (
        "Share of items that most of their raters call adequately or perfectly applied; a tie counts half. Each cell "
        "has its 95% interval, clustered by photo, then the number of items and the share of the sample that was rated."
    )
    six = [_section(study, PUBLISHED_COLUMNS) for study in studies]
    six.append(quoted_section(published.HUMAN, "Other people rated other samples"))
    tables = [Table("human", "Six types", caption, PUBLISHED_COLUMNS, six)]
    if studies:
        types = in_type_order(name for study in studies for name in study.summary["types"])
        columns = [*type_columns(types), *[AVERAGE] * (set(types) > set(PUBLISHED_TYPES)), OVERALL]
        tables.append(Table("human-all-types", "All types", caption, columns, [_section(s, columns) for s in studies]))
        columns = [Column(question.key, question.title, top=3) for question in QUESTIONS]
        caption = "Mean answer to each question, from 0 to 3, over all types, with its 95% interval."
        tables.append(Table("human-questions", "Three questions", caption, columns, list(map(_questions, studies))))
    return tables


def _title(study: Study) -> str:
    return f"{study.name}: {study.summary['ratings']} ratings of {study.summary['items']} items"


def _section(study: Study, columns: list[Column]) -> Section:
    rows = []
    for name, cells in study.summary["methods"].items():
        figures = cells | study.summary["standings"][name]
        rows.append(Row(name, [_cell(figures.get(column.key), column) for column in columns]))
    exclusion = study.ratings.exclusion
    note = f"{exclusion.rule} Flagged raters' answers are {'left out' if exclusion.applied else 'kept'}."
    if not study.one_sample:
        note += " Not ranked: the methods were rated on different samples of edits."
    return Section(_title(study), note, rows, "ranked" if study.one_sample else "unranked")


def _cell(figures: Json | None, column: Column) -> Cell:
    if figures is None:
        return Cell(state="" if column.average else "not_run")
    if figures["score"] is None:
        return Cell(state="unrated")
    return Cell.of(figures, coverage=(figures["n"] - figures["missing"]) / (figures["n"] + figures["unrated"]))


def _questions(study: Study) -> Section:
    rows = []
    for name, standing in study.summary["standings"].items():
        means = [standing["overall"] and standing["overall"][question.key] for question in QUESTIONS]
        rows.append(Row(name, [Cell.of(mean, score=mean["mean"]) if mean else Cell() for mean in means]))
    alphas = [
        f"{q.title.lower()} {alpha:.2f}" for q in QUESTIONS if (alpha := study.summary["alpha"][q.key]) is not None
    ]
    section = Section(_title(study), f"Krippendorff's alpha: {', '.join(alphas)}." if alphas else "", [], "unranked")
    section.rows = rows  # in the leaderboard's order, not that of the last question
    return section
