"""The region to edit, as lists of edits mark it."""

import io

from PIL import Image, ImageOps

from editval.imaging.decode import decode


def decode_mask(data: bytes) -> Image.Image:
    """A grey image that is white in the region: the transparent part of a file that has one, or else its white part."""
    grey = decode(data).convert("L")
    with Image.open(io.BytesIO(data)) as image:
        if not image.has_transparency_data:
            return grey
        hidden = ImageOps.invert(ImageOps.exif_transpose(image).convert("RGBA").getchannel("A"))
    return hidden if hidden.getbbox() else grey
