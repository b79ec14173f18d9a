"""The official scripts' files as runs. The scripts' arithmetic is done again here with pandas."""

import csv
import json
import random

import pandas
import published_samples as samples
import pytest
from chat_server import ok
from helpers import editval as command
from loopback import serving

import editval
from editval.benchmarks.published.gedit import CATEGORIES

JUDGED = {"method": "theirs", "judge_model": "gpt-4.1"}


def gedit_results(rows, seed=0):
    draw = random.Random(seed).randint
    return [
        {
            "source_image": f"{folder}/{row['key']}_SRCIMG.png",
            "edited_image": f"{folder}/{row['key']}.png",
            "instruction": row["instruction"],
            "sementics_score": draw(0, 10),
            "quality_score": draw(0, 10),
            "intersection_exist": row["Intersection_exist"],
            "instruction_language": row["instruction_language"],
        }
        for row in rows
        for folder in [f"/results/m/fullset/{row['task_type']}/{row['instruction_language']}"]
    ]


def save_gedit(folder, results, name="m"):
    folder.mkdir(parents=True, exist_ok=True)
    frame = pandas.DataFrame(results)
    frame.to_csv(folder / f"{name}_combined_gpt_score.csv", index=False)
    for category, part in frame.groupby(frame.edited_image.str.split("/").str[4]):
        part.to_csv(folder / f"{name}_{category}_gpt_score.csv", index=False)
    return folder


def gedit_script(results, language="en"):
    frame = pandas.DataFrame(results).query("instruction_language == @language")
    frame["overall"] = (frame.sementics_score * frame.quality_score) ** 0.5
    grades = ["sementics_score", "quality_score", "overall"]
    parts = (frame, frame[frame.intersection_exist])
    return [mean for p in parts for mean in p.groupby(p.edited_image.str.split("/").str[4])[grades].mean().mean()]


def gedit_figures(run):
    grades = run.summary["methods"]["theirs"]["metrics"]
    full = [grades[name]["average"]["score"] for name in ("sc", "pq", "overall")]
    return full + [grades[name]["averages"]["intersection"]["score"] for name in ("sc", "pq", "overall")]


def imported(run):
    return run.manifest.methods[0].imported


@pytest.mark.parametrize(("benchmark", "language"), [("gedit", "en"), ("gedit-cn", "cn")])
def test_all_of_gedit_gives_the_script_s_figures(shared, tmp_path, benchmark, language):
    with (shared / "benchmarks/gedit_keys.csv").open(newline="") as file:
        results = gedit_results(samples.real_gedit_rows(list(csv.reader(file))[1:]))
    folder = save_gedit(tmp_path / "m/gpt4o/eval_results_new", results)
    for given in (tmp_path / "m", folder / "m_combined_gpt_score.csv"):
        run = editval.import_results(given, tmp_path / "run", benchmark=benchmark, **JUDGED)
        assert (len(run.rows), imported(run).notes) == (606, [])
        assert gedit_figures(run) == pytest.approx(gedit_script(results, language))
        assert list(imported(run).script_figures.values()) == pytest.approx(gedit_script(results, language))


def test_all_of_imgedit_gives_the_script_s_figures_from_replies_and_from_means(shared, tmp_path):
    edits = shared / "benchmarks/imgedit_basic_edit.json"
    frame, draw = pandas.read_json(edits, orient="index", convert_axes=False), random.Random(0).randint
    scores = {key: [draw(1, 5) for _ in range(3)] for key in frame.index}
    frame["mean"] = [round(sum(three) / 3, 2) for three in scores.values()]
    replies = {key: "Brief reasoning: fine\nA: {}\nB: {}\nC: {}".format(*three) for key, three in scores.items()}
    categories = frame.groupby("edit_type")["mean"].mean()
    for content in (replies, frame["mean"].to_dict()):
        (tmp_path / "result.json").write_text(json.dumps(content))
        run = editval.import_results(tmp_path, tmp_path / "run", benchmark="imgedit", edits=edits, **JUDGED)
        grades = run.summary["methods"]["theirs"]["metrics"]["imgedit"]
        assert {name: cell["score"] for name, cell in grades["types"].items()} == pytest.approx(categories.to_dict())
        assert (grades["average"]["score"], grades["average"]["photos"]) == (pytest.approx(categories.mean()), 171)
        assert list(imported(run).script_figures.values()) == pytest.approx([categories.round(2).mean()])
        assert imported(run).notes == []


