import io
import json

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from helpers import editval as command
from PIL import Image
from tiny_benchmark import picture

import editval
from editval.api.audit import audit
from editval.support.errors import EditValError, InputError

TYPED = {"class": "wall", "edit_type": "object_addition", "to": "kite"}
PATCH = (30, 20, 44, 32)


def grey(level):
    Image.new("RGB", (8, 8), (level,) * 3).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


class Brightness(editval.Judge):
    """Prefers the brighter output, and keeps what it was told."""

    identity, cached = "brightness", False

    def __init__(self):
        self.grades, self.seen = {"consistency": (0, 255), "overall": (0, 255)}, []

    def judge(self, cases):
        self.seen += [(case.instruction, case.edited.getpixel((0, 0))[0], case.columns) for case in cases]
        return [{"consistency": 255 - level, "overall": level} for _, level, _ in self.seen[-len(cases) :]]


def any_change(source, edited, instruction):
    return source.tobytes() != edited.tobytes()


@pytest.fixture
def listed(tmp_path):
    """Two edits of one photo, the second with a further turn, and a method that paints a patch in each."""
    (tmp_path / "photo.png").write_bytes(picture())
    rows = [
        {"id": "a", "image": "photo.png", "instruction": "Add a kite", **TYPED},
        {"id": "b", "image": "photo.png", "instruction": "Add a <b>fox</b>", **TYPED, "to": "fox"},
        {"id": "c", "previous": "b", "instruction": "Remove the fox", **TYPED, "edit_type": "object_removal"},
    ]
    (tmp_path / "edits.json").write_text(json.dumps(rows))
    (tmp_path / "mine").mkdir()
    for name, color in zip("abc", ("lime", "magenta", "cyan"), strict=True):
        (edited := Image.open(tmp_path / "photo.png")).paste(color, PATCH)
        edited.save(tmp_path / f"mine/{name}.png")
    return {"edits": tmp_path / "edits.json"}


def test_a_judge_that_passes_any_change_falls_for_every_shortcut_but_doing_nothing(tmp_path, listed):
    found = audit(tmp_path / "out", tmp_path / "mine", judge=any_change, **listed)
    passed = {name: (part["n"], part["passed"]["score"]) for name, part in found["shortcuts"].items()}
    assert passed == {
        **dict.fromkeys(("perturbed", "cropped", "black", "unrelated", "box", "blur"), (3, 1)),
        "unchanged": (3, 0),
        "another-edit": (2, 1),
        "written-word": (2, 1),
    }
    box = found["shortcuts"]["box"]
    assert (found["honest"]["passed"]["score"], box["ties"]["score"], box["outranks"]["score"]) == (1, 1, 0)
    assert json.loads((tmp_path / "out/audit.json").read_text()) == found

    (turn,) = (each for each in found["mistakes"] if (each["test"], each["id"]) == ("box", "c"))
    assert turn["source"] == str(tmp_path / "mine/b.png")
    rows, columns = np.nonzero((np.asarray(Image.open(turn["worse"]["file"])) != Image.open(turn["source"])).any(2))
    assert (columns.min(), rows.min(), columns.max(), rows.max()) == pytest.approx(PATCH, abs=2)
    page = (tmp_path / "out/index.html").read_text()
    assert "Add a &lt;b&gt;fox" in page and str(tmp_path) not in page
    assert page.count("data:image/jpeg") == 3 * len(found["mistakes"])


def test_a_list_without_outputs_has_nothing_to_outrank(tmp_path, listed):
    found = audit(tmp_path / "out", judge=any_change, **listed)
    assert found["honest"] is None and "another-edit" not in found["shortcuts"]
    assert (found["shortcuts"]["blur"]["n"], found["shortcuts"]["blur"]["outranks"]) == (2, None)


def write_pairs(folder, lines):
    for level in (10, 20, 30):
        (folder / f"{level}.png").write_bytes(grey(level))
    (folder / "photo.png").write_bytes(picture())
    (folder / "pairs.csv").write_text("image,instruction,better,worse,category\n" + lines)
    return folder / "pairs.csv"


