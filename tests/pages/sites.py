"""Made-up reports for the tests of pages, and ways to read them."""

import csv
import html
import re

from made_up_runs import L1, edit_list, manifest_for, random_rows, row, save_run, table_list

from editval import report
from editval.benchmarks.editval.official import CONTENT_SHA256
from editval.model.edits import Edit
from editval.model.records import Average, MarkedBox
from editval.vocabulary.edit_types import PUBLISHED_TYPES
from editval.vocabulary.prompts import worded

MARKUP = "</script><img src=x onerror=console.error(1)> & #?"


def save_official(folder, rows, *, pictures=False, **options):
    """As if its edits were a selection from the official list."""
    manifest = manifest_for(rows, **options)
    manifest.benchmark = manifest.benchmark.model_copy(
        update={"official": True, "sha256": CONTENT_SHA256, "total_edits": 646}
    )
    return save_run(folder, rows, manifest, pictures=pictures)


def official_site(folder):
    edits = [*edit_list([*PUBLISHED_TYPES, "shape"]), worded(Edit(MARKUP, "color", "0", MARKUP))]
    rows = [row("model-10", edit, edit.edit_type != "size") for edit in edits]
    rows += [row("model-9", e, e.edit_type == "size" or "missing" * (e.image_id == "3") or False) for e in edits]
    rows += [row(MARKUP, e, "missing" if e.edit_type == "size" else True, reason=MARKUP) for e in edits]
    rows += random_rows("blank", edits, 0, kept=1)
    boxes = [MarkedBox(image=side, label=side, box=(0.25, 0.5, 0.75, 1)) for side in ("source", "edited")]
    rows[20] = row("model-10", edits[20], True, confidence=0.51, reason="a near thing", boxes=boxes, preserved=False)
    run = save_official(folder / "run", rows, controls=["blank"], pictures=True)
    return report(run, folder / "site", title=MARKUP).parent


def free_text_site(folder):
    """A sweep and a plain method, with a metric, a tagged average, an unsupported edit and a missing output."""
    edits = table_list(photos=3, tags=lambda photo: ("easy",) * (photo > 0))
    rows = []
    for method, variant, l1 in (("plain", "", 0.125), ("swept", "s=1", 0.25), ("swept", "s=2", 0.5)):
        for edit in edits:
            kept = {"preserved": variant != "s=2", "rest_kept": 1 - l1, "dino_similarity": 0.9}
            kept |= {"subject_kept": 0.9} if edit.category == "weather" else {}
            given = {"variant": variant, "metrics": {"l1": l1}}
            if edit.id == "e1-0":
                rows.append(row(method, edit, "unsupported", **given))
            elif (method, edit.id) == ("plain", "e0-2"):
                rows.append(row(method, edit, "missing"))
            else:
                rows.append(row(method, edit, True, **given, **kept))
    averages = [Average(key="easy", title="Easy ones", categories=["weather", "lettering"], tag="easy")]
    run = save_run(folder / "run", rows, edits=edits, averages=averages, metrics=[L1], pictures=True)
    return report(run, folder / "site").parent


def table(site, name="automatic"):
    with (site / "tables" / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def page_text(site, pattern):
    """The words of each part of the page that the pattern's group matches."""
    parts = re.findall(pattern, (site / "index.html").read_text(), re.DOTALL)
    return [" ".join(html.unescape(re.sub(r"<[^>]+>", "", part)).split()) for part in parts]


def opens_on(site):
    """The names of the tables that are shown at first."""
    return page_text(site, r'<div class="view" id="view-([^"]+)">')