def test_missing_and_repeated_rows_give_both_figures_and_the_reason(tmp_path):
    samples.data_set(rows := samples.gedit_rows()).save_to_disk(tmp_path / "saved")
    results = [row | {"sementics_score": 8, "quality_score": 8} for row in gedit_results(rows)]
    results = [results[0] | {"sementics_score": 2}, *results[:2], *results[3:]]
    folder, given = save_gedit(tmp_path / "m", results), ("--method", "theirs", "--judge-model", "gpt-4.1")
    done = command(
        "import", folder, "--benchmark", "gedit", "--edits", tmp_path / "saved", *given, "--out", tmp_path / "run"
    )
    run = editval.Run.open(tmp_path / "run")
    assert gedit_figures(run)[0] == pytest.approx((10 * 8 + 4) / 11)
    assert list(imported(run).script_figures.values()) == pytest.approx(gedit_script(results))
    for said in ("7.64", "7.73", "lack 1 edit (01f3)", "1 row repeated"):
        assert said in done.stdout
    alone = editval.import_results(folder, tmp_path / "alone", benchmark="gedit", **JUDGED)
    assert "both figures skip them" in imported(alone).notes[-1]


def test_replies_that_cannot_be_read_are_no_grades(tmp_path):
    edits = {str(key): {"id": f"{key}.jpg", "prompt": "Add a hat", "edit_type": "add"} for key in range(5)}
    (tmp_path / "list.json").write_text(json.dumps(edits))
    replies = ["A: 5\nB: 5\nC: 5", "**A**: **2**\n**B**: **2**\n**C**: **2**", "A: 1", {"error": "timeout"}]
    (tmp_path / "result.json").write_text(json.dumps(dict(enumerate(replies))))
    run = editval.import_results(
        tmp_path, tmp_path / "run", benchmark="imgedit", edits=tmp_path / "list.json", **JUDGED
    )
    assert [(row.status, row.metrics.get("imgedit")) for row in run.rows] == [
        ("scored", 5),
        ("scored", 2),
        ("error", None),
        ("error", None),
        ("missing", 1),
    ]
    assert "reads 2 replies otherwise (1, 2)" in imported(run).notes[-1]


def test_an_import_is_compared_edit_by_edit_with_a_graded_run_of_the_same_judge_only(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples.data_set(rows := samples.gedit_rows()).save_to_disk("saved")
    listed = {"benchmark": "gedit", "edits": "saved"}
    samples.save(tmp_path / "ours", [f"{row['key']}.png" for row in rows])
    (tmp_path / "rubric.json").write_text('{"sc": "Done: <instruction>?", "pq": "Natural?"}')
    with serving(lambda request: ok('{"score": [9, 9]}')) as server:
        hosted = {"protocol": "viescore", "judge_url": server.url, "judge_model": "gpt-4.1", "rubric": "rubric.json"}
        ours = editval.score("ours", "run", **listed, **hosted)
    results = [row | {"sementics_score": 4, "quality_score": 4} for row in gedit_results(rows)]
    theirs = editval.import_results(save_gedit(tmp_path / "m", results[2:]), "theirs", benchmark="gedit", **JUDGED)
    (pair,) = editval.compare([ours, theirs])["pairs"]
    assert pair["differences"][pair["lead"]]["difference"] == pytest.approx(5)
    assert "imported" in editval.report([ours, theirs], "report").read_text(encoding="utf-8").lower()
    other = editval.import_results("m", "other", benchmark="gedit", method="other", judge_model="gpt-4o")
    with pytest.raises(editval.InputError, match="the judge"):
        editval.compare([ours, other])
    with pytest.raises(editval.InputError, match="holds another run"):
        editval.import_results("m", "run", benchmark="gedit", **JUDGED)


def test_a_folder_of_several_methods_needs_one_of_their_names(tmp_path):
    for seed, name in enumerate(("a", "b")):
        save_gedit(tmp_path / "all" / name, gedit_results(samples.gedit_rows(), seed), name)
    with pytest.raises(editval.InputError, match="several sets of results"):
        editval.import_results(tmp_path / "all", tmp_path / "run", benchmark="gedit", **JUDGED)
    run = editval.import_results(tmp_path / "all", tmp_path / "run", benchmark="gedit", method="b", judge_model="x")
    assert len(imported(run).files) == len(CATEGORIES) + 1
    assert all(name.startswith("b_") for name in imported(run).files)
