"""The control rows, as method folders inside the run. They are scored like any other method."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.methods import Method, Output
from editval.editors.controls import CONTROLS, TRANSFORMS, UNRELATED
from editval.imaging.decode import encode, open_image
from editval.model.arrays import Floats
from editval.store import atomic
from editval.support.fingerprint import digest_bytes

#: Photos that ship with scikit-image, for a list that has no unrelated photo of its own.
_SPARE_PHOTOS = ("rocket.jpg", "coffee.png", "brick.png")
_ALIKE = 0.6


def make_controls(benchmark: Benchmark, digests: Mapping[str, str], folder: Path) -> list[Method]:
    """`digests` has each selected photo's. Files are named by their source, and those that are there are kept."""
    unrelated = _unrelated(benchmark, digests)

    @cache
    def output(name: str, image_id: str, earlier: Path | None) -> Path:
        """Like any method, a control edits its own output of the turn before."""
        source = earlier or benchmark.photos[image_id]
        if name == UNRELATED:  # in a chain, it goes back and forth between the two photos
            is_away = earlier and digest_bytes(earlier.read_bytes()) != digests[image_id]
            source = benchmark.photos[image_id] if is_away else unrelated[image_id]
        data = source.read_bytes()
        path = folder / name / f"{digest_bytes(data)[:16]}{'.png' if name in TRANSFORMS else source.suffix.lower()}"
        if not path.exists():
            made = encode(TRANSFORMS[name](open_image(source)), compress_level=1) if name in TRANSFORMS else data
            atomic.write_bytes(path, made)
        return path

    methods = []
    for name in CONTROLS:
        outputs: dict[str, Output] = {}
        for edit in benchmark.edits:
            earlier = outputs[edit.previous].path if edit.previous else None
            outputs[edit.id] = Output(edit, "", output(name, edit.image_id, earlier), earlier)
        methods.append(Method(name, folder / name, list(outputs.values())))
    return methods


def _unrelated(benchmark: Benchmark, digests: Mapping[str, str]) -> dict[str, Path]:
    """For each photo, the next one by digest that is listed under other classes and does not look like it."""
    classes: dict[str, set[str]] = defaultdict(set)
    for edit in benchmark.edits:
        classes[edit.image_id].update(filter(None, [edit.class_name]))
    spec = find_spec("skimage")
    spares = [Path(spec.origin).parent / "data" / name for name in _SPARE_PHOTOS] if spec and spec.origin else []
    order = sorted(benchmark.image_ids, key=lambda image_id: digests[image_id])

    @cache
    def thumbnail(path: Path) -> Floats:
        grey = np.asarray(open_image(path).convert("L").resize((16, 16), Image.Resampling.BOX), dtype=float)
        return np.asarray((grey - grey.mean()) / (grey.std() + 1e-6))

    chosen = {}
    for i, image_id in enumerate(order):
        following = (order[(i + step) % len(order)] for step in range(1, min(len(order), 200)))
        others = [benchmark.photos[other] for other in following if not classes[other] & classes[image_id]]
        own = thumbnail(benchmark.photos[image_id])
        chosen[image_id] = next(other for other in (*others, *spares) if (own * thumbnail(other)).mean() <= _ALIKE)
    return chosen
