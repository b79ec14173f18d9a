"""What was run, as a paragraph for a paper. It claims nothing that the board's runs do not show."""

from collections.abc import Iterable, Iterator
from importlib import metadata

from editval.model.records import BenchmarkInfo, Citation
from editval.pages.groups import SNAPSHOTS_DIFFER, board_snapshots, describe, groups_of
from editval.pages.table import in_sentence
from editval.stats.boards import Board, Entry
from editval.stats.notes import percent
from editval.support.names import counted, plural
from editval.support.redact import redact_text

#: By what stands before the colon in a protocol's `judge`.
_JUDGES = {
    "endpoint": "the hosted model {}",
    "model": "the open-weight model {}",
    "function": "a custom function, {}",
    "custom": "a custom judge, “{}”",
}


def methods_paragraph(board: Board) -> str:
    entries = {entry.name: entry for entry in board.entries}
    shown = [entries[name] for name in board.figures.methods]
    editors = [entry for entry in shown if not entry.method.control] or shown
    judge = map(redact_text, _judge(board))
    return " ".join([*_who(board, editors), *judge, *_scores(board, editors), *_limits(board, editors)])


def listed(names: Iterable[str]) -> str:
    *head, last = list(names) or [""]
    return f"{', '.join(head)} and {last}" if head else last


def _cited(what: str, citation: Citation | None) -> str:
    return f"{what} ({citation.text})" if citation else what


def list_name(benchmark: BenchmarkInfo) -> str:
    if benchmark.title or benchmark.citation:
        return _cited(benchmark.title or benchmark.name, benchmark.citation)
    kind = "in EditVal's format" if benchmark.grouping.noun == "type" else "of instructions"
    return f"{redact_text(benchmark.name)}, a custom list {kind}"


def _who(board: Board, editors: list[Entry]) -> Iterator[str]:
    """Methods with outputs for as many edits share a clause."""
    benchmark = board.manifest.benchmark
    name = list_name(benchmark)
    for submitted, start in ((False, "We evaluated"), (True, "We report results submitted for")):
        by_count: dict[int, list[Entry]] = {}
        for entry in (entry for entry in editors if entry.result.submitted == submitted):
            by_count.setdefault(len(_edits_made(entry)), []).append(entry)
        if not by_count:
            continue
        clauses = [
            f"{listed(entry.name for entry in own)} on {'all' if count == benchmark.total_edits else f'{count} of the'}"
            f" {counted(benchmark.total_edits, 'edit')}"
            for count, own in sorted(by_count.items(), reverse=True)
        ]
        made = {edit for own in by_count.values() for entry in own for edit in _edits_made(entry)}
        photos = counted(len({benchmark.photos[e.image_id].sha256 for e in benchmark.edits if e.id in made}), "photo")
        if len(clauses) == 1:
            yield f"{start} {clauses[0]} of {name}, with {photos.replace(' ', ' source ')}."
        else:
            yield f"{start} these methods on {name}: {'; '.join(clauses)}."
        if submitted:
            yield "Submitted verdicts are as their authors gave them; we did not see those outputs or judge them again."
        name = "the same list"


def _edits_made(entry: Entry) -> set[str]:
    """An unsupported edit has a row whether or not it has an output. Where no such row tells, it is taken to have."""
    tells = any(row.file or row.sha256 for row in entry.rows if row.status == "unsupported")
    unknown = not tells and not any(row.status == "missing" for row in entry.rows)
    return {
        row.id
        for row in entry.rows
        if row.status != "missing" and (row.status != "unsupported" or row.file or row.sha256 or unknown)
    }


def _judge(board: Board) -> Iterator[str]:
    protocol = board.manifest.protocol
    versions = sorted({result.run.manifest.packages.get("editval", "") for result in board.results} - {""})
    tool = f"editval {listed(versions)}".strip()
    kind, _, name = (part.strip() for part in protocol.judge.partition(":"))
    details = [f"{setting} {value}" for setting, value in protocol.settings.items()]
    rules = _cited(protocol.description or f"the {protocol.name} protocol", protocol.citation)
    if kind not in _JUDGES:
        models = listed(f"{model} (revision {revision[:7]})" for model, revision in protocol.models.items())
        using = f", using {models}" if models else ""
        yield f"Outputs were judged by {tool} under {rules}, version {protocol.version}{using}."
    else:
        if (snapshots := board_snapshots(board)) not in ([], [name]):
            details.insert(0, f"which answered as {listed(snapshots)}")
        if kind in ("function", "custom"):
            details += [f"code digest {protocol.fingerprint[:8]}"] if protocol.fingerprint else []
            how = f", which {tool} called"
        elif protocol.grades:
            how = f" under {rules}, version {protocol.version} of its implementation in {tool}"
            if protocol.published_rubric:
                how += ", with its published rubric"
            elif protocol.fingerprint and protocol.published_rubric is not None:
                how += f", with a rubric other than the published one (digest {protocol.fingerprint[:8]})"
        else:
            how = f", which {tool} asked whether each edit was applied"
        who = _JUDGES[kind].format(name) + f" ({'; '.join(details)})" * bool(details)
        yield f"Outputs were {'graded' if protocol.grades else 'judged'} by {who}{how}."
    if protocol.preservation_by:
        yield f"Preservation was measured by editval's local judge ({protocol.preservation_by})."


