"""The files that GEdit-Bench's and ImgEdit's own scripts write, and the figures that those scripts make of them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from statistics import fmean
from typing import Any

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.published import gedit
from editval.benchmarks.published.common import key_of
from editval.benchmarks.table_rows import RawRow
from editval.judges.vlm import imgedit, viescore
from editval.judges.vlm.replies import NoAnswerError
from editval.model.verdicts import Failure, Outcome, Verdict
from editval.support.csvfile import MAX_MIB, Row, cell_number, read_table
from editval.support.errors import InputError
from editval.support.names import counted, first_few, resolve
from editval.support.textfiles import read_json

_SC, _PQ = "sementics_score", "quality_score"  # so spelt
_GEDIT_COLUMNS = ("edited_image", "instruction", _SC, _PQ, "intersection_exist", "instruction_language")
_GEDIT_FILE = re.compile(rf"(.*)_(combined|{'|'.join(gedit.CATEGORIES)})(?:_\w+)?_(?:gpt|vie)_score\.csv", re.I)
_MAX_DEPTH = 4


@dataclass
class OfficialResults:
    benchmark: Benchmark
    files: Sequence[Path]
    #: By edit id. An edit that the files lack has none.
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    #: What the scripts average: for each of their rows, the edit's id and its grades.
    counted: list[tuple[str, Mapping[str, float]]] = field(default_factory=list)
    #: Where the scripts treat rows otherwise than editval does.
    notes: list[str] = field(default_factory=list)
    #: The version of editval's protocol that asks as this script does, if it is not the newest.
    version: int | None = None
    #: To how many decimals the scripts round a category's mean, if they do.
    decimals: int | None = None

    def script_figure(self, grade: str, categories: Iterable[str], tag: str | None) -> float | None:
        """None where the scripts give no number."""
        edits = {edit.id: edit for edit in self.benchmark.edits if not tag or tag in edit.tags}
        values = defaultdict(list)
        for edit_id, grades in self.counted:
            if edit_id in edits:
                values[edits[edit_id].category].append(grades[grade])
        means = [fmean(values[category] or [math.nan]) for category in categories]
        figure = fmean(mean if self.decimals is None else round(mean, self.decimals) for mean in means)
        return figure if math.isfinite(figure) else None


def read_gedit(paths: Sequence[Path], method: str, language: str, listed: Benchmark | None) -> OfficialResults:
    """Without the `listed` benchmark, the list is made of the files' own rows."""
    files = [file for path in paths for file in (_gedit_files(path, method) if path.is_dir() else [path])]
    by_file = {
        file: [row for row in _gedit_rows(file) if row[0].cells["instruction_language"] == language] for file in files
    }
    # The combined file repeats the categories' own, which are the ones that the statistics are made of.
    own = [row for file, rows in by_file.items() if "_combined_" not in file.name for row in rows]
    covered = {raw.cells["task_type"] for raw, _ in own}
    rest = (row for file, rows in by_file.items() if "_combined_" in file.name for row in rows)
    if not (rows := own + [row for row in rest if row[0].cells["task_type"] not in covered]):
        other = next(name for code, (_, name) in gedit.LANGUAGES.items() if code != language)
        raise InputError(
            f"{first_few([file.name for file in files])}: no row is in this language; for the other, give {other}"
        )
    last = {(raw.cells["task_type"], raw.cells["key"]): raw for raw, _ in rows}
    results = OfficialResults(listed or gedit.without_pictures(last.values(), language), files)
    results.version = 1 if "source_image" in rows[0][1] else None
    edits = {(edit.category, key_of(edit)): edit for edit in results.benchmark.edits}
    for raw, row in rows:
        if not (edit := edits.get((raw.cells["task_type"], raw.cells["key"]))):
            raise InputError(f"{raw.place}: {results.benchmark.name} has no such edit as {row['edited_image']}")
        sc, pq = cell_number(row[_SC]), cell_number(row[_PQ])
        results.counted.append(
            (edit.id, viescore.grades(sc, pq) if sc * pq >= 0 else viescore.grades(math.nan, math.nan))
        )
        results.outcomes[edit.id] = (
            Verdict(None, None, f"SC {sc:g}, PQ {pq:g}", metrics=viescore.grades(sc, pq))
            if 0 <= sc <= 10 and 0 <= pq <= 10
            else Failure(
                f"line {row.line} has the scores {row[_SC]!r:.20} and {row[_PQ]!r:.20}, not numbers from 0 to 10"
            )
        )
    if repeats := len(rows) - len(last):
        results.notes.append(
            f"{counted(repeats, 'row')} repeated an edit, as after a resumed run. "
            "The script averages every row, and editval takes each edit's last."
        )
    if listed is None and (lacking := gedit.EDITS_A_LANGUAGE - len(last)) > 0:
        results.notes.append(
            f"The files lack {lacking} of the {gedit.EDITS_A_LANGUAGE} edits, and without the list both figures skip "
            f"them. Add --edits {gedit.DATA_SET} to count them as failures."
        )
    return results


