"""Real photos, and the demo's real edits of them."""

import json

import numpy as np
from PIL import Image

from editval.editors import demo
from editval.imaging.decode import decode
from editval.model.edits import Edit

ADD_CUP = Edit("motorcycle", "object_addition", "garage", "cup")
ADD_CAT = Edit("rocket", "object_addition", "launch", "cat")
CAT_ON_TOP = Edit("motorcycle", "positional_addition", "garage", "cat on top")
BLUE = Edit("motorcycle", "color", "garage", "blue", "red")
MOVE_LEFT = Edit("rocket", "position_replacement", "launch", "left", "center")
ENLARGE = Edit("rocket", "size", "launch", "large")
REPLACE = Edit("cup", "object_replacement", "coffee", "cat", "cup")


def photo(image_id):
    return decode(demo.photo_bytes(image_id))


def edited(edit):
    return demo.cut_and_paste(photo(edit.image_id), edit)


def middle(image, share):
    dx, dy = (round(extent * (1 - share) / 2) for extent in image.size)
    return image.crop((dx, dy, image.width - dx, image.height - dy))


def noisy(image, level=10):
    noise = np.random.default_rng(0).normal(0, level, (image.height // 4, image.width // 4)).astype(np.float32)
    grain = np.asarray(Image.fromarray(noise).resize(image.size))[..., None]
    return Image.fromarray((np.asarray(image) + grain).clip(0, 255).astype(np.uint8))


def write_set(folder, methods, photos=None):
    """`methods` is {name: {edit: image}}. Returns the method folders, and the `edits` and `images` arguments."""
    listed = {}
    (folder / "images").mkdir(parents=True, exist_ok=True)
    for edit in dict.fromkeys(edit for outputs in methods.values() for edit in outputs):
        types = listed.setdefault(edit.class_name, {}).setdefault(edit.image_id, {})
        types.setdefault(edit.edit_type, {"from": [edit.from_state], "to": []})["to"].append(edit.to)
        source = (photos or {}).get(edit.image_id) or photo(edit.image_id)
        source.save(folder / "images" / f"{edit.image_id}.png", compress_level=1)
    for name, outputs in methods.items():
        for edit, image in outputs.items():
            (path := folder / name / edit.edit_type / edit.image_id / f"{edit.to}.png").parent.mkdir(
                parents=True, exist_ok=True
            )
            if image is not None:
                image.save(path, compress_level=1)
    (folder / "edits.json").write_text(json.dumps(listed))
    return [folder / name for name in methods], {"edits": folder / "edits.json", "images": folder / "images"}
