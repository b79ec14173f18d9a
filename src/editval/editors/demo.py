"""The demo's edit list and its two editors. The outlines and places below fit these five photos and no others."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from editval.imaging.decode import decode
from editval.model.edits import Edit

#: Image id to the file in scikit-image's wheel. Its other samples are downloaded on first use, so they are avoided.
PHOTOS = {
    "astronaut": "astronaut.png",
    "cat": "chelsea.png",
    "coffee": "coffee.png",
    "garage": "motorcycle_left.png",
    "launch": "rocket.jpg",
}

Point = tuple[int, int]
Step = Callable[[Image.Image], None]

#: Each thing's photo, and the ellipses and polygons that make up its outline there.
_THINGS: dict[str, tuple[str, list[tuple[int, ...]]]] = {
    "cup": ("coffee", [(76, 64, 481, 391), (170, 15, 413, 208)]),
    "cat": ("cat", [(48, 52, 378, 298), (50, 160, 58, 1, 170, 60), (255, 60, 372, 1, 376, 160)]),
    "rocket": ("launch", [(322, 124, 333, 140, 334, 182, 335, 408, 310, 408, 310, 182, 311, 140)]),
}


def photo_bytes(image_id: str) -> bytes:
    return (files("skimage") / "data" / PHOTOS[image_id]).read_bytes()


def edit_list() -> dict[str, Any]:
    """In the published format."""
    listed: dict[str, Any] = {}
    for edit in _STEPS:
        types = listed.setdefault(edit.class_name, {}).setdefault(edit.image_id, {})
        types.setdefault(edit.edit_type, {"from": [edit.from_state], "to": []})["to"].append(edit.to)
    return listed


def do_nothing(image: Image.Image) -> Image.Image:
    return image


def cut_and_paste(image: Image.Image, edit: Edit) -> Image.Image:
    for step in _STEPS[Edit(*edit.key, edit.from_state)]:
        step(image)
    return image


def _outline(thing: str, size: Point) -> Image.Image:
    mask = Image.new("L", size)
    draw = ImageDraw.Draw(mask)
    for shape in _THINGS[thing][1]:
        (draw.ellipse if len(shape) == 4 else draw.polygon)(shape, fill=255)
    return mask


def _paste(thing: str, bottom: Point, scale: float) -> Step:
    """With the middle of the thing's lower edge at `bottom`."""

    def step(image: Image.Image) -> None:
        piece = decode(photo_bytes(_THINGS[thing][0]))
        mask = _outline(thing, piece.size)
        piece.putalpha(mask.filter(ImageFilter.GaussianBlur(1.5)))
        piece = piece.crop(mask.getbbox())
        piece = piece.resize((round(piece.width * scale), round(piece.height * scale)), Image.Resampling.LANCZOS)
        image.paste(piece, (bottom[0] - piece.width // 2, bottom[1] - piece.height), piece)

    return step


def _erase(thing: str) -> Step:
    """Each row of the hole is a blend of the pixels at its two ends."""

    def step(image: Image.Image) -> None:
        mask = _outline(thing, image.size).filter(ImageFilter.MaxFilter(13))
        pixels = np.array(image.filter(ImageFilter.MedianFilter(3)))
        for row, hole in zip(pixels, np.asarray(mask) > 0, strict=True):
            for channel in row.T:
                channel[hole] = np.interp(np.flatnonzero(hole), np.flatnonzero(~hole), channel[~hole])
        image.paste(Image.fromarray(pixels), mask=mask)

    return step


def _clear_table(image: Image.Image) -> None:
    """The cup and its shadow are covered with a stretched patch of bare wood."""
    mask = Image.new("L", image.size)
    ImageDraw.Draw(mask).ellipse((25, -15, 515, 480), fill=255)
    wood = image.resize(image.size, Image.Resampling.LANCZOS, box=(465, 0, 600, 130))
    image.paste(wood, mask=mask.filter(ImageFilter.GaussianBlur(8)))


def _sunglasses(left_eye: Point, right_eye: Point) -> Step:
    def step(image: Image.Image) -> None:
        fine = 4  # drawn large and shrunk, for smooth edges
        eyes = np.array([left_eye, right_eye]) * fine
        span = float(np.linalg.norm(eyes[1] - eyes[0]))
        layer = Image.new("RGBA", (image.width * fine, image.height * fine))
        draw = ImageDraw.Draw(layer)
        temples = eyes + (eyes - eyes[::-1]) * 0.6 - (0, span * 0.15)
        draw.line(temples.ravel().tolist(), fill="black", width=round(span * 0.09))
        for eye in eyes:
            lens, glint = eye + span * np.array([[[-0.43, -0.27], [0.43, 0.35]], [[-0.28, -0.14], [-0.12, -0.04]]])
            draw.rounded_rectangle(lens.ravel().tolist(), span * 0.24, "#1c222b", "black", round(span * 0.06))
            draw.ellipse(glint.ravel().tolist(), fill="#6d7887")
        layer = layer.resize(image.size, Image.Resampling.LANCZOS)
        image.paste(layer, mask=layer)

    return step


def _red_to_blue(*corners: Point) -> Step:
    def step(image: Image.Image) -> None:
        red, green, blue = image.split()
        values = np.asarray(image, float)
        redness = (values[..., 0] - values[..., 1:].max(axis=2)) / (values[..., 0] + 20)
        mask, region = (
            Image.fromarray(((redness - 0.3) * 2000).clip(0, 255).astype(np.uint8)),
            Image.new("L", image.size),
        )
        ImageDraw.Draw(region).polygon(corners, fill=255)
        image.paste(Image.merge("RGB", (blue, green, red)), mask=ImageChops.darker(mask, region))

    return step


_STEPS: dict[Edit, list[Step]] = {
    Edit("person", "alter_parts", "astronaut", "add sunglasses"): [_sunglasses((203, 101), (247, 103))],
    Edit("person", "positional_addition", "astronaut", "cup to right"): [_paste("cup", (436, 345), 0.36)],
    Edit("cat", "alter_parts", "cat", "add sunglasses"): [_sunglasses((171, 115), (316, 135))],
    Edit("cup", "size", "coffee", "small"): [_clear_table, _paste("cup", (280, 320), 0.5)],
    Edit("cup", "object_replacement", "coffee", "cat", "cup"): [_clear_table, _paste("cat", (280, 370), 1.1)],
    Edit("motorcycle", "object_addition", "garage", "cup"): [_paste("cup", (95, 495), 0.38)],
    Edit("motorcycle", "positional_addition", "garage", "cat on top"): [_paste("cat", (260, 185), 0.52)],
    Edit("motorcycle", "color", "garage", "blue", "red"): [
        _red_to_blue((88, 195), (300, 165), (470, 150), (490, 235), (560, 262), (645, 275), (645, 330), (88, 330))
    ],
    Edit("rocket", "object_addition", "launch", "cat"): [_paste("cat", (470, 425), 0.55)],
    Edit("rocket", "object_replacement", "launch", "cup", "rocket"): [_erase("rocket"), _paste("cup", (322, 410), 0.5)],
    Edit("rocket", "position_replacement", "launch", "left", "center"): [
        _erase("rocket"),
        _paste("rocket", (115, 420), 1),
    ],
    Edit("rocket", "position_replacement", "launch", "right", "center"): [
        _erase("rocket"),
        _paste("rocket", (520, 420), 1),
    ],
    Edit("rocket", "size", "launch", "large"): [_erase("rocket"), _paste("rocket", (322, 420), 1.45)],
}
