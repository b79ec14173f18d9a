"""A user's own judge, on a table of free text."""

import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import editval as command
from samples import ADD_CUP, edited, write_set
from tiny_benchmark import picture, write_benchmark

import editval

JUDGE = """
def judge(source, edited, instruction):
    return {"Make it snow": True, "Add a hat": 0.3}[instruction]
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edits.csv").write_text("image,instruction\nhill.png,Make it snow\ncat.png,Add a hat\n")
    (tmp_path / "mine").mkdir()
    for number, name in enumerate(("hill.png", "cat.png", "mine/hill.png", "mine/cat.png")):
        (tmp_path / name).write_bytes(picture(number))
    (tmp_path / "my_judge.py").write_text(JUDGE)
    return tmp_path


def test_a_judge_in_a_file_loads_no_model(project):
    arguments = ("score", "mine", "--edits", "edits.csv", "--judge", "my_judge.py:judge", "--out", "run")
    done = command(*arguments, env={"PYTHONPROFILEIMPORTTIME": 1})
    assert "torch" not in done.stderr
    rows = [json.loads(line) for line in (project / "run/scores.jsonl").read_text().splitlines()]
    assert [
        [row[name] for name in ("id", "instruction", "category", "applied", "p_applied", "clean")] for row in rows
    ] == [
        ["hill", "Make it snow", "all", True, 1, None],
        ["cat", "Add a hat", "all", False, 0.3, None],
    ]
    frame = editval.Run.open("run").to_pandas()
    assert (frame.applied.mean(), list(frame.p_applied), list(frame.id)) == (0.5, [1, 0.3], ["hill", "cat"])


@pytest.mark.parametrize("answer", [None, "yes", 7, float("nan"), [0.5]])
def test_an_answer_that_is_no_probability_is_an_error_and_no_score(project, answer):
    run = editval.score("mine", "run", edits="edits.csv", judge=lambda *_: answer)
    assert {(row.status, row.applied) for row in run.rows} == {("error", None)}
    assert "not True, False or a probability" in run.rows[0].reason


def test_one_failure_costs_one_verdict_and_an_unreadable_output_is_the_editor_s(project):
    (project / "mine/cat.png").write_bytes(b"nothing")
    run = editval.score("mine", "run", edits="edits.csv", judge=lambda *_: 1 / 0)
    assert [row.status for row in run.rows] == ["error", "unreadable"]
    assert "ZeroDivisionError" in run.rows[0].reason


def test_another_function_is_another_judge(project):
    def lenient(source, edited, instruction):
        return np.True_

    first = editval.score("mine", "first", edits="edits.csv", judge=lenient)
    assert first.rows[0].applied

    def lenient(source, edited, instruction):
        return 0.9

    with pytest.raises(editval.InputError, match="cannot be ranked together"):
        editval.compare([first, editval.score("mine", "second", edits="edits.csv", judge=lenient)])


def test_a_judge_with_other_parameters_is_refused_at_once(project):
    with pytest.raises(editval.InputError, match=r"must take \(source, edited, instruction\)"):
        editval.score("mine", "run", edits="edits.csv", judge=lambda image: True)


def test_it_sees_the_instruction_that_the_editor_was_given(tmp_path):
    benchmark = write_benchmark(tmp_path, {"dog": {"1": {"color": {"to": ["red"]}}}})
    (tmp_path / "words.json").write_text('{"color": {"instruction": "Dye the {class} {to}"}}')
    made = editval.edit(lambda image: image, tmp_path / "mine", **benchmark, templates=tmp_path / "words.json")
    (row,) = editval.score(made, tmp_path / "run", **benchmark, judge=lambda a, b, text: text == "Dye the dog red").rows
    assert (row.applied, row.instruction) == (True, "Dye the dog red")


def test_preservation_follows_the_final_verdict(tmp_path):
    """The output adds a cup where a giraffe was asked for, so the local judge says no."""
    folders, benchmark = write_set(tmp_path, {"m": {replace(ADD_CUP, to="giraffe"): edited(ADD_CUP)}})
    (local,) = editval.score(folders, tmp_path / "local", **benchmark).rows
    (agreed,) = editval.score(folders, tmp_path / "yes", **benchmark, judge=lambda *_: True, preservation=True).rows
    assert (local.applied, agreed.applied, agreed.clean) == (False, True, True)
    assert agreed.rest_kept > max(local.rest_kept, 0.9)
