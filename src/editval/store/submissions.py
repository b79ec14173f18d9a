"""Submissions: methods' verdicts, manifest and description in one JSON file, with no image and no figure."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from editval.model.human import StudyRatings
from editval.model.records import Record, ScoreRow, first_problem
from editval.store import atomic
from editval.store.consistency import check_run, ratings_problem
from editval.store.guards import check_version
from editval.store.migrations import upgrade_ratings, upgrade_run
from editval.store.runs import Run, parse_manifest, read_run
from editval.support.errors import InputError
from editval.support.textfiles import read_json

SUBMISSION_FORMAT = "editval-submission"
SUBMISSION_FORMAT_VERSION = 3
MAX_MIB = 128


class Description(Record):
    description: str = Field("", max_length=2000)
    url: Annotated[str, Field(pattern=r"^https?://[^\s<>\"]+$", max_length=500)] | None = None


class _Declared(Description):
    #: So that a file which has lost rows is not taken for a smaller selection.
    rows: int


class _Body(Record):
    methods: dict[str, _Declared]
    rows: list[ScoreRow]
    human: StudyRatings | None = None


@dataclass(frozen=True)
class Result:
    """What a report is made from: a run, or a submission and what it adds to one."""

    run: Run
    submitted: bool = False
    descriptions: dict[str, Description] = field(default_factory=dict)
    ratings: StudyRatings | None = None


def read_result(path: Path) -> Result:
    """A run's folder or a submission's file, checked for consistency."""
    if not path.exists():
        raise InputError(f"{path} is neither a run nor a submission: no such folder or file")
    if not path.is_dir():
        return _read_submission(path)
    run = read_run(path)
    check_run(run.manifest, run.rows, path)
    return Result(run)


def write_submission(result: Result) -> None:
    """One row a line, so that a change to a submission can be reviewed as a diff."""
    run = result.run
    _check_replaceable(run.path)
    counts = Counter(row.method for row in run.rows)
    head = {
        "format": SUBMISSION_FORMAT,
        "format_version": SUBMISSION_FORMAT_VERSION,
        "methods": {name: about.model_dump() | {"rows": counts[name]} for name, about in result.descriptions.items()},
        "manifest": run.manifest.model_dump(mode="json"),
        "human": result.ratings and result.ratings.model_dump(mode="json"),
    }
    lines = [f"{_compact(name)}:{_compact(value)}," for name, value in head.items()]
    rows = ",\n".join(row.model_dump_json(exclude_defaults=True) for row in run.rows)
    data = "\n".join(["{", *lines, '"rows":[', rows, "]}\n"]).encode()
    if len(data) > MAX_MIB * 2**20:
        raise InputError(f"the submission would be over the limit of {MAX_MIB} MiB; choose fewer methods with --method")
    atomic.write_bytes(run.path, data)


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


def _check_replaceable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder; --out needs a file name, such as {path / 'submission.json'}")
    if path.exists() and path.stat().st_size:
        try:
            _read_data(path)
        except InputError as error:
            raise InputError(f"{path} is not a submission, so it is left alone; choose another --out") from error


def _read_data(path: Path) -> dict[str, Any]:
    data = read_json(path, MAX_MIB)
    if not isinstance(data, dict) or data.get("format") != SUBMISSION_FORMAT:
        hint = f"; for the run, give its folder, {path.parent}" if (path.parent / "scores.jsonl").exists() else ""
        raise InputError(f"{path} is not a submission made by `editval submit`{hint}")
    return data


def _read_submission(path: Path) -> Result:
    data = _read_data(path)
    check_version(data, SUBMISSION_FORMAT_VERSION, path)
    try:
        _compact(data).encode()
        body = _Body.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{path} is malformed: {first_problem(error)}") from error
    except ValueError as error:
        raise InputError(f"{path} is malformed: it holds NaN, an infinity or broken Unicode") from error
    manifest = parse_manifest(data.get("manifest"), path)
    upgrade_run(manifest, body.rows)
    if body.human:
        upgrade_ratings(body.human)
    check_run(manifest, body.rows, path)
    counts = Counter(row.method for row in body.rows)
    problem = body.human and ratings_problem(manifest, body.rows, body.human)
    for name in sorted(counts.keys() | body.methods.keys()):
        declared = body.methods[name].rows if name in body.methods else 0
        if counts[name] != declared:
            problem = f"it declares {declared} rows for {name!r} and has {counts[name]}"
    if problem or not manifest.complete:
        raise InputError(f"{path} is inconsistent: {problem or 'its run did not finish'}")
    # A file from someone else never makes a report read this machine's files.
    for photo in manifest.benchmark.photos.values():
        photo.path = None
    for method in manifest.methods:
        method.path = None
    return Result(Run(path, manifest, body.rows), True, dict(body.methods), body.human)
