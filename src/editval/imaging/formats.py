"""Which files are pictures. Pillow is imported only for a suffix that is not a usual one."""

from functools import cache

USUAL_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")
#: Pillow knows these, but they are documents, video or data, or are drawn by another program.
_NOT_STILLS = {"EPS", "PDF", "WMF", "MPEG", "BUFR", "GRIB", "HDF5"}
#: Pictures that Pillow may lack a plugin for. They are then reported as unreadable, and not as missing.
_OTHER_SUFFIXES = {".heic", ".heif", ".jxl", ".exr", ".svg"}


@cache
def still_formats() -> tuple[str, ...]:
    """Pillow's names of the formats that are read."""
    from PIL import Image

    Image.init()
    return tuple(name for name in Image.ID if name not in _NOT_STILLS)


def is_image_suffix(suffix: str) -> bool:
    suffix = suffix.lower()
    return suffix in USUAL_SUFFIXES or suffix in _OTHER_SUFFIXES or suffix in _still_suffixes()


def without_image_suffix(name: str) -> str:
    """`a/b` of `a/b.jpg`, while `v1.5` stays whole."""
    stem, dot, suffix = name.rpartition(".")
    return stem if stem and suffix[:1].isalpha() and is_image_suffix(dot + suffix) else name


@cache
def _still_suffixes() -> frozenset[str]:
    from PIL import Image

    formats = (*still_formats(), "MPO")  # Pillow opens an MPO as a JPEG
    return frozenset(suffix for suffix, name in Image.registered_extensions().items() if name in formats)
