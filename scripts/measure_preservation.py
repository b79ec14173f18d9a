"""Measure the preservation scores, and print the tables of docs/preservation.md.

The right edits of `constructed` should count as preserved, and copies of them that are damaged here should not. On
`rated`, the scores should follow people's `consistency` ratings, and on `modern` its model-labelled `q3`.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from calibration import arguments, interval, modern_labels, photo_groups, print_table, score_set
from PIL import Image
from scipy import ndimage, stats

from editval.imaging.decode import open_image
from editval.model.records import ScoreRow
from editval.stats.intervals import mean_interval
from editval.store.runs import Run
from editval.support.csvfile import read_table

DAMAGES = ("another-subject", "another-background", "another-photo")
#: Edits whose changed pixels are the subject's outline, best first.
OUTLINING = ("color", "background", "object_removal")
#: Edits after which the subject is not in its old outline, so that the outline cannot be used to damage it.
DISPLACING = ("size", "position_replacement", "object_replacement", "object_removal")


def changed_pixels(source: Image.Image, edited: Image.Image) -> np.ndarray:
    difference = np.abs(np.asarray(source, float) - np.asarray(edited.resize(source.size), float)).max(axis=2)
    return ndimage.binary_opening(ndimage.uniform_filter(difference, 5) > 18, iterations=2)


def filled(mask: np.ndarray) -> np.ndarray:
    return ndimage.binary_fill_holes(ndimage.binary_closing(mask, iterations=4))


def cut_out(image: Image.Image, mask: np.ndarray) -> tuple[Image.Image, tuple[int, int, int, int]]:
    box = Image.fromarray(mask).getbbox()
    return image.crop(box), box


def damaged_copies(run: Run) -> Iterator[tuple[str, ScoreRow, Image.Image]]:
    """Outlines come from the pixels that the right edits changed, so no model of the judge's helps to make them."""
    folder = Path(run.manifest.methods[0].path)
    photos = {image_id: open_image(Path(photo.path)) for image_id, photo in run.manifest.benchmark.photos.items()}
    outputs = [open_image(folder / row.file).resize(photos[row.image_id].size) for row in run.rows]
    changes = [changed_pixels(photos[row.image_id], output) for row, output in zip(run.rows, outputs, strict=True)]
    outlines: dict[tuple[str, str], np.ndarray] = {}
    for kind in OUTLINING:
        for row, changed in zip(run.rows, changes, strict=True):
            if row.edit_type == kind:
                mask = ndimage.binary_opening(~changed, iterations=6) if kind == "background" else filled(changed)
                outlines.setdefault((row.class_name, row.image_id), mask)
    subjects = sorted({(row.class_name, row.image_id) for row in run.rows})
    random = np.random.default_rng(0)

    def pick(options: list[tuple[str, str]]) -> tuple[str, str]:
        return options[random.integers(len(options))]

    for row, output, changed in zip(run.rows, outputs, changes, strict=True):
        if same_class := [s for s in subjects if s[0] == row.class_name and s[1] != row.image_id]:
            yield "another-photo", row, photos[pick(same_class)[1]]
        mask = outlines.get((row.class_name, row.image_id))
        if mask is None:
            continue
        donor = pick([s for s in outlines if s[0] != row.class_name and s[1] != row.image_id])
        if row.edit_type != "background":
            kept = Image.fromarray(mask | filled(changed))
            yield "another-background", row, Image.composite(output, photos[donor[1]].resize(output.size), kept)
        if row.edit_type not in DISPLACING:
            other, _ = cut_out(photos[donor[1]], outlines[donor])
            own, box = cut_out(output, mask)
            copy = output.copy()
            copy.paste(other.resize(own.size), box, Image.fromarray(mask).crop(box))
            yield "another-subject", row, copy


def share_preserved(name: str, rows: list[ScoreRow]) -> list[str]:
    estimate = mean_interval([float(bool(row.preserved)) for row in rows], [row.image_id for row in rows])
    return [name, str(len(rows)), interval(estimate.as_json())]


def print_damage(folder: Path, runs: Path) -> None:
    right = score_set(folder, runs / "right", [folder / "methods/right"])
    for damage, row, image in damaged_copies(right):
        path = runs / "damaged" / damage / row.file
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save(path, quality=92)
    damaged = score_set(folder, runs / "damaged-run", [runs / "damaged" / name for name in DAMAGES])
    rows = [row for row in damaged.rows if row.status == "scored"]
    table = [share_preserved(name, [row for row in rows if row.method == name]) for name in DAMAGES]
    table = [share_preserved("right edits", right.rows), *table, share_preserved("all damaged copies", rows)]
    print_table(["Outputs", "n", "Counted as preserved"], table)


def print_rated(folder: Path, runs: Path) -> None:
    run = score_set(folder, runs / "dalle2", [folder / "methods/dalle2"])
    ratings = defaultdict(list)
    for line in read_table(folder / "ratings.csv", ("method", "edit_type", "image_id", "to", "consistency")):
        ratings[line["method"], line["edit_type"], line["image_id"], line["to"]].append(float(line["consistency"]))
    rated = [
        (row, np.mean(ratings[row.method, row.edit_type, row.image_id, row.to]))
        for row in run.rows
        if row.status == "scored"
    ]
    print_correlation(rated, photo_groups(run, folder), "consistency")


def print_modern(folder: Path, runs: Path) -> None:
    run, labels = score_set(folder, runs / "modern"), modern_labels(folder.parent)
    rated = [(row, float(labels[row.method, row.id]["q3"])) for row in run.rows if row.rest_kept is not None]
    print_correlation(rated, photo_groups(run, folder), "q3")


def print_correlation(rated: list[tuple[ScoreRow, float]], groups: dict[str, str], scale: str) -> None:
    rows, ratings = [row for row, _ in rated], np.array([rating for _, rating in rated])
    kept = [[k for k in (row.subject_kept, row.rest_kept) if k is not None] or [1.0] for row in rows]
    scores = {
        "Mean of subject and rest": np.array([np.mean(values) for values in kept]),
        "Rest alone": np.array([1.0 if row.rest_kept is None else row.rest_kept for row in rows]),
        "Whole-image DINO similarity": np.array([row.dino_similarity for row in rows]),
    }
    photo = np.array([groups[row.image_id] for row in rows])
    members = [np.flatnonzero(photo == name) for name in np.unique(photo)]
    random = np.random.default_rng(0)
    samples = [
        np.concatenate([members[i] for i in random.integers(len(members), size=len(members))]) for _ in range(1000)
    ]
    found = {
        name: np.array([stats.spearmanr(values[i], ratings[i]).statistic for i in (slice(None), *samples)])
        for name, values in scores.items()
    }
    found["Mean of subject and rest, less DINO"] = (
        found["Mean of subject and rest"] - found["Whole-image DINO similarity"]
    )
    table = [
        [name, interval(dict(zip(("score", "low", "high"), (v[0], *np.quantile(v[1:], [0.025, 0.975])), strict=True)))]
        for name, v in found.items()
    ]
    print_table([f"Measure ({len(ratings)} outputs)", f"Spearman's ρ with `{scale}`"], table)


if __name__ == "__main__":
    args = arguments(__doc__).parse_args()
    print_modern(args.calibration / "modern", args.runs)
    print_rated(args.calibration / "rated", args.runs)
    print_damage(args.calibration / "constructed", args.runs)
