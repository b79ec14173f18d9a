"""Studies that earlier releases wrote keep their figures, and can still be served, exported and imported into."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from study_support import RIGHT, crowd_rows, finish, import_rows, pool_of

from editval.api import study as api
from editval.study.database import Database
from editval.study.folder import read_design
from editval.study.ratings import read_study_ratings
from editval.study.site.app import make_app
from editval.study.site.pool import Pool
from editval.support.errors import InputError

STORED = Path(__file__).parents[1] / "released/version_1/study"


@pytest.fixture
def study(tmp_path):
    return shutil.copytree(STORED, tmp_path / "study")


def test_reading_it_changes_no_file(study):
    item = next(item for item in read_study_ratings(study).items if item.category == "size")
    assert (item.id, item.instruction, len(item.answers)) == ("cup/size/coffee/small", "Make the cup smaller", 2)
    assert all((study / file.name).read_bytes() == file.read_bytes() for file in STORED.glob("*.*"))


def test_it_keeps_its_figures_and_its_rule_once_it_is_rewritten(study):
    before = api.results(study, save_rule=True)
    assert json.loads((study / "study.json").read_text())["format_version"] == 3
    design = read_design(study)
    import_rows(study, crowd_rows(design, "W", lambda _: (3, 3, 3), {"marked": (0, 0, 0), "ruined": (0, 0, 0)}.get))
    after = api.results(study)
    assert after["methods"] == before["methods"]
    assert [rater["flags"] for rater in after["raters"] if rater["name"] == "W"] == [["failed checks"]]


def test_it_is_served_exported_and_imported_into(study):
    design = read_design(study)
    design.raters_per_item = 3
    with Database(study) as database:
        pool = Pool(design, database, None)
        client = make_app(study, pool).test_client()
        *turns, _ = finish(client, client.get(f"/join/{pool.secret('invitation')}").location, pool)
    assert len(turns) == api.export(study)["tasks"] == 23
    assert {turn["subject"] for turn in turns if turn["prompt"] == "Replace the cat with a dog"} == {""}
    assert import_rows(study, crowd_rows(design, "W", lambda _: (3, 3, 3), RIGHT.get))["added"] == 23
    # The rater on the site answered at once, and is left out as rushed.
    assert {len(item.answers) for item in read_study_ratings(study).items} == {3}
    assert api.results(study, min_seconds=0)["ratings"] == 4 * 20


@pytest.mark.parametrize("damage", [{"population": [["cup"]]}, {"items": [3]}, {"checks": [{}]}, {"items": [{}]}])
def test_a_damaged_one_gets_a_clear_error(study, damage):
    path = study / "study.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    with pytest.raises(InputError, match=r"study\.json"):
        read_design(study)


def test_a_version_2_study_goes_on_where_it_stood_and_loses_its_padding(tmp_path):
    study = shutil.copytree(STORED.parents[1] / "version_2", tmp_path / "project") / "study"
    design, before = read_design(study), api.results(study)
    with closing(sqlite3.connect(study / "ratings.sqlite")) as db, db:  # a rater with an item on their screen
        rater = db.execute("INSERT INTO raters (origin, name, secret) VALUES ('link', 'early', 's')").lastrowid
        held = (rater, design.shown_items[0].id)
        db.execute("INSERT INTO assignments (ticket, rater, item, shown_at) VALUES ('t', ?, ?, 0)", held)
    with pool_of(study) as pool:
        assert api.results(study) == before
        pool.design.raters_per_item = 9
        client = make_app(study, pool).test_client()
        assert client.post("/r/s/ratings", json={"ticket": "t", "answers": [3, 3, 3]}).json["saved"]
        *turns, _ = finish(client, "/r/s/", pool)
        served = [client.get(f"/r/s/{turn['images'][1]}").data for turn in turns]
    assert api.results(study, min_seconds=0)["ratings"] == before["ratings"] + len(design.shown_items)
    api.export(study)
    name = f"images/{design.shown_items[0].id}.png"
    assert b"paDd" in (study / name).read_bytes()
    assert all(png[1:4] == b"PNG" and b"paDd" not in png for png in [*served, (study / "export" / name).read_bytes()])