def _scores(board: Board, editors: list[Entry]) -> Iterator[str]:
    figures, grades = board.figures, board.manifest.protocol.grades
    if grades:
        scales = (f"{g.title} ({g.bounds[0]:g} to {g.bounds[1]:g})" if g.bounds else g.title for g in grades)
        yield f"We report the mean of {listed(scales)}; missing and unreadable outputs get the lowest grade."
    else:
        yield "A score is the share of edits judged applied; missing and unreadable outputs count as failures."
    noun = figures.benchmark.grouping.noun
    if any(cell.state == "not_run" for entry in editors for cell in figures.methods[entry.name].types.values()):
        yield f"A method with no output at all in a {noun} has no score for it, and no mean over it."
    if "clean" in figures.measures:
        yield "A clean success is an applied edit that also preserves the subject and the rest of the image."
    yield from (describe(measure) for measure in figures.measures.values() if measure.kind == "metric")
    if any(len(figures.methods[entry.name].variants) > 1 for entry in editors):
        yield "Where a method has several settings or seeds, an edit's score is their mean."
    yield from _ranking(board)
    intervals = "Intervals are 95% Wilson intervals with a jackknife variance that leaves out one photo at a time"
    continuous = any(measure.kind != "success" for measure in figures.measures.values())
    yield intervals + "; those of measures other than shares rest on Student's t with that variance" * continuous + "."
    yield f"Statistics were computed with editval {metadata.version('editval')}."


def _ranking(board: Board) -> Iterator[str]:
    figures = board.figures
    measure, noun = figures.measures[figures.measure], figures.benchmark.grouping.noun
    ways = []
    for group in (group for group in groups_of(figures) if any(m.rank for m in group.methods.values())):
        average = group.design.headline
        if measure.kind == "preservation" or average.pooled or len(average.categories) < 2:
            ways.append("the mean over the edits")
        elif len(average.categories) < len(group.design.categories):
            titles = listed(figures.benchmark.grouping.title(name).lower() for name in average.categories)
            ways.append(f"the plain mean over {len(average.categories)} {plural(noun)} ({titles})")
        else:
            ways.append(f"the plain mean over the {counted(len(average.categories), noun)}")
    what = "edits applied" if figures.measure == "applied" else in_sentence(measure.title)
    if ways:
        yield f"Methods are ranked by {what}, as {' or '.join(dict.fromkeys(ways))}."
    if len(ways) > 1:
        yield "Methods that were scored on different selections of the edits are ranked apart."


def _limits(board: Board, editors: list[Entry]) -> Iterator[str]:
    figures, protocol = board.figures, board.manifest.protocol
    grouping, methods = figures.benchmark.grouping, [figures.methods[entry.name] for entry in editors]
    rows = sum(sum(method.counts.values()) for method in methods)
    if skipped := sum(method.counts["unsupported"] for method in methods):
        whole = [grouping.title(name).lower() for name in figures.types if name not in figures.judged_types]
        among = f", among them all of {listed(whole)}" if whole and figures.judged_types else ""
        yield f"The judge ruled on {percent(1 - skipped / rows)} of the edits; the others are left out{among}."
    if failed := sum(method.counts["error"] for method in methods):
        yield f"The judge failed on {counted(failed, 'output')}, and the figures that include them are incomplete."
    if len(board_snapshots(board)) > 1:
        yield SNAPSHOTS_DIFFER
    if protocol.judge != "local":
        yield "editval has not measured this judge's agreement with people."
    elif unvalidated := [grouping.title(name).lower() for name in figures.unvalidated]:
        yield f"The judge has not been validated on some or all of the edits in {listed(unvalidated)}."
