"""What was run, as facts for the page."""

import json

from editval.pages.groups import describe
from editval.stats.boards import Board, Entry, run_name
from editval.stats.notes import some
from editval.support.fingerprint import digest_json
from editval.support.names import counted
from editval.support.redact import public_generation, redact_text

Facts = list[tuple[str, str]]

_GENERATION_TITLES = {
    "details": "Pipeline",
    "prompts_version": "Prompts version",
    "seconds_per_edit": "Seconds per edit",
}


def board_facts(board: Board) -> Facts:
    benchmark, protocol = board.manifest.benchmark, board.manifest.protocol
    size, measures = board.figures.benchmark, board.figures.measures.values()
    photos = digest_json({image_id: photo.sha256 for image_id, photo in benchmark.photos.items()})
    facts = [
        ("Edit list", benchmark.name + " (EditVal's official list)" * benchmark.official),
        ("Edits", f"{size.edits} of {size.total_edits}, on {counted(size.photos, 'photo')}"),
        ("List digest", benchmark.sha256),
        ("Photos digest", photos),
        ("Protocol", f"{protocol.name}, version {protocol.version}; judge {protocol.judge}"),
        ("Models", "\n".join(f"{name} at {revision}" for name, revision in protocol.models.items())),
        ("Judge's settings", ", ".join(f"{name} {value}" for name, value in protocol.settings.items())),
        ("Judge's digest", protocol.fingerprint or ""),
        ("Preservation by", protocol.preservation_by or ""),
        ("Metrics", "\n".join(describe(measure) for measure in measures if measure.kind == "metric")),
        ("Unvalidated", ", ".join(map(benchmark.grouping.title, board.figures.unvalidated))),
    ]
    for result in board.results:
        manifest = result.run.manifest
        lines = [
            f"{run_name(result)}, scored {manifest.created[:10]}"
            + (f" on {manifest.device}" if manifest.device else ""),
            "; ".join(f"{name}: {_text(value)}" for name, value in manifest.benchmark.selection.items()),
            ", ".join(f"{name} {version}" for name, version in manifest.packages.items()),
        ]
        facts.append(("Submission" if result.submitted else "Run", "\n".join(filter(None, lines))))
    return [(name, redact_text(value)) for name, value in facts if value]


def method_facts(board: Board, entry: Entry) -> Facts:
    figures = board.figures.methods[entry.name]
    facts = [("Outputs", ", ".join(f"{count} {status}" for status, count in figures.counts.items() if count))]
    if imported := entry.method.imported:
        own = ", ".join(f"{title} {figure:.3f}" for title, figure in imported.script_figures.items())
        facts += [("Imported from", some(imported.files)), ("Its scripts give", " ".join([own, *imported.notes]))]
    if figures.snapshots:
        facts.append(("Judged by", ", ".join(f"{name} ({count})" for name, count in figures.snapshots.items())))
    if others := dict.fromkeys(name for _, name in entry.repeats if name != entry.method.name):
        facts.append(("Also submitted as", ", ".join(others)))
    for name, value in (public_generation(entry.method.generation) or {}).items():
        if text := _text(value):
            facts.append((_GENERATION_TITLES.get(name, name.title()), text))
    return facts


def _text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} = {json.dumps(item, ensure_ascii=False)}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(_text(item) for item in value)
    return f"{value:.3g}" if isinstance(value, float) and abs(value) < 1000 else str(value)
