"""Adding the `--metrics` to a run's rows. They need no verdict, so every readable output gets them."""

import json
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

from PIL import Image

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.methods import Method
from editval.benchmarks.photos import find_files
from editval.imaging.decode import open_image, read_bytes
from editval.imaging.masks import decode_mask
from editval.metrics.base import Metric, Pictures
from editval.metrics.choose import has_all
from editval.model.edits import Edit
from editval.model.records import ScoreRow
from editval.store.cache import Cache
from editval.support.errors import InputError, UnreadableImageError
from editval.support.events import Progress
from editval.support.fingerprint import digest_file, digest_json

#: Raise this when a built-in metric could give another value.
_VERSION = 1
_DIGITS = 6
_ROWS_PER_WRITE = 32


class Measurer:
    """Finds the list's references and masks when it is made, so that a missing one is named before any work."""

    def __init__(self, metrics: Sequence[Metric], benchmark: Benchmark) -> None:
        self._metrics, self._benchmark = metrics, benchmark
        self._edits = {edit.id: edit for edit in benchmark.edits}
        self._references = self._find("reference", benchmark.references)
        self._masks = self._find("mask", benchmark.masks)
        self._digest = cache(digest_file)
        self._open = lru_cache(maxsize=4)(open_image)

    def add_to(self, rows: Sequence[ScoreRow], methods: Sequence[Method], progress: Progress) -> None:
        """`rows` are in the order of the methods' outputs."""
        outputs = (output for method in methods for output in method.outputs)
        work = [
            (row, o.edit, o.path) for row, o in zip(rows, outputs, strict=True) if o.path and row.status != "unreadable"
        ]
        work.sort(key=lambda item: (item[1].image_id, item[1].id))  # so that a source is decoded and embedded once
        with Cache() as store:
            for start in range(0, len(work), _ROWS_PER_WRITE):
                new: dict[str, bytes] = {}
                for done, (row, edit, path) in enumerate(work[start : start + _ROWS_PER_WRITE], start=start + 1):
                    row.metrics = row.metrics | self._values(edit, path, row.sha256, store, new)
                    progress("Measuring", done, len(work))
                store.put({"observations": new})

    def _values(
        self, edit: Edit, path: Path, digest: str | None, store: Cache, new: dict[str, bytes]
    ) -> dict[str, float]:
        given = (self._benchmark.photos[edit.image_id], self._references.get(edit.id), self._masks.get(edit.id))
        seen = [
            _VERSION,
            digest,
            *(file and self._digest(file) for file in given),
            edit.source_caption,
            edit.target_caption,
        ]
        wanted = [metric for metric in self._metrics if has_all(metric.needs, edit, self._benchmark)]
        keys = {m.info.name: digest_json([m.info.name, m.info.checkpoint, *seen]) for m in wanted if m.cacheable}
        stored = store.get("observations", keys.values())
        values = {name: json.loads(stored[key]) for name, key in keys.items() if key in stored}
        pending = [metric for metric in wanted if metric.info.name not in values]
        if pending and (pictures := self._pictures(edit, path, *given)):
            for metric in pending:
                values[name := metric.info.name] = metric(pictures)
                if name in keys:
                    new[keys[name]] = json.dumps(values[name]).encode()
        return {name: round(value, _DIGITS) for m in wanted if (value := values.get(name := m.info.name)) is not None}

    def _pictures(
        self, edit: Edit, path: Path, source: Path, reference: Path | None, mask: Path | None
    ) -> Pictures | None:
        """None for an unreadable output that the judge did not look at."""
        try:
            edited = open_image(path)
        except UnreadableImageError:
            return None
        right = None if reference is None else self._open(reference)
        return Pictures(edit, self._open(source), edited, right, None if mask is None else _open_mask(mask))

    def _find(self, what: str, names: Mapping[str, str]) -> dict[str, Path]:
        wanted = {edit_id: name for edit_id, name in names.items() if edit_id in self._edits}
        found = find_files(self._benchmark.images, wanted)
        if missing := [edit_id for edit_id in wanted if edit_id not in found]:
            raise InputError(
                f"{self._benchmark.images} lacks {wanted[missing[0]]}, the {what} of the edit {missing[0]!r}"
                + f", and {len(missing) - 1} more" * (len(missing) > 1)
            )
        return found


def _open_mask(path: Path) -> Image.Image:
    try:
        return decode_mask(read_bytes(path))
    except UnreadableImageError as error:
        raise UnreadableImageError(f"the mask {path}: {error}") from error
