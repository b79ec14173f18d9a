"""Several runs and submissions together: who is ranked with whom, and under which name."""

from pathlib import Path

import pytest
from made_up_runs import L1, OLD_RULES, STANDARD, edit_list, manifest_for, random_rows, row, table_list, with_metrics

from editval.model.human import Exclusion, RatedItem, StudyRatings
from editval.stats.boards import arranged, make_boards
from editval.stats.studies import Study, studies_of
from editval.store.runs import Run
from editval.store.submissions import Result
from editval.support.errors import InputError
from editval.vocabulary.edit_types import PUBLISHED_TYPES

EDITS = table_list()


def result(path, rows, ratings=None, **options):
    return Result(Run(Path(path), manifest_for(rows, **options), rows), path.endswith(".json"), ratings=ratings)


def outputs(name, pictures, variant="", applied=True, **fields):
    """`pictures` stands for the content of the method's files."""
    return [row(name, e, applied, variant=variant, sha256=f"{pictures} {variant} {e.id}", **fields) for e in EDITS]


def rated(rows, raters=3):
    fields = [{"method": r.method, "variant": r.variant, "sha256": r.sha256, "answers": [(3, 3, 3)]} for r in rows]
    items = [RatedItem.of(r.edit, **own) for r, own in zip(rows, fields, strict=True)]
    return StudyRatings(exclusion=Exclusion(rule="None.", applied=True, raters=raters, flagged=0), items=items)


def submission(path, rows, **options):
    return result(path, rows, rated(rows, **options))


def names(boards):
    return [entry.name for board in boards for entry in board.entries]


def digests(study):
    return {name: {item.sha256.split()[0] for item in items} for name, items in study.by_method.items()}


@pytest.mark.parametrize("types", [["size", "color"], [*PUBLISHED_TYPES, "color"], PUBLISHED_TYPES])
def test_a_run_of_some_types_keeps_its_mean_and_rank_beside_a_full_submission(types):
    whole, part = edit_list([*PUBLISHED_TYPES, "color", "style"]), edit_list(types)
    run = result("run", random_rows("a", part, 0.9) + random_rows("b", part, 0.5), whole_list=whole)
    (alone,), (board,) = make_boards([run]), make_boards([run, result("full.json", random_rows("full", whole, 0.1))])
    for name in ("a", "b"):
        assert board.figures.figure(name) == alone.figures.figure(name)
        assert board.figures.methods[name].rank == alone.figures.methods[name].rank is not None
    assert board.figures.methods["full"].rank == (3 if types == PUBLISHED_TYPES else 1)


def test_unvalidated_types_alone_set_no_run_apart():
    other = STANDARD.model_copy(update={"unvalidated_types": ["style"]})
    (board,) = make_boards([result("a", outputs("a", 1)), result("b", outputs("b", 2), protocol=other)])
    assert board.figures.protocol.unvalidated_types == ["shape", "style"]


def test_metrics_of_one_name_and_two_checkpoints_are_not_mixed():
    runs = [
        result(name, with_metrics(outputs(name, name), 0.1), metrics=[L1.model_copy(update={"checkpoint": checkpoint})])
        for name, checkpoint in (("a", "small@1"), ("b", "large@1"), ("c", "small@1"))
    ]
    (board,) = make_boards([*runs, result("d", outputs("d", "d"))])
    metrics = {name: list(method.metrics) for name, method in board.figures.methods.items()}
    assert metrics == {"a": ["l1 #1"], "b": ["l1 #2"], "c": ["l1 #1"], "d": []}
    assert "l1 #2 (large@1" in board.figures.notes[0]


def test_a_board_without_the_measure_is_ranked_by_its_own():
    boards = make_boards([result("new", outputs("a", 1)), result("old", outputs("b", 2), protocol=OLD_RULES)])
    assert [board.figures.measure for board in arranged(boards, rank_by="clean")] == ["clean", "applied"]
    with pytest.raises(InputError, match="unknown measure"):
        arranged(boards, rank_by="beauty")


