"""The docs' own files and commands, run as they are written."""

import json
import re
import shlex
from pathlib import Path

from published_samples import save
from tiny_benchmark import picture
from typer.testing import CliRunner

from editval.cli import app

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def run(command):
    done = CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)
    assert done.exit_code == 0, done.output


def test_a_two_column_csv_goes_to_a_report_and_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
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
