"""The files that a crowd platform takes: batches of tasks, their images and a template."""

import csv
import io
import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from editval.model.human import QUESTIONS
from editval.store import atomic
from editval.study.folder import IMAGES, Design, image_path
from editval.support.errors import InputError

COLUMNS = ("url_org", "url_edit", "prompt", "class_name")
TEMPLATE_FILE = "template.html"

_HERE = Path(__file__).parents[1]
_MARK = "<!-- editval crowd template, format version 1 -->"
# Markup, a platform's own placeholders, what Mechanical Turk refused, and the start of a spreadsheet formula.
_UNSAFE = re.compile(r"""[&<>"'`$\\{}\x00-\x1f\U00010000-\U0010ffff]|^[=+@-]""")


def as_page_text(text: str) -> str:
    """`text` with character references, since a platform pastes a cell into the page as it is."""
    return _UNSAFE.sub(lambda found: f"&#{ord(found[0])};", text.strip())


def crowd_template() -> str:
    """A fragment with its style, script and pictures inside it. The platform supplies the form around it."""
    pages = Environment(
        loader=FileSystemLoader([_HERE / "templates", _HERE / "static"]), autoescape=True, undefined=StrictUndefined
    )
    pages.globals["questions"] = QUESTIONS
    return f"{_MARK}\n{pages.get_template('crowd.html').render().strip()}\n"


def export_study(folder: Path, design: Design, out: Path, base_url: str, batch_size: int) -> dict[str, Any]:
    """Nothing written here names a method or marks a check, so the whole of `out` may be published."""
    _check_out(out)
    atomic.write_text(out / TEMPLATE_FILE, crowd_template())
    names = design.image_names
    for name in names:
        atomic.write_bytes(image_path(out, name), image_path(folder, name).read_bytes())
    tasks = design.tasks
    batches: list[Path] = []
    for start in range(0, len(tasks), batch_size):
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(COLUMNS)
        for task in tasks[start : start + batch_size]:
            addresses = [f"{base_url}/{IMAGES}/{name}.png" for name in (task.source, task.id)]
            writer.writerow([*addresses, as_page_text(task.prompt), as_page_text(task.subject)])
        batches.append(out / f"batch-{len(batches) + 1:03d}.csv")
        atomic.write_text(batches[-1], text.getvalue())
    for earlier in set(out.glob("batch-[0-9][0-9][0-9].csv")).difference(batches):
        with earlier.open("rb") as file:
            is_batch = file.read(len(COLUMNS[0])) == COLUMNS[0].encode()  # and not results saved under its name
        if is_batch:
            earlier.unlink()
    return {
        "out": str(out),
        "base_url": base_url,
        "batches": [str(path) for path in batches],
        "template": str(out / TEMPLATE_FILE),
        "images": len(names),
        "tasks": len(tasks),
        "raters_per_item": design.raters_per_item,
    }


def _check_out(out: Path) -> None:
    if not out.exists():
        return
    if out.is_dir():
        names = [path.name for path in out.iterdir() if not path.name.startswith(".")]
        template = out / TEMPLATE_FILE
        if not names or (template.is_file() and template.read_bytes().startswith(_MARK.encode())):
            return
    raise InputError(f"{out} is not an empty folder or an earlier export, so it is left alone; choose another --out")
