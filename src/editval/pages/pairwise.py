"""The tables and sentences of a pairwise study."""

from collections.abc import Callable, Container, Sequence
from statistics import fmean
from typing import NamedTuple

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
    #: What the ranking's rows are sorted by before their ranks.
    place: Callable[[str], int] = lambda _: 0


def tables(studies: Sequence[Shown]) -> list[Table]:
    """The pairs, and the ranking where there is one. Each has a section for each question of each study."""
    pairs, rankings = [], []
    for figures, title, note, submitted, place in studies:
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
                for own in sorted(question.ranking, key=lambda own: place(own.method))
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
    """Where one method is in every pair, the others' win rates against it. Else mean win rates, and strengths."""
    questions, pairs = figures.questions, figures.questions[0].pairs
    pivot = next((m for m in figures.methods if all(m in (pair.first, pair.second) for pair in pairs)), None)
    # Where all were set against one method, it has no figure, so the best of the others is not the best.
    against = pivot if pairs[1:] else None
    rows = [Row(m, [Cell() if m == against else _rate_of(m, q.pairs) for q in questions]) for m in figures.methods]
    columns = [Column(q.title if questions[1:] else "Win rate", q.key, "average") for q in questions]
    rivals = against or ("the other method" if pivot else "the other methods, on average")
    caption = f"Win rate against {rivals}, from raters' votes on outputs side by side; a tie counts half."
    if len({pair.n for pair in pairs}) > 1 and not figures.provisional:
        caption += " The pairs were not all compared on the same edits."
    if not pivot and len(questions) == 1 and (strengths := {own.method: own for own in questions[0].ranking}):
        columns.append(Column("Strength", "strength", "average", None))
        caption += " Strength is that of a Bradley-Terry model."
        for row in rows:
            row.cells.append(_strength(strengths[row.name], figures))
    return Table("human", "Human study", caption, columns, [Section("", "", rows, "unranked" if against else "ranked")])


def _rate_of(method: str, pairs: Sequence[PairScore]) -> Cell:
    """The mean over its pairs, which has an interval only if there is just one."""
    own = [_win_rate(pair, of_second=method == pair.second) for pair in pairs if method in (pair.first, pair.second)]
    rates = [cell.score for cell in own if cell.score is not None]
    if len(rates) < len(own):
        return Cell(state="unrated")
    return Cell(fmean(rates), state="complete", provisional=any(c.provisional for c in own)) if own[1:] else own[0]


def sentences(figures: PairwiseSummary, raters: str, rated: int) -> list[str]:
    """`rated` is the number of comparisons that someone answered."""
    asked = " and ".join(f"“{question.text}”" for question in figures.questions)
    first, several = figures.questions[0], len(figures.questions) > 1
    ranked = ", and methods are ranked by a Bradley-Terry model (Bradley and Terry, 1952)" * bool(first.ranking)
    return [
        f"In a side-by-side study of {counted(figures.edits, 'edit')} on {counted(figures.photos, 'photo')}, {raters} "
        f"gave {counted(figures.ratings, 'rating')} of {counted(rated, 'pair')} of outputs, shown without "
        "the methods' names and with the sides balanced.",
        f"Raters answered {asked} with left, right or about the same.",
        f"A win rate counts a tie as half and has a 95% interval clustered by photo{ranked}.",
        *_forfeits(first),
        *(f"{q.title}: " * several + " ".join(words) for q in figures.questions if (words := _behaviour(q))),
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
