"""Summaries of tables of edits: a benchmark's own averages, grades, metrics and the share judged."""

import pytest
from made_up_runs import (
    GRADED,
    L1,
    OLD_RULES,
    PSNR,
    graded_rows,
    manifest_for,
    random_rows,
    row,
    table_list,
    with_metrics,
)

from editval.model.records import Average
from editval.model.summary import Summary
from editval.stats.ranking import rank
from editval.stats.summary import make_summary
from editval.support.errors import InputError

EDITS = table_list()


def summary_of(rows, rank_by=None, **options):
    return make_summary(manifest_for(rows, **options), rows, rank_by=rank_by)


def ranks(summary):
    return [(name, method.rank) for name, method in summary.methods.items()]


def test_one_ranking_with_ties_gaps_and_both_directions():
    scores = {"none": None, "low": 0.1, "high": 0.9, "also": 0.9}
    assert list(rank(scores).items()) == [("high", 1), ("also", 1), ("low", 3), ("none", None)]
    assert list(rank(scores, higher_is_better=False).items()) == [("low", 1), ("high", 2), ("also", 2), ("none", None)]
    assert rank({"none": None, "lone": 0.5}) == {"lone": None, "none": None}


def test_a_tables_edits_of_one_photo_are_told_apart_by_id_and_keep_its_order():
    summary = summary_of([row("a", edit, edit.category == "weather") for edit in EDITS])
    method = summary.methods["a"]
    assert (summary.types, summary.ranked_by, method.average) == (["weather", "lettering"], "overall", None)
    assert (method.overall.score, method.overall.n, method.overall.photos) == (0.5, 8, 4)
    assert Summary.model_validate(summary.as_json()) == summary


def test_a_benchmarks_averages_may_be_pooled_or_over_a_tag():
    edits = table_list(["big"], 6, lambda photo: ("even",) * (photo % 2 == 0))
    edits += table_list(["big", "small"], 2, lambda photo: ("even",) * (photo == 0))[2:]
    both = ["big", "small"]
    averages = [
        Average(key="average", title="Pooled", categories=both, pooled=True),
        Average(key="even", title="Even", categories=both, tag="even"),
        Average(key="pooled even", title="Pooled even", categories=both, tag="even", pooled=True),
        Average(key="absent", title="Absent", categories=["big", "other"]),
    ]
    rows = [row("a", edit, edit.image_id == "0") for edit in edits]
    summary = summary_of(rows, edits=edits, averages=averages)
    method = summary.methods["a"]
    assert (summary.ranked_by, method.average.score) == ("average", 2 / 8)
    assert method.overall.score == pytest.approx((1 / 6 + 1 / 2) / 2)
    further = {key: cell and (cell.score, cell.n) for key, cell in method.averages.items()}
    assert further == {"even": (pytest.approx((1 / 3 + 1) / 2), 4), "pooled even": (2 / 4, 4), "absent": None}
    assert [average.key for average in summary.groups[0].averages] == ["average", "even", "pooled even"]


