"""Bringing what earlier releases stored up to today's formats, in memory. Files are never rewritten."""

from collections.abc import Iterable, Sequence
from typing import Any

from editval.model.edits import Edit
from editval.model.human import RATINGS_FORMAT_VERSION, StudyRatings
from editval.model.records import RUN_FORMAT_VERSION, Citation, EditRecord, Extra, Manifest, ScoreRow
from editval.vocabulary.edit_types import BY_EDIT_TYPE, EDIT_TYPES
from editval.vocabulary.prompts import prompts_for

#: Version 2 stored no citations. These are all the benchmarks, by how their names start, and protocols that it knew.
_BENCHMARKS = {
    "GEdit-Bench": "Liu et al., 2025",
    "ImgEdit-Bench": "Ye et al., 2025",
    "MagicBrush": "Zhang et al., 2023",
}
_PROTOCOLS = {"viescore": ("VIEScore", "Ku et al., 2024"), "imgedit": ("ImgEdit", "Ye et al., 2025")}
_METRIC_USES: dict[str, list[Extra]] = {"clip_t": ["target_caption"], "clip_dir": ["source_caption", "target_caption"]}


def upgrade_run(manifest: Manifest, rows: Sequence[ScoreRow] = ()) -> None:
    for upgrade in (_from_version_1, _from_version_2)[manifest.format_version - 1 :]:
        upgrade(manifest, rows)
    manifest.format_version = RUN_FORMAT_VERSION


def _from_version_2(manifest: Manifest, rows: Sequence[ScoreRow]) -> None:
    benchmark, protocol = manifest.benchmark, manifest.protocol
    benchmark.recorded_extras = False
    if benchmark.official:
        benchmark.title, benchmark.citation = "the EditVal benchmark", Citation(text="Basu et al., 2023")
    for name, authors in _BENCHMARKS.items():
        if benchmark.name.startswith(name) and benchmark.grouping.averages and benchmark.grouping.noun != "type":
            benchmark.title, benchmark.citation = benchmark.name.partition(" ")[0], Citation(text=authors)
    if benchmark.title.startswith("ImgEdit-Bench"):  # as papers call them
        benchmark.grouping.categories["compose"], benchmark.grouping.averages[0].title = "Hybrid", "Overall"
    if protocol.name in _PROTOCOLS:
        name, authors = _PROTOCOLS[protocol.name]
        protocol.description, protocol.citation = f"the {name} protocol", Citation(text=authors)
    for metric in manifest.metrics:
        on_target = (
            not metric.checkpoint or metric.name in ("clip_i", "dino") or "reference" in str(metric.compared_with)
        )
        metric.uses = list(_METRIC_USES.get(metric.name, ["reference"] if on_target else []))
        metric.uses += ["mask"] if metric.name.endswith("_outside") else []
    for row in rows:
        row.unvalidated = row.status == "scored" and row.edit_type in protocol.unvalidated_types


def _from_version_1(manifest: Manifest, rows: Sequence[ScoreRow]) -> None:
    """It knew nested lists only, and stored no instruction but in a method's record."""
    manifest.benchmark.grouping = BY_EDIT_TYPE
    add_instructions(manifest.benchmark.edits)
    listed = {edit.id: edit.instruction for edit in manifest.benchmark.edits}
    recorded = {method.name: (method.generation or {}).get("prompts") for method in manifest.methods}
    for row in rows:
        row.instruction = _recorded_instruction(recorded.get(row.method), row) or listed.get(row.id, "")


def upgrade_ratings(ratings: StudyRatings) -> None:
    if ratings.format_version == 1:
        ratings.format_version = RATINGS_FORMAT_VERSION
        ratings.grouping = BY_EDIT_TYPE
        add_instructions(ratings.items)


def add_instructions(records: Iterable[EditRecord]) -> None:
    for record in records:
        if record.edit_type in EDIT_TYPES and record.to.strip(" ._,;"):
            edit = Edit(record.class_name, record.edit_type, record.image_id, record.to, record.from_state)
            record.instruction = prompts_for(edit).instruction


def _recorded_instruction(prompts: Any, row: ScoreRow) -> str | None:
    """`editval edit` records it under the output's path without its setting."""
    if not isinstance(prompts, dict) or row.file is None:
        return None
    words = prompts.get(row.file) or prompts.get(row.file.rpartition("__")[0] + ".png")
    return str(words["instruction"]) if isinstance(words, dict) and "instruction" in words else None
