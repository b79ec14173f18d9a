"""Run folders: scores.jsonl, summary.json and manifest.json."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from editval.model.records import RUN_FORMAT, RUN_FORMAT_VERSION, Manifest, ScoreRow, first_problem, loggable
from editval.model.summary import Summary
from editval.store import atomic
from editval.store.guards import check_ownership, check_version, sole_writer
from editval.store.migrations import upgrade_run
from editval.support.errors import InputError
from editval.support.textfiles import read_json, read_text

if TYPE_CHECKING:
    import pandas

MAX_MIB = 1024


@dataclass(frozen=True)
class Run:
    """A finished run, as `editval.score` returns it.

    Attributes:
        path: Its folder, or the submission file that it came from.
        manifest: The benchmark, the judge and the methods.
        rows: One for each method, edit and variant, with the fields of scores.jsonl.

    Example:
        >>> frame = editval.Run.open("runs/first").to_pandas()
        >>> frame.groupby(["method", "category"]).p_applied.mean()
    """

    path: Path
    manifest: Manifest = field(repr=False)
    rows: list[ScoreRow] = field(repr=False)

    @property
    def summary(self) -> dict[str, Any]:
        """The run folder's summary.json: every method's scores and intervals."""
        summary: dict[str, Any] = read_json(self.path / "summary.json", MAX_MIB)
        return summary

    @staticmethod
    def open(folder: str | PathLike[str]) -> "Run":
        """Read the run that any release wrote to `folder`. Anything else raises `InputError`."""
        return read_run(Path(folder))

    def numbers(self, prefix: str = "editval") -> dict[str, float]:
        """Every method's figures as one flat dictionary, which W&B, TensorBoard and MLflow take as it is.

        The names are PREFIX/METHOD/MEASURE for the average that ranks, with /low and /high for its interval, and
        PREFIX/METHOD/MEASURE/by/CATEGORY.
        """
        try:
            summary = Summary.model_validate(self.summary)
        except ValidationError as error:
            raise InputError(
                f"{self.path / 'summary.json'} is of the first release, or damaged ({first_problem(error)}); "
                "score the run's folders again for its numbers"
            ) from error
        numbers: dict[tuple[str, ...], float | None] = {}
        for name, method in summary.methods.items():
            numbers[prefix, name, "coverage"] = method.coverage
            for key, measure in summary.measures.items():
                if cell := summary.figure(name, key):
                    ends = {"": cell.score, "low": cell.low, "high": cell.high}
                    numbers |= {(prefix, name, key, end): value for end, value in ends.items()}
                if scores := method.scores(measure):
                    numbers |= {(prefix, name, key, "by", group): cell.score for group, cell in scores.types.items()}
        return loggable(numbers)

    def to_pandas(self) -> "pandas.DataFrame":
        """The rows as a data frame, with a column for each grade, metric and other column of the list.

        `applied` is empty where there is no verdict, so its plain mean skips the missing outputs that `summary`
        counts as failures. A list's column whose name is taken is called `columns.NAME`.
        """
        try:
            import pandas
        except ImportError as error:
            raise InputError("to_pandas needs pandas: run pip install pandas") from error
        nested = {"boxes", "evidence", "metrics", "asked", "columns"}
        frame = pandas.DataFrame([row.model_dump(exclude=nested) | row.metrics for row in self.rows])
        for name, values in pandas.DataFrame([row.columns for row in self.rows]).items():
            frame[f"columns.{name}" if name in frame else name] = values
        numbers = ("p_applied", "confidence", "subject_kept", "rest_kept", "dino_similarity")
        types = dict.fromkeys(("applied", "preserved", "clean"), "boolean") | dict.fromkeys(numbers, "float")
        unsaid = [] if self.manifest.protocol.verdicts else ["applied", "p_applied", "confidence", "clean"]
        return frame.astype(types).drop(columns=unsaid)


def read_run(path: Path) -> Run:
    if not (path / "manifest.json").is_file():
        raise InputError(f"{path} is not a run: " + ("it has no manifest.json" if path.exists() else "no such folder"))
    manifest = parse_manifest(read_json(path / "manifest.json", MAX_MIB), path / "manifest.json")
    if not manifest.complete:
        raise InputError(f"the run in {path} did not finish; repeat its `editval score` command to resume it")
    rows = []
    for number, line in enumerate(read_text(path / "scores.jsonl", MAX_MIB).split("\n"), start=1):
        if line.strip():
            try:
                rows.append(ScoreRow.model_validate_json(line))
            except ValidationError as error:
                raise InputError(f"{path / 'scores.jsonl'}, line {number}: {first_problem(error)}") from error
    upgrade_run(manifest, rows)
    return Run(path, manifest, rows)


def parse_manifest(data: Any, origin: Path) -> Manifest:
    if not isinstance(data, dict) or data.get("format") != RUN_FORMAT:
        raise InputError(f"{origin} is not the manifest of an editval run")
    check_version(data, RUN_FORMAT_VERSION, origin)
    try:
        return Manifest.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{origin}: {first_problem(error)}") from error


def check_run_folder(path: Path) -> Manifest | None:
    """Refuse a path that holds anything but a run. Returns the manifest of the run that is there."""
    data = check_ownership(path, "manifest.json", RUN_FORMAT, "a run")
    try:
        return None if data is None else parse_manifest(data, path / "manifest.json")
    except InputError as error:
        raise InputError(f"{path} is not a run that can be resumed, so it is left alone: {error}") from error


@contextmanager
def writing_run(path: Path, manifest: Manifest) -> Iterator[None]:
    """Hold the folder for one writer. An earlier run in it stays readable until `write_run` replaces it."""
    check_run_folder(path)
    with sole_writer(path):
        for leftover in path.glob(".*.partial"):
            leftover.unlink()
        if not (path / "manifest.json").exists():
            _write_manifest(path, manifest, complete=False)
        yield


def write_run(run: Run, summary: dict[str, Any]) -> None:
    """The manifest is marked complete last, so a reader never takes files of two runs for one."""
    with atomic.replacing(run.path / "scores.jsonl") as file:
        for row in run.rows:
            file.write(row.model_dump_json().encode() + b"\n")
        file.flush()
        _write_manifest(run.path, run.manifest, complete=False)
    atomic.write_json(run.path / "summary.json", summary)
    _write_manifest(run.path, run.manifest, complete=True)


def _write_manifest(path: Path, manifest: Manifest, *, complete: bool) -> None:
    atomic.write_json(path / "manifest.json", manifest.model_dump(mode="json") | {"complete": complete})
