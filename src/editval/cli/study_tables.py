"""What `editval study create` and `editval study results` print."""

import shlex
from collections.abc import Iterator

from editval.api.study import Json, Results
from editval.cli.terminal import print_tables, printable, say
from editval.model.human import QUESTIONS, CorrectedCell, HumanSummary, Judged, Score
from editval.model.pairwise import PairsJudged, PairwiseSummary
from editval.model.records import Grouping
from editval.pages import pairwise
from editval.pages.human import HumanBoard
from editval.pages.table import Cell, Table, in_sentence
from editval.stats.studies import Study
from editval.support.names import counted, plural


def print_created(made: Json) -> None:
    minutes, folder = made["estimated_seconds"] / 60, shlex.quote(made["study"])
    time = f"{minutes / 60:.1f} hours" if minutes > 90 else f"{max(round(minutes), 1)} min"
    methods = printable(", ".join(made["methods"]))
    print(f"{made['study']}: {made['edits']} of {made['population']} edits (seed {made['seed']}) for {methods}")
    print(f"Items: {made['items']}, and {made['checks']} attention checks. Raters an item: {made['raters_per_item']}.")
    print(f"Estimated rating time: {time} in all, for {made['ratings']} ratings at {made['seconds_per_rating']} s each")
    if made["kind"] == "pairwise":
        say(f"An item is two outputs side by side. Pairs of methods: {len(made['pairs'])}.", _detectable(made))
        say(*(f"Raters are asked: “{question['text']}” ({question['title']})" for question in made["questions"]))
    if len(made["methods"]) > 1:
        print("Names, sizes and formats are hidden from raters. A method's own look, such as a watermark, cannot be.")
    if "expected_width" in made:
        rows = [[name, width, f"± {width / 2:.2f}"] for name, width in made["expected_width"].items()]
        agreement = f"{made['assumed_agreement']:.0%}"
        title = f"Expected 95% interval of the corrected score, if people agree with up to {agreement} of verdicts"
        print_tables(Table.of(title, ["Method", "Width", "About"], rows))
    print(f"\nTo host it yourself:    editval study serve --study {folder}")
    print(f"For a crowd platform:   editval study export --study {folder} --base-url URL")
    print(f"Once it is rated:       editval study results --study {folder}")


def _detectable(made: Json) -> str:
    if (rate := made["detectable_win_rate"]) is None:
        return "It has too few photos to detect any lead. Draw more edits with --per-type or --all."
    pair = min(made["pairs"], key=lambda own: own["photos"])
    alike = all(own["photos"] == pair["photos"] for own in made["pairs"])
    who = "It" if alike else f"Its smallest pair, {pair['first']} and {pair['second']},"
    return (
        f"{who} can detect a win rate of {rate:.0%} against {1 - rate:.0%}, a lead of {200 * rate - 100:.0f} points, "
        f"{made['power']:.0%} of the time. A smaller lead needs more photos: see --per-type and --all."
    )


def print_results(found: Results) -> None:
    figures, judged = found.figures, found.judged
    if isinstance(figures, PairwiseSummary):
        tables = pairwise.tables([pairwise.Shown(figures)])
        tables[0].notes = ["Wins, ties and losses are raters' votes, as the first method fared. A tie is half a win."]
    else:
        tables = [*_scores(figures), HumanBoard(Study("", found.ratings)).for_paper()]
        tables[-1].notes = list(_gaps(figures, judged if isinstance(judged, Judged) else None))
    if isinstance(judged, Judged):
        tables += _judge(judged, found.ratings.grouping)
    elif judged and isinstance(figures, PairwiseSummary):
        tables.append(_preferences(judged, figures))
    print_tables(*tables)
    print_raters(found.as_json()["raters"])
    say("", *_notes(found))


def print_raters(raters: list[Json]) -> None:
    """Those who are flagged, on whom the owner has decided, or whom the owner has to pay."""
    rows = [
        [
            rater["name"],
            rater["ratings"],
            f"{rater['checks_failed']} of {rater['checks']}",
            Cell(rater["median_seconds"], decimals=1),
            " and ".join(rater["flags"]) or None,
            ("counted" if rater["counted"] else "left out") + ("" if rater["overruled"] is None else " by the owner"),
        ]
        for rater in raters
        if rater["flags"] or rater["overruled"] is not None
    ]
    header = ["Rater", "Items", "Checks failed", "Median seconds", "Flag", "Answers"]
    print_tables(Table.of("Flagged raters, and the owner's decisions", header, rows))
    for finished, words in ((True, "have finished"), (False, "have not finished")):
        if names := [rater["name"] for rater in raters if rater["finished"] is finished]:
            say("", f"Prolific participants who {words}: {', '.join(names)}")


