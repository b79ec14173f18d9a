"""Submissions of tables of edits, with grades, metrics and settings."""

import json
from dataclasses import replace

import pytest
from made_up_runs import GRADED, L1, graded_rows, manifest_for, row, save_run, table_list, with_metrics

from editval.api.results import read_results
from editval.api.submit import submit
from editval.stats.boards import arranged, make_boards
from editval.support.errors import InputError

EDITS = table_list()
PRIVATE = "/data/private-folder"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    rows = with_metrics(graded_rows("mine", EDITS, 6, snapshot=f"{PRIVATE}/model"), 0.1)
    rows[0].reason = f"see {PRIVATE}/notes.txt"
    rubric = {"judge": f"endpoint:{PRIVATE}/model", "models": {f"{PRIVATE}/model": "main"}}
    metric = L1.model_copy(update={"checkpoint": f"{PRIVATE}/metric.py:l1@abc"})
    manifest = manifest_for(rows, protocol=GRADED.model_copy(update=rubric), metrics=[metric])
    manifest.benchmark.name = f"{PRIVATE}/run"
    return save_run(tmp_path_factory.mktemp("private-folder") / "run", rows, manifest, pictures=True)


def test_grades_and_metrics_arrive_and_no_path_does(run, tmp_path):
    file = submit(run, tmp_path / "s.json", name="Ours").run.path
    assert "private-folder" not in file.read_text()
    (alone,), (together,) = make_boards(read_results(file)), make_boards(read_results([file, run]))
    expected = json.loads((run / "summary.json").read_text())["methods"]["mine"]
    assert list(expected["metrics"]) == ["sc", "pq", "overall", "l1"]
    assert alone.figures.as_json()["methods"] == {"Ours": expected | {"submitted": True}}
    assert together.figures.as_json()["methods"] == {"mine": expected}


def test_an_id_that_is_a_local_path_is_not_published(tmp_path):
    rows = [row("mine", replace(edit, id=f"{PRIVATE}/{edit.id}.jpg"), True) for edit in EDITS]
    with pytest.raises(InputError, match="holds a local path"):
        submit(save_run(tmp_path / "run", rows), tmp_path / "s.json")
    assert not (tmp_path / "s.json").exists()


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda d: d["rows"][1]["metrics"].update(sc=11), "'sc' outside 0 to 10"),
        (lambda d: d["rows"][1]["metrics"].update(l1=1e300), "'l1' outside"),
        (lambda d: d["rows"][1]["metrics"].pop("pq"), "lacks the grade 'pq'"),
        (lambda d: d["manifest"]["metrics"][0].update(bounds=[1, 1]), "impossible scale"),
        (lambda d: d["manifest"]["metrics"][0].update(name="sc"), "with one name"),
    ],
)
def test_impossible_grades_and_metrics_are_refused(run, tmp_path, spoil, words):
    file = submit(run, tmp_path / "s.json").run.path
    spoil(data := json.loads(file.read_text()))
    file.write_text(json.dumps(data))
    with pytest.raises(InputError, match=words):
        read_results(file)


def test_a_setting_is_submitted_as_a_method_and_counts_once_beside_its_run(tmp_path):
    rows = [row("ours", edit, cfg > 1, variant=f"cfg={cfg}", preserved=cfg < 9) for cfg in (1, 5, 9) for edit in EDITS]
    manifest = manifest_for(rows)
    manifest.methods[0].generation = {"settings": {"cfg": [1, 5, 9], "steps": 20}, "seeds": [0]}
    run = save_run(tmp_path / "run", rows, manifest, pictures=True)
    file = submit(run, tmp_path / "s.json", methods=["ours@cfg=5"], name="Ours").run.path
    (board,) = make_boards(read_results(file))
    assert board.figures.figure("Ours", "clean").score == 1
    assert board.entries[0].method.generation == {"settings": {"cfg": [5], "steps": 20}, "seeds": [0]}
    (board,) = arranged(make_boards(read_results([run, file])), each_setting=True)
    settings = ["ours@cfg=1", "ours@cfg=5", "ours@cfg=9"]
    assert [entry.name for entry in board.entries] == settings
    assert list(submit(run, file, each_setting=True).descriptions) == settings
