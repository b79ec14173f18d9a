"""From a run to a corrected score."""

import csv
import json
import shutil
from collections import Counter

import pytest
from PIL import Image
from study_support import RIGHT, command, crowd_rows, import_rows, make_benchmark, make_run, site_task

from editval import score
from editval.api import study as api
from editval.study.database import Database
from editval.study.folder import Check, read_design
from editval.study.site.app import make_app
from editval.study.site.pool import Pool
from editval.support.errors import InputError

TARGETS = {"color": ["a", "b", "c"], "size": ["a"]}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """People pass half of the edits. The judge passes those, and the rest on every fourth photo."""
    folder = tmp_path_factory.mktemp("project")
    make_benchmark(folder, TARGETS, photos=30)
    make_run(folder, lambda _, edit: edit.to == "a" or int(edit.image_id) % 4 == 0)
    return folder


def rate_on_the_site(study, answer):
    design = read_design(study)
    with Database(study) as database:
        pool = Pool(design, database)
        client = make_app(study, pool).test_client()
        home = client.get(f"/join/{pool.secret('invitation')}").location
        while not (turn := client.post(f"{home}next").json)["done"]:
            task = site_task(pool, home + turn["images"][1])
            answers = RIGHT[task.kind] if isinstance(task, Check) else answer(task)
            assert client.post(f"{home}ratings", json={"ticket": turn["ticket"], "answers": answers}).json["saved"]


def test_one_rater_corrects_the_judge_in_three_commands_about_as_precisely_as_foretold(project, tmp_path):
    study = tmp_path / "study"
    made = json.loads(
        command("create", "--run", project / "run", "--study", study, "--width", 0.35, "--min-seconds", 0, "--json")
    )
    assert (made["methods"], made["raters_per_item"]) == (["painter", "smudger"], 1)
    assert made["items"] == 2 * made["edits"] < made["population"]
    rate_on_the_site(study, lambda item: (3 * (item.to == "a"), 3, 3))
    for method, cell in json.loads(command("results", "--study", study, "--json"))["corrected"].items():
        assert 0.3 < made["expected_width"][method] <= 0.35
        assert cell["high"] - cell["low"] == pytest.approx(made["expected_width"][method], abs=0.08)
        assert cell["low"] < 0.5 < cell["high"]
        assert not cell["provisional"]


def test_a_narrower_interval_costs_more_and_one_out_of_reach_is_warned_of(project, tmp_path, caplog):
    rough, fine = (
        api.create_from_run(project / "run", tmp_path / str(width), methods=["painter"], width=width)
        for width in (0.6, 0.02)
    )
    assert rough["items"] < 15 < fine["items"] < 120
    assert caplog.text.count("too few photos") == 1
    text = command("create", "smudger", "--run", project / "run", "--study", tmp_path / "fixed", "--per-type", 3)
    assert "6 of 120 edits (seed 0) for smudger" in text
    assert "Expected 95% interval" in text


def test_a_method_with_few_images_is_sampled_without_raising_the_others_cost(project, tmp_path):
    shutil.copytree(project, tmp_path, dirs_exist_ok=True)
    for path in sorted(tmp_path.glob("smudger/*/*/*.png"))[3:]:
        path.unlink()
    run = make_run(tmp_path, lambda *_: True)
    alone = api.create_from_run(run, tmp_path / "alone", methods=["painter"], width=0.5)
    api.create_from_run(run, tmp_path / "both", width=0.5)
    shown = Counter(item.method for item in read_design(tmp_path / "both").shown_items)
    assert shown["painter"] == alone["items"]
    assert shown["smudger"] > 0


