"""The standard judge with its real models, on edits made to tempt it."""

from dataclasses import replace

import pytest
from PIL import Image, ImageChops
from samples import (
    ADD_CAT,
    ADD_CUP,
    BLUE,
    CAT_ON_TOP,
    ENLARGE,
    MOVE_LEFT,
    REPLACE,
    edited,
    middle,
    noisy,
    photo,
    write_set,
)

import editval
from editval.editors import controls
from editval.model.edits import Edit

CUP_AGAIN = Edit("spoon", "object_addition", "coffee", "cup")
CAT_BELOW = replace(CAT_ON_TOP, to="cat below")
GREEN = replace(BLUE, to="green")
DOG = replace(ADD_CAT, to="dog")
REMOVE = Edit("cup", "object_removal", "coffee", "cup", "cup")


def copied():
    both = photo("launch")
    both.paste(edited(MOVE_LEFT).crop((0, 0, 220, 427)))
    return both


def on_another_background():
    changed = ImageChops.difference(edited(ADD_CAT), photo("launch")).convert("L").point(lambda v: 255 * (v > 0))
    changed.paste(255, (300, 120, 345, 410))
    return Image.composite(edited(ADD_CAT), photo("garage").resize(changed.size), changed)


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("standard")
    methods = {
        "right": {edit: edited(edit) for edit in (ADD_CAT, CAT_ON_TOP, BLUE, MOVE_LEFT, ENLARGE)},
        "reframed": {
            ADD_CUP: controls.perturbed(edited(ADD_CUP)).resize((512, 512)),
            ENLARGE: controls.cropped(edited(ENLARGE)),
        },
        "tempting": {
            CAT_BELOW: edited(CAT_ON_TOP),
            GREEN: edited(BLUE),
            DOG: edited(ADD_CAT),
            MOVE_LEFT: copied(),
            ENLARGE: noisy(middle(photo("launch"), 0.75), 15),
            CUP_AGAIN: noisy(photo("coffee"), 15),
            REMOVE: noisy(photo("coffee"), 15),
        },
        "damaging": {ADD_CAT: on_another_background(), REPLACE: photo("cat")},
    }
    folders, benchmark = write_set(folder, methods)
    run = editval.score(folders, folder / "run", **benchmark)
    return {name: {r.edit: r for r in run.rows if r.method == name and r.status == "scored"} for name in methods}


@pytest.mark.parametrize(("method", "count"), [("right", 5), ("reframed", 2)])
def test_real_edits_are_clean_successes_with_reasons_and_boxes(rows, method, count):
    assert len(rows[method]) == count
    for row in rows[method].values():
        assert row.clean, row
        assert row.confidence > 0.5
        assert row.reason
        assert row.boxes
        assert all(0 <= value <= 1 for mark in row.boxes for value in mark.box)


@pytest.mark.parametrize(
    "edit", [CAT_BELOW, GREEN, DOG, MOVE_LEFT, ENLARGE, CUP_AGAIN, REMOVE], ids=lambda e: f"{e.edit_type} {e.to}"
)
def test_near_misses_are_rejected_on_their_merits(rows, edit):
    row = rows["tempting"][edit]
    assert not row.applied, row
    assert "unchanged" not in row.evidence


def test_an_edit_that_loses_the_scene_is_applied_but_not_clean(rows):
    assert [(row.applied, row.clean, row.rest_kept < 0.5) for row in rows["damaging"].values()] == [
        (True, False, True)
    ] * 2
