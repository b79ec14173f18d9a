"""Making all the pictures of one edit alike in all but their content: in pixels, in format and in bytes."""

import math
import struct
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from editval.imaging.decode import decode, encode, open_image, read_bytes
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
_PNG_END_BYTES = 12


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
    framing = "unknown" if _same_shape(image.size, source.size) else _framing(image, source)
    return OutputFile(path, digest_bytes(data), image.size, framing)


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


def fitted(image: Image.Image, like: OutputFile, size: Size) -> Image.Image:
    if needs_borders(like, size):
        scale = scale_of(like, size)
        inner = image.resize([max(round(side * scale), 1) for side in image.size], Image.Resampling.LANCZOS)
        bordered = Image.new("RGB", size, _BORDER)
        bordered.paste(inner, ((size[0] - inner.width) // 2, (size[1] - inner.height) // 2))
        return bordered
    return image.resize(size, Image.Resampling.LANCZOS)


def as_png(image: Image.Image) -> bytes:
    return encode(image, compress_level=3)


def of_equal_length(pngs: Sequence[bytes]) -> list[bytes]:
    """Each gets a chunk of zeros that decoders skip, or a sharper method's files would be the longer ones."""
    longest = max(map(len, pngs))

    def lengthened(png: bytes) -> bytes:
        body = b"paDd" + bytes(longest - len(png))
        chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
        return png[:-_PNG_END_BYTES] + chunk + png[-_PNG_END_BYTES:]

    return list(map(lengthened, pngs))


def _same_shape(a: Size, b: Size) -> bool:
    return abs(math.log(a[0] * b[1] / (a[1] * b[0]))) <= _SHAPE_TOLERANCE


def _framing(image: Image.Image, source: Image.Image) -> Framing:
    middle = ImageOps.fit(source, image.size, Image.Resampling.NEAREST)
    squashed, cropped = _correlation(image, source), _correlation(image, middle)
    if max(squashed, cropped) < _SAME_VIEW:
        return "unknown"
    return "squashed" if squashed > cropped else "cropped"


def _correlation(*pair: Image.Image) -> float:
    a, b = (np.asarray(image.convert("L").resize(_THUMBNAIL, Image.Resampling.BOX), float).ravel() for image in pair)
    return float(np.corrcoef(a, b)[0, 1]) if a.std() and b.std() else 0.0
