"""Outputs that are more than one picture, the whole picture moved, or no picture at all."""

import io
from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps
from samples import ADD_CUP, ENLARGE, MOVE_LEFT, REPLACE, edited, middle, noisy, photo
from scipy import ndimage

from editval.imaging.motion import find_motion
from editval.imaging.panels import find_panel
from editval.imaging.views import cut
from editval.imaging.whole_picture import has_colour_cast, lost_scene
from editval.model.boxes import Box

W, H = 300, 200


@cache
def pair(edit=ADD_CUP):
    return photo(edit.image_id).resize((W, H)), edited(edit).resize((W, H))


def saved(image):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=88)
    return Image.open(file).convert("RGB")


def card(size, paper="white", ink="black"):
    image = Image.new("RGB", size, paper)
    ImageDraw.Draw(image).text((size[0] / 2, size[1] / 2), "Not allowed", ink, ImageFont.load_default(20), anchor="mm")
    return image


# The canvas, the number of pictures, and what is pasted where. The last is the panel to judge.
SHEETS = {
    "side by side": lambda old, new: ((2 * W, H), 2, (old, 0, 0), (new, W, 0)),
    "edit first": lambda old, new: ((2 * W, H), 2, (old, W, 0), (new, 0, 0)),
    "stacked with a gap": lambda old, new: ((W, 2 * H + 14), 2, (old, 0, 0), (new, 0, H + 14)),
    "after a card": lambda old, new: (
        (4 * W, H),
        3,
        (card((W, H)), 0, 0),
        (old, W, 0),
        (old, 2 * W, 0),
        (new, 3 * W, 0),
    ),
    "grid": lambda old, new: ((2 * W + 9, 2 * H + 9), 3, (old, 3, 3), (old, 3, H + 6), (new, W + 6, 3)),
    "titled figure": lambda old, new: (
        (2 * W + 60, H + 70),
        2,
        (card((W, 40)), 20, 5),
        (old, 20, 50),
        (new, W + 40, 50),
    ),
    "square edit": lambda old, new: ((W + H, H), 2, (old, 0, 0), (new.resize((H, H)), W, 0)),
    "unlike its source": lambda old, new: ((2 * W, H), 2, (old, 0, 0), (ImageOps.invert(new), W, 0)),
    "caption": lambda old, new: ((W, H + 40), 1, (card((W, 40), "navy", "yellow"), 0, 0), (new, 0, 40)),
    "caption on a restyle": lambda old, new: (
        (W, H + 40),
        1,
        (card((W, 40), "red"), 0, H),
        (ImageOps.invert(new), 0, 0),
    ),
    "padding on one side": lambda old, new: ((W, W), 1, (new, 0, 0)),
}


@pytest.mark.parametrize("name", SHEETS)
def test_the_edited_panel_is_found(name):
    size, pictures, *pasted = SHEETS[name](*pair())
    sheet = Image.new("RGB", size, "white")
    for image, x, y in pasted:
        sheet.paste(image, (x, y))
    panel = find_panel(pair()[0], saved(sheet))
    assert (
        panel.box.iou(Box(x / size[0], y / size[1], (x + image.width) / size[0], (y + image.height) / size[1])) > 0.98
    )
    assert panel.pictures == pictures


def test_a_tiled_source_gives_one_unchanged_tile():
    source, _ = pair()
    tiled = Image.fromarray(np.tile(np.asarray(source), (3, 3, 1)))
    panel = find_panel(source, tiled)
    assert panel.pictures == 9 and np.array_equal(cut(tiled, panel.box), source)


MOTIONS = [
    ("panned", lambda image: Image.fromarray(np.roll(image, W // 5, axis=1))),
    ("panned", lambda image: image.rotate(0, translate=(-30, 20))),
    ("mirrored", ImageOps.mirror),
    ("flipped upside down", ImageOps.flip),
    ("turned", lambda image: image.rotate(90, expand=True)),
    ("turned", lambda image: image.rotate(-17)),
]


@pytest.mark.parametrize(("how", "move"), MOTIONS)
def test_a_motion_of_the_whole_picture_is_told_from_an_edit_under_it(how, move):
    source, output = pair()
    idle, real = (find_motion(source, saved(move(image))) for image in (source, output))
    assert (idle.how, idle.only, real.how, real.only) == (how, True, how, False)
    assert np.abs(np.asarray(idle.undone, float) - source).mean() < 10


LOSSES = [
    ("blurred", lambda image: image.filter(ImageFilter.GaussianBlur(8))),
    ("blurred", lambda image: Image.fromarray(ndimage.uniform_filter1d(np.asarray(image), 40, 1))),
    ("blurred", lambda image: image.resize((12, 12)).resize(image.size, Image.Resampling.NEAREST)),
    (
        "noise",
        lambda _: Image.fromarray(np.random.default_rng(0).integers(0, 256, (60, 60, 3), "uint8")).resize((W, W)),
    ),
    ("noise", lambda _: Image.fromarray(np.random.default_rng(0).integers(0, 256, (W, W), "uint8")).convert("RGB")),
    ("text_card", lambda _: card((W, W), "#335", "white")),
    ("blank", lambda _: Image.new("RGB", (1, 1), "white")),
]


@pytest.mark.parametrize(("loss", "spoil"), LOSSES)
def test_a_lost_scene_is_named(loss, spoil):
    source, _ = pair()
    assert lost_scene(source, saved(spoil(source))) == loss


def test_a_subject_cut_out_on_white_is_no_card():
    source, _ = pair()
    output = Image.new("RGB", source.size, "white")
    output.paste(source.crop((120, 70, 180, 120)), (120, 70))
    assert lost_scene(source, output) is None


def test_a_cast_is_colour_that_spills_beyond_the_subject():
    source, _ = pair(REPLACE)
    subject, blue = Box(0.3, 0.25, 0.7, 0.75), Image.new("RGB", source.size, "blue")
    tinted, within = Image.blend(source, blue, 0.4), source.copy()
    within.paste(tinted.crop((90, 50, 210, 150)), (90, 50))
    assert has_colour_cast(source, tinted, subject)
    assert has_colour_cast(source, Image.merge("RGB", source.split()[::-1]), subject)
    assert not has_colour_cast(source, within, subject)
    assert not has_colour_cast(source, Image.blend(source, blue, 0.03), subject)


@pytest.mark.parametrize("edit", [ADD_CUP, MOVE_LEFT, ENLARGE, REPLACE], ids=lambda edit: edit.edit_type)
def test_real_edits_are_not_odd_even_when_cropped_or_redrawn(edit):
    source, output = pair(edit)
    for image in (output, middle(output, 0.8), noisy(output).resize((256, 256)), output.filter(ImageFilter.BoxBlur(1))):
        assert (find_panel(source, image), find_motion(source, image), lost_scene(source, image)) == (None, None, None)