def _gedit_files(folder: Path, method: str) -> list[Path]:
    """One method's files under one judge. `method` chooses among several."""
    sets: dict[Path, list[Path]] = defaultdict(list)
    for path in sorted(path for depth in range(_MAX_DEPTH + 1) for path in folder.glob("*/" * depth + "*")):
        if (match := _GEDIT_FILE.fullmatch(path.name)) and not path.name.startswith("."):
            sets[path.parent / f"{match[1]}_*"].append(path)
    chosen = [name for name in sets if name.name == f"{method}_*"] or list(sets)
    if not chosen:
        raise InputError(f"{folder} has no file such as NAME_combined_gpt_score.csv or NAME_ps_human_en_vie_score.csv")
    if len(chosen) > 1:
        raise InputError(f"{folder} has several sets of results; give one of {first_few(list(map(str, chosen)))}")
    return sets[chosen[0]]


def _gedit_rows(file: Path) -> Iterable[tuple[RawRow, Row]]:
    """Each row as the data set would have it, and as it is."""
    optional, aliases = ("key", "task_type", "source_image"), {"semantics_score": _SC}
    for row in read_table(file, _GEDIT_COLUMNS, optional, aliases=aliases):
        place, output, named = (
            f"{file}, line {row.line}",
            PureWindowsPath(row["edited_image"]),
            _GEDIT_FILE.match(file.name),
        )
        hints = (row.get("task_type"), *reversed(output.parts), named and named[2])
        if not (category := next((hint for hint in hints if hint in gedit.CATEGORIES), None)):
            raise InputError(f"{place}: neither the file's name nor {row['edited_image']!r} names a category")
        cells = {
            "key": output.stem or row.get("key"),
            "task_type": category,
            "instruction": row["instruction"],
            "instruction_language": resolve(row["instruction_language"], gedit.LANGUAGES, "language", place),
            "Intersection_exist": row["intersection_exist"],
        }
        yield RawRow(place, cells), row


def read_imgedit(paths: Sequence[Path], listed: Benchmark) -> OfficialResults:
    """From key to the judge's reply, as in result.json, or to the mean of its three scores."""
    file = paths[0] / "result.json" if paths[0].is_dir() else paths[0]
    if len(paths) > 1 or not isinstance(entries := read_json(file, MAX_MIB), dict):
        raise InputError(f"{file}: expected one file, with an object from each edit's key to its reply or its mean")
    if strays := sorted(entries.keys() - {edit.id for edit in listed.edits}):
        advice = ". Means of categories go in a table's --quoted file" * (strays[0] in listed.grouping.categories)
        raise InputError(f"{file}: {listed.name} has no edit with the key {first_few(strays)}{advice}")
    results, otherwise = OfficialResults(listed, [file], decimals=2), []
    for key, stored in entries.items():
        entry = number if isinstance(stored, str) and math.isfinite(number := cell_number(stored)) else stored
        results.outcomes[key] = outcome = _imgedit_outcome(entry)
        theirs = _script_mean(entry)
        if theirs is not None:
            results.counted.append((key, {"imgedit": theirs}))
        if theirs != (outcome.metrics["imgedit"] if isinstance(outcome, Verdict) else None):
            otherwise.append(key)
    if otherwise:
        results.notes.append(
            f"The script reads {counted(len(otherwise), 'reply')} otherwise ({first_few(otherwise)}). It averages any "
            "number of lines that are exactly 'name: digits'; editval needs three scores from 1 to 5, in any markup."
        )
    return results


def _imgedit_outcome(entry: Any) -> Outcome:
    if isinstance(entry, str):
        try:
            verdict = imgedit.verdict_of(imgedit.read(entry))
        except NoAnswerError as error:
            return Failure(str(error))
        return Verdict(None, None, verdict.reason, evidence=verdict.evidence, metrics=verdict.metrics)
    if type(entry) in (int, float) and 1 <= entry <= 5:
        return Verdict(None, None, f"a mean score of {entry:g}", metrics={"imgedit": float(entry)})
    return Failure(f"the script stored {entry!r:.200}, and no reply or mean from 1 to 5")


def _script_mean(entry: Any) -> float | None:
    if not isinstance(entry, str):
        return entry if type(entry) in (int, float) and abs(entry) < 1e6 else None
    parts = [line.strip().split(": ") for line in entry.splitlines()]
    scores = [int(part[1]) for part in parts if len(part) == 2 and re.fullmatch(r"\d{1,6}", part[1])]
    return round(fmean(scores), 2) if scores else None
