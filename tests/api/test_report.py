import csv
import json
from pathlib import Path

import pytest
from helpers import editval
from made_up_runs import OLD_RULES, edit_list, manifest_for, random_rows, row, save_run
from pages.sites import table

from editval import report
from editval.pages import published
from editval.store.guards import sole_writer
from editval.store.runs import read_run
from editval.support.errors import InputError

EDITS = edit_list()


def contents(site):
    return {path.relative_to(site): path.read_bytes() for path in site.rglob("*") if path.is_file()}


@pytest.fixture
def run(tmp_path):
    return save_run(tmp_path / "run", random_rows("a", EDITS, 0.7), pictures=True)


def test_figures_come_from_the_verdicts_not_from_the_summary(run, tmp_path):
    expected = json.loads((run / "summary.json").read_text())["methods"]["a"]["average"]
    (run / "summary.json").write_text("{}")
    done = editval("report", run, "--out", tmp_path / "site", "--json")
    assert json.loads(done.stdout)["index"] == str(tmp_path / "site/index.html")
    (first,) = table(tmp_path / "site")
    assert (first["Method"], first["Rank"], first["Average n"]) == ("a", "", "24")
    assert [float(first[f"Average{part}"]) for part in ("", " low", " high")] == pytest.approx(
        [expected["score"], expected["low"], expected["high"]], abs=1e-6
    )


def test_the_quoted_figures_are_the_published_ones(shared):
    for name, figures in (("aut_eval_table", published.AUTOMATIC), ("human_study_table", published.HUMAN)):
        rows = list(csv.reader((shared / "editval" / f"{name}.csv").read_text().splitlines()))
        assert {r[0] for r in rows} == figures.keys()
        for method, *numbers in rows:
            assert [*figures[method], sum(figures[method]) / 6] == pytest.approx(list(map(float, numbers)), abs=1e-4)


def test_a_selection_is_ranked_on_shared_edits_and_an_unlike_run_apart(run, tmp_path, caplog):
    other = save_run(tmp_path / "old", random_rows("b", EDITS, 1), protocol=OLD_RULES, pictures=True)
    part = save_run(tmp_path / "part", random_rows("c", EDITS[::2], 1), whole_list=EDITS, pictures=True)
    index = report([run, other, part], tmp_path / "site")
    assert [(r["Method"], r["Rank"], r["Section"]) for r in table(index.parent)[:3]] == [
        ("c", "1", "edits.json, protocol standard v1, 12 of 24 edits"),
        ("a", "2", "edits.json, protocol standard v1, 12 of 24 edits"),
        ("b", "", "edits.json, protocol 2023 v1, 24 edits"),
    ]
    assert "the protocol (standard, against 2023)" in index.read_text()
    assert "ranked apart" in caplog.text


def test_writing_again_gives_the_same_site_and_keeps_other_files(run, tmp_path):
    site = tmp_path / "site"
    expected = contents(report(read_run(run), tmp_path / "fresh").parent)
    report(
        save_run(tmp_path / "earlier", [row("z", e, True, variant=v) for e in EDITS for v in "12"], pictures=True), site
    )
    assert len(table(site, "settings")) == 2
    (site / "images/logo.jpg").write_text("mine")
    report(run, site)
    cut = next((site / "images").glob("?" * 16 + ".jpg"))
    cut.write_bytes(cut.read_bytes()[:700])
    report(run, site)
    assert contents(site) == expected | {Path("images/logo.jpg"): b"mine"}


def test_a_folder_that_is_not_a_report_is_left_alone(run):
    before = contents(run)
    with pytest.raises(InputError, match="left alone"):
        report(run, run)
    assert contents(run) == before


def test_a_second_writer_is_refused_and_deletes_nothing(run, tmp_path):
    site = report(run, tmp_path / "site").parent
    other = save_run(tmp_path / "other", random_rows("b", EDITS[:1], 1), pictures=True)
    with sole_writer(site):
        before = contents(site)
        with pytest.raises(InputError, match="another editval is writing"):
            report(other, site)
        assert contents(site) == before


def test_a_link_that_leads_to_itself_is_no_study(run, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InputError, match="loop"):
        report(run, tmp_path / "site", study=tmp_path / "loop")


def test_a_moved_project_keeps_its_gallery(tmp_path, caplog):
    rows = random_rows("a", EDITS[:3], 0.5)
    run = save_run(tmp_path / "project/runs/first", rows, pictures=True)
    expected = contents(report(run, tmp_path / "before").parent)
    (tmp_path / "deeper").mkdir()
    moved = (tmp_path / "project").rename(tmp_path / "deeper/renamed")
    # Other pictures at the old paths must not be taken for the run's.
    save_run(tmp_path / "project/runs/first", rows, pictures=True)
    for path in (tmp_path / "project/runs/first-files").rglob("*.png"):
        path.write_bytes(path.read_bytes() + b"changed")
    assert contents(report(moved / "runs/first", tmp_path / "after").parent) == expected
    assert len(list((tmp_path / "after/images").iterdir())) == 6
    assert "lacks" not in caplog.text


def test_images_that_are_gone_or_changed_are_not_shown(run, tmp_path, caplog):
    outputs = sorted((tmp_path / "run-files/method-0").iterdir())
    outputs[0].unlink()
    outputs[1].write_bytes(outputs[2].read_bytes())
    report(run, tmp_path / "site")
    assert len(list((tmp_path / "site/images").iterdir())) == 4 + 24 - 2
    assert "lacks 2 images, gone or changed" in caplog.text


def test_a_methods_own_wording_and_settings_are_shown(tmp_path):
    rows = [row("a", EDITS[0], True, file="t/0/x__seed=1.png")]
    manifest = manifest_for(rows)
    rows[0].instruction = "Kindly add it"
    manifest.methods[0].generation = {"settings": {"steps": 30}, "seconds_per_edit": 2.5}
    index = report(save_run(tmp_path / "run", rows, manifest), tmp_path / "site")
    assert "<dd>steps = 30</dd><dt>Seconds per edit</dt><dd>2.5</dd>" in index.read_text()
    assert "Kindly add it" in index.with_name("gallery.js").read_text()


@pytest.mark.parametrize("status", ["missing", "unsupported", "error", "unreadable"])
@pytest.mark.parametrize("controls", [[], ["a"]])
def test_a_run_without_one_verdict_still_has_a_report(tmp_path, status, controls):
    index = report(save_run(tmp_path / "run", [row("a", e, status) for e in EDITS], controls=controls), tmp_path / "s")
    assert table(index.parent)[0].get("Average", "") == ("0.0" if status == "unreadable" else "")


def test_what_is_not_a_run_is_named(run, tmp_path):
    for given, words in (
        (tmp_path / "nowhere", "no such folder"),
        (run / "summary.json", "give its folder"),
        ([], "at least"),
    ):
        with pytest.raises(InputError, match=words):
            report(given, tmp_path / "site")


def test_a_method_with_only_the_six_types_still_has_their_clean_success(tmp_path):
    edits = EDITS + edit_list(["color"])
    rows = [row("a", edit, "missing" if edit.edit_type == "color" else True) for edit in edits]
    first = table(report(save_run(tmp_path / "run", rows), tmp_path / "site").parent, "clean-success")[0]
    assert (first["Rank"], first["Average"], first["Mean of all types"], first["Color state"]) == (
        "",
        "1.0",
        "",
        "not_run",
    )
