"""What was run, as facts for the page and as a paragraph for a paper."""

import json
from collections.abc import Iterable

from editval.stats.boards import Board, Entry, run_name
from editval.support.fingerprint import digest_json
from editval.support.redact import public_generation, redact_text

Facts = list[tuple[str, str]]

_GENERATION_TITLES = {
    "details": "Pipeline",
    "prompts_version": "Prompts version",
    "seconds_per_edit": "Seconds per edit",
}


def board_facts(board: Board) -> Facts:
    benchmark, protocol = board.manifest.benchmark, board.manifest.protocol
    size = board.summary["benchmark"]
    photos = digest_json({image_id: photo.sha256 for image_id, photo in benchmark.photos.items()})
    facts = [
        ("Edit list", f"{benchmark.name} ({'the official list' if benchmark.official else 'not the official list'})"),
        ("Edits", f"{size['edits']} of {size['total_edits']}, on {size['photos']} photos"),
        ("List digest", benchmark.sha256),
        ("Photos digest", photos),
        ("Protocol", f"{protocol.name}, version {protocol.version}; judge {protocol.judge}"),
        ("Models", "\n".join(f"{name} at {revision}" for name, revision in protocol.models.items())),
        ("Unvalidated types", ", ".join(protocol.unvalidated_types)),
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
    counts = board.summary["methods"][entry.name]["counts"]
    facts = [("Outputs", ", ".join(f"{count} {status}" for status, count in counts.items() if count))]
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


def methods_paragraph(board: Board) -> str:
    summary, protocol = board.summary, board.manifest.protocol
    size = summary["benchmark"]
    names = [name for name, method in summary["methods"].items() if not method["control"]] or list(summary["methods"])
    amount = (
        f"all {size['edits']}"
        if size["edits"] == size["total_edits"]
        else f"{size['edits']} of the {size['total_edits']}"
    )
    listed = "the EditVal benchmark (Basu et al., 2023)"
    if not size["official"]:
        listed = f"{size['name']}, a custom list in the format of {listed}"
    versions = sorted({result.run.manifest.packages.get("editval", "") for result in board.results} - {""})
    models = [f"{name} (revision {revision[:7]})" for name, revision in protocol.models.items()]
    models += [protocol.judge.removeprefix("endpoint:").strip()] * protocol.judge.startswith("endpoint:")
    sentences = [
        f"We evaluated {_listed(names)} on {amount} edits of {listed}, with {size['photos']} source photos.",
        f"Outputs were judged by {' '.join(['editval', _listed(versions)]).strip()} under its {protocol.name} protocol "
        f"(version {protocol.version})" + (f", using {_listed(models)}." if models else "."),
        "A score is the share of edits judged applied; missing and unreadable outputs count as failures.",
    ]
    if fewer := [
        f"{n} {summary['methods'][n]['edits']}" for n in names if summary["methods"][n]["edits"] < size["edits"]
    ]:
        sentences.insert(1, f"Some methods cover fewer edits: {_listed(fewer)}.")
    if left_out := [name.replace("_", " ") for name in summary["types"] if name not in summary["judged_types"]]:
        sentences.append(f"The protocol has no rule for {_listed(left_out)} edits, which are left out.")
    if any(len(summary["methods"][name]["variants"]) > 1 for name in names):
        sentences.append("Where a method has several settings, an edit's score is their mean.")
    averaged = "the six types of the 2023 leaderboard" if summary["ranked_by"] == "average" else "the edit types"
    sentences.append(f"Methods are ranked by the plain mean over {averaged}.")
    sentences.append(
        "Intervals are 95% Wilson intervals with a jackknife variance that leaves out one photo at a time."
    )
    if protocol.similarity_model:
        sentences.append(
            "A clean success is an applied edit that also preserves the subject and the rest of the image."
        )
    if unvalidated := [
        name.replace("_", " ") for name in protocol.unvalidated_types if name in summary["judged_types"]
    ]:
        sentences.append(f"The judge has not been validated on {_listed(unvalidated)} edits.")
    return " ".join(map(redact_text, sentences))


def _listed(names: Iterable[str]) -> str:
    *head, last = list(names) or [""]
    return f"{', '.join(head)} and {last}" if head else last
