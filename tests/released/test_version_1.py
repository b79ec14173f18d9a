"""What commit 77f4dc1 stored and offered still works. The files in `version_1/` are never rewritten."""

import json
import shutil
from pathlib import Path

import pytest
from released.promises import assert_kept, assert_surface_kept, gallery_ids, reported

import editval
from editval.api import study
from editval.api.compare import compare
from editval.api.submit import submit

STORED = Path(__file__).parent / "version_1"
LISTED = {"edits": "edits.json", "images": "images"}


def stored(name):
    return json.loads((STORED / name).read_text())


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "project"))


def test_a_run_and_a_study_give_the_figures_that_they_gave(project):
    assert_kept(stored("report/report.json"), reported("run", study="study"))
    assert_kept(stored("expected.json")["study_results"], study.results("study", "run"))
    assert_kept(stored("expected.json")["comparison"], compare("run"))


def test_flat_numbers_of_an_old_summary_are_refused_by_name(project):
    with pytest.raises(editval.InputError, match="of the first release"):
        editval.Run.open("run").numbers()


def test_a_submission_gives_the_figures_of_its_run(project):
    report = reported("submission.json")
    assert_kept(stored("run/summary.json")["methods"]["painter"], report["automatic"][0]["methods"]["painter"])
    assert_kept(
        stored("report/report.json")["human"][0]["methods"]["painter"], report["human"][0]["methods"]["painter"]
    )


def test_an_old_run_can_be_submitted_with_its_study(project):
    submit("run", "submission.json", methods=["painter"], study="study")
    assert_kept(
        stored("run/summary.json")["methods"]["painter"],
        reported("submission.json")["automatic"][0]["methods"]["painter"],
    )


def test_links_into_a_gallery_survive_a_new_report_in_the_same_folder(project):
    assert gallery_ids(editval.report("run", "report", study="study")) == set(stored("expected.json")["gallery_ids"])


def test_a_method_folder_resumes_with_the_same_seeds_and_prompts(project):
    again = editval.edit("editor.py:idle", "idler", **LISTED, seeds=7)
    assert (again.made, again.skipped) == (1, 8)
    editval.edit("editor.py:paint", "anew", **LISTED, settings={"strength": [0.1, 0.6]}, templates="templates.json")
    for old, new in (("idler", "idler"), ("painter", "anew")):
        then, now = stored(f"{old}/editval-method.json"), json.loads(Path(new, "editval-method.json").read_text())
        assert_kept({name: {"seed": entry["seed"]} for name, entry in then["outputs"].items()}, now["outputs"])
        assert_kept(then["prompts"], now["prompts"])


def test_an_old_method_folder_is_scored_into_an_old_run(project):
    run = editval.score(["painter", "idler"], "run", **LISTED, protocol="2023")
    then = [json.loads(line) for line in (STORED / "run/scores.jsonl").read_text().splitlines()]
    fields = ("method", "variant", "class", "edit_type", "image_id", "from", "to", "file")
    assert_kept([{name: row[name] for name in fields} for row in then], [row.model_dump() for row in run.rows])


def test_names_arguments_flags_and_routes_are_kept(project):
    assert_surface_kept(stored("surface.json"))
