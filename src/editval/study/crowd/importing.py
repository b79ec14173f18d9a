"""Reading crowd platforms' results files into a study."""

import html
import json
import os
import re
import sqlite3
import unicodedata
from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.photos import find_photos
from editval.model.human import Answers
from editval.model.records import Record
from editval.study import folder as files
from editval.study.crowd.addresses import Recovery, address_parts
from editval.study.crowd.answers import is_answer_column, read_answers
from editval.study.database import Database
from editval.study.folder import Design, Item, Task
from editval.support.csvfile import Row, read_table
from editval.support.errors import InputError
from editval.support.fingerprint import digest_file, digest_json
from editval.support.names import fold
from editval.vocabulary.edit_types import BY_EDIT_TYPE

_PROMPT, _CLASS = "Input.prompt", "Input.class_name"
_WORKER, _USERNAME, _TICKET = "WorkerId", "Turkle.Username", "AssignmentId"
_STATUS, _REJECT, _SECONDS = "AssignmentStatus", "Reject", "WorkTimeInSeconds"
_OPTIONAL = (_PROMPT, _CLASS, _WORKER, _USERNAME, _TICKET, _STATUS, _REJECT, _SECONDS)
_NO_MARK = {"", "0", "false", "no", "na", "nan", "null", "none"}


class Unplaced(Record):
    file: str
    line: int
    reason: str


class Imported(Record):
    """What became of the rows. Each is counted once."""

    added: int = 0
    already_there: int = 0
    rejected: int = 0
    unplaced: list[Unplaced] = Field(default_factory=list)
    #: Ratings of an earlier import that these files reject.
    withdrawn: int = 0
    #: Rows that name no worker. Each is taken as a rater of its own.
    anonymous: int = 0
    created: bool = False

    def leave(self, file: str, line: int, reason: str) -> None:
        insort(self.unplaced, Unplaced(file=file, line=line, reason=reason), key=lambda row: (row.file, row.line))


class _Entry(NamedTuple):
    """`answers` is None for a rejected assignment."""

    file: str
    line: int
    worker: str
    ticket: str
    item: str
    answers: Answers | None
    seconds: float | None
    approved: bool

    @property
    def assignment(self) -> tuple[str, str, str]:
        return self.worker, self.item, self.ticket


def import_results(paths: Sequence[Path], folder: Path, benchmark: Benchmark | None, encoding: str | None) -> Imported:
    """With no study in `folder`, the files are taken as a 2023 study's, and one is made from their addresses."""
    outcome = Imported(created=not (folder / files.DESIGN_FILE).exists())
    if outcome.created:
        files.check_vacant(folder)
    design = Design(imported=True, grouping=BY_EDIT_TYPE) if outcome.created else files.read_design(folder)
    recovery = Recovery(benchmark if design.imported else None)
    known: dict[str, Task] = {**{task.id: task for task in design.shown_items}, **design.check_by_id}
    recover = cache(recovery.item)

    def place(address: str, row: Row) -> Task:
        if design.imported:
            return recover(address, html.unescape(row.get(_PROMPT, "")), row.get(_CLASS, ""))
        if (name := address_parts(address)[-1].lower()) not in known:
            raise ValueError(f"{name[:80]!r} is not an edited image of this study")
        return known[name]

    entries = [entry for path in paths for entry in _read(path, encoding, design, place, outcome)]
    if not entries:
        raise InputError(_nothing_placed(paths, outcome))
    with files.changing(folder):
        if design.imported:
            used = {entry.item for entry in entries if entry.answers is not None}
            _extend(folder, [item for item in recovery.found.values() if item.id in used], benchmark)
        refused = {entry.assignment for entry in entries if entry.answers is None}
        numbers: dict[tuple[str, str], Iterator[int]] = defaultdict(partial(count, 1))
        with Database(folder) as database, database.transaction() as db:
            for entry in sorted(entries, key=lambda entry: entry.assignment not in refused):
                if entry.assignment in refused:
                    entry = entry._replace(answers=None)
                elif not entry.ticket and re.fullmatch(r"anonymous [0-9a-f]{12}", entry.worker):
                    entry = _numbered(db, entry, folder, numbers)
                _store(db, entry, outcome)
    return outcome


