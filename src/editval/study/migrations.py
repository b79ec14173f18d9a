"""Bringing a study.json of an earlier release up to today's format, in memory."""

from collections import defaultdict
from typing import Any

from editval.model.edits import nested_id
from editval.model.records import EditRecord
from editval.store.migrations import add_instructions
from editval.vocabulary.edit_types import BY_EDIT_TYPE
from editval.vocabulary.what_stays import kept_subject


def upgrade_design(stored: dict[str, Any]) -> dict[str, Any]:
    """Version 1 knew nested lists only. It forgave no failed check, and keeps that rule so that it keeps its scores."""
    if stored["format_version"] > 1:
        return stored
    population = defaultdict(list)
    for class_name, edit_type, image_id, to in stored.get("population", ()):
        population[edit_type].append(nested_id((class_name, edit_type, image_id, to)))
    items = [_upgraded_item(item) for item in stored.get("items", ())]
    subjects = {(item.get("source"), item["prompt"]): item["subject"] for item in items}
    checks = [
        {**check, "subject": subjects.get((check["source"], check["prompt"]), check["subject"])}
        for check in stored.get("checks", ())
    ]
    return stored | {
        "format_version": 2,
        "grouping": BY_EDIT_TYPE,
        "population": population,
        "rule": {**stored.get("rule", {}), "forgive_one_slip": False},
        "items": items,
        "checks": checks,
    }


def _upgraded_item(item: dict[str, Any]) -> dict[str, Any]:
    record = EditRecord.model_validate({**item, "id": ""})
    add_instructions([record])
    prompt = item.get("prompt") or record.instruction
    return item | {
        "edit_id": record.id,
        "category": record.category,
        "prompt": prompt,
        "subject": kept_subject(record.edit),
    }
