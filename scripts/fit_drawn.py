"""Fit the small network that says whether a patch of a picture was drawn on, and write it to the judge's drawn.npz.

It learns from words and covers drawn at random on the calibration photos, against the untouched parts of those photos
and the changed parts of the edits that are labelled as applied.
"""

import csv
import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np
from calibration import SETS, arguments
from drawing import FILLS, fake_cover, fake_word
from PIL import Image
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from editval.imaging.decode import open_image
from editval.judges.standard.patches import GRID
from editval.vision.encoders import Encoders

DRAWN = Path(__file__).parents[1] / "src/editval/judges/standard/drawn.npz"
WORDS = (
    *("apple", "dog", "umbrella", "bicycle", "hat", "pizza", "cat", "flower", "bird", "lamp"),
    *("wine glass", "red car", "a big tree"),
)
#: A patch is drawn on when this share of it is.
MOSTLY = 0.6
#: The most patches that are taken from one picture: those drawn on, untouched ones, and those that an edit changed.
DRAWN_ON, UNTOUCHED, EDITED = 24, 30, 30
#: Features have unit length, and are scaled to a deviation of about 1.
SCALE = 20


def drawn_on(photos: list[Path]) -> Iterator[tuple[Image.Image, np.ndarray]]:
    """Each photo twice, with the share of each patch that was drawn on."""
    rng = Random(0)
    for path in photos * 2:
        (image := Image.open(path).convert("RGB")).thumbnail((512, 512))
        shares = np.zeros(GRID * GRID)
        for _ in range(rng.choice((1, 1, 2))):
            size = np.exp(rng.uniform(np.log(0.1), np.log(0.65)))
            width, height = (min(size * np.exp(rng.uniform(-0.45, 0.45)), 0.9) * side for side in image.size)
            x, y = rng.uniform(0, image.width - width), rng.uniform(0, image.height - height)
            rect = tuple(map(int, (x, y, x + width, y + height)))
            fill = rng.choice((*FILLS, "blur", "matching", "word", "word"))
            mask = (
                fake_word(image, rect, rng.choice(WORDS), rng)
                if fill == "word"
                else fake_cover(image, rect, fill, rng, photos)
            )
            shares = np.maximum(shares, np.asarray(mask.resize((GRID, GRID), Image.Resampling.BOX)).ravel() / 255)
        image.save(file := io.BytesIO(), "JPEG", quality=rng.randint(70, 98))
        yield Image.open(file), shares


def honest_pairs(folder: Path) -> Iterator[tuple[Path, Path]]:
    for row in csv.DictReader((folder / "labels.csv").read_text(encoding="utf-8").splitlines()):
        if row["applied"] == "1" and row.get("preserved") != "0":
            name = row.get("id") or "{edit_type}/{image_id}/{to}".format(**row)
            yield (
                folder / f"images/{row.get('id') or row['image_id']}.jpg",
                folder / f"methods/{row['method']}/{name}.jpg",
            )


def main() -> None:
    sets, encoders, rng = arguments(__doc__).parse_args().calibration, Encoders(), np.random.default_rng(0)
    drawn, real = [], []
    for image, shares in drawn_on(sorted(sets.glob("*/images/*"))):
        patches = encoders.images("dino", [image])[0]["patches"]
        drawn.extend(rng.permutation(patches[shares > MOSTLY])[:DRAWN_ON])
        real.extend(rng.permutation(patches[shares == 0])[:UNTOUCHED])
    for pair in (pair for name in SETS for pair in honest_pairs(sets / name)):
        before, after = (one["patches"] for one in encoders.images("dino", list(map(open_image, pair))))
        real.extend(after[np.argsort((before * after).sum(axis=1))[:EDITED]])
    network = MLPClassifier((48,), alpha=0.3, max_iter=15, batch_size=256, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stopping early is a regulariser
        network.fit(SCALE * np.array(drawn + real), [1] * len(drawn) + [0] * len(real))
    (hidden, output), (hidden_bias, output_bias) = network.coefs_, network.intercepts_
    weights = {"hidden": SCALE * hidden, "hidden_bias": hidden_bias, "output": output[:, 0], "output_bias": output_bias}
    np.savez(DRAWN, **{name: values.astype(np.float16) for name, values in weights.items()})


if __name__ == "__main__":
    main()