def _read(
    path: Path, encoding: str | None, design: Design, place: Callable[[str, Row], Task], outcome: Imported
) -> list[_Entry]:
    questions, unplaced = design.kind.questions, partial(outcome.leave, str(path))
    address = f"Input.url_{next(iter(design.kind.outputs))}"
    aliases = {name.removeprefix("Input."): name for name in (address, _PROMPT, _CLASS)}
    rows = read_table(path, [address], _OPTIONAL, aliases=aliases, encoding=encoding, on_bad_row=unplaced)
    if rows and not any(is_answer_column(column, questions) for column in rows[0]):
        raise InputError(
            f"{path} has no answers: no column like Answer.{questions[0].key} or Answer.taskAnswers. "
            "Import the results that the platform gives back, not the batch that it was given"
        )
    entries, seconds = [], _times([row.get(_SECONDS, "") for row in rows])
    for row, time in zip(rows, seconds, strict=True):
        status = fold(row.get(_STATUS, ""))
        rejected = status.startswith("reject") or (status != "approved" and fold(row.get(_REJECT, "")) not in _NO_MARK)
        try:
            task = place(row[address], row)
            answers = None if rejected else read_answers(row, questions)
        except ValueError as error:
            if rejected:
                outcome.rejected += 1
            else:
                unplaced(row.line, str(error))
            continue
        ticket = _identifier(row.get(_TICKET, ""))
        worker = row.get(_USERNAME) or _identifier(row.get(_WORKER, ""))
        if not worker:
            worker, outcome.anonymous = (
                f"anonymous {digest_json([task.id, ticket or answers])[:12]}",
                outcome.anonymous + 1,
            )
        if answers and not design.imported:  # the study of 2023 asked every question of every item
            answers = design.kind.only_asked(answers, task.subject)
        entries.append(_Entry(str(path), row.line, worker, ticket, task.id, answers, time, status == "approved"))
    return entries


def _identifier(cell: str) -> str:
    """Turkle's ids are numbers, which a spreadsheet may save as `1,234`, `7.0` or `1.2E+03`."""
    if re.fullmatch(r"\d(?:[.,]\d{1,15})?[Ee][+-]\d\d?", cell):
        cell = f"{Decimal(cell.replace(',', '.')).normalize():f}"
    number = re.fullmatch(r"'?(\d+|\d{1,3}(?:[,.' \u00a0\u202f]\d{3})+)(?:[.,]0{1,2})?", cell)
    return re.sub(r"\D", "", number[1]).lstrip("0") or "0" if number else cell


def _times(cells: Sequence[str]) -> list[float | None]:
    """`0.873` and `12.873` have decimals. So has `12,873` if another cell shows that the comma is the decimal mark."""
    cells = [unicodedata.normalize("NFKC", cell) for cell in cells]
    decimal_comma = any(re.fullmatch(r"0,\d+|\d+,(?!\d{3}$)\d+", cell) for cell in cells)
    number = re.compile(r"\d{1,9}(?:[.,]\d+)?(?:[Ee][+-]?\d\d?)?")
    times: list[float | None] = []
    for cell in cells:
        if not number.fullmatch(cell) or (re.fullmatch(r"\d+,\d{3}", cell) and not decimal_comma):
            cell = _identifier(cell)  # which drops the marks between thousands
        times.append(float(cell.replace(",", ".")) if number.fullmatch(cell) else None)
    return times


def _nothing_placed(paths: Sequence[Path], outcome: Imported) -> str:
    if not outcome.unplaced:
        return f"{', '.join(map(str, paths))} has no rows of answers to import"
    listed = "".join(f"\n  {row.file}, line {row.line}: {row.reason}" for row in outcome.unplaced[:10])
    return f"none of the {len(outcome.unplaced)} rows could be placed, so nothing was imported:{listed}"


