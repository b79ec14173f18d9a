import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from samples import ADD_CUP, ENLARGE, MOVE_LEFT, edited, middle, photo

from editval.editors import controls, demo
from editval.imaging.change import compare
from editval.model.boxes import WHOLE, Box

REFRAMINGS = {
    "squashed": lambda image: image.resize((512, 512)),
    "small": lambda image: image.resize((256, 256)),
    "padded": lambda image: ImageOps.pad(image, (900, 450)),
    "half": lambda image: middle(image, 0.5).resize(image.size),
    "cropped": controls.cropped,
    "perturbed": controls.perturbed,
}


@pytest.mark.parametrize("reframe", REFRAMINGS)
@pytest.mark.parametrize("image_id", demo.PHOTOS)
def test_reframing_is_no_change(image_id, reframe):
    assert compare(photo(image_id), REFRAMINGS[reframe](photo(image_id))).is_none


@settings(max_examples=15)
@given(st.sampled_from(sorted(demo.PHOTOS)), st.floats(0.7, 1), st.floats(0, 1), st.floats(0, 1))
def test_any_crop_is_found(image_id, share, across, down):
    image = photo(image_id)
    x, y = across * (1 - share), down * (1 - share)
    frame = Box(x, y, min(x + share, 1), min(y + share, 1))
    cut = image.resize((512, 512), box=tuple(v * extent for v, extent in zip(frame, image.size * 2, strict=True)))
    assert compare(image, cut).in_source == pytest.approx(frame, abs=0.005)


@pytest.mark.parametrize("edit", [ENLARGE, MOVE_LEFT])
def test_a_subject_that_grows_or_moves_does_not_drag_the_frame(edit):
    assert compare(photo("launch"), edited(edit)).in_source == WHOLE


def test_a_change_is_located_through_a_zoom_and_a_tint():
    (region,) = compare(photo("garage"), controls.perturbed(edited(ADD_CUP))).regions
    assert region.iou(Box(0, 0.71, 0.23, 1)) > 0.7


@pytest.mark.parametrize("size", [(1, 1), (2000, 1), (3, 900)])
def test_an_output_of_any_shape_can_be_compared(size):
    change = compare(photo("cat"), Image.new("RGB", size))
    assert change.is_blank
    assert not change.is_none


def test_a_lamp_glows_against_the_rest_and_a_brighter_picture_does_not():
    source, lamp = photo("garage"), Box(0.1, 0.1, 0.3, 0.3)
    lit = source.copy()
    lit.paste("white", tuple(round(edge * side) for edge, side in zip(lamp, source.size * 2, strict=True)))
    switched_on, brighter = compare(source, lit), compare(source, source.point(lambda level: level + 25))
    assert switched_on.glow(lamp)[0] > 100 > 5 > brighter.glow(lamp)[0]
    assert compare(lit, source).glow(lamp)[1] > 100
    assert brighter.exposure > 0.15 > switched_on.exposure
