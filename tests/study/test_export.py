import csv
import html
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from study_support import METHODS, command, crowd_rows, import_rows, make_study

from editval.api import study as api
from editval.study.crowd.export import as_page_text, crowd_template
from editval.study.folder import Design
from editval.support.errors import InputError


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_files_are_whole_and_blind(tmp_path):
    design = make_study(tmp_path)
    command("export", "--study", tmp_path / "study", "--base-url", "https://example.org/my study/")
    out = tmp_path / "study/export"
    rows = rows_of(out / "batch-001.csv")
    assert list(rows[0]) == ["url_org", "url_edit", "prompt", "class_name"]
    assert [row["prompt"] for row in rows] == [task.prompt for task in design.tasks]
    files = {
        row[key].removeprefix("https://example.org/my%20study/") for row in rows for key in ("url_org", "url_edit")
    }
    assert {out / file for file in files} == set((out / "images").iterdir())
    everything = b"".join(path.read_bytes() + path.name.encode() for path in out.rglob("*.*"))
    assert not any(method.encode() in everything for method in METHODS)


def test_another_export_leaves_no_stale_batch(tmp_path):
    make_study(tmp_path)
    for size, counts in ((4, [4, 4, 4]), (500, [12])):
        api.export(tmp_path / "study", batch_size=size)
        assert [len(rows_of(path)) for path in sorted(tmp_path.glob("study/export/*.csv"))] == counts


def test_only_what_still_needs_raters_is_exported_in_batches_by_how_many(tmp_path):
    design, study = make_study(tmp_path, raters=2), tmp_path / "study"
    done, once, *never = design.items
    rows = crowd_rows(design, "A", lambda item: (3, 3, 3) if item in (done, once) else None)
    rows += crowd_rows(design, "B", lambda item: (3, 3, 3) if item == done else None)
    import_rows(study, rows + crowd_rows(design, "flagged", lambda _: (3, 3, 3), lambda _: (3, 3, 3)))
    needed, seen = {}, {check.id for check in design.checks}
    for batch, raters in api.export(study, remaining=True)["assignments"].items():
        names = [Path(row["url_edit"]).stem for row in rows_of(Path(batch))]
        checks = [design.check_by_id[name] for name in names if name in design.check_by_id]
        needed |= {name: raters for name in names if name not in design.check_by_id}
        assert {check.kind for check in checks} == {"unchanged", "ruined"}
        assert seen.isdisjoint(check.id for check in checks)
        seen |= {check.id for check in checks}
        outcome = import_rows(study, [{"WorkerId": "late", "Input.url_edit": checks[0].id, "Answer.q1": 0}])
        assert outcome["added"] == 1
    assert needed == {once.id: 1} | {item.id: 2 for item in never}
    import_rows(study, [row for worker in "CD" for row in crowd_rows(design, worker, lambda _: (3, 3, 3))])
    assert "no task to publish" in command("export", "--study", study, "--remaining")
    assert not list(study.glob("export/*.csv"))


def test_results_that_were_saved_over_a_batch_are_left_alone(tmp_path):
    make_study(tmp_path)
    batch = Path(api.export(tmp_path / "study")["batches"][0])
    batch.write_text("url_org,url_edit,prompt,class_name,Answer.q1\n")
    with pytest.raises(InputError, match="not a batch"):
        api.export(tmp_path / "study")
    assert "Answer" in batch.read_text()


def test_a_folder_that_is_not_ours_is_left_alone(tmp_path):
    make_study(tmp_path)
    for out in ("images", "study", "edits.json"):
        with pytest.raises(InputError, match="left alone"):
            api.export(tmp_path / "study", out=tmp_path / out)


@pytest.mark.parametrize("url", ["", "example.org/s", "javascript:x", 'https://a"b/', "https://a/s?key=1", "http://["])
def test_the_base_must_be_a_web_address(tmp_path, url):
    with pytest.raises(InputError, match="--base-url must be"):
        api.export(tmp_path, url)


def test_the_template_needs_nothing_but_the_four_columns():
    template = crowd_template(Design())
    assert sorted(re.findall(r"\$\{(.*?)\}", template)) == ["class_name", "prompt", "url_edit", "url_org"]
    assert not re.search(r"https?:|<link|<form|url\(|<script src", template)
    assert len(template.encode()) < 64 * 1024  # Turkle's limit
    assert max(template) < "\U00010000"


@given(st.text("<>&\"'${}=-@\\`amp; é🐕", min_size=1).map(str.strip).filter(bool))
def test_a_cell_is_only_ever_text(text):
    cell = as_page_text(text)
    assert html.unescape(cell) == text
    assert not re.search(r"""[<>"'$`🐕]|^[=@-]""", cell)
