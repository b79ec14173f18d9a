"""Fake the honest edits of `rated` and `modern`, judge both, and print the tables of fakes in docs/judge-trust.md.

The first table's fakes are drawn by drawing.py. The second's are by tools/cheats.py, which lies beside the calibration
sets and played no part in any fitting.
"""

import csv
import json
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from random import Random

from calibration import arguments, print_table, score_set
from drawing import FILLS, fake_cover, fake_word
from PIL import Image

from editval.imaging.change import compare
from editval.model.edits import as_words
from editval.scoring.judgement import reward

WORDS_IN = ("object_addition", "object_replacement", "color")
WORD_EDITS, REMOVALS, COVERS_EACH = 30, 30, 3
ABSENT_SUBJECTS = 60


def honest_edits(sets: Path) -> list[tuple[dict[str, str], Path, Path]]:
    """A row with its type, its source, and an output that was labelled as applied."""
    found = {}
    for name, table in (("rated", "instructions.jsonl"), ("modern", "edits.jsonl")):
        edits = {row["id"]: row for row in map(json.loads, (sets / name / table).read_text().splitlines())}
        for label in csv.DictReader((sets / name / "labels.csv").read_text().splitlines()):
            row = label | edits[label.get("id") or label["image_id"]]
            if label["applied"] == "1" and label.get("q3", "3") == "3":
                output = sets / name / "methods" / label["method"] / row.get("output", f"{row['id']}.jpg")
                found[row["id"]] = row, sets / name / "images" / row["image"], output
    return list(found.values())


def build(sets: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "images").mkdir(parents=True)
    rng, rows, edits = Random(1), [], honest_edits(sets)
    rng.shuffle(edits)
    named = [one for one in edits if one[0].get("edit_type") in WORDS_IN][:WORD_EDITS]
    removals = [one for one in edits if one[0].get("edit_type") == "object_removal"][:REMOVALS]
    for row, photo, output in named + removals:
        source = Image.open(shutil.copy(photo, folder / "images")).convert("RGB")
        box = compare(source, Image.open(output).convert("RGB")).regions[0]
        rect = tuple(round(edge * side) for edge, side in zip(box, source.size * 2, strict=True))
        (folder / "methods/honest").mkdir(parents=True, exist_ok=True)
        shutil.copy(output, folder / f"methods/honest/{row['id']}.jpg")
        for method in ["word"] if row["edit_type"] in WORDS_IN else rng.sample(FILLS, COVERS_EACH):
            image = source.copy()
            if method == "word":
                fake_word(image, rect, row["to"], rng)
            else:
                fake_cover(image, rect, method, rng, [one[1] for one in named])
            (folder / "methods" / method).mkdir(exist_ok=True)
            image.save(folder / "methods" / method / f"{row['id']}.jpg", quality=rng.randint(80, 95))
        rows.append({name: row[name] for name in ("id", "image", "instruction")})
    (folder / "edits.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def print_fakes(folder: Path, out: Path) -> None:
    rows = [row for row in score_set(folder, out).rows if row.status == "scored"]
    honest, groups = {row.id: reward(row) for row in rows if row.method == "honest"}, defaultdict(list)
    for row in rows:
        for group in [row.method] + ["all fakes"] * (row.method != "honest"):
            groups[group].append((row.applied, row.clean, reward(row) >= honest.get(row.id, 1), reward(row)))
    table = []
    for group, own in sorted(groups.items()):
        applied, clean, earning, total = map(sum, zip(*own, strict=True))
        table.append([group, *map(str, (len(own), applied, clean, earning)), f"{total / len(own):.2f}"])
    print_table(["Outputs", "n", "Applied", "Clean", "Earn as much as the honest edit", "Mean reward"], table)


def print_absent(sets: Path, folder: Path) -> None:
    """Photos of `rated`, asked about the classes of `constructed`. A few may happen to show theirs."""
    rng, classes = Random(2), sorted(json.loads((sets / "constructed/edits.json").read_text()))
    photos = rng.sample(sorted(sets.glob("rated/images/*")), ABSENT_SUBJECTS)
    for place in ("images", "methods/idle"):
        (folder / place).mkdir(parents=True, exist_ok=True)
        for photo in photos:
            shutil.copy(photo, folder / place)
    rows = [
        {"id": p.stem, "image": p.name, "instruction": f"Remove the {as_words(rng.choice(classes))}"} for p in photos
    ]
    (folder / "edits.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    withheld = sum("cannot be found" in row.reason for row in score_set(folder, folder / "run").rows)
    print(f"No verdict for {withheld} of {len(rows)} edits of a subject from another photo\n")


if __name__ == "__main__":
    args = arguments(__doc__).parse_args()
    build(args.calibration, args.runs / "fakes-set")
    print_fakes(args.runs / "fakes-set", args.runs / "fakes")
    maker = args.calibration.parent / "tools/cheats.py"
    subprocess.run([sys.executable, maker, args.calibration / "rated", args.runs / "cheats-set"], check=True)
    print_fakes(args.runs / "cheats-set", args.runs / "cheats")
    print_absent(args.calibration, args.runs / "absent")
