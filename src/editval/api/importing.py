"""`editval import`."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from editval.api.benchmark import StrPath, load_benchmark
from editval.benchmarks.published import gedit, published
from editval.judges.vlm import published_info
from editval.model.records import Average, Imported, Manifest, MethodInfo, Photo, ProtocolInfo, ScoreRow
from editval.scoring.manifest import make_manifest
from editval.scoring.official_results import OfficialResults, read_gedit, read_imgedit
from editval.scoring.run import lowest_grades, outcome_fields
from editval.stats.summary import make_summary
from editval.store.runs import Run, check_run_folder, write_run, writing_run
from editval.support.errors import InputError
from editval.support.fingerprint import digest_json
from editval.support.names import counted, first_few


def import_results(
    results: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    benchmark: str,
    method: str,
    judge_model: str,
    edits: StrPath | None = None,
) -> Run:
    """Make a run of what a benchmark's own scripts wrote. It needs no picture, model or key.

    Args:
        results: GEdit-Bench's CSV files or their folder, or ImgEdit's `result.json` or its means by edit.
        out: The run's folder: new, empty or an earlier import of this method.
        benchmark: "gedit", "gedit-cn" or "imgedit".
        method: The editor's name.
        judge_model: The model that graded them, as in "gpt-4.1". Only runs of one model are compared.
        edits: The benchmark's list, as for `load_benchmark`. ImgEdit's is downloaded by default. GEdit-Bench's is made
            of the results' own rows, which cannot show what they lack or which edits share a photo.

    Returns:
        The `Run`. Its method's `imported` has the scripts' own figures, and why they differ from editval's.

    Example:
        >>> editval.import_results("result.json", "run", benchmark="imgedit", method="BAGEL", judge_model="gpt-4.1")
    """
    record, folder = published(benchmark), Path(out).absolute()
    paths = [Path(path) for path in ([results] if isinstance(results, str | PathLike) else results)]
    if not (paths and method.strip() and judge_model.strip()):
        raise InputError("give the results, the --method that they are of, and the --judge-model that graded them")
    if (earlier := check_run_folder(folder)) and [m.name for m in earlier.methods if m.imported] != [method]:
        raise InputError(f"{folder} holds another run, so it is left alone; choose another --out")
    if record in (gedit.ENGLISH, gedit.CHINESE):
        listed = None if edits is None else load_benchmark(edits, benchmark=benchmark, fetch_photos=False)
        found = read_gedit(paths, method, "en" if record is gedit.ENGLISH else "cn", listed)
    elif record.rubric == "imgedit":
        found = read_imgedit(paths, load_benchmark(edits, benchmark=benchmark, fetch_photos=False))
    else:
        raise InputError(f"{record.title} has no script whose results editval reads; give gedit, gedit-cn or imgedit")
    protocol = published_info(str(record.rubric), judge_model.strip())
    protocol = protocol.model_copy(update={"verdicts": False, "version": found.version or protocol.version})
    rows = list(_rows(found, method, protocol))
    if not any(row.status == "scored" for row in rows):
        raise InputError(f"{first_few([file.name for file in found.files])}: no grade can be read. {rows[0].reason}")
    imported = Imported(files=[file.name for file in found.files], notes=[*_notes(rows), *found.notes])
    photos = {name: Photo(sha256=digest_json(["unseen", name])) for name in found.benchmark.image_ids}
    manifest = make_manifest(found.benchmark, [MethodInfo(name=method, imported=imported)], protocol, photos)
    for title, grade, average in figure_titles(manifest):
        if (figure := found.script_figure(grade, average.categories, average.tag)) is not None:
            imported.script_figures[title] = figure
    with writing_run(folder, manifest):
        write_run(run := Run(folder, manifest, rows), make_summary(manifest, rows).as_json())
    return run


def figure_titles(manifest: Manifest) -> Iterator[tuple[str, str, Average]]:
    """The title, grade and average of each figure that papers report."""
    for average in manifest.benchmark.grouping.averages:
        for grade in manifest.protocol.grades:
            yield f"{grade.title}, {average.title}", grade.name, average


def _rows(found: OfficialResults, method: str, protocol: ProtocolInfo) -> Iterator[ScoreRow]:
    absent = {"status": "missing", "reason": "the results have no row for this edit"}
    for edit in found.benchmark.edits:
        fields = outcome_fields(found.outcomes[edit.id]) if edit.id in found.outcomes else absent
        yield ScoreRow.of(edit, method=method, **lowest_grades(fields, protocol))


def _notes(rows: list[ScoreRow]) -> Iterator[str]:
    if missing := [row.id for row in rows if row.status == "missing"]:
        yield (
            f"The results lack {counted(len(missing), 'edit')} ({first_few(missing, 3)}). The script skips them; "
            "editval gives each the lowest grade, unless a whole category is absent."
        )
    if unread := [row for row in rows if row.status == "error"]:
        yield (
            f"No grade can be read for {counted(len(unread), 'edit')}, which editval leaves out as errors of the "
            f"judge. The first is {unread[0].id}: {unread[0].reason}"
        )
