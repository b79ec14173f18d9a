import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin
from samples import photo

from editval.imaging.decode import decode, encode
from editval.support.errors import UnreadableImageError

COLOUR = photo("cat").resize((90, 60))
GREY = COLOUR.convert("L")


def rotated():
    exif = Image.Exif()
    exif[0x0112] = 6
    return encode(COLOUR.transpose(Image.Transpose.ROTATE_90), "JPEG", quality=98, exif=exif)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (encode(COLOUR.convert("RGBA")), COLOUR),
        (encode(COLOUR.quantize(256)), COLOUR),
        (encode(COLOUR, "WEBP", lossless=True), COLOUR),
        (encode(COLOUR.convert("CMYK"), "JPEG", quality=98), COLOUR),
        (rotated(), COLOUR),
        (encode(GREY.convert("LA")), GREY),
        (encode(Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257)), GREY),
        (encode(Image.new("RGBA", COLOUR.size, (9, 9, 9, 0))), Image.new("RGB", COLOUR.size, "white")),
    ],
    ids=["alpha", "palette", "webp", "cmyk", "exif", "grey", "16-bit", "transparent"],
)
def test_any_kind_of_file_gives_the_same_picture(data, expected):
    image = decode(data)
    assert (image.mode, image.size) == ("RGB", expected.size)
    assert np.abs(np.asarray(image, int) - np.asarray(expected.convert("RGB"), int)).mean() < 3


@given(st.sampled_from(["PNG", "JPEG", "WEBP"]), st.floats(0, 0.97))
def test_a_cut_off_file_is_unreadable(file_format, share):
    data = encode(COLOUR, file_format)
    with pytest.raises(UnreadableImageError):
        decode(data[: int(len(data) * share)])


def test_an_oversized_image_and_a_document_are_refused_by_name():
    with pytest.raises(UnreadableImageError, match="64 megapixels"):
        decode(encode(Image.new("1", (9000, 9000))))
    with pytest.raises(UnreadableImageError, match="not an image in a format"):
        decode(encode(COLOUR, "EPS"))


@pytest.mark.parametrize("file_format", ["AVIF", "TIFF", "BMP", "GIF", "TGA", "JPEG2000", "PPM", "QOI"])
def test_every_still_format_is_read(file_format):
    found = decode(encode(Image.new("RGB", (32, 24), (200, 40, 90)), file_format))
    assert found.size == (32, 24)
    assert found.getpixel((5, 5)) == pytest.approx((200, 40, 90), abs=4)


@pytest.mark.parametrize("file_format", ["GIF", "PNG", "WEBP", "TIFF", "AVIF"])
def test_an_animation_is_named_and_not_judged_by_its_first_frame(file_format):
    first, second = (Image.new("RGB", (32, 24), colour) for colour in ("red", "blue"))
    with pytest.raises(UnreadableImageError, match="animation"):
        decode(encode(first, file_format, save_all=True, append_images=[second]))


def test_a_phone_s_jpeg_with_a_preview_in_it_is_a_still():
    photo, preview = Image.new("RGB", (32, 24), "red"), Image.new("RGB", (8, 6), "blue")
    assert decode(encode(photo, "MPO", save_all=True, append_images=[preview])).size == (32, 24)


@pytest.mark.parametrize("where", ["workflow", "profile"])
def test_a_png_may_hold_megabytes_of_text_or_profile_up_to_a_stated_limit(where):
    def png(mib):
        info = PngImagePlugin.PngInfo()
        info.add_text("workflow", "x" * mib * 2**20 * (where == "workflow"), zip=True)
        return encode(COLOUR, pnginfo=info, icc_profile=bytes(mib * 2**20 * (where == "profile")))

    assert decode(png(5)) == decode(encode(COLOUR))
    with pytest.raises(UnreadableImageError, match="its text or profile is over the limit of 64 MiB"):
        decode(png(65))
