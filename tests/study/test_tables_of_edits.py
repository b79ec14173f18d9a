"""A table of free-text instructions goes through the study's commands."""

import csv
import io
import json

import pytest
from PIL import Image
from study_support import command, crowd_rows, finish, import_rows, make_chain, pool_of, site_task

from editval import Judge, edit, load_benchmark, score
from editval.api import study as api
from editval.study.folder import Check, read_design
from editval.study.ratings import read_study_ratings
from editval.study.site.app import make_app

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


class Redness(Judge):
    identity = "redness"
    grades = {"overall": (0, 10)}  # noqa: RUF012

    def judge(self, cases):
        return [{"overall": case.edited.getpixel((0, 0))[0] / 25.5} for case in cases]


@pytest.mark.parametrize("judge", [None, lambda source, edited, instruction: True], ids=["folders", "run"])
def test_raters_see_every_input_and_the_methods_own_last_turn(tmp_path, judge):
    benchmark, study, methods = make_chain(tmp_path), tmp_path / "study", [tmp_path / "ours", tmp_path / "theirs"]
    if judge:  # which cannot judge an edit of two pictures
        api.create_from_run(score(methods, tmp_path / "run", edits=benchmark, judge=judge).path, study)
    else:
        api.create(methods, study, benchmark)
    with pool_of(study) as pool:
        client = make_app(study, pool).test_client()
        home, seen = client.get(f"/join/{pool.secret('invitation')}").location, {}
        for turn in finish(client, home, pool)[:-1]:
            if not isinstance(task := site_task(pool, home + turn["images"][0]), Check):
                pictures = (Image.open(io.BytesIO(client.get(home + address).data)) for address in turn["images"])
                seen[task.method, task.edit_id] = [picture.getpixel((0, 0))[0] for picture in pictures]
    assert seen == {
        ("ours", "first"): [10, 20, 200],
        ("ours", "second"): [200, 210],
        ("theirs", "first"): [10, 20, 100],
        ("theirs", "second"): [100, 110],
    }
    with open(api.export(study)["batches"][0], newline="") as file:  # noqa: PTH123
        rows = list(csv.DictReader(file))
    assert {(row["prompt"], bool(row["url_org2"])) for row in rows} == {("Merge them", True), ("Go on", False)}


def test_a_judge_that_gives_only_grades_is_compared_and_corrected(tmp_path):
    benchmark, study = make_chain(tmp_path), tmp_path / "study"
    run = score([tmp_path / "ours", tmp_path / "theirs"], tmp_path / "run", edits=benchmark, judge=Redness())
    api.create_from_run(run.path, study)
    import_rows(study, crowd_rows(read_design(study), "W", lambda item: (3 * (item.method == "ours"), "", 3)))
    results = api.results(study)
    items, ranking = results["agreement"]["items"], results["agreement"]["ranking"]
    assert (items["n"], items["auc"], items["accuracy"], ranking["kendall_tau"]) == (4, 1, None, 1)
    assert {m: (c["score"], c["judge"]) for m, c in results["corrected"].items()} == {
        "ours": (1, None),
        "theirs": (0, None),
    }
    assert "AUC" in command("results", "--study", study)
