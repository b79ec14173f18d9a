"""The folders that speed.py scores."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

import editval
from editval.editors import demo
from editval.imaging.decode import decode, open_image

EDITS = 48


def sample_set(method: Path, folder: Path) -> Path:
    """Edits of a calibration set that the method has outputs for, each on another photo."""
    source = method.parents[1]
    benchmark = editval.load_benchmark(source / "edits.json", source / "images")
    outputs = {edit: method / benchmark.output_path(edit).with_suffix(".jpg") for edit in benchmark.edits}
    edits = list({edit.image_id: edit for edit, path in outputs.items() if path.is_file()}.values())
    listed: dict[str, dict[str, object]] = {}
    for edit in random.Random(0).sample(edits, min(EDITS, len(edits))):
        entry = {edit.edit_type: {"from": [edit.from_state], "to": [edit.to]}}
        listed.setdefault(edit.class_name, {})[edit.image_id] = entry
        photo, output = benchmark.photos[edit.image_id], outputs[edit]
        for original, copy in ((photo, folder / "images" / photo.name), (output, folder / output.relative_to(source))):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, copy)
    (folder / "edits.json").write_text(json.dumps(listed))
    return folder


def generate_set(folder: Path, copies: int = 4) -> Path:
    """The demo's edits in the shape of a calibration set. Each copy has its own noise, so that no image is repeated."""
    (folder / "images").mkdir(parents=True)
    (folder / "edits.json").write_text(json.dumps(demo.edit_list()))
    edits = editval.load_benchmark(folder / "edits.json").edits
    noise = np.random.default_rng(0)

    def save(image: Image.Image, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        noisy = np.asarray(image) + noise.integers(-1, 2, (image.height, image.width, 3))
        Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(path, quality=92)

    for copy in range(copies):
        for edit in edits:
            photo, image_id = decode(demo.photo_bytes(edit.image_id)), f"{edit.image_id}c{copy}"
            save(photo, folder / "images" / f"{image_id}.jpg")
            save(
                demo.cut_and_paste(photo, edit), folder / "methods/right" / edit.edit_type / image_id / f"{edit.to}.jpg"
            )
    _write_repeated(demo.edit_list(), folder, copies)
    return folder


def recompressed(method: Path, folder: Path, quality: int) -> Path:
    """Another method's folder: the same edits in other files."""
    for path in method.rglob("*.jpg"):
        (copy := folder / path.relative_to(method)).parent.mkdir(parents=True, exist_ok=True)
        open_image(path).save(copy, quality=quality)
    return folder


def repeat_set(source: Path, folder: Path, rows: int) -> Path:
    """Links to a set's files, under as many ids as make about `rows` outputs."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "images").mkdir(parents=True)
    copies = round(rows / len(list(source.glob("methods/*/*/*/*"))))
    for copy in range(copies):
        for photo in source.glob("images/*"):
            (folder / "images" / f"{photo.stem}c{copy}{photo.suffix}").symlink_to(photo)
    for outputs in source.glob("methods/*/*/*"):
        (parent := folder / outputs.parent.relative_to(source)).mkdir(parents=True, exist_ok=True)
        for copy in range(copies):
            (parent / f"{outputs.name}c{copy}").symlink_to(outputs)
    _write_repeated(json.loads((source / "edits.json").read_text()), folder, copies)
    return folder


def _write_repeated(listed: dict[str, dict[str, object]], folder: Path, copies: int) -> None:
    repeated = {
        name: {f"{image_id}c{copy}": types for copy in range(copies) for image_id, types in photos.items()}
        for name, photos in listed.items()
    }
    (folder / "edits.json").write_text(json.dumps(repeated))
