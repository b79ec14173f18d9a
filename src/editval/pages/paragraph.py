"""What was run, as a paragraph for a paper. It claims nothing that the board's runs do not show."""

from collections.abc import Iterable, Iterator, Sequence
from importlib import metadata

from editval.model.records import BenchmarkInfo, Citation, ProtocolInfo
from editval.pages.groups import SNAPSHOTS_DIFFER, Quote, board_snapshots, describe, groups_of
from editval.pages.table import in_sentence, listed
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


#: How each kind of result is introduced, and what must be said of it.
_ORIGINS = {
    "own": ("We evaluated", ""),
    "imported": (
        "We report imported results for",
        "Their grades are those that the benchmark's own scripts wrote, from which we recomputed the means.",
    ),
    "submitted": (
        "We report results submitted for",
        "Submitted verdicts are as their authors gave them; we did not see those outputs or judge them again.",
    ),
}


def methods_paragraph(board: Board, quotes: Sequence[Quote] = (), human: Iterable[str] = ()) -> str:
    """`human` has the sentences on its studies."""
    entries = {entry.name: entry for entry in board.entries}
    shown = [entries[name] for name in board.figures.methods]
    editors = [entry for entry in shown if not entry.method.control] or shown
    said = [*_who(board, editors), *map(redact_text, _judge(board)), *_scores(board, editors), *_limits(board, editors)]
    sources: dict[tuple[str, str], list[str]] = {}
    for quote in (quote for quote in quotes if quote.figures is board.figures):
        sources.setdefault((quote.source.rstrip("."), quote.judge), []).append(quote.method)
    for (source, judge), names in sources.items():
        said.append(f"Figures for {listed(names)} are quoted from {source}, judged by {judge}.")
    return " ".join([*said, *human, f"Statistics were computed with editval {metadata.version('editval')}."])


def judge_name(protocol: ProtocolInfo) -> str:
    """As a caption has it."""
    kind, _, name = redact_text(protocol.judge).partition(":")
    return "editval's local judge" if kind == "local" else "a custom function" if kind == "function" else name.strip()


def cited(what: str, citation: Citation | None) -> str:
    return f"{what} ({citation.text})" if citation else what


def is_altered(benchmark: BenchmarkInfo) -> bool:
    """Whether it is another list than the one that its benchmark publishes, which its name then says."""
    return bool(benchmark.title) and benchmark.name.startswith(f"{benchmark.title} (")


def list_name(benchmark: BenchmarkInfo, *, brief: bool = False) -> str:
    if is_altered(benchmark):
        return f"{benchmark.name.removesuffix(')')}{f'; {benchmark.citation.text}' if benchmark.citation else ''})"
    if benchmark.title or brief:
        return cited(benchmark.title or redact_text(benchmark.name), benchmark.citation)
    kind = "in EditVal's format" if benchmark.grouping.noun == "type" else "of instructions"
    return f"{redact_text(benchmark.name)}, a custom list {kind}"


def graded_under(board: Board) -> ProtocolInfo:
    """An import records less of its judge than a run that editval scored."""
    runs = (entry.result.run for entry in board.entries if not entry.method.imported)
    return next(runs, board.results[0].run).manifest.protocol


def _who(board: Board, editors: list[Entry]) -> Iterator[str]:
    """Methods with outputs for as many edits share a clause."""
    benchmark = board.manifest.benchmark
    name = list_name(benchmark)
    for origin, (start, caveat) in _ORIGINS.items():
        by_count: dict[int, list[Entry]] = {}
        for entry in (entry for entry in editors if _origin(entry) == origin):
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
        yield from filter(None, [caveat])
        name = "the same list"


