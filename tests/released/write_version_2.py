"""Wrote `version_2/`. It must be run with editval at commit d1fba11, and is kept to show how the files came about.

PYTHONPATH=tests python tests/released/write_version_2.py /tmp/project
"""

import csv
import io
import json
import os
import re
import sys
from pathlib import Path

from chat_server import PQ_TEXT, SC_TEXT, ok
from loopback import serving
from PIL import Image
from surface import attributes, describe_surface

import editval
from editval.api import study
from editval.api.submit import submit
from editval.editors.demo import photo_bytes

TABLE = """id,image,instruction,category,mask,reference,source_caption,target_caption,difficulty
cup blue,coffee.png,Make the cup blue,colour,mask.png,cat.png,a cup,a blue cup,easy
cup green,coffee.png,Make the cup green,colour,mask.png,,a cup,a green cup,easy
cat blue,cat.png,Make the cat blue,colour,,launch.png,a cat,a blue cat,hard
no cat,cat.png,Remove the cat,objects,mask.png,,a cat,a wall,hard
dog,cat.png,Replace the cat with a dog,objects,,,a cat,a dog,easy
ball,launch.png,Add a ball,objects,,,a rocket,a rocket and a ball,easy
sketch,launch.png,Turn it into a pencil sketch,style,,,a rocket,a sketch,hard
改,coffee.png,把杯子变成红色,style,,,a cup,a red cup,hard
"""
EDITOR = """from PIL import Image


def paint(image, instruction, strength):
    box = (image.width // 4, image.height // 6, image.width * 3 // 4, image.height * 5 // 6)
    part = image.crop(box)
    colour = "green" if "green" in instruction else "blue"
    image.paste(Image.blend(part, Image.new("RGB", part.size, colour), strength), box)
    return image


def idle(image, seed):
    return image


def judge(source, edited, instruction):
    return min(sum(abs(a - b) for a, b in zip(source.tobytes(), edited.tobytes())) / 40000, 1)
"""
RIGHT = {"unchanged": (0, 3, 3), "marked": (3, 3, 3), "ruined": (0, 0, 0)}

Path(sys.argv[1], "images").mkdir(parents=True)
os.chdir(sys.argv[1])
for name in ("coffee", "cat", "launch"):
    Image.open(io.BytesIO(photo_bytes(name))).resize((48, 32)).save(f"images/{name}.png")
mask = Image.new("L", (48, 32))
mask.paste(255, (12, 5, 30, 26))
mask.save("images/mask.png")
Path("edits.csv").write_text(TABLE)
Path("editor.py").write_text(EDITOR)
Path("rubric.json").write_text(json.dumps({"sc": SC_TEXT, "pq": PQ_TEXT}))
listed, both = {"edits": "edits.csv", "images": "images"}, ["painter", "idler"]
edited = editval.edit("editor.py:paint", "painter", **listed, settings={"strength": [0.1, 0.6]})
editval.edit("editor.py:idle", "idler", **listed, seeds=[3, 4])
next(Path("idler").rglob("ball*.png")).unlink()
run = editval.score(both, "run", **listed, metrics="psnr,l1")
editval.score(both, "own", **listed, judge="editor.py:judge")
with serving(lambda sent: ok(json.dumps({"score": [len(sent.body) % 11, 8], "reasoning": "So."}))) as server:
    hosted = {"judge_url": server.url, "judge_model": "judge", "protocol": "viescore", "rubric": "rubric.json"}
    editval.score(both, "graded", **listed, **hosted)

study.create_from_run("run", "study", per_type=2, raters=2, checks=3)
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
    "comparisons": {name: editval.compare(name) for name in ("run", "own", "graded")},
    "gallery_ids": sorted(card["id"] for card in gallery["edits"]),
    "columns": list(run.to_pandas().columns),
}
benchmark = editval.load_benchmark(**listed)
returned = attributes(
    benchmark=benchmark,
    edit=benchmark.edits[0],
    edited=edited,
    run=run,
    judgement=editval.Scorer(judge="editor.py:judge")("images/cat.png", "images/cat.png", "Add a hat"),
    figure=editval.figure("run", "figure.png", chart=True),
)
Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")
Path("surface.json").write_text(json.dumps(describe_surface(Path("study")) | {"returned": returned}, indent=1) + "\n")
