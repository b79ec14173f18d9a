import numpy as np
import pytest
import torch
from PIL import Image

from editval.imaging.from_memory import as_image
from editval.support.errors import InputError

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
TENSOR = torch.from_numpy(PIXELS).permute(2, 0, 1)


@pytest.mark.parametrize(
    "value",
    [
        PIXELS,
        PIXELS / 255,
        (PIXELS / 255).astype(np.float16)[None],
        TENSOR,
        (TENSOR / 255).requires_grad_()[None],
        [Image.fromarray(PIXELS).convert("RGBA")],
    ],
    ids=["uint8", "float", "half batch", "decode_image", "with gradient", "list of one"],
)
def test_every_form_gives_the_same_pixels(value):
    assert np.array_equal(as_image(value), PIXELS)


def test_bfloat16_and_grey_are_read():
    assert np.abs(np.asarray(as_image((TENSOR / 255).bfloat16()), int) - PIXELS).max() <= 1
    assert np.array_equal(np.asarray(as_image(TENSOR[:1]))[..., 2], PIXELS[..., 0])


@pytest.mark.parametrize(
    ("value", "said"),
    [
        (PIXELS / 127.5 - 1, "for -1 to 1"),
        (PIXELS.astype(float), "for 0 to 255"),
        (PIXELS.astype(np.int64), "int64"),
        (PIXELS * np.nan, "NaN"),
        (np.zeros((3, 8, 3)), r"\(3, 8, 3\), in which the channels may be first or last"),
        (np.zeros((16, 8, 8)), r"\(16, 8, 8\)"),
        (np.zeros((2, 8, 8, 3)), "a batch of 2"),
        ({"image": PIXELS}, "type dict"),
    ],
)
def test_what_is_not_certain_is_refused_by_name(value, said):
    with pytest.raises(InputError, match=said):
        as_image(value)