def _extend(folder: Path, items: list[Item], benchmark: Benchmark | None) -> None:
    """Items go in before their ratings, so an interrupted import leaves no rating without its item."""
    exists = (folder / files.DESIGN_FILE).exists()
    before = files.read_design(folder) if exists else Design(imported=True, grouping=BY_EDIT_TYPE)
    design = before.model_copy()
    known, new = {item.id: item for item in before.items}, {item.id: item for item in items}
    if benchmark is not None:
        if before.benchmark_sha256 not in (None, benchmark.digest):
            raise InputError(f"{folder} was imported with another edit list, {before.benchmark_name}")
        design.benchmark_name, design.benchmark_sha256 = benchmark.name, benchmark.digest
        if benchmark.images is not None and benchmark.images.is_dir():
            photos = find_photos(benchmark.images, {item.image_id for item in items})
            design.photos = before.photos | {image_id: digest_file(photos[image_id]) for image_id in sorted(photos)}
    merged = new | known if benchmark is None else known | new  # the list's spelling is the better one
    design.items = [merged[key] for key in sorted(merged)]
    if design != before or not exists:
        files.write_design(folder, design)


def _numbered(
    db: sqlite3.Connection, entry: _Entry, folder: Path, numbers: Mapping[tuple[str, str], Iterator[int]]
) -> _Entry:
    """A row with no worker and no assignment is known by its answers, its file, and which of the equal rows it is.

    Its file is kept as its ticket. Before format 3 it was not, so such a rating is taken to be from this file.
    """
    file = f"file {os.path.relpath(Path(entry.file).resolve(), folder.resolve())}".encode(errors="replace").decode()
    stored = """SELECT assignments.id, ticket FROM assignments JOIN raters ON raters.id = rater
        WHERE origin = 'crowd' AND name = ?"""
    while True:
        name = f"{entry.worker}-{next(numbers[entry.file, entry.worker])}"
        earlier = db.execute(stored, (name,)).fetchone()
        if earlier is None or earlier[1] in ("", file):
            db.execute("UPDATE assignments SET ticket = ? WHERE id = ?", (file, earlier and earlier[0]))
            return entry._replace(worker=name, ticket=file)


def _store(db: sqlite3.Connection, entry: _Entry, outcome: Imported) -> None:
    """A rejection holds against an older file that still has the assignment as submitted. An approval lifts it."""
    known = db.execute("SELECT id FROM raters WHERE origin = 'crowd' AND name = ?", (entry.worker,)).fetchone()
    adding = "INSERT INTO raters (origin, name) VALUES ('crowd', ?)"
    rater = known[0] if known else db.execute(adding, (entry.worker,)).lastrowid
    key, same = (rater, entry.item, entry.ticket), "rater = ? AND item = ? AND ticket = ?"
    if entry.answers is None:
        db.execute("INSERT OR IGNORE INTO rejections VALUES (?, ?, ?)", key)
        outcome.withdrawn += db.execute(f"DELETE FROM assignments WHERE {same}", key).rowcount
        outcome.rejected += 1
        return
    if entry.approved:
        db.execute(f"DELETE FROM rejections WHERE {same}", key)
    elif db.execute(f"SELECT 1 FROM rejections WHERE {same}", key).fetchone():
        outcome.rejected += 1
        return
    earlier = db.execute("SELECT answers FROM assignments WHERE rater = ? AND item = ?", key[:2]).fetchone()
    if earlier is None:
        adding = "INSERT INTO assignments (rater, item, ticket, answers, seconds) VALUES (?, ?, ?, ?, ?)"
        db.execute(adding, (*key, json.dumps(entry.answers), entry.seconds))
        outcome.added += 1
    elif all(new in (old, None) for old, new in zip(json.loads(earlier[0]), entry.answers, strict=True)):
        outcome.already_there += 1
    else:
        reason = f"{entry.worker[:40]!r} has already rated this image, with other answers; the first ones are kept"
        outcome.leave(entry.file, entry.line, reason)
