"""The files that a crowd platform takes: batches of tasks, their images and a template."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from editval.model.human import QUESTIONS
from editval.store import atomic
from editval.study.database import Rating
from editval.study.folder import IMAGES, Design, Task, image_path
from editval.study.quality import EARLY_CHECKS, assess_raters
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


def remaining_tasks(design: Design, ratings: Sequence[Rating]) -> dict[int, list[Task]]:
    """The items that still need raters, by how many, with the study's share of checks among each lot."""
    counted = {rater.id for rater in assess_raters(design, ratings) if rater.counted}
    given = Counter(rating.item for rating in ratings if rating.rater in counted)
    lots: dict[int, list[Task]] = defaultdict(list)
    for item in design.shown_items:
        if (lacking := (design.raters_per_item or 1) - given[item.id]) > 0:
            lots[lacking].append(item)
    share = len(design.checks) / len(design.shown_items)
    checks = cycle(design.checks)
    for tasks in lots.values():
        count = min(max(round(share * len(tasks)), EARLY_CHECKS), len(design.checks))
        tasks += islice(checks, count)
    return {lacking: sorted(lots[lacking], key=lambda task: task.id) for lacking in sorted(lots, reverse=True)}


def export_study(
    folder: Path, lots: Mapping[int, Sequence[Task]], out: Path, base_url: str, batch_size: int
) -> dict[str, Any]:
    """`lots` has the tasks by the raters that each needs, since a platform sets that number for a whole batch.

    Nothing written here names a method or marks a check, so the whole of `out` may be published.
    """
    _check_out(out)
    parts = [(n, own[at : at + batch_size]) for n, own in lots.items() for at in range(0, len(own), batch_size)]
    batches = {out / f"batch-{number:03d}.csv": part for number, part in enumerate(parts, start=1)}
    for path in batches:
        if path.exists() and not _is_batch(path):
            raise InputError(f"{path} is not a batch of tasks, so it is left alone; move it, or choose another --out")
    atomic.write_text(out / TEMPLATE_FILE, crowd_template())
    names = sorted({name for _, tasks in parts for task in tasks for name in (task.source, task.id) if name})
    for name in names:
        atomic.write_bytes(image_path(out, name), image_path(folder, name).read_bytes())
    for path, (_, tasks) in batches.items():
        atomic.write_text(path, _batch_text(tasks, base_url))
    for earlier in set(out.glob("batch-[0-9][0-9][0-9].csv")).difference(batches):
        if _is_batch(earlier):
            earlier.unlink()
    return {
        "out": str(out),
        "base_url": base_url,
        "batches": [str(path) for path in batches],
        "assignments": {str(path): raters for path, (raters, _) in batches.items()},
        "template": str(out / TEMPLATE_FILE),
        "images": len(names),
        "tasks": sum(map(len, lots.values())),
    }


def _batch_text(tasks: Sequence[Task], base_url: str) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for task in tasks:
        addresses = [f"{base_url}/{IMAGES}/{name}.png" for name in (task.source, task.id)]
        writer.writerow([*addresses, as_page_text(task.prompt), as_page_text(task.subject)])
    return text.getvalue()


def _is_batch(path: Path) -> bool:
    """And not, say, results that were saved under a batch's name."""
    header = _batch_text((), "").encode()
    with path.open("rb") as file:
        return file.read(len(header)) == header


def _check_out(out: Path) -> None:
    if not out.exists():
        return
    if out.is_dir():
        names = [path.name for path in out.iterdir() if not path.name.startswith(".")]
        template = out / TEMPLATE_FILE
        if not names or (template.is_file() and template.read_bytes().startswith(_MARK.encode())):
            return
    raise InputError(f"{out} is not an empty folder or an earlier export, so it is left alone; choose another --out")
