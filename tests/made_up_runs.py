"""Runs with made-up verdicts, for the tests of statistics and pages."""

import math
import random
from pathlib import Path

from PIL import Image, ImageDraw

from editval.model.edits import Edit, list_digest
from editval.model.records import (
    BenchmarkInfo,
    EditRecord,
    Grouping,
    Manifest,
    MethodInfo,
    MetricInfo,
    Photo,
    ProtocolInfo,
    ScoreRow,
)
from editval.stats.summary import summarise
from editval.store.runs import Run, write_run
from editval.support.fingerprint import digest_bytes, digest_file
from editval.vocabulary.edit_types import BY_EDIT_TYPE, PUBLISHED_TYPES
from editval.vocabulary.prompts import worded

STANDARD = ProtocolInfo(
    name="standard",
    version=1,
    models={"acme/detector": "a" * 40},
    similarity_model="acme/dino",
    unvalidated_types=["shape"],
)
OLD_RULES = ProtocolInfo(name="2023", version=1)
GRADED = ProtocolInfo(
    name="viescore",
    version=1,
    judge="endpoint:big",
    grades=[MetricInfo(name=name, title=name.upper(), bounds=(0, 10), worst=0) for name in ("sc", "pq")]
    + [MetricInfo(name="overall", title="Overall", bounds=(0, 10), worst=0)],
)
L1 = MetricInfo(name="l1", title="L1", higher_is_better=False, bounds=(0, 1), compared_with="the source")
PSNR = MetricInfo(name="psnr", title="PSNR", compared_with="the source")


def edit_list(types=PUBLISHED_TYPES, photos=4, targets=1):
    return [
        worded(Edit(("dog", "stop_sign")[photo % 2], edit_type, str(photo), f"target {target}"))
        for edit_type in types
        for photo in range(photos)
        for target in range(targets)
    ]


def table_list(categories=("weather", "lettering"), photos=4, tags=lambda photo: ()):
    """Free-text edits, one for each category and photo. `tags(photo)` names the subsets that a photo's edits are in."""
    return [
        Edit(
            image_id=str(photo),
            id=f"e{number}-{photo}",
            instruction=f"change the {category} of photo {photo}",
            category=category,
            tags=tags(photo),
        )
        for number, category in enumerate(categories)
        for photo in range(photos)
    ]


def _fields(edit):
    return {name: getattr(edit, name) for name in EditRecord.model_fields}


def row(method, edit, outcome, **fields):
    """`outcome` is a verdict or a status."""
    if isinstance(outcome, str):
        return ScoreRow(method=method, status=outcome, **_fields(edit), **fields)
    fields.setdefault("unvalidated", edit.edit_type == "shape")
    usual = {"confidence": 0.9, "reason": "as made up", "clean": outcome and fields.get("preserved", True)}
    return ScoreRow(method=method, status="scored", applied=outcome, **_fields(edit), **usual | fields)


def random_rows(method, edits, rate, seed=0, kept=0.8):
    draw = random.Random(f"{method} {seed}")
    rows = []
    for edit in edits:
        subject, rest = (min(max(draw.gauss(kept, 0.15), 0), 1) for _ in range(2))
        measures = {"subject_kept": subject, "rest_kept": rest, "preserved": min(subject, rest) >= 0.5}
        measures |= {"confidence": draw.uniform(0.5, 1), "dino_similarity": (subject + rest) / 2}
        rows.append(row(method, edit, draw.random() < rate, **measures))
    return rows


def graded_rows(method, edits, mean, seed=0, snapshot="big-2026-01-01"):
    """Rows of the `GRADED` protocol, with grades around `mean`."""
    draw = random.Random(f"{method} {seed}")
    rows = []
    for edit in edits:
        sc, pq = (min(max(round(draw.gauss(mean, 2)), 0), 10) for _ in range(2))
        grades = {"sc": sc, "pq": pq, "overall": (sc * pq) ** 0.5}
        rows.append(row(method, edit, sc >= 5, clean=None, metrics=grades, asked={"snapshot": snapshot}))
    return rows


def with_metrics(rows, l1, seed=0):
    """Adds `L1` around `l1`, and `PSNR`, to the rows that have an output."""
    draw = random.Random(seed)
    for own in rows:
        if own.status not in ("missing", "unreadable"):
            value = l1 * draw.uniform(0.5, 1.5)
            own.metrics = own.metrics | {"l1": value, "psnr": -20 * math.log10(value)}
    return rows


def manifest_for(rows, edits=None, protocol=STANDARD, controls=(), whole_list=None, averages=None, metrics=()):
    """A table's categories are those of its edits. For their tags, give `edits`."""
    edits = edits or list(dict.fromkeys(r.edit for r in rows))
    whole_list = whole_list or edits
    nested = all(edit.is_nested for edit in whole_list)
    grouping = BY_EDIT_TYPE if nested else Grouping(categories={edit.category: edit.category for edit in whole_list})
    return Manifest(
        created="2026-01-02T03:04:05+00:00",
        benchmark=BenchmarkInfo(
            name="edits.json" if nested else "edits.csv",
            official=False,
            sha256=list_digest(whole_list),
            grouping=grouping if averages is None else grouping.model_copy(update={"averages": averages}),
            tags={tag: [e.id for e in edits if tag in e.tags] for tag in {tag for e in edits for tag in e.tags}},
            total_edits=len(whole_list),
            edits=[EditRecord(**_fields(edit)) for edit in edits],
            photos={name: Photo(sha256=digest_bytes(name.encode())) for edit in edits for name in edit.pictures},
        ),
        protocol=protocol,
        metrics=list(metrics),
        methods=[MethodInfo(name=name, control=name in controls) for name in dict.fromkeys(r.method for r in rows)],
        packages={"editval": "0.1.0", "python": "3.11.7"},
    )


def summary_of(rows, **options):
    return summarise(manifest_for(rows, **options), rows)


def save_run(folder: Path, rows, manifest=None, *, pictures=False, **options):
    """With `pictures`, the photos and outputs are drawn beside the run."""
    manifest = manifest or manifest_for(rows, **options)
    if pictures:
        files = folder.with_name(f"{folder.name}-files")
        for image_id, photo in manifest.benchmark.photos.items():
            photo.path = str(files / "photos" / f"{image_id}.png")
            photo.sha256 = _draw(Path(photo.path), f"photo {image_id}", (160, 120))
        folders = {method.name: files / f"method-{number}" for number, method in enumerate(manifest.methods)}
        for method in manifest.methods:
            method.path = str(folders[method.name])
        for number, scored in enumerate(rows):
            if scored.status == "scored":
                scored.file = f"{number}.png"
                scored.sha256 = _draw(folders[scored.method] / scored.file, f"{folder.name} {number}", (96, 96))
    write_run(Run(folder, manifest, rows), summarise(manifest, rows))
    return folder


def _draw(path, text, size):
    image = Image.new("RGB", size, tuple(random.Random(text).choices(range(120, 256), k=3)))
    ImageDraw.Draw(image).text((8, 8), text, fill="black")
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)
    return digest_file(path)
