"""What a run records of its benchmark, methods and software."""

import platform
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.methods import Method
from editval.imaging.decode import read_bytes
from editval.model.records import BenchmarkInfo, EditRecord, Manifest, MethodInfo, Photo, ProtocolInfo
from editval.support.errors import UnreadableImageError
from editval.support.fingerprint import digest_bytes

_PACKAGES = ("editval", "torch", "transformers", "pillow", "numpy", "scipy", "scikit-image")


def describe_photos(paths: Mapping[str, Path]) -> dict[str, Photo]:
    photos = {}
    for image_id, path in paths.items():
        try:
            photos[image_id] = Photo(sha256=digest_bytes(read_bytes(path)), path=str(path.absolute()))
        except UnreadableImageError as error:
            raise UnreadableImageError(f"the source photo {path}: {error}") from error
    return photos


def describe_method(method: Method, *, control: bool = False) -> MethodInfo:
    return MethodInfo(
        name=method.name,
        path=str(method.folder),
        control=control,
        generation=method.record.model_dump(mode="json", exclude={"edits"}) if method.record else None,
        variants=method.variants,
        unmatched=[stray.file for stray in method.unmatched],
    )


def make_manifest(
    benchmark: Benchmark, methods: Sequence[MethodInfo], protocol: ProtocolInfo, photos: dict[str, Photo]
) -> Manifest:
    packages = {"python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            packages[name] = metadata.version(name)
    tags = defaultdict(list)
    for edit in benchmark.edits:
        for tag in edit.tags:
            tags[tag].append(edit.id)
    for image_id, photo in photos.items():
        photo.scene = benchmark.scenes.get(image_id)
    return Manifest(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        benchmark=BenchmarkInfo(
            name=benchmark.name,
            title=benchmark.published.title if benchmark.published else "",
            citation=benchmark.published.citation if benchmark.published else None,
            official=benchmark.official,
            sha256=benchmark.digest,
            total_edits=len(benchmark.all_edits),
            selection=benchmark.selection,
            edits=[EditRecord.of(edit) for edit in benchmark.edits],
            photos=photos,
            grouping=benchmark.grouping,
            tags=tags,
        ),
        protocol=protocol,
        methods=list(methods),
        packages=packages,
    )
