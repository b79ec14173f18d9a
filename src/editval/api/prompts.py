"""Exporting the prompts, for editors that are run by other means."""

import csv
import io
import json
from pathlib import Path
from typing import Any

from editval.api.benchmark import StrPath
from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.editval import official
from editval.store import atomic
from editval.store.downloads import FetchError
from editval.support.csvfile import safe_cell
from editval.support.errors import InputError
from editval.support.events import Progress, log, no_progress
from editval.vocabulary.templates import read_wording

Row = dict[str, Any]


def prompt_rows(benchmark: Benchmark, templates: StrPath | None = None, progress: Progress = no_progress) -> list[Row]:
    """A row per edit. The words need no photo, so one that cannot be had is a warning."""
    wording = read_wording(None if templates is None else Path(templates))
    photos: dict[str, Path] = {}
    if benchmark.images == official.photo_folder():
        photos = {image_id: official.photo_path(image_id) for image_id in benchmark.image_ids}
        try:
            official.download_photos(benchmark.image_ids, progress)
        except FetchError as error:
            log.warning(f"source_path names photos that are yet to be fetched: {error}")
    photos |= benchmark.photos_at_hand()
    if lacking := len(benchmark.image_ids) - len(photos):
        log.warning(f"source_path is empty for {lacking} photos that were not found; give their folder with --images")
    return [
        {
            "class": edit.class_name,
            "edit_type": edit.edit_type,
            "image_id": edit.image_id,
            "from": edit.from_state,
            "to": edit.to,
            **wording.prompts_for(edit)._asdict(),
            "source_path": str(photos[edit.image_id]) if edit.image_id in photos else None,
            "output_path": str(benchmark.output_path(edit)),
            "prompts_version": wording.version,
            "id": edit.id,
            "category": edit.category,
        }
        for edit in benchmark.edits
    ]


def as_jsonl(rows: list[Row]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_csv(rows: list[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    writer.writerows([safe_cell(value or "") for value in row.values()] for row in rows)
    return text.getvalue()


def check_prompts_file(path: Path) -> None:
    if path.suffix.lower() not in (".jsonl", ".csv") or path.is_dir():
        raise InputError(f"--out must name a file that ends in .jsonl or .csv, not {path}")


def write_prompts(rows: list[Row], path: Path) -> None:
    check_prompts_file(path)
    atomic.write_text(path, as_csv(rows) if path.suffix.lower() == ".csv" else as_jsonl(rows))
