"""Image files to upright 8-bit sRGB, whatever they were saved as."""

import io
import struct
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, PngImagePlugin, UnidentifiedImageError

from editval.imaging.formats import still_formats
from editval.support.errors import UnreadableImageError

MAX_PIXELS = 64_000_000
MAX_BYTES = 256 * 2**20
#: For a PNG's colour profile, and for all its text. ComfyUI stores whole workflows there, and Pillow stops at 1 MiB.
MAX_METADATA_BYTES = 64 * 2**20
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, MAX_METADATA_BYTES)
#: In these the further frames are a phone's previews or a drawing's layers, and the first is the picture.
_LAYERED = ("MPO", "PSD")


def read_bytes(path: Path) -> bytes:
    """The bytes of an image file, refused unread when it is over `MAX_BYTES`."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise UnreadableImageError("not a regular file")
        if size > MAX_BYTES:
            raise UnreadableImageError(f"{size / 2**20:.0f} MiB is over the limit of {MAX_BYTES // 2**20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise UnreadableImageError(error.strerror or str(error)) from error


def open_image(path: Path, place: str = "") -> Image.Image:
    """Decode a file. The error names it, or the `place` in a list that it comes from."""
    try:
        return decode(read_bytes(path))
    except UnreadableImageError as error:
        raise UnreadableImageError(f"{place or path}: {error}") from error


def is_readable(path: Path) -> bool:
    try:
        return bool(open_image(path))
    except UnreadableImageError:
        return False


def decode(data: bytes) -> Image.Image:
    """Decode any still format by content. Transparent parts are laid on white, and metadata is dropped."""
    if not data:
        raise UnreadableImageError("the file is empty")
    try:
        with warnings.catch_warnings(action="ignore"):
            image: Image.Image = Image.open(io.BytesIO(data), formats=still_formats())
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if getattr(image, "is_animated", False) and image.format not in _LAYERED:
                raise UnreadableImageError(f"an animation or a {image.format} of several frames; save one still image")
            if image.mode == "F":
                raise UnreadableImageError("floating-point pixels, whose range is not known; save it with 8 bits")
            image.load()
            image = to_rgb(_upright(image))
    except UnidentifiedImageError as error:
        raise UnreadableImageError("not an image in a format that Pillow reads") from error
    except Image.DecompressionBombError as error:
        raise UnreadableImageError(f"over the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, LookupError, TypeError, struct.error) as error:
        if "MAX_TEXT" in str(error) or "text chunks" in str(error):
            raise UnreadableImageError(
                f"its text or profile is over the limit of {MAX_METADATA_BYTES >> 20} MiB"
            ) from error
        raise UnreadableImageError(f"cut off or damaged ({error})") from error
    image.info = {}
    return image


def encode(image: Image.Image, file_format: str = "PNG", **options: object) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, file_format, **options)
    return buffer.getvalue()


def _upright(image: Image.Image) -> Image.Image:
    try:
        return ImageOps.exif_transpose(image)
    except Exception:  # damaged EXIF does not spoil the pixels
        return image


def to_rgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey to white
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    # Editors read RGB values as they are and drop the profile, so honouring one would make a source differ from its
    # unchanged copy. CMYK values mean nothing without theirs.
    if image.mode == "CMYK" and profile:
        try:
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB"
            )
            image = converted or image
        except ImageCms.PyCMSError:
            pass
    return image.convert("RGB")
