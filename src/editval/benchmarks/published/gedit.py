"""GEdit-Bench (stepfun-ai/Step1X-Edit). Each of its two languages is a benchmark of its own, as in its paper."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from editval.benchmarks.benchmark import Benchmark, Published
from editval.benchmarks.files import Files
from editval.benchmarks.published.common import PublishedLayout, arxiv, as_published
from editval.benchmarks.source_copies import SOURCE_COPIES
from editval.benchmarks.table import table_benchmark
from editval.benchmarks.table_rows import RawRow, TableRow, named_rows
from editval.model.records import Average, Grouping
from editval.support.names import fold

DATA_SET = "hf:stepfun-ai/GEdit-Bench"
EDITS_A_LANGUAGE = 606
#: Each language's name, and the `--benchmark` that scores it.
LANGUAGES = {"en": ("English", "gedit"), "cn": ("Chinese", "gedit-cn")}
INTERSECTION = "intersection"
SOURCE_ENDING = "_SRCIMG"
CATEGORIES = {
    "background_change": "Background",
    "color_alter": "Color",
    "material_alter": "Material",
    "motion_change": "Motion",
    "ps_human": "Portrait",
    "style_change": "Style",
    "subject-add": "Add",
    "subject-remove": "Remove",
    "subject-replace": "Replace",
    "text_change": "Text",
    "tone_transfer": "Tone",
}
GROUPING = Grouping(
    categories=CATEGORIES,
    averages=[
        Average(key="average", title="Full set", categories=list(CATEGORIES)),
        Average(key=INTERSECTION, title="Intersection subset", categories=list(CATEGORIES), tag=INTERSECTION),
    ],
)
_COLUMNS = {
    "id": "key",
    "image": "input_image",
    "instruction": "instruction",
    "category": "task_type",
    "language": "instruction_language",
    INTERSECTION: "Intersection_exist",
}


def _load(files: Files, language: str) -> Benchmark:
    files = replace(files, edits=files.edits or DATA_SET)
    rows = files.rows(_COLUMNS | {"original": "input_image_raw"}, required=list(_COLUMNS))
    listed = _benchmark(rows, language, files.folder)
    return replace(listed, images=files.images or listed.images)


def without_pictures(rows: Iterable[RawRow], language: str) -> Benchmark:
    """From the data set's columns of text. Each key stands for a photo of its own."""
    columns = {ours: theirs for ours, theirs in _COLUMNS.items() if ours != "image"}
    named = named_rows(rows, columns, "the list", list(columns))
    return _benchmark((row.but(image=row.filled("id")) for row in named), language, None)


def _benchmark(rows: Iterable[TableRow], language: str, folder: Path | None) -> Benchmark:
    record = ENGLISH if language == "en" else CHINESE
    table = table_benchmark(record.title, _with_ids(list(_checked(rows, language))), folder)
    layout = PublishedLayout(table.edits, lambda e: ("fullset", e.category, language), partial(_set_aside, language))
    return as_published(replace(table, layout=layout, source_copy_ending=SOURCE_ENDING), record, EDITS_A_LANGUAGE)


def _checked(rows: Iterable[TableRow], language: str) -> Iterator[TableRow]:
    for row in rows:
        if row.one_of("language", LANGUAGES) == language:
            row = row.but(category=row.one_of("category", CATEGORIES), intersection=str(row.cells[INTERSECTION]))
            in_subset = row.one_of(INTERSECTION, ("true", "false", "1", "0")) in ("true", "1")
            paths = {name: [p.path for p in row.pictures(name)] for name in ("image", "original")}  # lets the bytes go
            yield row.but(**paths)._replace(tags=(INTERSECTION,) if in_subset else ())


def _with_ids(rows: list[TableRow]) -> Iterator[TableRow]:
    """A key in several categories is the id of its edit in the last, as in the copies that have one edit a key."""
    owners = dict(sorted((row.filled("id"), row.text("category")) for row in rows))
    for row in rows:
        key, category = row.text("id"), row.text("category")
        name = key if owners[key] == category else f"{key}@{category}"
        yield row.but(id=name)._replace(photo_name=name)


def _set_aside(language: str, path: PurePosixPath) -> str | None:
    if path.stem.upper().endswith(SOURCE_ENDING):
        return SOURCE_COPIES
    if any(fold(folder).startswith(INTERSECTION) for folder in path.parent.parts):
        return "copies for the Intersection subset, which editval takes from fullset"
    named = next((folder for folder in map(str.lower, reversed(path.parent.parts)) if folder in LANGUAGES), language)
    return None if named == language else "outputs for the {} instructions (--benchmark {})".format(*LANGUAGES[named])


ENGLISH, CHINESE = (
    Published(
        title=f"GEdit-Bench-{language.upper()}",
        about=f"{EDITS_A_LANGUAGE} requests of real users, in {name}",
        citation=arxiv(
            "liu2025step1x",
            "Liu, Shiyu and Han, Yucheng and Xing, Peng and others",
            "Step1X-Edit: A Practical Framework for General Image Editing",
            "2504.17761",
        ),
        grouping=GROUPING,
        rubric="viescore",
        origin=DATA_SET,
        load=partial(_load, language=language),
    )
    for language, (name, _) in LANGUAGES.items()
)