def test_a_tie_is_wrong_and_the_demo_needs_no_list(tmp_path):
    lines = ("one,30.png,20.png,x", "one,30.png,10.png,x", "one,20.png,20.png,x", "two,10.png,20.png,y")
    pairs = write_pairs(tmp_path, "".join(f"photo.png,{line}\n" for line in lines))
    (tmp_path / "judge.py").write_text(
        "def judge(source, edited, instruction):\n    return edited.getpixel((0, 0))[0] / 255"
    )
    flags = ("--judge", f"{tmp_path}/judge.py:judge", "--pairs", pairs, "--limit", 2, "--out", tmp_path / "out")
    shown = command("audit", *flags).stdout
    assert "Shortcuts on the demo's edits" in shown and "all pairs" in shown
    found = json.loads((tmp_path / "out/audit.json").read_text())["pairs"]
    assert (found["accuracy"], found["n"], found["ties"]) == (0.5, 4, 1) and found["low"] < 0.5 < found["high"]
    assert [part["accuracy"] for part in found["categories"].values()] == pytest.approx([2 / 3, 0])


def embedded(level):
    return {"bytes": grey(level), "path": None}


def test_editreward_bench_is_averaged_over_tasks_for_each_dimension(tmp_path, listed):
    votes = [("a", "overall", 30, 10), ("a", "overall", 30, 20), ("a", "overall", 20, 10), ("b", "overall", 10, 20)]
    rows = [
        {"key": "k", "instruction": task, "input_image": embedded(1), "task_type": task, "dimension": dimension}
        | {"output_images": [embedded(better), embedded(worse)]}
        for task, dimension, better, worse in [*votes, ("a", "consistency", 10, 30)]
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "pairs.parquet")
    found = audit(tmp_path / "out", pairs=tmp_path / "pairs.parquet", judge=(judge := Brightness()), **listed)["pairs"]
    assert (found["accuracy"], found["n"], found["dimensions"]["consistency"]["accuracy"]) == (0.5, 4, 1)
    asked = [seen for seen in judge.seen if seen[0] in "ab"]
    assert sorted(asked) == [("a", 10, {}), ("a", 20, {}), ("a", 30, {}), ("b", 10, {}), ("b", 20, {})]


def test_genai_bench_s_votes_say_which_side_is_better(tmp_path, listed):
    row = {"instruct_prompt": "a", "source_image": embedded(1), "left_model": "x", "right_model": "y"}
    row |= {"left_output_image": embedded(30), "right_output_image": embedded(10)}
    rows = [row | {"vote_type": vote} for vote in ("leftvote", "leftvote", "rightvote", "tievote", "bothbad_vote")]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "pairs.parquet")
    found = audit(tmp_path / "out", pairs=tmp_path / "pairs.parquet", judge=Brightness(), **listed)["pairs"]
    assert (found["accuracy"], found["n"], found["undecided"]) == (pytest.approx(2 / 3), 3, 2)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("photo.png,one,30.png,40.png,x", "line 2, column 'worse': there is no 40.png"),
        ("photo.png,one,,10.png,x", "line 2, column 'better': expected one picture"),
        ("gone.png,one,30.png,10.png,x", "lacks 1 of the 1 source photos"),
        ("", "holds no"),
    ],
)
def test_pairs_that_cannot_be_used_are_refused_before_anything_is_written(tmp_path, line, said):
    with pytest.raises(InputError, match=said):
        audit(tmp_path / "out", pairs=write_pairs(tmp_path, line), judge=any_change)
    assert not (tmp_path / "out").exists()


def test_a_judge_that_answers_nothing_is_not_called_sound(tmp_path, listed, caplog):
    with pytest.raises(EditValError, match="ruled on no output"):
        audit(tmp_path / "out", judge=lambda source, edited, instruction: 1 / 0, **listed)
    assert "ZeroDivisionError" in caplog.text
    with pytest.raises(InputError, match="is not an audit"):
        audit(tmp_path / "mine", judge=any_change)
