import json
import re
from pathlib import Path

import pytest
from helpers import editval as run
from tiny_benchmark import images_in

import editval
from editval.api.demo import demo, write_sample
from editval.support.errors import InputError
from editval.vocabulary.edit_types import PUBLISHED_TYPES


def test_the_demo_tells_its_editors_apart_and_runs_twice(tmp_path):
    first = demo(tmp_path / "editval-demo")
    applied = {
        name: [row.applied for row in first.run.rows if row.method == name] for name in ("cut-and-paste", "do-nothing")
    }
    assert applied["cut-and-paste"].count(True) >= 10
    assert applied["do-nothing"] == [False] * 13
    done = run("demo", cwd=tmp_path)
    assert done.stdout.rstrip().endswith(str(first.page))
    assert json.loads((first.run.path / "manifest.json").read_text())["complete"]
    assert "editval.editors.demo:cut_and_paste" in first.page.read_text()


def test_the_sample_has_the_published_types_and_spares_other_folders(tmp_path):
    benchmark = editval.load_benchmark(*write_sample(tmp_path / "demo"))
    assert {edit.edit_type for edit in benchmark.edits} >= set(PUBLISHED_TYPES)
    assert len(benchmark.photos) == 5
    with pytest.raises(InputError, match="left alone"):
        write_sample(tmp_path)


def test_the_function_in_the_readme_runs(tmp_path):
    manual = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    (tmp_path / "my_editor.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    command = re.search(r"^editval (edit my_editor.*)", manual, re.MULTILINE)[1].split()
    write_sample(tmp_path / "editval-demo")
    assert "13 made" in run(*command, cwd=tmp_path).stdout
    assert len(images_in(tmp_path / "my-method")) == 13