def _origin(entry: Entry) -> str:
    return "submitted" if entry.result.submitted else "imported" if entry.method.imported else "own"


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
    protocol, scored = graded_under(board), [entry.result for entry in board.entries if not entry.method.imported]
    versions = sorted({result.run.manifest.packages.get("editval", "") for result in scored} - {""})
    tool = f"editval {listed(versions)}".strip()
    kind, _, name = (part.strip() for part in protocol.judge.partition(":"))
    details = [f"{setting} {value}" for setting, value in protocol.settings.items()]
    rules = cited(protocol.description or f"the {protocol.name} protocol", protocol.citation)
    if not scored:
        yield f"The scripts' judge was {name}, under {rules}."
    elif kind not in _JUDGES:
        models = listed(f"{model} (revision {revision[:7]})" for model, revision in protocol.models.items())
        using = f", using {models}" if models else ""
        yield f"Outputs were judged by {tool} under {rules}, version {protocol.version}{using}."
    else:
        if (snapshots := board_snapshots(board)) not in ([], [name]):
            details.insert(0, f"which answered as {listed(snapshots)}")
        for model, revision in protocol.models.items() if kind == "model" else ():
            details.append(f"{model} at " * (model != name) + f"revision {revision[:7]}")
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
        scales = (in_sentence(g.title) + " ({:g} to {:g})".format(*g.bounds or (0, 1)) for g in grades)
        yield f"We report the mean of {listed(scales)}; missing and unreadable outputs get the lowest grade."
    else:
        yield "A score is the share of edits judged applied; missing and unreadable outputs count as failures."
    noun = figures.benchmark.grouping.noun
    methods = [figures.methods[entry.name] for entry in editors]
    if any(cell.state == "not_run" for method in methods if not method.shared for cell in method.types.values()):
        yield f"A method with no output at all in a {noun} has no score for it, and no mean over it."
    if "clean" in figures.measures:
        yield "A clean success is an applied edit that also preserves the subject and the rest of the image."
    yield from (describe(measure) for measure in figures.measures.values() if measure.kind == "metric")
    if any(len(method.variants) > 1 for method in methods):
        yield "Where a method has several settings or seeds, an edit's score is their mean."
    yield from _ranking(board)
    yield (
        "Intervals are at 95% (Wilson's for bounded measures, and otherwise Student's), with a jackknife variance that "
        "leaves out one photo at a time."
    )


def _ranking(board: Board) -> Iterator[str]:
    figures = board.figures
    measure, noun = figures.measures[figures.measure], figures.benchmark.grouping.noun
    what = "edits applied" if figures.measure == "applied" else in_sentence(measure.title)
    groups = [group for group in groups_of(figures) if any(method.rank for method in group.methods.values())]
    for group in groups:
        average, shared = group.design.headline, group.design.shared
        if measure.kind == "preservation" or average.pooled or len(average.categories) < 2:
            way = "the mean over the edits"
        elif len(average.categories) < len(figures.types):
            titles = listed(figures.benchmark.grouping.title(name).lower() for name in average.categories)
            way = f"the plain mean over {len(average.categories)} {plural(noun)} ({titles})"
        else:
            way = f"the plain mean over the {counted(len(average.categories), noun)}"
        way += f", on the {counted(len(shared.edits), 'edit')} that they share" if shared else ""
        yield f"{listed(group.methods) if groups[1:] else 'Methods'} are ranked by {what}, as {way}."


def _limits(board: Board, editors: list[Entry]) -> Iterator[str]:
    figures, protocol = board.figures, board.manifest.protocol
    grouping, methods = figures.benchmark.grouping, [figures.methods[entry.name] for entry in editors]
    rows = [row for entry in editors for row in entry.rows]
    ruled = {row.id for row in rows if row.status in ("scored", "error")}
    declined = [row for row in rows if row.status == "unsupported"]
    if skipped := {row.id for row in declined} - ruled:
        whole = [grouping.title(name).lower() for name in figures.types if name not in figures.judged_types]
        among = f", among them all of {listed(whole)}" if whole and figures.judged_types else ""
        share = percent(1 - len(skipped) / len({row.id for row in rows}))
        yield f"The judge ruled on {share} of the edits; the others are left out{among}."
    if unsure := sum(row.id in ruled and bool(row.file or row.sha256) for row in declined):
        yield f"The judge gave no verdict on {counted(unsure, 'output')} of edits that it supports; those are left out."
    if unread := sum(method.counts["error"] for method in methods if method.imported):
        yield f"The imported results have no readable grade for {counted(unread, 'output')}, which we left out."
    if failed := sum(method.counts["error"] for method in methods if not method.imported):
        yield f"The judge failed on {counted(failed, 'output')}, and the figures that include them are incomplete."
    if len(board_snapshots(board)) > 1:
        yield SNAPSHOTS_DIFFER
    if protocol.judge != "local":
        yield "editval has not measured this judge's agreement with people."
    elif unvalidated := [grouping.title(name).lower() for name in figures.unvalidated]:
        yield f"The judge has not been validated on some or all of the edits in {listed(unvalidated)}."
