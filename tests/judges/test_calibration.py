"""A seeded sample of the calibration sets, against regressions. scripts/fit_judge.py measures the whole of them."""

import csv
import json
import random
import shutil

import pytest

import editval
from editval.api.validate import validate


def sample(folder, answers, count, into):
    """Copy a few labelled outputs, from a few photos so that the sources cost little."""
    with (folder / answers).open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    order = sorted({row["image_id"] for row in rows})
    random.Random(0).shuffle(order)
    rows = sorted(rows, key=lambda row: order.index(row["image_id"]))[:count]
    for row in rows:
        name = f"{row['method']}/{row['edit_type']}/{row['image_id']}/{row['to']}.jpg"
        (into / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / "methods" / name, into / name)
    return sorted(into.iterdir()), {"edits": folder / "edits.json", "images": folder / "images"}


@pytest.mark.parametrize(
    ("name", "count", "most_wrong"), [("constructed", 27, 1), ("rated", 14, 3), ("regenerated", 12, 3)]
)
def test_standard_agrees_with_the_labels(shared, tmp_path, name, count, most_wrong):
    folder = shared / "calibration" / name
    methods, benchmark = sample(folder, "labels.csv", count, tmp_path / "methods")
    result = validate(editval.score(methods, tmp_path / "run", **benchmark).path, folder / "labels.csv")
    assert result["all"]["n"] == count
    assert min(result["all"]["applied"], result["all"]["failed"]) > most_wrong
    assert len(result["disagreements"]) <= most_wrong, result["disagreements"]


def test_standard_judges_current_editors_from_the_instruction_alone(shared, tmp_path):
    folder = shared / "calibration/modern"
    edits = map(json.loads, (folder / "edits.jsonl").read_text(encoding="utf-8").splitlines())
    (edit,) = (edit for edit in edits if edit["instruction"] == "Turn on the lamp in the scene.")
    (tmp_path / "edits.jsonl").write_text(json.dumps({name: edit[name] for name in ("id", "image", "instruction")}))
    methods = [folder / "methods" / name for name in ("FLUX.1-Kontext", "DiMOO", "Nano-Banana", "Seedream-4.0")]
    run = editval.score(methods, tmp_path / "run", edits=tmp_path / "edits.jsonl", images=folder / "images")
    result = validate(run.path, folder / "labels.csv")
    assert (result["all"]["applied"], result["all"]["failed"], result["disagreements"]) == (2, 2, [])


def test_2023_gives_the_released_script_s_verdicts(shared, tmp_path):
    folder = shared / "calibration/constructed"
    methods, benchmark = sample(folder, "verdicts-2023.csv", 18, tmp_path / "methods")
    run = editval.score(methods, tmp_path / "run", **benchmark, protocol="2023")
    result = validate(run.path, folder / "verdicts-2023.csv")
    assert (result["all"]["n"], result["disagreements"]) == (18, [])
