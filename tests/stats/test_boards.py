"""Several runs and submissions together: who is ranked with whom, and under which name."""

from dataclasses import replace
from pathlib import Path

import pytest
from made_up_runs import (
    GRADED,
    L1,
    OLD_RULES,
    PSNR,
    STANDARD,
    edit_list,
    graded_rows,
    manifest_for,
    row,
    table_list,
    with_metrics,
)

from editval import report
from editval.model.human import Exclusion, RatedItem, StudyRatings
from editval.model.records import Imported
from editval.model.variants import name_of
from editval.stats.boards import arranged, make_boards, why_apart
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
def test_a_run_of_some_types_keeps_its_mean_and_is_ranked_with_a_full_submission(types):
    whole, part = edit_list([*PUBLISHED_TYPES, "color", "style"]), edit_list(types)
    run = result(
        "run", [row(name, e, name == "a" or e.image_id == "0") for name in "ab" for e in part], whole_list=whole
    )
    full = result("full.json", [row("full", edit, edit.edit_type == "style") for edit in whole])
    (alone,), (board,) = make_boards([run]), make_boards([run, full])
    assert {name: method.rank for name, method in board.figures.methods.items()} == {"a": 1, "b": 2, "full": 3}
    own = alone.figures
    assert board.figures.methods["b"].figure(own.measures["applied"], own.ranked_by) == own.figure("b")


def test_methods_stand_in_the_order_that_they_were_asked_for():
    rows = outputs("best", 1) + outputs("worst", 2, applied=False) + outputs("other", 3)
    (board,) = arranged(make_boards([result("run", rows)]), methods=["worst", "best"])
    assert [(name, method.rank) for name, method in board.figures.methods.items()] == [("worst", 2), ("best", 1)]
    assert board.figures.fixed_order


def with_extras(name, recorded=True, **extras):
    """A run whose L1 uses the reference and the target caption. Each of `extras` is given to the first edit."""
    edits = [replace(edit, reference=f"right {edit.id}", target_caption="snow") for edit in EDITS]
    edits = [replace(edits[0], **extras), *edits[1:]] if recorded else EDITS
    metric = L1.model_copy(update={"uses": ["reference", "target_caption"] * recorded})
    found = result(name, with_metrics([row(name, e, True) for e in edits], 0.1), metrics=[metric, PSNR])
    found.run.manifest.benchmark.recorded_extras = recorded
    return found


@pytest.mark.parametrize(("extra", "words"), [("reference", "the reference"), ("target_caption", "the target caption")])
def test_a_metric_is_kept_apart_where_what_it_uses_differs(extra, words):
    (board,) = make_boards([with_extras("a"), with_extras("b", **{extra: "another"}), with_extras("c", mask="any")])
    metrics = {name: list(method.metrics) for name, method in board.figures.methods.items()}
    assert metrics == {"a": ["l1 #1", "psnr"], "b": ["psnr", "l1 #2"], "c": ["l1 #1", "psnr"]}
    assert board.notes == [f"l1 #1 (a, c) is kept apart from #2 (b), as they differ in {words} of 1 edit (e0-0)."]
    with pytest.raises(InputError, match=f"differ in {words}"):
        arranged([board], rank_by="L1")


def test_pictures_are_told_apart_by_content_and_a_judge_that_uses_them_sets_runs_apart():
    runs = [with_extras("a"), with_extras("renamed", reference="other name"), with_extras("changed")]
    photos = [run.run.manifest.benchmark.photos for run in runs]
    photos[1]["other name"], photos[2]["right e0-0"] = photos[0]["right e0-0"], photos[0]["right e0-1"]
    assert len(make_boards(runs)) == 1
    for run in runs:
        run.run.manifest.protocol = STANDARD.model_copy(update={"uses": ["reference"]})
    first, second = make_boards(runs)
    assert (names([first]), why_apart(first, second)) == (["a", "renamed"], "the reference of 1 edit (e0-0)")


def test_a_mask_that_nothing_used_need_not_be_stored(tmp_path):
    run = with_extras("a", mask="gone").run
    del run.manifest.benchmark.photos["gone"]
    assert "Mask" not in report(run, tmp_path).with_name("gallery.js").read_text()


def test_two_benchmarks_with_equal_edits_are_ranked_apart():
    runs = [result(name, outputs(name, name)) for name in ("EN", "CN")]
    for run in runs:
        run.run.manifest.benchmark.title = run.run.path.name
    assert why_apart(*make_boards(runs)) == "the benchmark (EN, against CN)"


def test_what_an_older_run_did_not_record_is_assumed_and_said():
    (board,) = make_boards([with_extras("new"), with_extras("old", recorded=False)])
    assert list(board.figures.methods["old"].metrics) == ["l1", "psnr"]
    assert "made old, and did not record each edit's reference or target caption" in board.figures.notes[-1]


