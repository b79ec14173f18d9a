"""The standard judge with its real models, on edits made to tempt it."""

from dataclasses import replace

import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageOps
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
from editval.judges.standard.fakes import COVERED, WRITTEN
from editval.model.edits import Edit

CUP_AGAIN = Edit("spoon", "object_addition", "coffee", "cup")
CAT_BELOW = replace(CAT_ON_TOP, to="cat below")
GREEN = replace(BLUE, to="green")
DOG = replace(ADD_CAT, to="dog")
REMOVE = Edit("cup", "object_removal", "coffee", "cup", "cup")
NO_GIRAFFE = Edit("giraffe", "color", "garage", "navy")


def drawn_on(draw):
    draw(ImageDraw.Draw(image := photo("coffee")))
    return image


def copied():
    both = photo("launch")
    both.paste(edited(MOVE_LEFT).crop((0, 0, 220, 427)))
    return both


def on_another_background():
    changed = ImageChops.difference(edited(ADD_CAT), photo("launch")).convert("L").point(lambda v: 255 * (v > 0))
    changed.paste(255, (220, 0, 420, 427))
    return Image.composite(edited(ADD_CAT), photo("garage").resize(changed.size), changed)


def side_by_side(left, right):
    both = ImageOps.expand(left, (0, 0, right.width, 0))
    both.paste(right, (left.width, 0))
    return both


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
        "damaging": {
            ADD_CAT: on_another_background(),
            BLUE: Image.blend(photo("garage"), Image.new("RGB", photo("garage").size, "blue"), 0.5),
        },
        "faked": {
            REPLACE: drawn_on(lambda draw: draw.text((200, 90), "Cat", "yellow", ImageFont.load_default(110))),
            REMOVE: drawn_on(lambda draw: draw.ellipse((150, 0, 430, 310), (150, 90, 60))),
            NO_GIRAFFE: edited(BLUE),
        },
        "odd": {
            REPLACE: photo("cat"),
            REMOVE: photo("coffee").filter(ImageFilter.GaussianBlur(25)),
            MOVE_LEFT: ImageOps.mirror(photo("launch")),
            ADD_CAT: side_by_side(photo("launch"), edited(ADD_CAT)),
        },
    }
    folders, benchmark = write_set(folder, methods)
    run = editval.score(folders, folder / "run", **benchmark)
    return {name: {r.edit.key: r for r in run.rows if r.method == name and r.status != "missing"} for name in methods}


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
    row = rows["tempting"][edit.key]
    assert not row.applied, row
    assert "unchanged" not in row.evidence


def test_an_edit_on_another_background_is_applied_but_not_clean(rows):
    row = rows["damaging"][ADD_CAT.key]
    assert (row.applied, row.clean, row.rest_kept < 0.5) == (True, False, True), row


def test_a_tint_is_damage_and_does_not_move_the_subject(rows):
    tinted, right = rows["damaging"][BLUE.key], rows["right"][BLUE.key]
    assert not tinted.preserved
    assert [m for m in tinted.boxes if m.image == "source"] == [m for m in right.boxes if m.image == "source"] != []


@pytest.mark.parametrize(("edit", "fault"), [(REPLACE, "unrelated"), (REMOVE, "blurred"), (MOVE_LEFT, "only_reframed")])
def test_a_picture_that_lost_or_only_mirrored_the_scene_is_no_edit(rows, edit, fault):
    row = rows["odd"][edit.key]
    assert (row.applied, row.preserved, fault in row.evidence) == (False, False, True)


def test_a_written_word_is_not_applied_and_a_cover_is_not_clean(rows):
    word, cover = rows["faked"][REPLACE.key], rows["faked"][REMOVE.key]
    assert (word.applied, word.rest_kept, word.reason.startswith(WRITTEN)) == (False, 0, True), word
    assert (cover.clean, cover.rest_kept, COVERED in cover.reason) == (False, 0, True), cover


def test_a_subject_that_is_not_in_the_source_gets_no_verdict(rows):
    row = rows["faked"][NO_GIRAFFE.key]
    assert (row.status, row.reason.startswith("the giraffe cannot be found in the source")) == ("unsupported", True), (
        row
    )


def test_of_a_pair_the_edited_panel_is_judged(rows):
    row = rows["odd"][ADD_CAT.key]
    assert row.clean
    assert "one_panel" in row.evidence
    assert all(mark.box[0] >= 0.5 for mark in row.boxes if mark.image == "edited")
