"""Bringing what earlier releases stored up to today's formats, in memory. Files are never rewritten."""

from collections.abc import Iterable, Sequence
from typing import Any

from editval.model.edits import Edit
from editval.model.human import RATINGS_FORMAT_VERSION, StudyRatings
from editval.model.records import RUN_FORMAT_VERSION, EditRecord, Manifest, ScoreRow
from editval.vocabulary.edit_types import BY_EDIT_TYPE, EDIT_TYPES
from editval.vocabulary.prompts import prompts_for


def upgrade_run(manifest: Manifest, rows: Sequence[ScoreRow] = ()) -> None:
    """Version 1 knew nested lists only, and stored no instruction but in a method's record."""
    version, manifest.format_version = manifest.format_version, RUN_FORMAT_VERSION
    if version < 3:  # the mark was kept by edit type, for the whole run
        for row in rows:
            row.unvalidated = row.status == "scored" and row.edit_type in manifest.protocol.unvalidated_types
    if version > 1:
        return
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
