"""A subclass of editval.Judge, on a table with two pictures, a chain and a column of its own."""

import json
import re
from functools import partial
from pathlib import Path

import pytest
from helpers import editval as command
from PIL import Image

import editval

TABLE = """id,image,image2,previous,mask,reference,instruction,difficulty
one,10.png,,,mask.png,90.png,Brighten it,easy
two,,,one,,,Again,easy
three,,,two,,,Once more,hard
mix,20.png,40.png,,,,把两张图合在一起,hard
"""
CODE = """
import editval

def edit(images, step):
    return images[0].point(lambda value: value + step + (images[-1].getpixel((0, 0))[0] if len(images) > 1 else 0))

class Gain(editval.Judge):
    identity = "gain, step 1"
    grades = {"inputs": (0, 2), "overall": (0, 100)}

    def judge(self, cases):
        level = lambda image: image.getpixel((0, 0))[0]
        return [{"inputs": len(case.sources), "overall": level(case.edited) - level(case.source)} for case in cases]
"""


class Recording(editval.Judge):
    def __init__(self, identity, answer=lambda case: True, **attributes):
        self.identity, self.answer, self.batches = identity, answer, []
        vars(self).update(attributes)

    def judge(self, cases):
        self.batches.append(cases)
        return [self.answer(case) for case in cases]


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EDITVAL_CACHE", str(tmp_path / "cache"))
    for level in (10, 20, 40, 90):
        Image.new("RGB", (16, 16), (level,) * 3).save(f"{level}.png")
    Image.linear_gradient("L").resize((16, 16)).save("mask.png")
    Path("edits.csv").write_text(TABLE)
    Path("mine.py").write_text(CODE)
    Path("made").mkdir()
    for name, level in {"one": 15, "two": 20, "three": 25, "mix": 65}.items():
        Image.new("RGB", (16, 16), (level,) * 3).save(f"made/{name}.png")


def score(judge, out="run", **options):
    return editval.score("made", out, edits="edits.csv", judge=judge, **options)


def test_a_graded_judge_goes_from_the_table_to_a_report_by_difficulty(project):
    for name, step in (("full", 5), ("no_rl", 1)):
        editval.edit("mine.py:edit", f"exp/{name}/samples", edits="edits.csv", settings={"step": step})
    folders = ("ours=exp/full/samples", "exp/no_rl/samples")
    done = command("score", *folders, "--edits", "edits.csv", "--judge", "mine.py:Gain", "--out", "run")
    assert "applied" not in done.stdout.lower()
    frame = editval.Run.open("run").to_pandas()
    assert frame[frame.method == "ours"][["overall", "inputs", "difficulty"]].values.tolist() == [
        [5, 1, "easy"],
        [5, 1, "easy"],
        [5, 1, "hard"],
        [45, 2, "hard"],
    ]
    assert "applied" not in frame
    page = editval.report("run", "report", by="difficulty")
    methods = json.loads(page.with_name("report.json").read_text())["automatic"][0]["methods"]
    cells = methods["ours"]["metrics"]["overall"]["types"]
    assert {name: cell["score"] for name, cell in cells.items()} == {"easy": 5, "hard": 25}
    assert [method["rank"] for method in methods.values()] == [1, 2]
    numbers = editval.Run.open("run").numbers()
    assert numbers["editval/ours/overall"] == 15
    assert not [name for name, value in numbers.items() if "applied" in name or type(value) is not float]


def test_a_case_has_the_pictures_and_columns_of_its_edit(project):
    score(judge := Recording("a"))
    one, two, _, mix = judge.batches[0]
    assert (one.id, one.instruction, one.columns) == ("one", "Brighten it", {"difficulty": "easy"})
    assert (one.mask.mode, one.reference.getpixel((0, 0)), two.mask, two.reference) == ("L", (90,) * 3, None, None)
    assert two.source.tobytes() == one.edited.tobytes()
    assert [image.getpixel((0, 0))[0] for image in mix.sources] == [20, 40]


def test_answers_are_asked_in_batches_and_cached_by_identity_and_content(project):
    first = score(judge := Recording("a", lambda case: 0.25, batch_size=3))
    assert list(map(len, judge.batches)) == [3, 1]
    again = Recording("a")
    assert score(again).rows == first.rows
    assert again.batches == []
    Path("edits.csv").write_text(TABLE.replace("Again,easy", "Again,hard"))
    score(again)
    assert [[case.id for case in batch] for batch in again.batches] == [["two"]]
    assert {row.p_applied for row in score(Recording("b")).rows} == {1}


