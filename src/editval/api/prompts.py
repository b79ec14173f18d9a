"""Exporting the prompts, for editors that are run by other means."""

import csv
import io
import json
from itertools import zip_longest
from pathlib import Path
from typing import Any

from editval.api.benchmark import StrPath
from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.editval import official
from editval.benchmarks.table_rows import MORE_IMAGES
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
_MEANING = ("class", "edit_type", "image_id", "from", "to")
_OPTIONAL = ("previous", *(f"{column}_path" for column in ("mask", *MORE_IMAGES)))
_FIELDS = (*_MEANING, *Prompts._fields, "id", "category", *_OPTIONAL)


def prompt_rows(benchmark: Benchmark, templates: StrPath | None = None, progress: Progress = no_progress) -> list[Row]:
    """A row per edit. The words need no photo, so one that cannot be had is a warning."""
    wording = read_wording(None if templates is None else Path(templates))
    try:
        if benchmark.published:
            benchmark.published.download_photos(benchmark, progress)
    except FetchError as error:
        log.warning(f"some source photos are yet to be fetched: {error}")
    to_come = benchmark.image_ids if benchmark.images == official.photo_folder() else []
    files = {name: official.photo_path(name) for name in to_come} | benchmark.photos_at_hand()
    if lacking := len(benchmark.image_ids - files.keys()):
        log.warning(f"source_path is empty for {counted(lacking, 'photo')} not found; give their folder with --images")
    paths = {name: str(path) for name, path in files.items()}
    rows: list[Row] = [
        {
            **dict(zip(_MEANING, (e.class_name, e.edit_type, e.image_id, e.from_state, e.to), strict=True)),
            **wording.prompts_for(e)._asdict(),
            "source_path": None if e.previous else paths.get(e.image_id),
            "output_path": str(benchmark.output_path(e)),
            "prompts_version": wording.version,
            "id": e.id,
            "category": e.category,
            **dict(zip_longest(_OPTIONAL, [e.previous or None, *map(paths.get, (e.mask, *e.more_images))])),
        }
        for e in benchmark.edits
    ]
    unused = {field for field in _OPTIONAL if not any(row[field] for row in rows)}
    return [{field: cell for field, cell in row.items() if field not in unused} for row in rows]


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
        raise InputError(f"{path} was not written by `editval prompts`, so it is left alone; choose another --out")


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
