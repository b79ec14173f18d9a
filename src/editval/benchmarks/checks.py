"""What is wrong with a list's pictures, in words that name their rows."""

import math
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from editval.benchmarks.benchmark import Benchmark
from editval.support.errors import UnreadableImageError
from editval.support.events import Progress, no_progress

#: A mask's ratio of width to height may differ this much from its photo's, as after rounding to a multiple of 8.
_SAME_SHAPE = 0.03

#: A picture's width and height, or why it cannot be read.
Size = tuple[int, int] | str


def read_sizes(files: Iterable[Path], stage: str = "", progress: Progress = no_progress) -> dict[Path, Size]:
    """Each file is decoded in full, since a cut-off one has a sound header."""

    def size(path: Path) -> Size:
        from editval.imaging.decode import decode, read_bytes

        try:
            return decode(read_bytes(path)).size
        except UnreadableImageError as error:
            return str(error)

    paths, sizes = list(dict.fromkeys(files)), dict[Path, Size]()
    with ThreadPoolExecutor(4) as pool:
        for path, found in zip(paths, pool.map(size, paths), strict=True):
            sizes[path] = found
            progress(stage, len(sizes), len(paths))
    return sizes


def picture_problems(benchmark: Benchmark, found: Mapping[str, Path], sizes: Mapping[Path, Size]) -> Iterator[str]:
    """`found` are the pictures at hand, and `sizes` those of them that were read."""
    for kind in ("reference", "mask", "original"):
        wanted = [name for edit in benchmark.edits if (name := getattr(edit, kind))]
        if lacking := [benchmark.photo_files[name] for name in wanted if name not in found]:
            yield f"{len(lacking)} of the {len(wanted)} {kind}s cannot be found, such as {lacking[0]}"
    for name, path in found.items():
        if isinstance(problem := sizes.get(path), str):
            yield f"{benchmark.places[name]}: the picture cannot be read: {problem}"
    yield from misshapen_masks(benchmark, {name: sizes[path] for name, path in found.items() if path in sizes})


def misshapen_masks(benchmark: Benchmark, sizes: Mapping[str, Size] | None = None) -> Iterator[str]:
    """A mask is resized to its photo, which is harmless only if the two have one shape."""
    pairs = dict.fromkeys((edit.mask, edit.image_id) for edit in benchmark.edits if edit.mask)
    if sizes is None:
        found = {name: benchmark.photos[name] for pair in pairs for name in pair if name in benchmark.photos}
        by_file = read_sizes(found.values())
        sizes = {name: by_file[path] for name, path in found.items()}
    for name, image_id in pairs:
        mask, photo = sizes.get(name), sizes.get(image_id)
        if not (isinstance(mask, tuple) and isinstance(photo, tuple)):
            continue
        if not math.isclose(mask[0] / mask[1], photo[0] / photo[1], rel_tol=_SAME_SHAPE):
            stretched = "the mask is {}×{}, and is stretched to its photo's {}×{}".format(*mask, *photo)
            yield f"{benchmark.places[name]}: {stretched}"
