"""Writing the static report, and the table for a paper."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from editval.api.benchmark import StrPath
from editval.api.results import Runs, read_ratings, read_results
from editval.pages.exports import PLAIN_CSV_END, as_markdown, as_plain_csv
from editval.pages.groups import Quote
from editval.pages.human import NOT_REGROUPED, HumanBoard
from editval.pages.latex import as_latex
from editval.pages.paper import SIGNATURE, paper_table
from editval.pages.paper_part import Layout
from editval.pages.quoted import quoted_methods, read_quotes
from editval.pages.site import Options, write_site
from editval.pages.table import MOST_DECIMALS, Table
from editval.stats.boards import Board, arranged, make_boards, why_apart
from editval.stats.studies import Study, studies_of
from editval.store import atomic
from editval.store.consistency import ratings_problem
from editval.store.runs import Run
from editval.support.errors import InputError
from editval.support.events import Progress, log, no_progress
from editval.support.names import did_you_mean, fold

_TABLE_FORMATS = {".tex": as_latex, ".md": as_markdown, ".csv": as_plain_csv}
_LONGEST_LINE = 1 << 20


def report(
    runs: Runs,
    out: StrPath,
    *,
    study: StrPath | None = None,
    title: str = "EditVal results",
    image_size: int = 512,
    methods: Iterable[str] | None = None,
    each_setting: bool = False,
    rank_by: str | None = None,
    by: str | None = None,
    quoted: StrPath | None = None,
    encoding: str | None = None,
    progress: Progress = no_progress,
) -> Path:
    """Write leaderboards, charts, a gallery and tables for a paper, as a site that opens from disk.

    Args:
        runs: Run folders, submission files or results of `editval.score`.
        out: A new folder or an earlier report.
        study: A human study's folder.
        title: The page's heading.
        image_size: The longer side of the gallery's pictures, in pixels.
        methods: Only these. `"ours@strength=0.5"` is one setting of a sweep, and `"ours@*"` each of them.
        each_setting: Let every setting of every sweep stand as a method.
        rank_by: `applied`, `clean`, a preservation measure, a grade or a metric. The default is the protocol's last
            grade, else `applied`.
        by: A column of the list of edits, whose values take the place of its categories.
        quoted: A CSV file of published figures, to show beside the runs'. docs/paper.md has its columns.
        encoding: That file's, if it is not Unicode.

    Returns:
        The path of the site's index.html.

    Example:
        >>> editval.report(["runs/ours", "theirs.json"], "site", rank_by="clean")
    """
    if not 32 <= image_size <= 4096:
        raise InputError(f"the image size must be from 32 to 4096 pixels, not {image_size}")
    whole = make_boards(read_results(runs, by))
    boards = arranged(whole, methods=methods, each_setting=each_setting, rank_by=rank_by)
    studies = _studies(study, whole, boards, by)
    for board in boards[1:]:
        _warn_apart(boards[0], board)
    _warn_of_notes(boards)
    layout = Layout(by_category=by is not None)
    options = Options(title, image_size, _quotes(quoted, boards, by, encoding), layout, by not in (None, "category"))
    return write_site(Path(out), boards, studies, options, progress)


def table(
    runs: Runs,
    out: StrPath,
    *,
    quoted: StrPath | None = None,
    encoding: str | None = None,
    methods: Iterable[str] | None = None,
    labels: Mapping[str, str] | Iterable[str] | None = None,
    columns: Iterable[str] | None = None,
    by: str | None = None,
    study: StrPath | None = None,
    intervals: bool = False,
    decimals: int | None = None,
    each_setting: bool = False,
    rank_by: str | None = None,
) -> Table:
    """Write a paper's main table: a row for each method, and a group of columns for each benchmark and judge.

    Args:
        runs: Run folders, submission files or results of `editval.score`.
        out: A .tex, .md or .csv file: a new one, or one that this function wrote.
        quoted: A CSV file of published figures. docs/paper.md has its columns.
        encoding: That file's, if it is not Unicode.
        methods: The rows, in order: methods, settings such as `"ours@strength=0.5"`, and quoted methods.
        labels: What to print in place of a row's name. Rows with one label become one.
        columns: The columns, by the names of measures, averages, categories or benchmarks.
        by: A column of the list of edits, whose values become the table's columns.
        study: A human study's folder.
        intervals: Put the 95% interval under each figure.
        decimals: How many to print. The default is two, and three digits for a metric.
        each_setting: Let every setting of every sweep stand as a method.
        rank_by: The measure that orders the rows.

    Returns:
        The table that was written, with its `caption`, `columns` and `rows`.

    Example:
        >>> editval.table(["runs/gedit", "runs/imgedit"], "main.tex", quoted="baselines.csv", labels={"ours": "Ours"})
    """
    out = Path(out)
    _check_table_path(out)
    if decimals is not None and not 0 <= decimals <= MOST_DECIMALS:
        raise InputError(f"a figure can have from 0 to {MOST_DECIMALS} decimals, not {decimals}")
    # Each board by itself, so that a method keeps its name on every benchmark.
    whole = [make_boards(board.results)[0] for board in make_boards(read_results(runs, by))]
    known = [entry.name for board in whole for entry in board.entries]
    known += [] if quoted is None else quoted_methods(Path(quoted), encoding)
    asked = [_as_known(text, known) for text in _texts(methods)]
    found = [{t: names for t in asked if (names := _names_on(board, t, each_setting, t in known))} for board in whole]
    chosen = [(board, own) for board, own in zip(whole, found, strict=True) if own or not any(found)]
    boards = [arranged([board], methods=own, each_setting=each_setting)[0] for board, own in chosen]
    if rank_by is not None:
        ranked = arranged(boards, rank_by=rank_by)
        boards = [replace(board, rank_by=own.rank_by) for board, own in zip(boards, ranked, strict=True)]
    for first, other in combinations(boards, 2):
        if first.manifest.benchmark.name == other.manifest.benchmark.name:
            _warn_apart(first, other)
    quotes = _quotes(quoted, boards, by, encoding)
    order = []
    for text in asked:
        names = [name for own in found for name in own.get(text, ())]
        names += [quote.method for quote in quotes if quote.method.casefold() == text.casefold()]
        if not names and text in known:
            raise InputError(f"{quoted} has no figure of {text!r} on the benchmarks of this table")
        if not names and "@" in text:
            arranged(whole, methods=[text])  # whose error lists the method's settings
        if not names:
            raise InputError(f"unknown method or setting {text!r}; {did_you_mean(text, dict.fromkeys(known))}")
        order += names
    if asked and not any(found):
        raise InputError("name at least one method of the runs beside the quoted ones")
    quotes = [quote for quote in quotes if quote.method in order] or quotes
    labels = [f"{name}={label}" for name, label in labels.items()] if isinstance(labels, Mapping) else _texts(labels)
    write = _TABLE_FORMATS[out.suffix.lower()]
    layout = Layout(order, labels, _texts(columns), by is not None, intervals, decimals, write is not as_plain_csv)
    rated = [HumanBoard(own).for_paper() for own in _studies(study, whole, boards, by)]
    made = replace(paper_table(boards, layout, quotes, rated), name=out.stem)
    _warn_of_notes(boards)
    atomic.write_bytes(out, write(made).encode(errors="replace"))
    return made


def _texts(given: Iterable[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def _check_table_path(out: Path) -> None:
    """A paper's own source is a .tex file too."""
    if out.suffix.lower() not in _TABLE_FORMATS:
        raise InputError(f"the table's file must end in {', '.join(_TABLE_FORMATS)}, and {out.name} does not")
    if out.is_dir():
        raise InputError(f"{out} is a folder; --out needs a file")
    if out.exists():
        with out.open(encoding="utf-8", errors="replace") as file:
            first = file.readline(_LONGEST_LINE)
        if first and SIGNATURE not in first and not first.strip().endswith(PLAIN_CSV_END):
            raise InputError(f"{out} is not a table that editval wrote, so it is left alone; choose another --out")


