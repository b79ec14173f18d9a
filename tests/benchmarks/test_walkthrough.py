"""The docs' own files and commands, run as they are written."""

import json
import re
import shlex
from pathlib import Path, PurePosixPath

import published_samples as samples
import pytest
from chat_server import ok
from loopback import serving
from PIL import Image, ImageEnhance
from published_samples import save
from tiny_benchmark import picture
from typer.testing import CliRunner

from editval import load_benchmark
from editval.cli import app
from editval.support.csvfile import read_table

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def run(command):
    done = CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)
    assert done.exit_code == 0, done.output


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_two_column_csv_goes_to_a_report_and_a_study(tmp_path):
    texts = [*blocks("tables.md", "csv"), *blocks("tables.md", "python")]
    save(tmp_path, dict(zip(("edits.csv", "my_editor.py", "my_judge.py"), map(str.encode, texts), strict=True)))
    save(tmp_path, {f"{name}.jpg": picture(n, "JPEG") for n, name in enumerate(("kitchen", "garden", "street"))})
    for command in "".join(blocks("tables.md", "sh")).splitlines():
        run(command)
    rows = map(json.loads, Path("runs/first/scores.jsonl").read_text().splitlines())
    assert {row["file"]: row["applied"] for row in rows} == {
        "kitchen.png": True,
        "garden.png": True,
        "street.png": False,
    }
    assert "0.67" in Path("report/index.html").read_text(encoding="utf-8")
    assert any(Path("study").iterdir())


def follow(name, files, scoring, *, reply="", lost=None):
    """Run one benchmark's commands on local `files`, with a judge that always gives `reply`, and one output `lost`."""
    Path("my_editor.py").write_text(blocks("tables.md", "python")[0])
    (block,) = (block for block in blocks("published-benchmarks.md", "sh") if f"--benchmark {name}" in block)
    with serving(lambda request: ok(reply)) as server:
        without_models = re.sub(r"https://\S+", server.url, block).replace(",clip_i,dino,clip_t", "")
        edit, inspect, score, report = without_models.replace("\\\n", "").splitlines()
        run(f"{edit} {files}")
        if lost:
            Path(name, "ours", lost).unlink()
        for command in (f"{inspect} {files}", f"{score} {files} {scoring}", report):
            run(command)
    assert Path(f"report-{name}/index.html").is_file()
    return json.loads(Path(f"runs/{name}/summary.json").read_text(encoding="utf-8"))["methods"]["ours"]


def test_gedit_goes_to_a_report(tmp_path):
    samples.data_set(samples.gedit_rows()).save_to_disk("saved")
    Path("rubric.json").write_text('{"sc": "Is it done: <instruction>?", "pq": "Is it natural?"}')
    reply, lost = '{"score": [8, 9], "reasoning": "fine"}', "fullset/ps_human/en/08f3.png"
    overall = follow("gedit", "--edits saved", "--rubric rubric.json", reply=reply, lost=lost)["metrics"]["overall"]
    # The lost output gets 0. It is half of its category, and all of that category's intersection.
    assert overall["average"]["score"] == pytest.approx((10 * 8 + 4) / 11)
    assert overall["averages"]["intersection"]["score"] == pytest.approx(10 * 8 / 11)
    run("editval edit my_editor.py:edit --benchmark gedit-cn --edits saved --out gedit/ours")
    assert len(list(tmp_path.glob("gedit/ours/fullset/*/*/*_SRCIMG.png"))) == 44


def test_all_of_gedit_s_keys_load_and_the_repeated_ones_go_to_a_report_and_a_study(shared):
    keys = [(row["key"], row["task_type"]) for row in read_table(shared / "benchmarks/gedit_keys.csv", ["key"])]
    samples.data_set(samples.real_gedit_rows(keys)).to_parquet("all.parquet")
    for name, language in {"gedit": "en", "gedit-cn": "cn"}.items():
        read = load_benchmark("all.parquet", benchmark=name)
        assert read.name == f"GEdit-Bench-{language.upper()}"
        assert {key for key, _ in keys} < {edit.id for edit in read.edits}
        paths = [PurePosixPath("fullset", category, language, f"{key}.png") for key, category in keys]
        assert [read.output_path(edit) for edit in read.edits] == paths
        assert [read.layout.match(path).edits for path in paths] == [(edit,) for edit in read.edits]
    Path("mine.py").write_text("\n".join(blocks("tables.md", "python")))
    listed = "--benchmark gedit-cn --edits all.parquet --types subject-remove,subject-replace"
    for command in (
        f"edit mine.py:edit --out ours {listed}",
        f"inspect ours {listed}",
        f"score ours --judge mine.py:judge --out run {listed}",
        "report run --out report",
        f"study create ours --study study --all {listed}",
    ):
        run(f"editval {command}")
    rows = map(json.loads, Path("run/scores.jsonl").read_text().splitlines())
    assert {row["file"]: row["instruction"] for row in rows if row["status"] == "scored"} == {
        str(path): f"请做 {number}" for number, path in enumerate(paths) if "subject-re" in path.parts[1]
    }


def test_imgedit_goes_to_a_report(tmp_path):
    save(tmp_path, {"Benchmark.tar": samples.tar_of(samples.IMGEDIT_FILES), "rubric.txt": b"Grade: <edit_prompt>"})
    reply = "Brief reasoning: fine\nDone: 5\nNatural: 4\nKept: 4"
    summary = follow("imgedit", "--edits Benchmark.tar", "--rubric rubric.txt", reply=reply)
    assert summary["metrics"]["imgedit"]["average"]["score"] == pytest.approx(4.33)


def test_magicbrush_goes_to_a_report(tmp_path):
    samples.magicbrush_folder(tmp_path / "test")
    Path("yes.py").write_text("def judge(source, edited, instruction):\n    return True\n")
    summary = follow("magicbrush", "--edits test", "--judge yes.py:judge", lost="30/30_1.png")
    assert (summary["average"]["score"], summary["average"]["photos"]) == (3 / 4, 2)
    assert summary["metrics"].keys() == {"l1", "l2", "l1_outside", "l2_outside"}
    run("editval edit my_editor.py:edit --benchmark magicbrush-iter --edits test --out magicbrush/ours")
    folder = Path("magicbrush/ours")
    assert {path.name: sorted(file.stem for file in path.iterdir()) for path in folder.iterdir() if path.is_dir()} == {
        "30": ["30_1"],
        "139": ["139_1", "139_inde_2", "139_inde_3", "139_iter_2", "139_iter_3"],
    }
    brighter = ImageEnhance.Brightness(Image.open(folder / "139/139_iter_2.png")).enhance(1.5)
    assert Image.open(folder / "139/139_iter_3.png").tobytes() == brighter.tobytes()