def test_a_case_that_raises_costs_no_other_and_is_asked_again(project):
    run = score(Recording("a", lambda case: 1 / (case.id != "two")))
    assert [row.status for row in run.rows] == ["scored", "error", "scored", "scored"]
    score(again := Recording("a"))
    assert [case.id for case in again.batches[0]] == ["two"]


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ({"q": 11}, "not a number from 0 to 10"),
        ({"q": float("nan")}, "not a number from 0 to 10"),
        ({"other": 1}, "not a dictionary of its grades: q"),
        (True, "not a dictionary of its grades: q"),
    ],
)
def test_a_grade_off_its_scale_is_an_error(project, answer, said):
    run = score(Recording("a", lambda case: answer, grades={"q": (0, 10)}))
    assert {row.status for row in run.rows} == {"error"}
    assert said in run.rows[0].reason


def test_too_few_answers_are_given_to_no_case(project):
    judge = Recording("a")
    judge.judge = lambda cases: [True]
    assert {row.reason for row in score(judge).rows} == {"a gave 1 answers for 4 cases"}


@pytest.mark.parametrize(
    ("judge", "said"),
    [
        (Recording(""), "needs an identity"),
        (Recording("a", grades={"q": (5, 1)}), "least and greatest value"),
        (Recording("a", grades=["q"]), "least and greatest value"),
        (Recording("a", grades={"applied": (0, 1)}), "already has a measure called 'applied'"),
        (Recording("a", batch_size=0), "batch_size"),
        (Recording, r"Recording\(\) raised TypeError"),
        (editval.Judge, "needs a method judge"),
        (dict, "neither a function nor a subclass"),
    ],
)
def test_a_judge_that_cannot_work_is_refused_at_once(judge, said):
    with pytest.raises(editval.InputError, match=said):
        editval.Scorer(judge=judge)


def test_a_failed_turn_has_the_lowest_grade_and_so_have_those_after_it(project):
    Path("made/two.png").write_bytes(b"broken")
    rows = score("mine.py:Gain").rows
    assert [(row.status, row.metrics["overall"]) for row in rows[:3]] == [
        ("scored", 5),
        ("unreadable", 0),
        ("missing", 0),
    ]


def test_a_function_says_that_it_cannot_see_a_second_picture(project):
    mix = score(lambda source, edited, instruction: True).rows[-1]
    assert (mix.status, mix.reason) == ("unsupported", "this judge looks at one input picture, and the edit has 2")


def test_a_damaged_mask_stops_only_a_judge_that_uses_masks(project):
    Path("mask.png").write_bytes(b"broken")
    assert score(lambda source, edited, instruction: True).rows[0].applied
    with pytest.raises(editval.InputError, match=r"column 'mask'.*not an image"):
        score(Recording("a"))


def above(source, edited, instruction, threshold):
    return threshold < 0.5


def closed(threshold):
    return lambda source, edited, instruction: threshold < 0.5


class Held:
    def __init__(self, threshold):
        self.threshold, self.calls = threshold, []

    def __call__(self, source, edited, instruction):
        return self.threshold < 0.5


@pytest.mark.parametrize("make", [lambda t: partial(above, threshold=t), closed, Held, lambda t: Held(t).__call__])
def test_functions_that_differ_in_a_setting_are_different_judges(project, make):
    low, same, high = (score(make(t), f"run{n}").manifest.protocol.identity for n, t in enumerate((0.1, 0.1, 0.9)))
    assert low == same != high


def test_the_scorer_gives_it_the_same_and_rewards_its_last_grade(project):
    judge = Recording("a", lambda case: {"q": 4, "reason": "Good."}, grades={"q": (1, 5)})
    scorer = editval.Scorer(judge=judge)
    verdict = scorer(["20.png", "40.png"], "90.png", "Mix", mask="mask.png", category="mix", columns={"n": 2})
    assert (verdict.applied, verdict.reward, verdict.metrics, verdict.reason) == (None, 0.75, {"q": 4}, "Good.")
    ((case,),) = judge.batches
    assert (len(case.sources), case.mask.mode, case.edit.category, case.columns) == (2, "L", "mix", {"n": "2"})
    judge.answer = lambda case: int(case.columns["n"])
    batch = scorer.batch([["20.png", "40.png"]], ["90.png"] * 3, "Mix", columns=[{"n": 1}, {"n": 5}, {"n": 9}])
    assert batch.numbers("train") == {
        "train/reward": 0.5,
        "train/q": 3,
        "train/status/scored": 2 / 3,
        "train/status/unreadable": 0,
        "train/status/unsupported": 0,
        "train/status/error": 1 / 3,
    }


def test_the_manual_s_example_runs(project):
    page = (Path(__file__).parents[2] / "docs/own-judge.md").read_text(encoding="utf-8")
    Path("my_judge.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    rows = score("my_judge.py:MyReward").rows
    assert [row.metrics["overall"] for row in rows] == pytest.approx([5 / 25.5] * 3 + [45 / 25.5])
