"""What only a study's owner sees: progress, the raters by name, and every answer."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from editval.study.database import Rating
from editval.study.folder import Design
from editval.study.quality import assess_raters, passes
from editval.study.ratings import kept_ratings
from editval.support.csvfile import safe_cell

#: Assumed, not measured: reading a prompt, comparing two images and giving three answers.
SECONDS_PER_RATING = 20
_COLUMNS = "method,class,edit_type,image_id,to,variant,check,passed,rater,origin,flags,q1,q2,q3,seconds"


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
    kinds = {check.id: check.kind for check in design.checks}
    flags = {rater.id: " and ".join(rater.flags) for rater in assess_raters(design, ratings)}
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS.split(","))
    for rating in ratings:
        if item := items.get(rating.item):
            what = [item.method, *item.edit.key, item.variant, "", ""]
        else:
            kind = kinds[rating.item]
            what = [*[""] * 6, kind, str(int(passes(kind, rating.answers)))]
        who = [rating.name, rating.origin, flags[rating.rater]]
        seconds = None if rating.seconds is None else round(rating.seconds, 1)
        writer.writerow([*map(safe_cell, what + who), *rating.answers, seconds])
    return text.getvalue().encode("utf-8-sig")
