"""Exporting the prompts, for editors that are run by other means."""

import csv
import io
import json
from pathlib import Path
from typing import Any

from editval.api.benchmark import StrPath
from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.editval import official
from editval.benchmarks.table_rows import MORE_IMAGES
from editval.model.edits import Edit
from editval.store import atomic
from editval.store.downloads import FetchError
from editval.support.csvfile import MAX_MIB, read_table, safe_cell
from editval.support.errors import InputError
from editval.support.events import Progress, log, no_progress
from editval.support.names import counted
from editval.support.textfiles import json_lines, read_text
from editval.vocabulary.prompts import Prompts
from editval.vocabulary.templates import read_wording

Row = dict[str, Any]
#: Every export has these, and it has no others than these and `_FIELDS`.
_OWN_FIELDS = ("source_path", "output_path", "prompts_version")
_OPTIONAL = ("mask_path", "previous", *(f"{column}_path" for column in MORE_IMAGES))
_FIELDS = ("class", "edit_type", "image_id", "from", "to", *Prompts._fields, "id", "category", *_OPTIONAL)


def prompt_rows(benchmark: Benchmark, templates: StrPath | None = None, progress: Progress = no_progress) -> list[Row]:
    """A row per edit. The words need no photo, so one that cannot be had is a warning."""
    wording = read_wording(None if templates is None else Path(templates))
    photos: dict[str, Path] = {}
    if benchmark.images == official.photo_folder():
        photos = {image_id: official.photo_path(image_id) for image_id in benchmark.image_ids}
    try:
        if benchmark.published:
            benchmark.published.download_photos(benchmark, progress)
    except FetchError as error:
        log.warning(f"some source photos are yet to be fetched: {error}")
    photos |= benchmark.photos_at_hand()
    if lacking := len(set(benchmark.image_ids) - photos.keys()):
        log.warning(f"source_path is empty for {counted(lacking, 'photo')} not found; give their folder with --images")
    paths = {name: str(path) for name, path in photos.items()}
    optional = {field for edit in benchmark.edits for field, value in _optional_fields(edit, paths).items() if value}
    return [
        {
            "class": edit.class_name,
            "edit_type": edit.edit_type,
            "image_id": edit.image_id,
            "from": edit.from_state,
            "to": edit.to,
            **wording.prompts_for(edit)._asdict(),
            "source_path": None if edit.previous else paths.get(edit.image_id),
            "output_path": str(benchmark.output_path(edit)),
            "prompts_version": wording.version,
            "id": edit.id,
            "category": edit.category,
            **{field: _optional_fields(edit, paths).get(field) for field in _OPTIONAL if field in optional},
        }
        for edit in benchmark.edits
    ]


def _optional_fields(edit: Edit, paths: dict[str, str]) -> dict[str, str | None]:
    more = {f"{column}_path": paths.get(name) for column, name in zip(MORE_IMAGES, edit.more_images, strict=False)}
    return {"mask_path": paths.get(edit.mask), "previous": edit.previous or None, **more}


def as_jsonl(rows: list[Row]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_csv(rows: list[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    writer.writerows([safe_cell(value or "") for value in row.values()] for row in rows)
    return text.getvalue()


def check_prompts_file(path: Path, edits: StrPath | None = None) -> None:
    """Only an earlier export is replaced, and not one that serves as the list of `edits`."""
    if path.suffix.lower() not in (".jsonl", ".csv") or path.is_dir():
        raise InputError(f"--out must name a file that ends in .jsonl or .csv, not {path}")
    if not path.exists() or not path.stat().st_size:
        return
    if edits is not None and Path(edits).exists() and path.samefile(edits):
        raise InputError(f"{path} is the list of edits itself, so it is left alone; choose another --out")
    if not _is_export(path):
        raise InputError(
            f"{path} is not a file that `editval prompts` wrote, so it is left alone; choose another --out"
        )


def _is_export(path: Path) -> bool:
    """A file to which someone has added a column is theirs."""
    is_csv = path.suffix.lower() == ".csv"
    try:
        text = read_text(path, MAX_MIB)
        rows = read_table(path, _OWN_FIELDS, text=text) if is_csv else [row for _, row in json_lines(text, str(path))]
    except InputError:
        return False
    return all(isinstance(row, dict) and {*_OWN_FIELDS} <= row.keys() <= {*_OWN_FIELDS, *_FIELDS} for row in rows)


def write_prompts(rows: list[Row], path: Path) -> None:
    check_prompts_file(path)
    atomic.write_text(path, as_csv(rows) if path.suffix.lower() == ".csv" else as_jsonl(rows))
