"""A table of free-text instructions goes through the study's commands."""

import csv
import json

import pytest
from PIL import Image
from study_support import command, crowd_rows, import_rows

from editval import edit, load_benchmark, score
from editval.api import study as api
from editval.study.folder import read_design
from editval.study.ratings import read_study_ratings

#: Two edits share a photo and a category, so nothing but their ids tells them apart.
ROWS = [
    ("a", "1.png", "Remove the dog", "Taking away"),
    ("b", "1.png", "Remove the cat", "Taking away"),
    ("c", "2.png", "Make it snow", "Weather"),
]


@pytest.fixture
def table(tmp_path):
    with (tmp_path / "edits.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "image", "prompt", "category"), *ROWS])
    (tmp_path / "ours").mkdir()
    for number, (edit_id, photo, _, _) in enumerate(ROWS):
        Image.new("RGB", (40, 30), (0, 90 * int(photo[0]), 0)).save(tmp_path / photo)
        Image.new("RGB", (40, 30), (200, 9, number)).save(tmp_path / f"ours/{edit_id}.png")
    return load_benchmark(tmp_path / "edits.csv", columns=["instruction=prompt"])


def test_from_create_to_a_corrected_score(table, tmp_path, monkeypatch):
    (tmp_path / "words.json").write_text(json.dumps({"default": {"instruction": "Please: {instruction}"}}))
    listed = ("--edits", "edits.csv", "--columns", "instruction=prompt", "--templates", "words.json")
    monkeypatch.chdir(tmp_path)
    command("create", "ours", "--study", "study", "--raters", 1, *listed)
    study = tmp_path / "study"
    design = read_design(study)
    assert [(item.edit_id, item.prompt, item.subject) for item in design.items] == [
        (edit_id, f"Please: {instruction}", "") for edit_id, _, instruction, _ in ROWS
    ]
    assert api.export(study)["tasks"] == len(design.tasks)
    import_rows(study, crowd_rows(design, "W", lambda item: (3 * (item.edit_id != "a"), "", 3)))
    run = score([tmp_path / "ours"], tmp_path / "run", edits=table, judge=lambda source, edited, instruction: True)
    results = api.results(study, run.path, csv=tmp_path / "answers.csv")
    assert {name: cell["score"] for name, cell in results["methods"]["ours"].items()} == {
        "Taking away": 0.5,
        "Weather": 1,
    }
    assert (results["ranked_by"], results["standings"]["ours"]["overall"]["score"]) == ("overall", 0.75)
    assert results["agreement"]["items"]["applied_by"] == {"both": 2, "judge_only": 1, "people_only": 0, "neither": 0}
    assert results["corrected"]["ours"]["score"] == pytest.approx(2 / 3)
    assert [item.id for item in read_study_ratings(study).items] == ["a", "b", "c"]
    assert "c,Weather,Please: Make it snow,1" in (tmp_path / "answers.csv").read_text()
    text = command("results", "--study", study, "--run", run.path)
    assert "Mean of all categories" in text
    assert "six" not in text


def test_different_wordings_of_one_edit_are_shown_and_warned_of(table, tmp_path, caplog):
    (tmp_path / "words.json").write_text(json.dumps({"default": {"instruction": "Please: {instruction}"}}))
    (tmp_path / "editor.py").write_text("def idle(image):\n    return image\n")
    edit(f"{tmp_path}/editor.py:idle", tmp_path / "polite", edits=table, templates=tmp_path / "words.json")
    api.create([tmp_path / "ours", tmp_path / "polite"], tmp_path / "study", table)
    prompts = {item.method: item.prompt for item in read_design(tmp_path / "study").items if item.edit_id == "c"}
    assert prompts == {"ours": "Make it snow", "polite": "Please: Make it snow"}
    assert "different wordings" in caplog.text