def _heading(grouping: Grouping) -> str:
    return "Edit type" if grouping.noun == "type" else "Category"


def _cell(score: Score | None) -> Cell:
    return (
        Cell(score.score, score.low, score.high, provisional=getattr(score, "provisional", False)) if score else Cell()
    )


def _scores(figures: HumanSummary) -> Iterator[Table]:
    titles = {average.key: average.title for average in figures.grouping.averages}
    titles["overall"] = f"Mean of all {plural(figures.grouping.noun)}"
    header = [_heading(figures.grouping), "Score", "n", *(question.title for question in QUESTIONS)]
    for method, cells in figures.methods.items():
        averages = {title: cell for key, title in titles.items() if (cell := figures.standings[method].cell(key))}
        rows: list[list[Cell | str | int]] = [
            [name, _cell(c), c.n, *(Cell(q.mean, q.low, q.high, decimals=1) for q in (c.q1, c.q2, c.q3))]
            for name, c in (cells | averages).items()
        ]
        yield Table.of(f"{method}: share of items applied, and mean answers from 0 to 3 [95% interval]", header, rows)


def _preferences(judged: PairsJudged, figures: PairwiseSummary) -> Table:
    title = f"How often the judge prefers the output that the raters prefer, by {judged.judged_by}"
    own = zip(figures.questions, judged.agreement_by_question.values(), strict=True)
    rows = [(q.title, Cell(p.accuracy, p.low, p.high), p.n, p.tied, p.accuracy_when_decided) for q, p in own]
    return Table.of(title, ["Question", "Agreement", "n", "Judge's ties", "Without its ties"], rows)


def _judge(judged: Judged, grouping: Grouping) -> Iterator[Table]:
    agreement, ranking = judged.agreement, judged.agreement.ranking
    cells = (agreement.types | {"All items": agreement.items}).items()
    if agreement.items.n and agreement.items.accuracy is None:
        title = "How often the judge grades an edit that people call applied above one that they do not"
        yield Table.of(title, [_heading(grouping), "AUC", "n"], [(name, c.auc, c.n) for name, c in cells])
    else:
        yield Table.of(
            'People and the judge on "applied", by item (tied items left out)',
            [_heading(grouping), "Agreement", "Kappa", "n", "Judge only", "People only"],
            [
                (
                    name,
                    Cell(c.accuracy, c.low, c.high),
                    c.kappa,
                    c.n,
                    c.applied_by["judge_only"],
                    c.applied_by["people_only"],
                )
                for name, c in cells
            ],
        )
    if len(ranking.methods) > 1:
        yield Table.of(
            f"Their ranking of the methods, on the same items: Kendall's tau {Cell(ranking.kendall_tau)}",
            ["Method", "People", "Judge", "n"],
            [(method, both.people, both.judge, both.n) for method, both in ranking.methods.items()],
        )
    tables: dict[str, dict[str, CorrectedCell | None]] = {"over all outputs": dict(judged.corrected)}
    for average in grouping.averages:
        tables[in_sentence(average.title)] = {m: c and c.averages.get(average.key) for m, c in judged.corrected.items()}
    for title, own in tables.items():
        yield Table.of(
            f"Human-corrected score: {title}",
            ["Method", "Corrected", "People alone", "Judge alone", "Rated"],
            [(m, _cell(c), _cell(c.people_alone), c.judge, f"{c.n} of {c.outputs}") for m, c in own.items() if c],
        )


def _gaps(figures: HumanSummary, judged: Judged | None) -> Iterator[str]:
    for method, cells in figures.methods.items():
        if missing := sum(cell.missing for cell in cells.values()):
            yield f"{method}: no usable image for {missing} of its items, counted as failures."
        if unrated := sum(cell.unrated for cell in cells.values()):
            yield f"{method}: no rating that counts for {unrated} of its items, left out of n."
    for method, cell in judged.corrected.items() if judged else ():
        if cell and cell.unrated_types:
            yield f"{method}: the corrected score leaves out {', '.join(cell.unrated_types)}, which nobody rated."
        if cell and cell.borrowed_types:
            yield f"{method}: nobody has rated {', '.join(cell.borrowed_types)} yet; the other ratings stand in."
    alphas = ", ".join(f"{q.title.lower()} {Cell(figures.alpha[q.key])}" for q in QUESTIONS)
    yield f"Krippendorff's alpha (ordinal): {alphas}."


def _notes(found: Results) -> Iterator[str]:
    if (done := found.progress) and done.ratings < done.needed:
        yield f"The study is not finished: it has {done.ratings} of its {done.needed} ratings."
    exclusion = found.ratings.exclusion
    yield f"{exclusion.rule} {exclusion.outcome}"
    if exclusion.overruling:
        yield f"{exclusion.overruling} So the answers of {counted(exclusion.counted, 'rater')} count."