def test_an_import_is_compared_with_runs_of_its_protocol_and_judge_model():
    def imported(name, **changes):
        protocol = GRADED.model_copy(update={"version": 0, "judge": "imported:BIG", "verdicts": False} | changes)
        rows = [row(name, EDITS[1], "error"), row(name, EDITS[2], "missing"), *graded_rows(name, EDITS[3:], 2)]
        found = result(name, rows, protocol=protocol)
        found.run.manifest.methods[0].imported = Imported(files=["scores.csv"], notes=["One is unreadable."])
        for image_id, photo in found.run.manifest.benchmark.photos.items():
            photo.sha256 = "no picture " + image_id
        return found

    ours = GRADED.model_copy(update={"fingerprint": "f", "similarity_model": "dino"})
    run = result("run", graded_rows("ours", EDITS, 8), protocol=ours)
    board, apart = make_boards([imported("theirs"), run, imported("other", judge="imported:small")])
    assert "the judge (imported:BIG, against imported:small)" in why_apart(board, apart)
    theirs = board.figures.methods["theirs"]
    assert (board.manifest.protocol, theirs.imported, theirs.rank, theirs.overall) == (ours, True, 2, None)
    assert board.compare(["ours", "theirs"], "overall").pairs[0].leading.n == len(EDITS) - 2
    assert "theirs: One is unreadable." in board.figures.notes
    assert board.figures.notes[-1].startswith("Imported from a benchmark's own scripts: theirs.")


def test_metrics_of_one_name_and_two_checkpoints_are_not_mixed():
    runs = [
        result(name, with_metrics(outputs(name, name), 0.1), metrics=[L1.model_copy(update={"checkpoint": checkpoint})])
        for name, checkpoint in (("a", "small@1"), ("b", "large@1"), ("c", "small@1"))
    ]
    (board,) = make_boards([*runs, result("d", outputs("d", "d"))])
    metrics = {name: list(method.metrics) for name, method in board.figures.methods.items()}
    assert metrics == {"a": ["l1 #1"], "b": ["l1 #2"], "c": ["l1 #1"], "d": []}
    assert "small@1, the source, against large@1" in board.figures.notes[0]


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


@pytest.mark.parametrize("recorded_in", ["the run", "an older editor's record"])
def test_settings_are_read_from_the_record_and_not_from_file_names(recorded_in):
    swept = {"sampler": ["euler", "euler_a", "DPM"], "steps": [20, 50]}
    every = [{"sampler": a, "steps": b, "seed": c} for a in swept["sampler"] for b in swept["steps"] for c in (1, 2)]
    run = result("run", [r for own in every for r in outputs("ours", "x", name_of(own), own["sampler"] == "euler")])
    method = run.run.manifest.methods[0]
    if recorded_in == "the run":
        method.variants = {name_of(own): own for own in every}
    else:
        method.generation = {"settings": swept, "swept": [*swept, "seed"], "seeds": [1, 2]}
    asked = ["ours@sampler=euler", "ours@steps=20", "ours@steps=50,sampler=euler_a", "ours@sampler=dpm_steps=20"]
    (board,) = arranged(make_boards([run]), methods=asked)
    found = [(own.overall.score, len(own.variants)) for own in board.figures.methods.values()]
    assert found == [(1, 4), (pytest.approx(1 / 3), 6), (0, 2), (0, 2)]
    assert board.entries[2].setting_values == {"sampler": "euler_a", "steps": 50}
    assert len(arranged(make_boards([run]), each_setting=True)[0].entries) == 6


def test_checkpoints_whose_shortened_paths_are_equal_stay_two_settings():
    run = result("run", outputs("ours", "x", "ckpt=a_model") + outputs("ours", "x", "ckpt=b_model"))
    run.run.manifest.methods[0].variants = {name: {"ckpt": "…/model"} for name in ("ckpt=a_model", "ckpt=b_model")}
    assert len(arranged(make_boards([run]), each_setting=True)[0].entries) == 2


def test_a_setting_gains_nothing_by_lacking_edits():
    rows = outputs("ours", "x", "cfg=1") + outputs("ours", "x", "cfg=2")[::2]
    (board,) = arranged(make_boards([result("run", rows)]), methods=["ours@cfg=2"])
    figure = board.figures.figure("ours@cfg=2")
    assert (figure.score, figure.coverage) == (0.5, 0.5)


@pytest.mark.parametrize(("asked", "words"), [("ours@cfg=1", "has no setting 'cfg=1'"), ("a@b@cfg=1", "name none")])
def test_an_unknown_setting_is_named(asked, words):
    with pytest.raises(InputError, match=words):
        arranged(make_boards([result("run", SWEEP + outputs("a@b", "y"))]), methods=[asked])