def _as_known(text: str, known: Sequence[str]) -> str:
    """Case and punctuation count only where they tell two names apart, as with Editor and Editor++."""
    ways = (str, str.casefold) if "@" in text else (str, str.casefold, fold)
    return next((name for same in ways for name in known if same(name) == same(text)), text)


def _names_on(board: Board, text: str, each_setting: bool, exact: bool) -> list[str]:
    """What `--method` means on this board. It may mean nothing, and be another board's or a quoted method."""
    if exact and all(entry.name.casefold() != text.casefold() for entry in board.entries):
        return []
    try:
        (own,) = arranged([board], methods=[text], each_setting=each_setting)
    except InputError:
        return []
    names = [entry.name for entry in own.entries if not entry.method.control]
    return names or [entry.name for entry in own.entries if fold(entry.name) == fold(text)]


def _quotes(path: StrPath | None, boards: Sequence[Board], by: str | None, encoding: str | None) -> list[Quote]:
    if path is not None and by is not None:
        raise InputError(f"published figures cannot be regrouped by {by}; give either --quoted or --by")
    return [] if path is None else read_quotes(Path(path), boards, encoding)


def _studies(path: StrPath | None, whole: Sequence[Board], shown: Sequence[Board], by: str | None) -> list[Study]:
    own = None
    if path is not None:
        ratings = read_ratings(Path(path))  # first, since it names what is wrong with the path
        own = Study(Path(path).resolve().name, ratings)
        if not any(task.answers for task in ratings.comparisons or ratings.items):
            log.warning(f"the study {path} has no rating that counts yet")
        for result in (result for board in whole for result in board.results):
            _warn_if_unrelated(own, result.run)
    studies = studies_of(whole, own, shown)
    if own and all(other.submitted for other in studies) and not any(own.name in other.name for other in studies):
        log.warning(f"the study {path} is left out, since it has no ratings of the chosen methods")
    if studies and by not in (None, "category"):
        log.warning(NOT_REGROUPED)
    return studies


def _warn_apart(first: Board, other: Board) -> None:
    paths = f"{first.results[0].run.path} and {other.results[0].run.path}"
    log.warning(f"{paths} are ranked apart: they differ in {why_apart(first, other)}")


def _warn_of_notes(boards: Sequence[Board]) -> None:
    for note in dict.fromkeys(note for board in boards for note in board.figures.notes):
        log.warning(note)


def _warn_if_unrelated(study: Study, run: Run) -> None:
    """The page gives the two other names, but the user probably meant them to be the same images."""
    items = [item for method in run.manifest.methods for item in study.by_method.get(method.name, ())]
    if items and (
        problem := ratings_problem(run.manifest, run.rows, study.ratings.model_copy(update={"items": items}))
    ):
        log.warning(f"the study and {run.path} share a method's name, but {problem}")