def test_steps_on_one_scene_are_one_cluster():
    rows = [row("a", edit, True) for edit in EDITS]
    manifest = manifest_for(rows)
    for image_id, photo in manifest.benchmark.photos.items():
        photo.scene = str(int(image_id) // 2)
    assert make_summary(manifest, rows).methods["a"].overall.photos == 2


def test_the_share_judged_stands_beside_every_score():
    outcomes = [True, "missing", "unsupported", "unsupported"] + ["unsupported"] * 4
    summary = summary_of([row("a", edit, outcome) for edit, outcome in zip(EDITS, outcomes, strict=True)])
    method, cell = summary.methods["a"], summary.methods["a"].types["weather"]
    assert (cell.state, cell.score, cell.n, cell.coverage, cell.judged) == ("complete", 0.5, 2, 0.5, 0.5)
    assert (method.overall.score, method.overall.judged, method.judged) == (0.5, 0.25, 0.25)
    assert "cannot judge 6 of the 8 instructions, among them all of lettering" in summary.notes[0]
    assert "--judge-url" in summary.notes[0]


def test_outputs_that_the_judge_failed_on_are_not_judged():
    method = summary_of([row("a", edit, "error" if n > 1 else True) for n, edit in enumerate(EDITS)]).methods["a"]
    assert (method.judged, method.coverage, method.types["weather"].judged) == (0.25, 1, 0.5)


def test_a_judge_of_grades_only_has_no_applied():
    protocol = GRADED.model_copy(update={"verdicts": False, "grades": GRADED.grades[-1:], "similarity_model": "dino"})

    def graded(name, grade):
        return [row(name, e, "scored", metrics={"overall": grade}, preserved=True) for e in EDITS]

    rows = [*graded("low", 3), *graded("high", 8)[1:], row("high", EDITS[0], "missing")]
    summary = summary_of(rows, protocol=protocol)
    high = summary.methods["high"]
    assert (ranks(summary), summary.figure("high").score) == ([("high", 1), ("low", 2)], 7)
    assert [measure.kind for measure in summary.measures.values()].count("success") == 0
    assert high.overall is high.clean is high.p_applied is high.types["weather"].score is None
    assert (high.types["weather"].coverage, high.preservation["preserved"].score, summary.notes) == (0.75, 1, [])
    with pytest.raises(InputError, match="gives only grades"):
        summary_of(rows, "applied", protocol=protocol)


def test_the_judges_probability_tells_equal_verdicts_apart():
    rows = [row(name, e, True, confidence=sure) for name, sure in (("barely", 0.6), ("clearly", 0.9)) for e in EDITS]
    summary = summary_of([*rows[:-1], row("clearly", EDITS[-1], "missing")], "p_applied")
    assert ranks(summary) == [("clearly", 1), ("barely", 2)]
    assert summary.figure("clearly").score == pytest.approx(0.9 * 7 / 8)


def test_the_unvalidated_mark_comes_from_the_rows():
    rows = [row("a", edit, True, unvalidated=edit is EDITS[0], metrics={"l1": 0.1}) for edit in EDITS]
    summary = summary_of(rows, metrics=[L1])
    method = summary.methods["a"]
    assert summary.unvalidated == [name for name, cell in method.types.items() if cell.unvalidated] == ["weather"]
    assert not method.metrics["l1"].types["weather"].unvalidated


def test_a_graded_protocol_ranks_by_its_last_grade_and_a_missing_output_has_the_lowest():
    def graded(name, applied, grade):
        return [row(name, e, applied, clean=None, metrics={"sc": 5, "pq": 5, "overall": grade}) for e in EDITS]

    rows = graded("applies", True, 4) + graded("graded", False, 8)[1:]
    rows.append(row("graded", EDITS[0], "missing", metrics={"sc": 0, "pq": 0, "overall": 0}))
    summary = summary_of(rows, protocol=GRADED)
    assert (summary.measure, ranks(summary)) == ("overall", [("graded", 1), ("applies", 2)])
    assert summary.methods["graded"].metrics["overall"].types["weather"].score == 6
    figure = summary.figure("graded")
    assert 0 < figure.low < figure.score == 7 < figure.high < 10
    assert ranks(summary_of(rows, "applied", protocol=GRADED))[0] == ("applies", 1)


@pytest.mark.parametrize(
    "measure", ["clean", "Clean success", "preserved", "rest_kept", "dino-similarity", "l1", "psnr"]
)
def test_any_measure_ranks(measure):
    def rows_of(name, applied, kept, l1):
        measures = {"subject_kept": kept, "rest_kept": kept, "dino_similarity": kept, "preserved": kept > 0.5}
        return with_metrics([row(name, e, n < applied, **measures) for n, e in enumerate(EDITS)], l1)

    rows = rows_of("flat paint", 8, 0.1, 0.3) + rows_of("careful", 6, 0.9, 0.03)
    assert ranks(summary_of(rows, metrics=[L1, PSNR])) == [("flat paint", 1), ("careful", 2)]
    assert ranks(summary_of(rows, measure, metrics=[L1, PSNR])) == [("careful", 1), ("flat paint", 2)]


@pytest.mark.parametrize(("measure", "words"), [("clean", "measures no preservation"), ("l2", "did you mean 'l1'")])
def test_a_measure_that_the_run_lacks_is_named(measure, words):
    with pytest.raises(InputError, match=words):
        summary_of([row("a", edit, True) for edit in EDITS], measure, protocol=OLD_RULES, metrics=[L1])


def test_a_metric_needs_no_verdict_and_leaves_a_missing_output_out_visibly():
    outcomes = [True, "error", True] + ["unsupported"] * 4
    rows = [row("a", e, outcome, metrics={"l1": 0.25}) for e, outcome in zip(EDITS[1:], outcomes, strict=True)]
    summary = summary_of([row("a", EDITS[0], "missing"), *rows], "l1", metrics=[L1])
    figure = summary.figure("a")
    assert (figure.state, figure.score, figure.n) == ("complete", 0.25, 7)
    assert "may flatter a" in summary.notes[-1]


def test_a_metrics_mean_leaves_out_a_category_only_when_no_method_has_a_value_in_it():
    def rows_of(name, categories):
        return [row(name, e, "unsupported", metrics={"l1": 0.25} if e.category in categories else {}) for e in EDITS]

    some = rows_of("some", ["weather"])
    assert summary_of(some, metrics=[L1]).figure("some", "l1").n == 4
    assert summary_of(some + rows_of("all", ["weather", "lettering"]), metrics=[L1]).figure("some", "l1") is None


def test_clean_success_without_preservation_is_said():
    summary = summary_of([row("a", edit, True, clean=None if edit.category == "weather" else True) for edit in EDITS])
    assert "could not be measured for 4 judged outputs" in summary.notes[0]


def test_a_metric_called_like_a_built_in_measure_does_not_replace_it():
    rows = [row("a", edit, True, metrics={"clean": 0.25}) for edit in EDITS]
    summary = summary_of(rows, metrics=[L1.model_copy(update={"name": "clean"})])
    assert (summary.figure("a", "clean").score, summary.figure("a", "metrics.clean").score) == (1, 0.25)


def test_each_variant_has_every_measure():
    rows = [
        r.model_copy(update={"variant": f"s={kept}"}) for kept in (0, 1) for r in random_rows("a", EDITS, 1, kept=kept)
    ]
    variants = summary_of(with_metrics(rows, 0.1), metrics=[L1]).methods["a"].variants.values()
    assert [(own.clean.overall.score, own.preservation["preserved"].score) for own in variants] == [(0, 0), (1, 1)]
    assert [own.metrics["l1"].overall.n for own in variants] == [8, 8]


def test_each_seed_has_its_figures_over_all_settings():
    rows = [
        row("a", e, cfg + seed > 1, variant=f"cfg={cfg}_seed={seed}")
        for cfg in (0, 1)
        for seed in (1, 2)
        for e in EDITS
    ]
    assert [seed.overall.score for seed in summary_of(rows).methods["a"].seeds] == [0.5, 1]


def test_differing_snapshots_are_said_between_and_within_methods():
    def notes(rows):
        return " ".join(summary_of(graded_rows("a", EDITS, 5, snapshot="may") + rows, protocol=GRADED).notes)

    assert notes(graded_rows("b", EDITS, 5, snapshot="may")) == ""
    between = notes(graded_rows("b", EDITS, 5, snapshot="june"))
    assert "june (b), may (a)" in between
    assert "more than one" not in between
    within = graded_rows("b", EDITS[1:], 5, snapshot="may") + graded_rows("b", EDITS[:1], 5, snapshot="may + june")
    assert "The verdicts of b come from more than one" in notes(within)
