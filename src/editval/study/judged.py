"""A study beside a scored run: how far people and the judge agree, and the human-corrected score."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from statistics import fmean
from typing import NamedTuple

import numpy as np

from editval.model import human as figures
from editval.model.human import RatedItem, StudyRatings
from editval.model.pairwise import PairsJudged, Preference
from editval.model.records import FAILURES, Average, BenchmarkInfo, ScoreRow
from editval.stats.agreement import auc, kappa
from editval.stats.corrected import Output, corrected_score
from editval.stats.intervals import mean_interval
from editval.store.runs import Run
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.names import fold, fold_id

#: By whether the judge, and then people, call the edit applied.
_OUTCOMES = {(True, True): "both", (True, False): "judge_only", (False, True): "people_only", (False, False): "neither"}
#: Stands in for the judge where it has no opinion. Any constant does: people's ratings alone then set the level.
_NO_OPINION = 0.5


class Pair(NamedTuple):
    row: ScoreRow
    #: The same row as the statistics take it. Its `judge` is the chance of "applied", or else the grade from 0 to 1.
    output: Output


def has_no_image(row: ScoreRow) -> bool:
    """An edit that the judge does not support has that status with or without an output."""
    return row.status in FAILURES or (row.status == "unsupported" and row.file is None)


def judged_rows(run: Run, population: AbstractSet[str]) -> dict[str, list[Pair]]:
    """By method, the rows of `population`, or all if it is empty. A category with no files was not run."""
    was_run = {(row.method, row.category) for row in run.rows if row.status == "unreadable" or not has_no_image(row)}
    photos, pairs = run.manifest.benchmark.photos, defaultdict(list)
    for row in run.rows:
        if (row.method, row.category) in was_run and (not population or row.id in population):
            opinion = _NO_OPINION if row.p_applied is None else row.p_applied
            if row.status == "scored" and row.applied is None:
                grade = run.manifest.protocol.grades[-1]
                least, most = grade.bounds or (0, 1)
                opinion = abs(row.metrics[grade.name] - (least if grade.higher_is_better else most)) / (most - least)
            output = Output(row.category, photos[row.image_id].cluster, opinion, missing=has_no_image(row))
            pairs[row.method].append(Pair(row, output))
    return dict(pairs)


def _rows_of_study(ratings: StudyRatings, population: AbstractSet[str], run: Run) -> dict[str, list[Pair]]:
    """`population` has the ids of the edits that the sample was drawn from, or is empty if those are unknown."""
    if ratings.benchmark_sha256 not in (None, run.manifest.benchmark.sha256):
        raise InputError(
            f"the study used the edit list {ratings.benchmark_name}, and {run.path} another one, "
            f"{run.manifest.benchmark.name}"
        )
    scored, studied = judged_rows(run, population), sorted({item.method for item in ratings.items})
    if absent := ", ".join(method for method in studied if method not in scored):
        if scored.keys().isdisjoint(studied):
            raise InputError(f"{run.path} has scored none of the study's methods ({absent}) on the study's edits")
        log.warning(f"{run.path} has no scores for {absent}")
    return {method: scored[method] for method in studied if method in scored}


def compare_with_run(ratings: StudyRatings, population: AbstractSet[str], run: Run) -> figures.Judged | PairsJudged:
    if ratings.questions:
        return _preferences(ratings, _rows_of_study(ratings, population, run), run)
    pairs, corrected = {}, {}
    for method, own in _rows_of_study(ratings, population, run).items():
        items = [item for item in ratings.items if item.method == method]
        pairs[method] = _with_ratings(own, items, by_id=bool(population))
        unfinished = {item.category for item in items if ratings.lacks_raters(item)}
        corrected[method] = _corrected(pairs[method], items, run.manifest.benchmark, unfinished)
    rated = [pair for own in pairs.values() for pair in own if pair.output.human is not None]
    categories = ratings.grouping.in_order(pair.row.category for pair in rated)
    types = {name: _agreement([pair for pair in rated if pair.row.category == name]) for name in categories}
    agreement = figures.Agreement(items=_agreement(rated), types=types, ranking=_ranking(pairs, ratings))
    return figures.Judged(agreement=agreement, corrected=corrected)


def _spelling(output: ScoreRow | RatedItem) -> tuple[str, str, str]:
    """An address of 2023 does not show where the target ends and the setting begins, so the two are joined."""
    words = re.findall(r"=-|\d+|[^\d=]+", f"{output.to}_{output.variant}")  # 0.5, 0.05 and =-0.5 stay apart
    name = " ".join(filter(None, (word if word == "=-" else fold(word) for word in words)))
    return output.category, fold_id(output.image_id), name


def _with_ratings(rows: Sequence[Pair], items: Sequence[RatedItem], *, by_id: bool) -> list[Pair]:
    def key(output: ScoreRow | RatedItem) -> Hashable:
        return (output.id, output.variant) if by_id else _spelling(output)

    rated: dict[Hashable, list[RatedItem]] = defaultdict(list)
    for item in items:
        if item.answers:
            rated[key(item)].append(item)
    pairs = []
    for row, output in rows:
        same = [item for item in rated[key(row)] if fold(item.class_name) in ("", fold(row.class_name))]
        same = [item for item in same if item.sha256 in (None, row.sha256 or item.sha256)]
        pairs.append(Pair(row, output._replace(human=same[0].score if same and not output.missing else None)))
    if (lost := sum(map(len, rated.values())) - sum(output.human is not None for _, output in pairs)) > 0:
        log.warning(f"{items[0].method}: the run lacks {lost} of the rated images, or has other images in their place")
    return pairs


def _agreement(rated: Sequence[Pair]) -> figures.ItemAgreement:
    """Raters who tie give no verdict."""
    both = [pair for pair in rated if pair.row.status == "scored"]
    decided = [pair for pair in both if pair.output.human != 0.5]
    verdicts = [(row.applied, output.human == 1) for row, output in decided if row.applied is not None]
    counts = {name: verdicts.count(outcome) for outcome, name in _OUTCOMES.items()}
    found = figures.ItemAgreement(n=len(decided), ties=len(both) - len(decided), applied_by=counts)
    people, equal = np.array([output.human == 1 for _, output in decided]), np.ones(len(decided))
    if len(set(people)) > 1:
        found.auc = auc(people, np.array([output.judge for _, output in decided]), equal)
    if verdicts:
        agreed = mean_interval([a == b for a, b in verdicts], [output.photo for _, output in decided])
        found.accuracy, found.low, found.high = agreed[:3]
        beyond_chance = kappa(people, np.array(verdicts)[:, 0], equal)
        found.kappa = None if np.isnan(beyond_chance) else round(beyond_chance, 12) + 0.0
    return found


def _ranking(pairs: Mapping[str, Sequence[Pair]], ratings: StudyRatings) -> figures.RankAgreement:
    """Both sides score the same items, with each category weighing the same, so only the verdicts can differ."""
    from scipy.stats import kendalltau, spearmanr

    drawn = Counter((item.method, item.category) for item in ratings.items)
    missing = Counter((item.method, item.category) for item in ratings.items if item.missing)
    methods = {}
    for method, own in pairs.items():
        judged: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for row, output in own:
            if output.human is not None and row.status == "scored":
                judged[row.category].append((output.human, output.judge if row.applied is None else row.applied))
        if not judged:
            continue
        lost = {name: missing[method, name] / drawn[method, name] for owner, name in drawn if owner == method}
        cells = [(1 - share) * np.mean(judged[name], axis=0) for name, share in lost.items() if name in judged]
        cells += [np.zeros(2) for share in lost.values() if share == 1]
        people, judge = (round(fmean(side), 12) for side in zip(*cells, strict=True))
        failures = sum(missing[method, name] for name, share in lost.items() if name in judged or share == 1)
        methods[method] = figures.BothScores(people=people, judge=judge, n=sum(map(len, judged.values())) + failures)
    sides = [scores.people for scores in methods.values()], [scores.judge for scores in methods.values()]
    ordered = all(len(set(scores)) > 1 for scores in sides)
    return figures.RankAgreement(
        methods=dict(sorted(methods.items(), key=lambda entry: -entry[1].people)),
        kendall_tau=round(float(kendalltau(*sides).statistic), 12) if ordered else None,
        spearman_rho=round(float(spearmanr(*sides).statistic), 12) if ordered else None,
    )


def _corrected(
    pairs: Sequence[Pair], items: Sequence[RatedItem], benchmark: BenchmarkInfo, unfinished: AbstractSet[str]
) -> figures.CorrectedMethod | None:
    """Over every category that was sampled, rated yet or not, so that those with no images weigh only their share."""
    scored = {row.category for row, _ in pairs}
    sampled = scored & {item.category for item in items}
    rated = {row.category for row, output in pairs if output.human is not None}
    waiting = sampled & {item.category for item in items if not item.missing} - rated

    def of_average(average: Average) -> figures.CorrectedCell | None:
        names = set(average.categories)
        tagged = None if average.tag is None else set(benchmark.tags.get(average.tag, ()))
        chosen = [pair for pair in pairs if pair.row.category in names and (tagged is None or pair.row.id in tagged)]
        return _estimate(chosen, not average.pooled, bool(names & unfinished)) if names <= sampled - waiting else None

    whole = _estimate([pair for pair in pairs if pair.row.category in sampled], False, bool(unfinished))
    if whole is None:
        return None
    return figures.CorrectedMethod(
        **dict(whole),
        types=benchmark.grouping.in_order(sampled),
        unrated_types=benchmark.grouping.in_order(scored - sampled),
        borrowed_types=benchmark.grouping.in_order(waiting),
        averages={average.key: of_average(average) for average in benchmark.grouping.averages},
    )


def _estimate(pairs: Sequence[Pair], equal_categories: bool, provisional: bool) -> figures.CorrectedCell | None:
    if all(output.human is None for _, output in pairs):
        return None
    found = corrected_score([output for _, output in pairs], equal_categories=equal_categories)
    verdicts: dict[str, list[bool]] = defaultdict(list)
    for row, _ in pairs:
        verdicts[row.category if equal_categories else ""].append(bool(row.applied))
    all_judged = all(row.applied is not None or output.missing for row, output in pairs)
    return figures.CorrectedCell(
        **found.corrected.as_json(),
        outputs=len(pairs),
        judge=fmean(map(fmean, verdicts.values())) if all_judged else None,
        people_alone=figures.Score(**found.people_alone.as_json()),
        judge_weight=found.judge_weight,
        provisional=provisional,
    )


def _preferences(ratings: StudyRatings, pairs: Mapping[str, Sequence[Pair]], run: Run) -> PairsJudged:
    """The judge prefers the output with the better grade, or failing grades the better verdict."""
    grade = run.manifest.protocol.grades[-1] if run.manifest.protocol.grades else None
    shown = {(item.method, item.id, item.variant): item.sha256 for item in ratings.items if not item.missing}
    marks: dict[tuple[str, str, str], tuple[float, ...]] = {}
    for method, own in pairs.items():
        rows = [(key, row) for row, _ in own if (key := (method, row.id, row.variant)) in shown]
        same = [(key, row) for key, row in rows if row.sha256 in (None, shown[key])]
        if lost := sum(key[0] == method for key in shown) - len(same):
            log.warning(f"{method}: the run lacks {lost} of the rated images, or has other images in their place")
        for key, row in same:
            if row.status == "scored" and grade:
                marks[key] = (row.metrics[grade.name] * (1 if grade.higher_is_better else -1),)
            elif row.status == "scored":
                marks[key] = (bool(row.applied), bool(row.clean), row.p_applied or 0)
    found = {}
    for index, question in enumerate(ratings.questions):
        outcomes, photos = [], []
        for pair in ratings.comparisons:
            a, b = (
                marks.get((pair.first, pair.id, pair.variants[0])),
                marks.get((pair.second, pair.id, pair.variants[1])),
            )
            if a and b and (lead := sum(vote - 0.5 for vote in pair.votes(index))):
                outcomes.append(None if a == b else (a > b) == (lead > 0))
                photos.append(ratings.cluster(pair.image_id))
        share = Preference(agreed=outcomes.count(True), tied=outcomes.count(None))
        if outcomes:
            share.accuracy, share.low, share.high, share.n, share.photos = mean_interval(map(bool, outcomes), photos)
            share.accuracy_when_decided = share.agreed / (share.n - share.tied) if share.n > share.tied else None
        found[question.numbered(index + 1).key] = share
    judged_by = f"its grade “{grade.title}”" if grade else "applied, then a clean success, then its confidence"
    return PairsJudged(judged_by=judged_by, agreement=found["choice"], agreement_by_question=found)
