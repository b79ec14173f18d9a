"""A pairwise study's figures: win rates, a Bradley-Terry ranking, and how the raters behaved."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

import numpy as np

from editval.model.human import LEFT, RIGHT, TIE, Compared, StudyRatings
from editval.model.pairwise import PairScore, PairwiseSummary, QuestionSummary, SideBias, Strength
from editval.stats.intervals import ALPHA, mean_interval, t_quantile
from editval.stats.ranking import rank
from editval.stats.reliability import krippendorff_alpha

#: How often a planned study is to find the lead that it is said to detect.
POWER = 0.8
#: Assumed when planning: the correlation of two votes on one photo.
ASSUMED_CORRELATION = 0.5
#: What is believed of a pair before its votes: this much of a photo won by each. Set by benchmarks/pairwise_study.py.
_PRIOR_PHOTOS = 0.25
_MOST_RANKED = 100


class Vote(NamedTuple):
    first: str
    second: str
    #: 1 if `first` won, 0 if it lost, and 0.5 for a tie.
    value: float
    photo: str
    edit: str


def pairwise_summary(ratings: StudyRatings) -> PairwiseSummary:
    pairs: dict[tuple[str, str], list[Compared]] = defaultdict(list)
    for compared in ratings.comparisons:
        pairs[compared.first, compared.second].append(compared)
    methods = list(dict.fromkeys(method for pair in pairs for method in pair))
    questions = []
    for index, wording in enumerate(ratings.questions):
        votes = {pair: _votes(own, index, ratings) for pair, own in pairs.items()}
        sides = [[side for given in c.answers if (side := given[index]) is not None] for c in ratings.comparisons]
        agreed = [a == b for own in sides for a, b in combinations(own, 2)]
        questions.append(
            QuestionSummary(
                key=wording.numbered(index + 1).key,
                **wording.model_dump(),
                pairs=[_score(own, votes[pair], ratings) for pair, own in pairs.items()],
                ranking=bradley_terry(methods, [vote for own in votes.values() for vote in own]),
                rater_agreement=fmean(agreed) if agreed else None,
                alpha=krippendorff_alpha(sides, "ordinal"),
                side_bias=_side_bias(sides, [ratings.cluster(c.image_id) for c in ratings.comparisons]),
            )
        )
    return PairwiseSummary(
        items=len(ratings.comparisons),
        ratings=sum(len(compared.answers) for compared in ratings.comparisons),
        raters_per_item=ratings.raters_per_item,
        provisional=any(map(ratings.lacks_raters, ratings.comparisons)),
        exclusion=ratings.exclusion,
        methods=methods,
        edits=len({compared.id for compared in ratings.comparisons}),
        photos=len({ratings.cluster(compared.image_id) for compared in ratings.comparisons}),
        questions=questions,
    )


def _votes(own: Sequence[Compared], question: int, ratings: StudyRatings) -> list[Vote]:
    """A forfeit gets as many votes as the pair's other edits have on average, so it weighs its share at any stage."""
    values = [(compared, compared.votes(question)) for compared in own if not compared.missing]
    each = fmean(len(given) for _, given in values) if values else ratings.raters_per_item or 1
    forfeits = sorted(((c.forfeit, c) for c in own if c.forfeit is not None), key=lambda entry: entry[0])
    values += [(c, [value] * (round((n + 1) * each) - round(n * each))) for n, (value, c) in enumerate(forfeits)]
    return [Vote(c.first, c.second, value, ratings.cluster(c.image_id), c.id) for c, given in values for value in given]


def _score(own: Sequence[Compared], votes: Sequence[Vote], ratings: StudyRatings) -> PairScore:
    counts = Counter(vote.value for vote in votes)
    score = PairScore(
        first=own[0].first,
        second=own[0].second,
        wins=counts[1],
        ties=counts[0.5],
        losses=counts[0],
        n=len({vote.edit for vote in votes}),
        forfeits=sum(compared.missing for compared in own),
        provisional=any(map(ratings.lacks_raters, own)),
    )
    if votes:
        found = mean_interval([vote.value for vote in votes], [vote.photo for vote in votes])
        score.win_rate, score.low, score.high = (round(number, 12) for number in found[:3])
        score.photos = found.photos
    return score


