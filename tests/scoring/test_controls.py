import json

from tiny_benchmark import picture

import editval
from editval.editors.controls import CONTROLS


class SeesAnyChange(editval.Judge):
    identity = "sees any change"

    def judge(self, cases):
        return [case.source.tobytes() != case.edited.tobytes() for case in cases]


def test_a_control_edits_its_own_last_output_and_leaves_further_pictures_alone(tmp_path):
    for seed, name in enumerate(("a.png", "b.png", "mask.png")):
        (tmp_path / name).write_bytes(picture(seed))
    rows = [
        {"id": "1", "image": "a.png", "image2": "b.png", "mask": "mask.png", "instruction": "one"},
        {"id": "2", "previous": "1", "instruction": "two"},
        {"id": "3", "previous": "2", "instruction": "three"},
    ]
    (tmp_path / "edits.json").write_text(json.dumps(rows))
    run = editval.score([], tmp_path / "run", edits=tmp_path / "edits.json", controls=True, judge=SeesAnyChange)
    turns = {name: [row for row in run.rows if row.method == name] for name in CONTROLS}
    for own in turns.values():
        assert [row.source_file for row in own] == [None, own[0].file, own[1].file]
    assert [row.applied for row in turns["control-unchanged"]] == [False] * 3
    assert [row.applied for row in turns["control-unrelated"]] == [True] * 3
    assert len(list((tmp_path / "run/controls/control-unchanged").iterdir())) == 1
