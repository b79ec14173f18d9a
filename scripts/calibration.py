"""The labelled sets that the judge is fitted and measured on, as the scripts beside this one read them.

A set is a folder with a list of edits, images/, methods/ and labels.csv.
"""

import argparse
import json
import logging
import re
from pathlib import Path
from typing import Any

import editval
from editval.cli.console import progress
from editval.store.runs import Run
from editval.support.csvfile import Row, read_table

SETS = ("constructed", "rated", "regenerated", "modern")
#: The sets that also have their instructions as people typed them, and the tables that hold those.
INSTRUCTIONS = {"rated": "instructions.jsonl", "modern": "edits.jsonl"}
_MEANING = ("class", "edit_type", "from", "to")


def arguments(description: str | None) -> argparse.ArgumentParser:
    logging.getLogger("editval").setLevel(logging.ERROR)
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("calibration", type=Path, help=f"the folder that holds {', '.join(SETS)}")
    parser.add_argument("--runs", type=Path, default=Path("runs/calibration"), help="where to write runs")
    return parser


def score_set(folder: Path, out: Path, methods: list[Path] | None = None, **options: Any) -> Run:
    methods = sorted((folder / "methods").iterdir()) if methods is None else methods
    options.setdefault("edits", next(folder.glob("edits.json*")))
    with progress() as shown:
        run = editval.score(methods, out, images=folder / "images", progress=shown, **options)
    if errors := [row.reason for row in run.rows if row.status == "error"]:
        raise SystemExit(f"{len(errors)} errors in {out}, the first: {errors[0]}")
    return run


def score_instructions(folder: Path, out: Path) -> Run:
    """Score a set without the columns that say what its instructions mean."""
    rows = map(json.loads, (folder / INSTRUCTIONS[folder.name]).read_text(encoding="utf-8").splitlines())
    table = out.with_suffix(".jsonl")
    table.parent.mkdir(parents=True, exist_ok=True)
    table.write_text("".join(json.dumps({k: v for k, v in row.items() if k not in _MEANING}) + "\n" for row in rows))
    return score_set(folder, out, edits=table)


def modern_labels(calibration: Path) -> dict[tuple[str, str], Row]:
    """By method and id."""
    lines = read_table(calibration / "modern/labels.csv", ("method", "id", "photo", "applied", "preserved", "q3"))
    return {(line["method"], line["id"]): line for line in lines}


def photo_groups(run: Run, folder: Path) -> dict[str, str]:
    """One name per photo: ids such as 403265t1 and 403265t2 are steps on one, and one file may have several ids."""
    if folder.name == "modern":
        photos = {line["id"]: line["photo"] for line in modern_labels(folder.parent).values()}
        return {row.image_id: photos[row.id] for row in run.rows}
    first: dict[str, str] = {}
    return {
        image_id: first.setdefault(photo.sha256, re.sub(r"t\d+$", "", Path(image_id).stem))
        for image_id, photo in sorted(run.manifest.benchmark.photos.items())
    }


def interval(estimate: dict[str, float] | None, digits: int = 2) -> str:
    if estimate is None:
        return "-"
    return f"{estimate['score']:.{digits}f} [{estimate['low']:.2f}, {estimate['high']:.2f}]"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(cells) + " |")
    print()