def _side_bias(sides: Sequence[Sequence[int]], photos: Sequence[str]) -> SideBias:
    counts = Counter(side for own in sides for side in own)
    bias = SideBias(left=counts[LEFT], ties=counts[TIE], right=counts[RIGHT])
    if chosen := [
        (side == LEFT, photo) for own, photo in zip(sides, photos, strict=True) for side in own if side != TIE
    ]:
        found = mean_interval([left for left, _ in chosen], [photo for _, photo in chosen])
        bias.left_share, bias.low, bias.high, bias.n, bias.photos = found
    return bias


def bradley_terry(methods: Sequence[str], votes: Sequence[Vote]) -> list[Strength]:
    """The maximum-likelihood strengths, with a tie as half a win for each, and sandwich intervals by photo."""
    import choix
    from scipy.sparse.csgraph import connected_components, laplacian
    from scipy.special import expit

    if not 3 <= len(methods) <= _MOST_RANKED or not votes:
        return []
    first, second = np.array([[methods.index(vote.first), methods.index(vote.second)] for vote in votes]).T
    value, photo = np.array([vote.value for vote in votes]), np.unique([v.photo for v in votes], return_inverse=True)[1]
    wins = np.zeros((len(methods), len(methods)))
    np.add.at(wins, (first, second), value)
    np.add.at(wins, (second, first), 1 - value)
    games = wins + wins.T
    if connected_components(games)[0] > 1:
        return []
    sizes = np.bincount(photo)
    photos = sizes.sum() ** 2 / (sizes**2).sum()  # as many of equal weight as would tell as much (Kish)
    a_photo = games / photos
    # A method that never lost, or never won, has no finite strength unless the prior is counted as votes.
    separated = connected_components(wins, connection="strong")[0] > 1
    try:
        strength = choix.ilsr_pairwise_dense(wins + separated * _PRIOR_PHOTOS * a_photo, max_iter=10_000)
    except RuntimeError:  # it does not converge on a long chain of clean sweeps
        return []

    chance = expit(strength[:, None] - strength)
    pulls = np.zeros((len(sizes), len(methods)))
    np.add.at(pulls, (photo, first), value - chance[first, second])
    np.add.at(pulls, (photo, second), chance[first, second] - value)
    # The prior's photos scatter too, so that a few photos which happen to agree do not give a narrow interval.
    scatter = pulls.T @ pulls * photos / max(photos - 1, 1)
    scatter += laplacian(_PRIOR_PHOTOS * a_photo**2 * (chance**2 + chance.T**2))
    inverse = np.linalg.pinv(laplacian(games * chance * chance.T), hermitian=True, rtol=1e-10)
    halves = t_quantile(max(photos - 1, 1), ALPHA) * np.sqrt(np.diag(inverse @ scatter @ inverse))
    found = {
        name: (round(s, 6) + 0.0, h) for name, s, h in zip(methods, strength.tolist(), halves.tolist(), strict=True)
    }
    return [
        Strength(
            method=name, rank=place, strength=found[name][0], low=found[name][0] - found[name][1], high=sum(found[name])
        )
        for name, place in rank({name: own[0] for name, own in found.items()}).items()
    ]


def detectable_win_rate(edits_by_photo: Iterable[int], raters: int) -> float | None:
    """The least true win rate whose interval should exclude one half. None if even a clean sweep would not.

    Ties make votes vary less, so assuming none errs on the safe side.
    """
    votes = np.array(list(edits_by_photo)) * raters
    if not len(votes):
        return None
    shares = votes / votes.sum()
    error = math.sqrt((shares**2 * (ASSUMED_CORRELATION + (1 - ASSUMED_CORRELATION) / votes)).sum())
    freedom, rates = max(1 / (shares**2).sum() - 1, 1), np.arange(51, 100) / 100
    to_show, to_spare = t_quantile(freedom, ALPHA), t_quantile(freedom, 2 * (1 - POWER))
    enough = rates - 0.5 >= error * (to_show / 2 + to_spare * np.sqrt(rates * (1 - rates)))
    return float(rates[enough][0]) if enough.any() else None
