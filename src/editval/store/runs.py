"""Run folders: scores.jsonl, summary.json and manifest.json."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from editval.model.records import RUN_FORMAT, RUN_FORMAT_VERSION, Manifest, ScoreRow, first_problem
from editval.store import atomic
from editval.store.guards import check_ownership, check_version, sole_writer
from editval.store.migrations import upgrade_run
from editval.support.errors import InputError
from editval.support.textfiles import read_json, read_text

MAX_MIB = 1024


@dataclass(frozen=True)
class Run:
    """A finished run. `path` is its folder, or the submission file it came from."""

    path: Path
    manifest: Manifest = field(repr=False)
    rows: list[ScoreRow] = field(repr=False)

    @property
    def summary(self) -> dict[str, Any]:
        """The run folder's summary.json: every method's scores and intervals."""
        summary: dict[str, Any] = read_json(self.path / "summary.json", MAX_MIB)
        return summary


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
