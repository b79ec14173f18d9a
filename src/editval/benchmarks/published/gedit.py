"""GEdit-Bench (stepfun-ai/Step1X-Edit). Each of its two languages is a benchmark of its own, as in its paper."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from editval.benchmarks.benchmark import Benchmark, Published
from editval.benchmarks.files import Files
from editval.benchmarks.published.common import PublishedLayout, arxiv, as_published
from editval.benchmarks.source_copies import SOURCE_COPIES
from editval.benchmarks.table import table_benchmark
from editval.benchmarks.table_rows import TableRow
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


def _load(files: Files, language: str) -> Benchmark:
    files = replace(files, edits=files.edits or DATA_SET)
    record = ENGLISH if language == "en" else CHINESE
    table = table_benchmark(record.title, _rows(files, language), files.folder)
    layout = PublishedLayout(table.edits, lambda e: ("fullset", e.category, language), partial(_set_aside, language))
    table = replace(table, images=files.images or table.images, layout=layout, source_copy_ending=SOURCE_ENDING)
    return as_published(table, record, EDITS_A_LANGUAGE)


def _rows(files: Files, language: str) -> Iterator[TableRow]:
    for row in files.rows(_COLUMNS, required=list(_COLUMNS)):
        if row.one_of("language", LANGUAGES) == language:
            row = row.but(category=row.one_of("category", CATEGORIES), intersection=str(row.cells[INTERSECTION]))
            in_subset = row.one_of(INTERSECTION, ("true", "false", "1", "0")) in ("true", "1")
            yield row._replace(photo_name=row.filled("id"), tags=(INTERSECTION,) if in_subset else ())


def _set_aside(language: str, path: PurePosixPath) -> str | None:
    if path.stem.upper().endswith(SOURCE_ENDING):
        return SOURCE_COPIES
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
