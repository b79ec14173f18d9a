"""Time the gallery of 646 made-up edits by 10 methods in Chromium. It fails above 2 seconds."""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import skimage.data
from PIL import Image, ImageDraw
from playwright.sync_api import sync_playwright

import editval
from editval.model.edits import Edit
from editval.model.records import MarkedBox
from editval.support.fingerprint import digest_file
from editval.vocabulary.edit_types import EDIT_TYPES
from editval.vocabulary.prompts import worded

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from made_up_runs import manifest_for, random_rows, save_run

_PICTURES_IN_VIEW = """() => {
    const inView = [...document.images].filter((image) => image.getBoundingClientRect().top < innerHeight);
    return inView.length && inView.every((image) => image.complete && image.naturalWidth) && performance.now();
}"""


def made_up_edits(count: int) -> list[Edit]:
    """Seven edits a photo, like the official list."""
    return [
        worded(Edit(f"class {i // 7 % 19}", EDIT_TYPES[i // 3 % 13], str(i // 7), f"target {i}")) for i in range(count)
    ]


def _run_with_photos(folder: Path) -> Path:
    """Every output is another 512-pixel picture, so that the browser's cache saves nothing."""
    edits = made_up_edits(646)
    rows = [row for number in range(10) for row in random_rows(f"method-{number}", edits, 0.2 + number / 15)]
    manifest = manifest_for(rows, edits)
    photo = Image.fromarray(skimage.data.astronaut())

    def draw(name: str) -> str:
        image = photo.copy()
        ImageDraw.Draw(image).text((8, 8), name)
        image.save(folder / name, quality=90)
        return digest_file(folder / name)

    for image_id, source in manifest.benchmark.photos.items():
        source.path, source.sha256 = str(folder / f"photo-{image_id}.jpg"), draw(f"photo-{image_id}.jpg")
    for method in manifest.methods:
        method.path = str(folder)
    for number, row in enumerate(rows):
        row.file, row.sha256 = f"{number}.jpg", draw(f"{number}.jpg")
        row.reason = f"a new {row.to} is found beside the {row.class_name} (0.43, against 0.02 in the source)"
        row.boxes = [MarkedBox(image=side, label=row.to, box=(0.1, 0.2, 0.6, 0.7)) for side in ("source", "edited")]
    return save_run(folder / "run", rows, manifest)


def time_gallery() -> bool:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        run, site = _run_with_photos(Path(scratch)), Path(scratch, "site")
        for label in ("first", "again"):
            started = time.perf_counter()
            index = editval.report(run, site)
            print(f"writing the report, {label}: {time.perf_counter() - started:.1f} s")
        print(f"size: {sum(path.stat().st_size for path in site.rglob('*')) / 1e6:.0f} MB")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        medians = []
        for address in ("#gallery", "#gallery?order=uncertain"):
            seconds = []
            for _ in range(5):
                page = browser.new_page(viewport={"width": 1280, "height": 900})
                page.goto(index.as_uri() + address, wait_until="commit")
                seconds.append(page.wait_for_function(_PICTURES_IN_VIEW).json_value() / 1000)
                page.close()
            medians.append(statistics.median(seconds))
            print(
                f"{address} with the pictures in view loaded: median {medians[-1]:.2f} s, slowest {max(seconds):.2f} s"
            )
        browser.close()
    return max(medians) <= 2


if __name__ == "__main__":
    sys.exit(0 if time_gallery() else "The target is missed.")