def test_two_submissions_with_one_name_have_the_same_two_names_on_both_boards():
    boards = make_boards([submission(f"{lab}/s.json", outputs("ours", lab), raters=len(lab)) for lab in ("x", "yy")])
    (study,) = studies_of(boards)
    assert names(boards) == ["ours (x/s)", "ours (yy/s)"]
    assert digests(study) == {"ours (x/s)": {"x"}, "ours (yy/s)": {"yy"}}
    assert {name: own.raters for name, own in study.raters.items()} == {"ours (x/s)": 1, "ours (yy/s)": 2}
    assert study.submitted == set(names(boards))


@pytest.mark.parametrize(("with_run", "name"), [(False, "Our editor"), (True, "outputs")])
def test_a_renamed_submission_counts_once_beside_its_study_and_its_run(with_run, name):
    rows = outputs("outputs", "x")
    boards = make_boards([submission("s.json", outputs("Our editor", "x")), *[result("run", rows)] * with_run])
    (study,) = studies_of(boards, Study("study", rated(rows)))
    assert names(boards) == list(study.by_method) == [name]
    assert (len(study.ratings.items), study.submitted) == (len(rows), set())
    assert names(arranged(boards, methods=["Our editor"])) == [name]


def test_a_study_of_other_images_does_not_take_the_name_of_a_scored_method():
    boards = make_boards([result("run", outputs("ours", "new"))])
    (study,) = studies_of(boards, Study("pilot", rated(outputs("ours", "old"))))
    assert list(study.by_method) == ["ours (pilot)"]


def test_equal_verdicts_or_a_controls_images_do_not_make_two_methods_one():
    no_digests = [result(f"{name}.json", [row(name, edit, True) for edit in EDITS]) for name in ("a", "b")]
    control = result("run", outputs("unchanged", "source"), controls=["unchanged"])
    boards = make_boards([*no_digests, control, result("idle.json", outputs("idle", "source"))])
    assert names(boards) == ["unchanged", "a", "b", "idle"]


SWEEP = [
    own
    for cfg in (10, 2.5)
    for steps in (4, 8)
    for seed in (0, 1)
    for own in outputs("ours", "x", f"cfg={cfg}_n_steps={steps}_seed={seed}", cfg == 10, preserved=steps == 4)
]


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        (["ours@cfg=10_n_steps=4"], {"ours@cfg=10_n_steps=4": (1, 1, 16)}),
        (["Ours@n_steps=8,cfg=10.00"], {"ours@cfg=10_n_steps=8": (1, 0, 16)}),
        (["ours@cfg=2.5_n_steps=4_seed=1"], {"ours@cfg=2.5_n_steps=4_seed=1": (0, 0, 8)}),
        (["ours", "ours@cfg=10"], {"ours@cfg=10": (1, 0.5, 32), "ours": (0.5, 0.25, 64)}),
    ],
)
def test_a_setting_stands_as_a_method_with_its_own_clean_success(asked, expected):
    (board,) = arranged(make_boards([result("run", SWEEP + outputs("other", "y"))]), methods=asked)
    found = {n: (m.overall.score, m.clean.overall.score, m.counts["scored"]) for n, m in board.figures.methods.items()}
    assert found == expected


def test_each_setting_stands_in_numeric_order_on_both_boards():
    boards = make_boards([result("run", SWEEP + outputs("other", "y"))])
    shown = arranged(boards, each_setting=True)
    settings = [f"ours@cfg={cfg}_n_steps={steps}" for cfg in (2.5, 10) for steps in (4, 8)]
    assert names(shown) == [*settings, "other"]
    assert names(arranged(boards, methods=["ours@*"])) == settings
    (study,) = studies_of(boards, Study("study", rated(SWEEP)), shown)
    assert {name: len(items) for name, items in study.by_method.items()} == dict.fromkeys(settings, 16)


def test_a_setting_gains_nothing_by_lacking_edits():
    rows = outputs("ours", "x", "cfg=1") + outputs("ours", "x", "cfg=2")[::2]
    (board,) = arranged(make_boards([result("run", rows)]), methods=["ours@cfg=2"])
    figure = board.figures.figure("ours@cfg=2")
    assert (figure.score, figure.coverage) == (0.5, 0.5)


@pytest.mark.parametrize(("asked", "words"), [("ours@cfg=1", "has no setting 'cfg=1'"), ("a@b@cfg=1", "name none")])
def test_an_unknown_setting_is_named(asked, words):
    with pytest.raises(InputError, match=words):
        arranged(make_boards([result("run", SWEEP + outputs("a@b", "y"))]), methods=[asked])
