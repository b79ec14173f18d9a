"""What commit d1fba11 stored and offered still works. The files in `version_2/` are never rewritten."""

import json
import shutil
from pathlib import Path

import pytest
from released.promises import assert_kept, assert_surface_kept, gallery_ids, reported
from released.surface import attributes

import editval
from editval.api import study
from editval.api.submit import submit

STORED = Path(__file__).parent / "version_2"
LISTED = {"edits": "edits.csv", "images": "images"}


def stored(name):
    return json.loads((STORED / name).read_text())


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "project"))


def test_a_run_and_a_study_give_the_figures_that_they_gave(project):
    assert_kept(stored("report/report.json"), reported("run", study="study"))
    assert_kept(stored("expected.json")["study_results"], study.results("study", "run"))
    assert gallery_ids(Path("again/index.html")) == set(stored("expected.json")["gallery_ids"])


@pytest.mark.parametrize("run", ["run", "own", "graded"])
def test_runs_of_each_kind_of_judge_open_whole(project, run):
    lines = (STORED / run / "scores.jsonl").read_text().splitlines()
    assert_kept(list(map(json.loads, lines)), [row.model_dump(mode="json") for row in editval.Run.open(run).rows])
    assert_kept(stored(f"{run}/summary.json")["methods"], reported(run)["automatic"][0]["methods"])
    assert_kept(stored("expected.json")["comparisons"][run], editval.compare(run))


def test_a_submission_gives_the_figures_of_its_run_and_can_be_made_again(project):
    submit("run", "anew.json", methods=["painter"], study="study")
    for submission in ("submission.json", "anew.json"):
        report = reported(submission)
        for board, then in (
            ("automatic", stored("run/summary.json")),
            ("human", stored("report/report.json")["human"][0]),
        ):
            assert_kept(then["methods"]["painter"], report[board][0]["methods"]["painter"])


def test_method_folders_resume_with_the_same_names_and_seeds(project):
    again = editval.edit("editor.py:idle", "idler", **LISTED, seeds=[3, 4])
    assert (again.made, again.skipped) == (1, 15)
    editval.edit("editor.py:paint", "anew", **LISTED, settings={"strength": [0.1, 0.6]})
    for old, new in (("idler", "idler"), ("painter", "anew")):
        then, now = stored(f"{old}/editval-method.json"), json.loads(Path(new, "editval-method.json").read_text())
        assert_kept({name: {"seed": entry["seed"]} for name, entry in then["outputs"].items()}, now["outputs"])


def test_a_new_run_of_the_same_judge_is_compared_with_an_old_one(project):
    shutil.copytree("painter", "copy")
    run = editval.score("copy", "new", **LISTED, judge="editor.py:judge")
    old = [row for row in editval.Run.open("own").rows if row.method == "painter"]
    assert [(r.id, r.variant, r.file, r.p_applied) for r in run.rows] == [
        (r.id, r.variant, r.file, r.p_applied) for r in old
    ]
    assert len(editval.compare(["own", run])["pairs"]) == 3


def test_names_arguments_flags_routes_and_results_are_kept(project):
    assert_surface_kept(stored("surface.json"))
    benchmark, run = editval.load_benchmark(**LISTED), editval.Run.open("run")
    now = attributes(
        benchmark=benchmark,
        edit=benchmark.edits[0],
        edited=editval.edit("editor.py:idle", "idler", **LISTED, seeds=[3, 4]),
        run=run,
        judgement=editval.Scorer(judge="editor.py:judge")("images/cat.png", "images/cat.png", "Add a hat"),
        figure=editval.figure("run", "figure.png", chart=True),
    )
    for name, then in stored("surface.json")["returned"].items():
        assert set(then) <= set(now[name]), name
    assert set(stored("expected.json")["columns"]) <= set(run.to_pandas().columns)
