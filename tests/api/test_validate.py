import json

import pytest
from helpers import editval as command
from made_up_runs import GRADED, edit_list, row, save_run

from editval.api.validate import validate
from editval.support.errors import InputError

HEADER = "method,edit_type,image_id,to,applied\n"
LABELS = HEADER + "".join(f"mine,size,{photo},target 0,{label}\n" for photo, label in enumerate([1, 1, 1, 0, 0, 1]))


@pytest.fixture
def run(tmp_path):
    outcomes = [True, True, False, False, False, "missing"]
    return save_run(
        tmp_path / "run", [row("mine", *pair) for pair in zip(edit_list(["size"], 6), outcomes, strict=True)]
    )


def labels(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text, encoding="utf-8")
    return tmp_path / "labels.csv"


def test_figures_worked_out_on_paper(run, tmp_path):
    found = json.loads(command("validate", run, "--labels", labels(tmp_path, LABELS), "--json").stdout)
    scores = [
        found["types"]["size"][name]["score"] for name in ("accepted", "rejected", "balanced_accuracy", "auc", "kappa")
    ]
    assert scores == pytest.approx([2 / 3, 1, 5 / 6, 5 / 6, 8 / 13])
    assert [(item["image_id"], item["label"]) for item in found["disagreements"]] == [("2", True)]
    assert found["left_out"] == [{"line": 7, "why": "missing"}]
    shown = command("validate", run, "--labels", tmp_path / "labels.csv")
    assert "0.83*" in shown.stdout and "* Unvalidated" in shown.stdout
    assert "0.9 to 1.0" in shown.stdout
    assert "1 label left out (missing)" in shown.stderr


def test_a_judge_of_grades_is_checked_by_its_auc_alone(tmp_path):
    grades = zip(edit_list(["size"], 5), (9, 6, 3, 4, 3), strict=True)
    rows = [row("mine", edit, True, metrics=dict.fromkeys(("sc", "pq", "overall"), grade)) for edit, grade in grades]
    rows = [each.model_copy(update={"applied": None, "confidence": None, "clean": None}) for each in rows]
    run = save_run(tmp_path / "run", rows, protocol=GRADED.model_copy(update={"verdicts": False}))
    found = validate(run, labels(tmp_path, LABELS))
    assert found["all"]["auc"]["score"] == pytest.approx(4.5 / 6)
    assert found["all"]["balanced_accuracy"] is None and found["calibration"] == found["disagreements"] == []
    shown = command("validate", run, "--labels", tmp_path / "labels.csv").stdout
    assert "0.75" in shown and "Accepted" not in shown


def test_a_spreadsheet_s_copy_gives_the_same_figures(run, tmp_path):
    clean = validate(run, labels(tmp_path, LABELS))
    saved = "\ufeffMy labels\n\n" + LABELS.upper().replace(",1\n", ",TRUE\n").replace(",2,", ",002.0,").replace(
        ",", ";"
    )
    assert validate(run, labels(tmp_path, saved))["all"] == clean["all"]


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("mine,size,0,target 0,maybe\n", "line 2: applied is 'maybe'"),
        ("mine,sise,0,target 0,1\n", "did you mean 'size'"),
        ("mine,size,0,target 0,1\nmine,size,0,target 0,0\n", "lines 2 and 3 give one output opposite labels"),
        ("other,size,0,target 0,1\n", "line 2 is not in the run"),
    ],
)
def test_labels_that_cannot_be_used(run, tmp_path, lines, said):
    with pytest.raises(InputError, match=said):
        validate(run, labels(tmp_path, HEADER + lines))


def test_labels_by_id_and_the_calibration_table(tmp_path):
    edits = edit_list(["size"], 5)
    rows = [row("mine", edit, True, confidence=c) for edit, c in zip(edits, (0.55, 0.9, 0.95, 1, 0.95), strict=True)]
    run = save_run(tmp_path / "run", rows)
    text = "method,id,applied\n" + "".join(f"mine,{edit.id},{a}\n" for edit, a in zip(edits, "01110", strict=True))
    bands = validate(run, labels(tmp_path, text))["calibration"]
    found = [(band["from"], band["confidence"], band["right"]["score"], band["right"]["n"]) for band in bands]
    assert found == [(0.5, 0.55, 0, 1), (0.9, pytest.approx(0.95), 0.75, 4)]


def test_labels_that_name_no_edit_are_refused(run, tmp_path):
    with pytest.raises(InputError, match="no column called id, nor to"):
        validate(run, labels(tmp_path, "method,edit_type,image_id,applied\nmine,size,0,1\n"))
