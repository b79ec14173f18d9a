"""What the gallery's script draws from. It is a script itself, since a page opened from disk cannot fetch JSON."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from editval.model.records import BenchmarkInfo, EditRecord, ScoreRow
from editval.pages.groups import UNNAMED, describe
from editval.pages.thumbnails import Thumbnail
from editval.stats.boards import Board, run_name
from editval.stats.measures import PRESERVATION, passing
from editval.stats.sheet import split
from editval.store.submissions import Result
from editval.support.fingerprint import digest_json
from editval.support.redact import redact_text

Json = dict[str, object]


@dataclass
class _Card:
    """One edit of one photo, with what every run has for it."""

    about: Json
    #: The title of each further picture, by what it is to the edit and its digest.
    further: dict[tuple[str, str], str] = field(default_factory=dict)
    outputs: list[Json] = field(default_factory=list)
    #: By the method's number, each measure of its board as `editval compare` reads it.
    values: dict[int, list[float | None]] = field(default_factory=dict)

    def add_pictures(self, record: EditRecord, result: Result) -> None:
        """One that differs from an earlier run's is named after its own."""
        names = {f"Picture {number}": name for number, name in enumerate(record.more_images, start=2)}
        for kind, name in (names | {"Mask": record.mask, "Reference": record.reference}).items():
            if name in result.run.manifest.benchmark.photos:  # an unused mask or reference may be missing
                title = f"{kind} in {run_name(result)}" if kind in self.further.values() else kind
                self.further.setdefault((kind, result.run.manifest.benchmark.photos[name].sha256), title)

    def as_json(self, thumbnails: Mapping[str, Thumbnail]) -> Json:
        further = [(title, thumbnails.get(digest)) for (_, digest), title in self.further.items()]
        return self.about | {"further": further, "outputs": self.outputs, "values": self.values}


def gallery_id(record: EditRecord, benchmark: BenchmarkInfo) -> str:
    """It is the same in every report that has this edit of this photo."""
    return digest_json([*record.edit.identity, benchmark.photos[record.image_id].sha256])[:12]


def gallery_script(boards: Sequence[Board], thumbnails: Mapping[str, Thumbnail]) -> str:
    """An edit of one photo is shown once, with the outputs of every board."""
    methods: list[Json] = []
    metrics: list[Json] = []
    cards: dict[tuple[str, str], _Card] = {}
    types: dict[str, str] = {}
    averages: dict[str, str] = {}
    for number, board in enumerate(boards):
        benchmark, figures = board.manifest.benchmark, board.figures
        types |= {name: benchmark.grouping.title(name) for name in figures.types}
        averages |= {a.key: a.title for g in figures.groups for a in g.averages if a in benchmark.grouping.averages}
        tagged = {tag: set(ids) for tag, ids in benchmark.tags.items()}
        by_id = {}
        for record in benchmark.edits:
            card = _Card(_about(record, benchmark, tagged, thumbnails))
            by_id[record.id] = cards.setdefault((gallery_id(record, benchmark), record.category), card)
        for result in board.results:
            for record in result.run.manifest.benchmark.edits:
                by_id[record.id].add_pictures(record, result)
        numbers = {}
        for measure in (measure for measure in figures.measures.values() if measure.kind in ("grade", "metric")):
            numbers[measure.name] = len(metrics)
            metrics.append(
                measure.model_dump(include={"name", "title", "kind", "higher_is_better"}) | {"about": describe(measure)}
            )
        entries, rows = {entry.name: entry for entry in board.entries}, split(board.rows, "method")
        sheet = board.sheet(list(figures.methods))
        for line, (name, own) in enumerate(figures.methods.items()):
            digests = {row.file: row.sha256 for row in rows[name] if row.file}
            for row in rows[name]:
                card, source = by_id[row.id], digests.get(row.source_file or "")
                card.outputs.append(_output(len(methods), row, card.about["prompt"], numbers, thumbnails, source))
            read = (sheet.read(measure).values[line].tolist() for measure in sheet.measures)
            for edit, *values in zip(sheet.ids, *read, strict=True):
                if not all(map(math.isnan, values)):
                    by_id[edit].values[len(methods)] = [None if math.isnan(v) else round(v, 9) for v in values]
            about = {"control": own.control, "submitted": own.submitted, "imported": own.imported}
            methods.append(
                {"name": name, "setting": entries[name].setting, "board": number, "group": own.group, **about}
            )
    data = {
        "boards": list(map(_board, boards)),
        "methods": methods,
        "types": types,
        "typeOrder": list(types),  # an object's keys that look like numbers lose their order in JavaScript
        "averages": averages,
        "metrics": metrics,
        "unnamed": UNNAMED,
        "edits": [card.as_json(thumbnails) for card in cards.values()],
    }
    # JSON.parse of a string is quicker than the same data as an object literal, and takes any key as data.
    return f"window.editvalGallery = JSON.parse({json.dumps(json.dumps(data, separators=(',', ':')))});\n"


def _board(board: Board) -> Json:
    measures = [
        {"name": name, "title": own.title, "sign": 1 if own.higher_is_better else -1, "passing": passing(own)}
        for name, own in board.figures.measures.items()
    ]
    shared = [group.shared and group.shared.edits for group in board.figures.groups]
    return {"measure": board.figures.measure, "measures": measures, "shared": shared}


def _about(
    record: EditRecord, benchmark: BenchmarkInfo, tagged: Mapping[str, set[str]], thumbnails: Mapping[str, Thumbnail]
) -> Json:
    columns = {"source caption": record.source_caption, "target caption": record.target_caption, **record.columns}
    return {
        "id": gallery_id(record, benchmark),
        "name": record.id,
        "class": record.class_name,
        "type": record.category,
        "prompt": record.instruction,
        "previous": record.previous,
        "columns": [(name, redact_text(value)) for name, value in columns.items() if value],
        "averages": [
            average.key
            for average in benchmark.grouping.averages
            if record.category in average.categories and (not average.tag or record.id in tagged.get(average.tag, ()))
        ],
        "source": thumbnails.get(benchmark.photos[record.image_id].sha256),
    }


def _output(
    method: int,
    row: ScoreRow,
    prompt: object,
    metrics: Mapping[str, int],
    thumbnails: Mapping[str, Thumbnail],
    source: str | None,
) -> Json:
    """`source` is the digest of the method's own output that a turn of a chain began with."""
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
        "source": thumbnails.get(source or ""),
        "unvalidated": row.unvalidated or None,
        "boxes": [[box.image, box.label, *(round(value, 3) for value in box.box)] for box in row.boxes],
    }
    return {name: value for name, value in output.items() if value not in (None, "", [])}