def test_a_moved_project_needs_nothing_but_its_run_even_without_verdicts(tmp_path):
    benchmark = make_benchmark(tmp_path / "old")
    for path in list((tmp_path / "old/painter").rglob("*.png")):
        shutil.copy(path, path.with_stem(f"{path.stem}__seed1"))
    rows = make_run(tmp_path / "old", lambda *_: True) / "scores.jsonl"
    unsupported = [
        json.loads(line) | {"status": "unsupported", "applied": None} for line in rows.read_text().splitlines()
    ]
    rows.write_text("".join(json.dumps(row) + "\n" for row in unsupported))
    (tmp_path / "old/edits.json").unlink()
    moved = (tmp_path / "old").rename(tmp_path / "moved")
    made = api.create_from_run(moved / "run", moved / "study")
    assert made["items"] == 2 * len(benchmark)  # one setting of each edit
    again = moved.rename(tmp_path / "again")
    import_rows(again / "study", crowd_rows(read_design(again / "study"), "W", lambda _: (3, 3, 3)))
    cell = api.results(again / "study")["corrected"]["painter"]
    assert (cell["score"], cell["judge"], cell["n"], cell["outputs"]) == (1, None, 4, 8)
    Image.new("RGB", (9, 9)).save(again / "smudger/color/1/red.png")
    with pytest.raises(InputError, match=r"red\.png has changed since"):
        api.create_from_run(again / "run", again / "other")
    assert not (again / "other").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--types", "size"], "leave out --types"), (["paintr"], "did you mean 'painter'"), (["--width", 0], "--width")],
)
def test_options_that_do_not_fit_a_run(project, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        command("create", "--run", project / "run", "--study", tmp_path / "study", *options)


def test_modern_editors_from_a_run_to_a_corrected_score(shared, tmp_path):
    """The judge passes everything, and the rater gives the set's labels."""
    modern, methods = shared / "calibration/modern", ["DiMOO"]
    run = score(
        [modern / "methods" / method for method in methods],
        tmp_path / "run",
        edits=modern / "edits.jsonl",
        images=modern / "images",
        judge=lambda source, edited, instruction: True,
    )
    with (modern / "labels.csv").open() as file:
        q1 = {(row["method"], row["id"]): round(float(row["q1"])) for row in csv.DictReader(file)}
    api.create_from_run(run.path, tmp_path / "study", width=0.4, min_seconds=0)
    rate_on_the_site(tmp_path / "study", lambda item: (q1[item.method, item.edit_id], 3, 3))
    corrected = api.results(tmp_path / "study")["corrected"]
    for method in methods:
        cell = corrected[method]
        truth = sum(answer >= 2 for (name, _), answer in q1.items() if name == method) / cell["outputs"]
        assert cell["low"] <= truth <= cell["high"]
        assert cell["n"] < 45
    assert corrected["DiMOO"]["score"] < corrected["DiMOO"]["judge"]


def test_an_unsupported_edit_without_an_output_is_a_missing_item(tmp_path):
    make_benchmark(tmp_path)
    (tmp_path / "painter/color/1/red.png").unlink()
    rows = make_run(tmp_path, lambda *_: True) / "scores.jsonl"
    rows.write_text(rows.read_text().replace('"missing"', '"unsupported"'))
    made = api.create_from_run(tmp_path / "run", tmp_path / "study", methods=["painter"])
    assert (made["items"], made["missing"]) == (3, 1)


def test_a_category_that_was_not_run_gets_no_score_though_the_judge_does_not_support_it(tmp_path):
    make_benchmark(tmp_path)
    shutil.rmtree(tmp_path / "painter/color")
    rows = make_run(tmp_path, lambda *_: True) / "scores.jsonl"
    rows.write_text(rows.read_text().replace('"missing"', '"unsupported"'))
    api.create_from_run(tmp_path / "run", tmp_path / "study")
    import_rows(tmp_path / "study", crowd_rows(read_design(tmp_path / "study"), "W", lambda _: (3, 3, 3)))
    results = api.results(tmp_path / "study")
    assert (results["corrected"]["painter"]["score"], list(results["methods"]["painter"])) == (1, ["object_addition"])
