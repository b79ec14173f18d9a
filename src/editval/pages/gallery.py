"""What the gallery's script draws from. It is a script itself, since a page opened from disk cannot fetch JSON."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from editval.model.records import MethodInfo, ScoreRow
from editval.pages.thumbnails import Thumbnail
from editval.stats import scores
from editval.stats.boards import Board
from editval.support.fingerprint import digest_json
from editval.support.redact import redact_text
from editval.vocabulary.edit_types import type_title
from editval.vocabulary.prompts import prompts_for


def image_files(boards: Sequence[Board]) -> dict[str, list[Path]]:
    """Where the runs found each photo and output, by digest."""
    files: dict[str, list[Path]] = defaultdict(list)
    for board in boards:
        for result in board.results:
            for photo in result.run.manifest.benchmark.photos.values():
                if photo.path:
                    files[photo.sha256].append(Path(photo.path))
        for entry in board.entries:
            for row in entry.rows:
                if entry.method.path and row.file and row.sha256 and row.status not in scores.FAILURES:
                    files[row.sha256].append(Path(entry.method.path, row.file))
    return files


def gallery_script(boards: Sequence[Board], thumbnails: Mapping[str, Thumbnail]) -> str:
    """An edit of one photo is shown once, with the outputs of every board. Its id is the same in every report."""
    methods: list[dict[str, Any]] = []
    edits: dict[str, dict[str, Any]] = {}
    for board in boards:
        benchmark = board.manifest.benchmark
        cards = {}
        for record in benchmark.edits:
            edit, photo = record.edit, benchmark.photos[record.image_id].sha256
            card: dict[str, Any] = {
                "id": digest_json([*edit.key, photo])[:12],
                "class": edit.class_name,
                "type": edit.edit_type,
                "photo": edit.image_id,
                "prompt": prompts_for(edit).instruction,
                "source": thumbnails.get(photo),
                "outputs": [],
            }
            cards[edit.key] = edits.setdefault(card["id"], card)
        entries = {entry.name: entry for entry in board.entries}
        for entry in (entries[name] for name in board.summary["methods"]):
            for row in entry.rows:
                card, output = cards[scores.edit_key(row)], _output(len(methods), row, thumbnails)
                if (prompt := _own_prompt(entry.method, row)) not in (None, card["prompt"]):
                    output["prompt"] = prompt
                card["outputs"].append(output)
            methods.append({"name": entry.name, "control": entry.method.control, "submitted": entry.result.submitted})
    types = {name: type_title(name) for name in scores.in_type_order(card["type"] for card in edits.values())}
    data = {"methods": methods, "types": types, "edits": list(edits.values())}
    # JSON.parse of a string is quicker than the same data as an object literal, and takes any key as data.
    return f"window.editvalGallery = JSON.parse({json.dumps(json.dumps(data, separators=(',', ':')))});\n"


def _own_prompt(method: MethodInfo, row: ScoreRow) -> str | None:
    """The instruction that `editval edit` gave, which it records under the output's path without its setting."""
    prompts = (method.generation or {}).get("prompts")
    if not isinstance(prompts, dict) or row.file is None:
        return None
    words = prompts.get(row.file) or prompts.get(row.file.rpartition("__")[0] + ".png")
    return str(words["instruction"]) if isinstance(words, dict) and "instruction" in words else None


def _output(method: int, row: ScoreRow, thumbnails: Mapping[str, Thumbnail]) -> dict[str, Any]:
    output = {
        "method": method,
        "variant": row.variant,
        "verdict": row.status if row.applied is None else "applied" if row.applied else "not_applied",
        "confidence": None if row.confidence is None else round(row.confidence, 4),
        "reason": redact_text(row.reason),
        "preserved": row.preserved,
        "image": thumbnails.get(row.sha256 or ""),
        "boxes": [[box.image, box.label, *(round(value, 3) for value in box.box)] for box in row.boxes],
    }
    return {name: value for name, value in output.items() if value not in (None, "", [])}
