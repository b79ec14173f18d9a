"""GEdit-Bench (stepfun-ai/Step1X-Edit). Each of its two languages is a benchmark of its own, as in its paper."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.files import folder_of, raw_rows
from editval.benchmarks.published.common import Files, PublishedLayout, as_published, one_of
from editval.benchmarks.source_copies import SOURCE_COPIES
from editval.benchmarks.table import table_benchmark
from editval.benchmarks.table_cells import filled_cell
from editval.benchmarks.table_rows import TableRow, named_rows
from editval.model.records import Average, Grouping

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


def load(files: Files, language: str) -> Benchmark:
    source = files.edits or DATA_SET
    name = f"GEdit-Bench-{language.upper()}"
    table = table_benchmark(name, _rows(source, _COLUMNS | dict(files.columns), language), folder_of(source))
    layout = PublishedLayout(table.edits, lambda e: ("fullset", e.category, language), partial(_set_aside, language))
    return replace(
        as_published(table, GROUPING, EDITS_A_LANGUAGE),
        images=files.images or table.images,
        layout=layout,
        source_copy_ending=SOURCE_ENDING,
    )


def _rows(source: str, columns: dict[str, str], language: str) -> Iterator[TableRow]:
    for row in named_rows(raw_rows(source, columns), columns, source, required=list(_COLUMNS)):
        if one_of(row, "language", LANGUAGES) == language:
            cells = row.cells | {
                "category": one_of(row, "category", CATEGORIES),
                INTERSECTION: str(row.cells[INTERSECTION]),
            }
            row = row._replace(cells=cells, photo_name=filled_cell(row, "id"))
            in_subset = one_of(row, INTERSECTION, ("true", "false", "1", "0")) in ("true", "1")
            yield row._replace(tags=(INTERSECTION,) if in_subset else ())


def _set_aside(language: str, path: PurePosixPath) -> str | None:
    if path.stem.upper().endswith(SOURCE_ENDING):
        return SOURCE_COPIES
    named = next((folder for folder in map(str.lower, reversed(path.parent.parts)) if folder in LANGUAGES), language)
    return None if named == language else "outputs for the {} instructions (--benchmark {})".format(*LANGUAGES[named])
