"""Making the pictures of one edit alike in all but their content, and drawing those of attention checks."""

import math
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image, ImageChops, ImageOps

from editval.imaging.decode import decode, encode, open_image, read_bytes
from editval.study.folder import Check, Task, image_path
from editval.study.kinds import SOURCE, Kind
from editval.support.fingerprint import digest_bytes

Size = tuple[int, int]
#: How an output of another shape than its source came by that shape.
Framing = Literal["squashed", "cropped", "unknown"]

#: Limits on a shown picture's longer side. One method's tiny outputs do not shrink the others' below the first.
MIN_SIDE, MAX_SIDE = 512, 1536
#: Shapes this close are taken as one. Editors round their sides to multiples of 16 or 64.
_SHAPE_TOLERANCE = 0.05
#: The correlation of two thumbnails from which they are taken to show the same view.
_SAME_VIEW = 0.7
_THUMBNAIL = (32, 32)
#: The colour behind a picture on the rater's page.
_BORDER = "#e4e6ea"
_TILES_A_SIDE = 12
#: So many colour values carry a rater's own mark, in their lowest bits.
_MARKED_VALUES = 64


class OutputFile(NamedTuple):
    path: Path
    sha256: str
    size: Size
    framing: Framing


def open_source(path: Path) -> Image.Image:
    image = open_image(path)
    image.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.LANCZOS)
    return image


def examine(path: Path, source: Image.Image) -> OutputFile:
    """Raises `UnreadableImageError`."""
    data = read_bytes(path)
    image = decode(data)
    return OutputFile(path, digest_bytes(data), image.size, _framing(image, source))


def common_size(sizes: Sequence[Size], source: Size, usual_sides: Sequence[float] = ()) -> Size:
    """The one size for an edit's outputs: as small as the smallest, since enlarging would leave that one blurred.

    `usual_sides` are those of the methods that lack this edit, so that a larger picture does not rule them out.
    """
    smallest = min(sizes, key=max)
    shape = smallest if all(_same_shape(size, smallest) for size in sizes) else source
    floor = min(MIN_SIDE, max(map(max, sizes)))
    side = min(max(min([max(smallest), *usual_sides]), floor), MAX_SIDE)
    return max(round(shape[0] * side / max(shape)), 1), max(round(shape[1] * side / max(shape)), 1)


def needs_borders(output: OutputFile, size: Size) -> bool:
    """A squashed output gets its source's shape back. Any other would be distorted by stretching."""
    return not _same_shape(output.size, size) and output.framing != "squashed"


def scale_of(output: OutputFile, size: Size) -> float:
    """How much it is enlarged when it is shown at `size`."""
    scales = (size[0] / output.size[0], size[1] / output.size[1])
    return min(scales) if needs_borders(output, size) else max(scales)


def fitted(output: OutputFile, size: Size) -> Image.Image:
    image = open_image(output.path)
    if needs_borders(output, size):
        inner = [max(round(side * scale_of(output, size)), 1) for side in image.size]
        bordered = Image.new("RGB", size, _BORDER)
        corner = (size[0] - inner[0]) // 2, (size[1] - inner[1]) // 2
        bordered.paste(image.resize(inner, Image.Resampling.LANCZOS), corner)
        return bordered
    return image.resize(size, Image.Resampling.LANCZOS)


def as_plain_png(image: Image.Image) -> bytes:
    """Not compressed, so that the length of the file and of each of its parts depends on the picture's size alone."""
    return encode(image, compress_level=0)


def shown_picture(folder: Path, kind: Kind, task: Task, place: str, mark: str = "") -> bytes:
    """The file that a rater gets. With another `mark` an output looks the same, but has other bytes and pixels."""
    path = image_path(folder, task.pictures[place])
    if place not in kind.outputs:
        return read_bytes(path)
    image = open_image(path)
    if isinstance(task, Check) and task.drawn and (rule := kind.checks[task.kind]).place == place:
        source = open_image(image_path(folder, task.pictures[SOURCE]))
        _draw_check(image, source, random.Random(task.id + mark) if rule.ruined else None)
    if mark:
        pixels, dice = np.array(image), random.Random(mark)
        last = pixels.reshape(-1)[-_MARKED_VALUES:]
        last ^= np.frombuffer(dice.randbytes(len(last)), np.uint8) & 1
        image = Image.fromarray(pixels)
    return as_plain_png(image)


def _draw_check(image: Image.Image, source: Image.Image, scramble: random.Random | None) -> None:
    """Puts the source in an output's place, with the output's shape and borders."""
    box = ImageChops.difference(image, Image.new("RGB", image.size, _BORDER)).getbbox() or (0, 0, *image.size)
    like = image.crop(box)
    framed = ImageOps.fit(source, like.size) if _framing(like, source) == "cropped" else source.resize(like.size)
    # A loss that no eye sees, so that the picture is no copy of the source.
    lossy = encode(_scrambled(framed, scramble) if scramble else framed, "JPEG", quality=95, subsampling=0)
    image.paste(decode(lossy), box)


def _scrambled(image: Image.Image, dice: random.Random) -> Image.Image:
    """Shuffled tiles in inverted colours, which keep a photo's grain and none of its content."""
    width, height = (-(-side // _TILES_A_SIDE) for side in image.size)
    inverted = ImageOps.invert(image.resize((width * _TILES_A_SIDE, height * _TILES_A_SIDE)))
    corners = [(x * width, y * height) for x in range(_TILES_A_SIDE) for y in range(_TILES_A_SIDE)]
    scrambled = Image.new("RGB", inverted.size)
    for (x, y), corner in zip(corners, dice.sample(corners, len(corners)), strict=True):
        scrambled.paste(inverted.crop((x, y, x + width, y + height)).rotate(dice.choice((0, 180))), corner)
    return scrambled.resize(image.size)


def _same_shape(a: Size, b: Size) -> bool:
    return abs(math.log(a[0] * b[1] / (a[1] * b[0]))) <= _SHAPE_TOLERANCE


def _framing(image: Image.Image, source: Image.Image) -> Framing:
    if _same_shape(image.size, source.size):
        return "unknown"
    middle = ImageOps.fit(source, image.size, Image.Resampling.NEAREST)
    squashed, cropped = _correlation(image, source), _correlation(image, middle)
    if max(squashed, cropped) < _SAME_VIEW:
        return "unknown"
    return "squashed" if squashed > cropped else "cropped"


def _correlation(*pair: Image.Image) -> float:
    a, b = (np.asarray(image.convert("L").resize(_THUMBNAIL, Image.Resampling.BOX), float).ravel() for image in pair)
    return float(np.corrcoef(a, b)[0, 1]) if a.std() and b.std() else 0.0
