"""The control rows, as method folders inside the run. They are scored like any other method."""

from collections import defaultdict
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.methods import Method, Output
from editval.editors.controls import CONTROLS, TRANSFORMS, UNCHANGED, UNRELATED
from editval.imaging.decode import encode, open_image
from editval.model.arrays import Floats
from editval.store import atomic
from editval.support.fingerprint import digest_bytes

#: Photos that ship with scikit-image, for a list that has no unrelated photo of its own.
_SPARE_PHOTOS = ("rocket.jpg", "coffee.png", "brick.png")
_ALIKE = 0.6


def make_controls(benchmark: Benchmark, digests: Mapping[str, str], folder: Path) -> list[Method]:
    """`digests` has each selected photo's. Files are named by it, and those that are there are kept."""
    unrelated = _unrelated(benchmark, digests)
    methods = []
    for name in CONTROLS:
        files = {}
        for image_id, photo in benchmark.photos.items():
            if name in TRANSFORMS:
                files[image_id] = folder / name / f"{digests[image_id][:16]}.png"
                if not files[image_id].exists():
                    atomic.write_bytes(files[image_id], encode(TRANSFORMS[name](open_image(photo)), compress_level=1))
            else:
                original = {UNCHANGED: photo, UNRELATED: unrelated[image_id]}[name]
                data = original.read_bytes()
                files[image_id] = folder / name / f"{digest_bytes(data)[:16]}{original.suffix.lower()}"
                if not files[image_id].exists():
                    atomic.write_bytes(files[image_id], data)
        methods.append(Method(name, folder / name, [Output(e, "", files[e.image_id]) for e in benchmark.edits]))
    return methods


def _unrelated(benchmark: Benchmark, digests: Mapping[str, str]) -> dict[str, Path]:
    """For each photo, the next one by digest that is listed under other classes and does not look like it."""
    classes: dict[str, set[str]] = defaultdict(set)
    for edit in benchmark.edits:
        classes[edit.image_id].update(filter(None, [edit.class_name]))
    spec = find_spec("skimage")
    spares = [Path(spec.origin).parent / "data" / name for name in _SPARE_PHOTOS] if spec and spec.origin else []
    order = sorted(benchmark.photos, key=lambda image_id: digests[image_id])
    thumbnails: dict[Path, Floats] = {}

    def alike(*paths: Path) -> bool:
        for path in paths:
            if path not in thumbnails:
                grey = np.asarray(open_image(path).convert("L").resize((16, 16), Image.Resampling.BOX), dtype=float)
                thumbnails[path] = (grey - grey.mean()) / (grey.std() + 1e-6)
        return bool((thumbnails[paths[0]] * thumbnails[paths[1]]).mean() > _ALIKE)

    chosen = {}
    for i, image_id in enumerate(order):
        following = (order[(i + step) % len(order)] for step in range(1, min(len(order), 200)))
        others = [benchmark.photos[other] for other in following if not classes[other] & classes[image_id]]
        photo = benchmark.photos[image_id]
        chosen[image_id] = next(other for other in (*others, *spares) if not alike(photo, other))
    return chosen
