"""What only a study's owner sees: progress, the raters by name, and every answer."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from editval.study.database import Rating
from editval.study.folder import Design
from editval.study.quality import assess_raters, passes
from editval.study.ratings import kept_ratings
from editval.support.csvfile import safe_cell
from editval.support.errors import InputError

#: Assumed, not measured: reading a prompt, comparing two images and giving three answers.
SECONDS_PER_RATING = 20
_FIRST_COLUMNS = "method,class,edit_type,image_id,to,variant,check,passed,rater,origin,flags,q1,q2,q3,seconds"
_COLUMNS = f"{_FIRST_COLUMNS},id,category,instruction,counted"


def progress_of(design: Design, ratings: Sequence[Rating]) -> dict[str, Any]:
    """Ratings that are left out, and those beyond an item's number of raters, are no progress."""
    enough = design.raters_per_item or 1
    methods: dict[str, dict[str, int]] = {}
    for item in kept_ratings(design, ratings).items:
        if not item.missing:
            counts = methods.setdefault(item.method, {"items": 0, "finished_items": 0, "ratings": 0, "needed": 0})
            counts["items"] += 1
            counts["finished_items"] += len(item.answers) >= enough
            counts["ratings"] += min(len(item.answers), enough)
            counts["needed"] += enough
    keys = ("items", "finished_items", "ratings", "needed")
    return {key: sum(counts[key] for counts in methods.values()) for key in keys} | {"methods": methods}


def raters_of(design: Design, ratings: Sequence[Rating]) -> list[dict[str, Any]]:
    raters = sorted(assess_raters(design, ratings), key=lambda rater: (rater.origin, rater.name))
    return [{key: value for key, value in rater._asdict().items() if key != "id"} for rater in raters]


def ratings_csv(design: Design, ratings: Sequence[Rating]) -> bytes:
    """A row per answer, checks and flagged raters included. The byte order mark is for spreadsheets."""
    items = {item.id: item for item in design.items}
    checks = {check.id: check for check in design.checks}
    raters = {rater.id: rater for rater in assess_raters(design, ratings)}
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS.split(","))
    for rating in ratings:
        if item := items.get(rating.item):
            what = [item.method, *item.edit.key, item.variant, "", ""]
            edit = [item.edit_id, item.category, item.prompt]
        else:
            check = checks[rating.item]
            what = [*[""] * 6, check.kind, str(int(passes(check, rating.answers)))]
            edit = ["", "", check.prompt]
        rater = raters[rating.rater]
        who = [rater.name, rater.origin, " and ".join(rater.flags)]
        seconds = None if rating.seconds is None else round(rating.seconds, 1)
        writer.writerow(
            [*map(safe_cell, what + who), *rating.answers, seconds, *map(safe_cell, edit), int(rater.counted)]
        )
    return text.getvalue().encode("utf-8-sig")


def check_csv_replaceable(path: Path) -> None:
    """Only an earlier file of answers may be replaced, from this release or the first."""
    if path.suffix.lower() != ".csv" or path.is_dir():
        raise InputError(f"--csv takes the name of a .csv file, not {path}")
    if path.exists() and path.stat().st_size:
        headers = tuple(f"{columns}\r\n".encode("utf-8-sig") for columns in (_COLUMNS, _FIRST_COLUMNS))
        with path.open("rb") as file:
            if not file.read(len(headers[0])).startswith(headers):
                raise InputError(
                    f"{path} was not written by `study results`, so it is left alone; choose another --csv"
                )
