"""Tables in Parquet and Arrow files: one file, a `save_to_disk` folder, or a copy of a Hub repository."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from editval.benchmarks.table_rows import RawRow
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.names import resolve

SUFFIXES = (".parquet", ".pq", ".arrow", ".feather")
NEEDS_EXTRA = 'needs the datasets extra: in the editval checkout, run pip install ".[datasets]"'
#: Of several splits, this one is taken when none is named.
DEFAULT_SPLIT = "test"
_PARQUET_BATCH = 16  # rows may hold pictures
_SHARD = re.compile(r"(?P<split>.*?)(?:[-_]?\d+(?:-of-(?P<of>\d+).*)?)?")


def with_split(source: str) -> tuple[Path, str | None]:
    """The two parts of `FOLDER:SPLIT`. A path that is there is taken whole."""
    folder, _, split = source.rpartition(":")
    if folder and not Path(source).exists() and Path(folder).is_dir():
        return Path(folder), split
    return Path(source), None


def choose_split(splits: Collection[str], asked: str | None, name: str) -> str:
    if asked:
        return resolve(asked, splits, f"split of {name}")
    if len(splits) == 1:
        return next(iter(splits))
    if DEFAULT_SPLIT not in splits:
        raise InputError(f"{name} has the splits {', '.join(splits)}; choose one, as in {name}:{min(splits)}")
    log.info(f"Of the splits of {name} ({', '.join(splits)}), {DEFAULT_SPLIT} is used")
    return DEFAULT_SPLIT


def split_files(source: str) -> list[Path]:
    """One file, or all the shards of one split of a folder."""
    path, asked = with_split(source)
    if not path.is_dir():
        return [path]
    splits: dict[str, list[Path]] = defaultdict(list)
    for file in sorted([*path.glob("*"), *path.glob("[!.]*/*"), *path.glob("[!.]*/[!.]*/*")]):
        # `datasets` leaves the results of `map` and `filter` in cache-*.arrow.
        if file.suffix.lower() in SUFFIXES and not file.name.startswith((".", "cache-")):
            words = [*file.relative_to(path).parent.parts, _shard(file)["split"]]
            splits["/".join(word for word in words if word not in ("", "data")) or "train"].append(file)
    if not splits:
        raise InputError(f"{path} is a folder without Parquet or Arrow files; give the file that lists the edits")
    files = splits[choose_split(splits, asked, str(path))]
    if (expected := _shard(files[0])["of"]) and int(expected) != len(files):
        raise InputError(f"{files[0].parent} has {len(files)} of the {int(expected)} files like {files[0].name}")
    return files


def _shard(file: Path) -> re.Match[str]:
    return _SHARD.fullmatch(file.stem.replace("\n", " "))  # type: ignore[return-value]  # it matches any line


def rows(files: Sequence[Path], origin: str) -> Iterator[RawRow]:
    """The rows are numbered through all the files."""
    try:
        import pyarrow
    except ImportError as error:
        raise InputError(f"{origin} {NEEDS_EXTRA}") from error
    number = 0
    for file in files:
        try:
            for row in _rows(file):
                yield RawRow(f"{origin}, row {(number := number + 1)}", row)
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            raise InputError(f"cannot read {file} as Parquet or Arrow: {error}") from error


def _rows(file: Path) -> Iterator[dict[str, Any]]:
    """A cell of bytes stays an Arrow value until it is asked for, since an unused column may hold large pictures."""
    import pyarrow.ipc
    import pyarrow.parquet

    with pyarrow.memory_map(str(file)) as data:
        start = data.read(64)
        data.seek(0)
        if start.startswith(b"version https://git-lfs"):
            raise InputError(f"{file} only points to the data; run `git lfs pull` in its folder")
        if file.suffix.lower() in (".parquet", ".pq"):
            parquet = pyarrow.parquet.ParquetFile(data)
            schema, batches = parquet.schema_arrow, parquet.iter_batches(_PARQUET_BATCH)
        else:
            reader = pyarrow.ipc.open_file(data) if start.startswith(b"ARROW1") else pyarrow.ipc.open_stream(data)
            schema, batches = reader.schema, reader.read_all().to_batches()
        labels = _class_labels(schema.metadata or {})
        for batch in batches:
            for cells in zip(*(c if "binary" in str(c.type) else c.to_pylist() for c in batch.columns), strict=True):
                row = dict(zip(schema.names, cells, strict=True))
                yield row | {name: names.get(row[name]) for name, names in labels.items() if type(row.get(name)) is int}


def _class_labels(metadata: Mapping[bytes, bytes]) -> dict[str, dict[int, str]]:
    """The names that `datasets` stores as numbers, by column."""
    try:
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        return {name: dict(enumerate(kind["names"])) for name, kind in features.items() if "names" in kind}
    except (LookupError, TypeError, ValueError, AttributeError):  # not written by `datasets`
        return {}
