"""The tables and sentences of a pairwise study."""

from collections.abc import Container, Sequence
from typing import Literal, NamedTuple

from editval.model.pairwise import PairScore, PairwiseSummary, QuestionSummary, Strength
from editval.pages.table import Cell, Column, Row, Section, Table
from editval.support.names import counted

_PAIRS_CAPTION = (
    "Raters' votes on two methods' outputs, as the first fared. In the win rate a tie counts half. It has its 95% "
    "interval, clustered by photo, then the number of edits. An interval that holds 0.50 shows no lead."
)
_RANKING_CAPTION = (
    "Bradley-Terry strength from all the votes, with its 95% interval, clustered by photo. The difference of two "
    "strengths is the log odds that a rater prefers the one method, and their mean is 0."
)


class Shown(NamedTuple):
    """A study as its tables head it."""

    figures: PairwiseSummary
    title: str = ""
    note: str = ""
    submitted: Container[str] = ()


def tables(studies: Sequence[Shown]) -> list[Table]:
    """The pairs, and the ranking where there is one. Each has a section for each question of each study."""
    pairs, rankings = [], []
    for figures, title, note, submitted in studies:
        for question in figures.questions:
            heading = ". ".join(filter(None, [title, f"“{question.text}”"]))
            rows = [
                Row(
                    f"{pair.first} against {pair.second}",
                    [*(Cell(words=str(votes)) for votes in (pair.wins, pair.ties, pair.losses)), _win_rate(pair)],
                    submitted=pair.first in submitted,
                )
                for pair in question.pairs
            ]
            notes = [*_behaviour(question), *_forfeits(question), note * (question is figures.questions[0])]
            pairs.append(Section(heading, " ".join(filter(None, notes)), rows, "unranked"))
            rows = [
                Row(own.method, [_strength(own, figures)], own.rank, submitted=own.method in submitted)
                for own in question.ranking
            ]
            rankings += [Section(heading, "", rows)] if rows else []
    columns = [Column(title, title.lower(), "measure", None) for title in ("Wins", "Ties", "Losses")]
    columns.append(Column("Win rate", "win_rate", "average"))
    strength = Column("Strength", "strength", "average", None)
    both = (
        Table("human-pairs", "Side by side", _PAIRS_CAPTION, columns, pairs, corner="Pair"),
        Table("human-ranking", "Bradley-Terry ranking", _RANKING_CAPTION, [strength], rankings, strength),
    )
    return [table for table in both if table.sections]


def for_paper(figures: PairwiseSummary) -> Table:
    """A column a question. Where one method is in every pair, the others' win rates against it; else the strengths."""
    questions, (pivot, *others) = figures.questions, figures.methods
    cells: dict[str, list[Cell]] = {method: [Cell()] * len(questions) for method in figures.methods}
    one_against_all = all(pair.first == pivot for pair in questions[0].pairs)
    for number, question in enumerate(questions):
        for pair in question.pairs if one_against_all else ():
            cells[pair.second][number] = _win_rate(pair, of_second=True)
            if len(others) == 1:
                cells[pivot][number] = _win_rate(pair)
        for own in () if one_against_all else question.ranking:
            cells[own.method][number] = _strength(own, figures)
    what = f"Win rate against {pivot if others[1:] else 'the other method'}, a tie counting half,"
    caption = f"{what if one_against_all else 'Bradley-Terry strength'} from raters' votes on outputs side by side."
    titles = [q.title if questions[1:] else "Win rate" if one_against_all else "Strength" for q in questions]
    columns = [
        Column(t, q.key, "average", (0, 1) if one_against_all else None) for t, q in zip(titles, questions, strict=True)
    ]
    # Where the method that all were set against has no figure, the best of the others is not the best.
    kind: Literal["ranked", "unranked"] = "unranked" if one_against_all and others[1:] else "ranked"
    return Table(
        "human", "Human study", caption, columns, [Section("", "", [Row(*own) for own in cells.items()], kind)]
    )


def sentences(figures: PairwiseSummary, raters: str) -> list[str]:
    asked = " and ".join(f"“{question.text}”" for question in figures.questions)
    first, several = figures.questions[0], len(figures.questions) > 1
    ranked = ", and methods are ranked by a Bradley-Terry model (Bradley and Terry, 1952)" * bool(first.ranking)
    return [
        f"In a side-by-side study of {counted(figures.edits, 'edit')} on {counted(figures.photos, 'photo')}, {raters} "
        f"gave {counted(figures.ratings, 'rating')} of {counted(figures.items, 'pair')} of outputs, shown without "
        "the methods' names and with the sides balanced.",
        f"Raters answered {asked} with left, right or about the same.",
        f"A win rate counts a tie as half and has a 95% interval clustered by photo{ranked}.",
        *_forfeits(first),
        *(f"{question.title}: " * several + words for question in figures.questions for words in _behaviour(question)),
    ]


def _win_rate(pair: PairScore, *, of_second: bool = False) -> Cell:
    if pair.win_rate is None or pair.low is None or pair.high is None:
        return Cell(state="unrated")
    rate = (1 - pair.win_rate, 1 - pair.high, 1 - pair.low) if of_second else (pair.win_rate, pair.low, pair.high)
    return Cell(*rate, pair.n, state="complete", provisional=pair.provisional)


def _strength(own: Strength, figures: PairwiseSummary) -> Cell:
    return Cell(own.strength, own.low, own.high, state="complete", provisional=figures.provisional, signed=True)


def _behaviour(question: QuestionSummary) -> list[str]:
    """How far the raters agree, and whether they lean to one side."""
    words, bias = [], question.side_bias
    if question.rater_agreement is not None:
        alpha = "" if question.alpha is None else f" (Krippendorff's ordinal alpha {question.alpha:.2f})"
        words.append(f"Two raters of one pair gave the same answer {question.rater_agreement:.0%} of the time{alpha}.")
    if bias.left_share is not None and bias.low is not None and bias.high is not None:
        lean = "left" if bias.low > 0.5 else "right" if bias.high < 0.5 else ""
        words.append(
            f"Of the votes for one side, {bias.left_share:.0%} [{bias.low:.0%}, {bias.high:.0%}] were for the left, "
            + (f"so the raters lean to the {lean}." if lean else "which shows no lean.")
        )
    return words


def _forfeits(question: QuestionSummary) -> list[str]:
    count = sum(pair.forfeits for pair in question.pairs)
    words = f"In {counted(count, 'comparison')} one method has no usable output, and so loses."
    return [words] if count else []
