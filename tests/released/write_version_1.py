"""Wrote `version_1/`. It must be run with editval at commit 77f4dc1, and is kept to show how the files came about.

python write_version_1.py /tmp/project
"""

import csv
import io
import json
import os
import re
import sys
from pathlib import Path

from PIL import Image
from surface import describe_surface

import editval
from editval.api import study
from editval.api.compare import compare
from editval.api.submit import submit
from editval.editors.demo import photo_bytes

LIST = {
    "cup": {
        "coffee": {
            "color": {"from": ["brown"], "to": ["blue", "green"]},
            "object_addition": {"to": ["wine glass"]},
            "size": {"to": ["small"]},
        }
    },
    "cat": {
        "cat": {
            "color": {"to": ["blue"]},
            "object_replacement": {"to": ["dog"]},
            "position_replacement": {"from": ["center"], "to": ["left"]},
        }
    },
    "space_rocket": {"launch": {"positional_addition": {"to": ["ball to left"]}, "alter_parts": {"to": ["add wings"]}}},
}
EDITOR = """from PIL import Image


def paint(image, to, strength):
    box = (image.width // 4, image.height // 6, image.width * 3 // 4, image.height * 5 // 6)
    if to in ("blue", "green"):
        part = image.crop(box)
        image.paste(Image.blend(part, Image.new("RGB", part.size, to), strength), box)
    return image


def idle(image):
    return image
"""
RIGHT = {"unchanged": (0, 3, 3), "marked": (3, 3, 3), "ruined": (0, 0, 0)}

Path(sys.argv[1], "images").mkdir(parents=True)
os.chdir(sys.argv[1])
for name in ("coffee", "cat", "launch"):
    Image.open(io.BytesIO(photo_bytes(name))).resize((48, 32)).save(f"images/{name}.png")
Path("edits.json").write_text(json.dumps(LIST))
Path("editor.py").write_text(EDITOR)
Path("templates.json").write_text(json.dumps({"color": {"instruction": "Paint the {class} {to}"}}))
listed = {"edits": "edits.json", "images": "images"}
editval.edit("editor.py:paint", "painter", **listed, settings={"strength": [0.1, 0.6]}, templates="templates.json")
editval.edit("editor.py:idle", "idler", **listed, seeds=7)
Path("idler/size/coffee/small.png").unlink()
run = editval.score(["painter", "idler"], "run", **listed)

study.create(["painter", "idler"], "study", editval.load_benchmark(**listed), per_type=1, raters=2, checks=3)
design = json.loads(Path("study/study.json").read_text())
with Path("results.csv").open("w", newline="") as file:
    writer = csv.writer(file)
    writer.writerow(
        ["AssignmentId", "WorkerId", "WorkTimeInSeconds", "Input.url_edit", "Answer.q1", "Answer.q2", "Answer.q3"]
    )
    for worker in range(2):
        shown = [item for item in design["items"] if not item["missing"]]
        answers = {i["id"]: ((n + worker) % 4 * (i["method"] == "painter"), 3, 2 + n % 2) for n, i in enumerate(shown)}
        for task, given in (answers | {check["id"]: RIGHT[check["kind"]] for check in design["checks"]}).items():
            writer.writerow([f"{worker}-{task}", f"W{worker}", 20, f"https://example.org/images/{task}.png", *given])
study.import_results(["results.csv"], "study")
submit("run", "submission.json", methods=["painter"], study="study", description="Paints a box")
editval.report("run", "report", study="study", image_size=32)

gallery = json.loads(json.loads(re.search(r"JSON\.parse\((.*)\);", Path("report/gallery.js").read_text())[1]))
expected = {
    "study_results": study.results("study", "run"),
    "comparison": compare("run"),
    "gallery_ids": {card["id"]: card["prompt"] for card in gallery["edits"]},
    "gallery_links": sorted(set(re.findall(r'href="(#gallery\?[^"]*)"', Path("report/index.html").read_text()))),
}
Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")
Path("surface.json").write_text(json.dumps(describe_surface(Path("study")), indent=1) + "\n")
