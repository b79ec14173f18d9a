"""What the gallery's script draws from. It is a script itself, since a page opened from disk cannot fetch JSON."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from editval.model.records import BenchmarkInfo, EditRecord, ScoreRow
from editval.pages.groups import UNNAMED, describe
from editval.pages.thumbnails import Thumbnail
from editval.stats.boards import Board
from editval.stats.measures import PRESERVATION
from editval.stats.sheet import split
from editval.support.fingerprint import digest_json
from editval.support.redact import redact_text

Json = dict[str, Any]


def gallery_id(record: EditRecord, benchmark: BenchmarkInfo) -> str:
    """It is the same in every report that has this edit of this photo."""
    return digest_json([*record.edit.identity, benchmark.photos[record.image_id].sha256])[:12]


def gallery_script(boards: Sequence[Board], thumbnails: Mapping[str, Thumbnail]) -> str:
    """An edit of one photo is shown once, with the outputs of every board."""
    methods: list[Json] = []
    metrics: list[Json] = []
    cards: dict[tuple[str, str], Json] = {}
    types: dict[str, str] = {}
    averages: dict[str, str] = {}
    for board in boards:
        benchmark, figures = board.manifest.benchmark, board.figures
        types |= {name: benchmark.grouping.title(name) for name in figures.types}
        averages |= {
            a.key: a.title for group in figures.groups for a in group.averages if a in benchmark.grouping.averages
        }
        tagged = {tag: set(ids) for tag, ids in benchmark.tags.items()}
        by_id = {}
        for record in benchmark.edits:
            card = _card(record, benchmark, tagged, thumbnails)
            by_id[record.id] = cards.setdefault((card["id"], record.category), card)
        numbers = {}
        for measure in (measure for measure in figures.measures.values() if measure.kind in ("grade", "metric")):
            numbers[measure.name] = len(metrics)
            metrics.append(
                measure.model_dump(include={"name", "title", "kind", "higher_is_better"}) | {"about": describe(measure)}
            )
        entries, rows = {entry.name: entry for entry in board.entries}, split(board.rows, "method")
        for entry in (entries[name] for name in figures.methods):
            for row in rows[entry.name]:
                card = by_id[row.id]
                card["outputs"].append(_output(len(methods), row, card["prompt"], numbers, thumbnails))
            about = {"control": entry.method.control, "submitted": entry.result.submitted, "setting": entry.setting}
            methods.append({"name": entry.name, **about})
    data = {
        "methods": methods,
        "types": types,
        "typeOrder": list(types),  # an object's keys that look like numbers lose their order in JavaScript
        "averages": averages,
        "metrics": metrics,
        "unnamed": UNNAMED,
        "edits": list(cards.values()),
    }
    # JSON.parse of a string is quicker than the same data as an object literal, and takes any key as data.
    return f"window.editvalGallery = JSON.parse({json.dumps(json.dumps(data, separators=(',', ':')))});\n"


def _card(
    record: EditRecord, benchmark: BenchmarkInfo, tagged: Mapping[str, set[str]], thumbnails: Mapping[str, Thumbnail]
) -> Json:
    return {
        "id": gallery_id(record, benchmark),
        "name": record.id,
        "nested": record.edit.is_nested,
        "class": record.class_name,
        "type": record.category,
        "photo": record.image_id,
        "prompt": record.instruction,
        "averages": [
            average.key
            for average in benchmark.grouping.averages
            if record.category in average.categories and (not average.tag or record.id in tagged.get(average.tag, ()))
        ],
        "source": thumbnails.get(benchmark.photos[record.image_id].sha256),
        "outputs": [],
    }


def _output(
    method: int, row: ScoreRow, prompt: str, metrics: Mapping[str, int], thumbnails: Mapping[str, Thumbnail]
) -> Json:
    output = {
        "method": method,
        "variant": row.variant,
        "prompt": None if row.instruction == prompt else row.instruction,
        "verdict": row.status if row.applied is None else "applied" if row.applied else "not_applied",
        # A grade, or a function's plain yes or no, comes with no probability.
        "confidence": None if row.confidence in (None, 1) else round(row.confidence or 0, 4),
        "reason": redact_text(row.reason),
        "preserved": row.preserved,
        "unmeasured": [m.name for m in PRESERVATION if row.preserved is not None and getattr(row, m.name) is None],
        "metrics": [[number, row.metrics[name]] for name, number in metrics.items() if name in row.metrics],
        "image": thumbnails.get(row.sha256 or ""),
        "boxes": [[box.image, box.label, *(round(value, 3) for value in box.box)] for box in row.boxes],
    }
    return {name: value for name, value in output.items() if value not in (None, "", [])}
