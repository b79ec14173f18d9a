"""The files that a crowd platform takes: batches of tasks, their images and a template."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from editval.model.records import Record
from editval.store import atomic
from editval.study.database import Rating
from editval.study.folder import IMAGES, Design, Task, blind_name, image_path
from editval.study.pictures import shown_picture
from editval.study.ratings import EARLY_CHECKS, counted_answers
from editval.support.errors import InputError

TEMPLATE_FILE = "template.html"

_HERE = Path(__file__).parents[1]
_MARK = "<!-- editval crowd template, format version 1 -->"
# Markup, a platform's own placeholders, what Mechanical Turk refused, and the start of a spreadsheet formula.
_UNSAFE = re.compile(r"""[&<>"'`$\\{}\x00-\x1f\U00010000-\U0010ffff]|^[=+@-]""")


class Exported(Record):
    out: str
    base_url: str
    batches: list[str]
    #: By batch, how many raters each of its tasks needs.
    assignments: dict[str, int]
    template: str
    images: int
    tasks: int
    raters_per_item: int | None


def as_page_text(text: str) -> str:
    """`text` with character references, since a platform pastes a cell into the page as it is."""
    return _UNSAFE.sub(lambda found: f"&#{ord(found[0])};", text.strip())


def crowd_template(design: Design) -> str:
    """A fragment with its style, script and pictures inside it. The platform supplies the form around it."""
    pages = Environment(
        loader=FileSystemLoader([_HERE / "templates", _HERE / "static"]), autoescape=True, undefined=StrictUndefined
    )
    pages.globals |= {"kind": design.kind, "places": design.places}
    pages.filters["as_page_text"] = as_page_text
    return f"{_MARK}\n{pages.get_template('crowd.html').render().strip()}\n"


def remaining_tasks(design: Design, ratings: Sequence[Rating]) -> dict[int, list[Task]]:
    """The items that still need raters, by how many, with the study's share of checks among each lot."""
    given = counted_answers(design, ratings)
    lots: dict[int, list[Task]] = defaultdict(list)
    for item in design.shown_items:
        if (lacking := (design.raters_per_item or 1) - len(given[item.id])) > 0:
            lots[lacking].append(item)
    share = len(design.checks) / len(design.shown_items)
    for lacking, tasks in lots.items():
        tasks += design.checks_of(lacking)[: max(round(share * len(tasks)), EARLY_CHECKS)]
    return {lacking: sorted(lots[lacking], key=lambda task: task.id) for lacking in sorted(lots, reverse=True)}


def export_study(
    folder: Path, design: Design, lots: Mapping[int, Sequence[Task]], out: Path, base_url: str, batch_size: int
) -> Exported:
    """`lots` has the tasks by the raters that each needs, since a platform sets that number for a whole batch.

    Nothing written here names a method or marks a check, so the whole of `out` may be published.
    """
    _check_out(out)
    parts = [(n, own[at : at + batch_size]) for n, own in lots.items() for at in range(0, len(own), batch_size)]
    batches = {out / f"batch-{number:03d}.csv": part for number, part in enumerate(parts, start=1)}
    for path in batches:
        if path.exists() and not _is_batch(path):
            raise InputError(f"{path} is not a batch of tasks, so it is left alone; move it, or choose another --out")
    atomic.write_text(out / TEMPLATE_FILE, crowd_template(design))
    names = {
        name: (task, place) for _, tasks in parts for task in tasks for place, name in _names(design, task).items()
    }
    # In a pairwise study one output is in several tasks, so each copy gets a mark of its own.
    for name, (task, place) in sorted(names.items(), key=lambda entry: entry[0]):
        atomic.write_bytes(
            image_path(out, name), shown_picture(folder, design.kind, task, place, name if design.questions else "")
        )
    for path, (_, tasks) in batches.items():
        atomic.write_text(path, _batch_text(design, tasks, base_url))
    for earlier in set(out.glob("batch-[0-9][0-9][0-9].csv")).difference(batches):
        if _is_batch(earlier):
            earlier.unlink()
    return Exported(
        out=str(out),
        base_url=base_url,
        batches=list(map(str, batches)),
        assignments={str(path): raters for path, (raters, _) in batches.items()},
        template=str(out / TEMPLATE_FILE),
        images=len(names),
        tasks=sum(map(len, lots.values())),
        raters_per_item=design.raters_per_item,
    )


def _names(design: Design, task: Task) -> dict[str, str]:
    """Outputs are named after their task, the first by its id, which is how a row of results is traced to it."""
    first, *others = design.kind.outputs
    return task.pictures | {first: task.id} | {place: blind_name(task.id, place) for place in others}


def _batch_text(design: Design, tasks: Sequence[Task], base_url: str) -> str:
    text, places = io.StringIO(), design.places
    words = {"prompt": "prompt"} | ({"class_name": "subject"} if design.kind.has_subjects else {})
    writer = csv.writer(text)
    writer.writerow([*(f"url_{place}" for place in places), *words])
    for task in tasks:
        names = _names(design, task)
        addresses = [f"{base_url}/{IMAGES}/{names[place]}.png" if place in names else "" for place in places]
        writer.writerow([*addresses, *(as_page_text(getattr(task, field)) for field in words.values())])
    return text.getvalue()


def _is_batch(path: Path) -> bool:
    """And not, say, results that were saved under a batch's name."""
    with path.open("rb") as file:
        return bool(re.fullmatch(rb"(url_\w+,)+prompt(,class_name)?\r\n", file.readline(1000)))


def _check_out(out: Path) -> None:
    if not out.exists():
        return
    if out.is_dir():
        names = [path.name for path in out.iterdir() if not path.name.startswith(".")]
        template = out / TEMPLATE_FILE
        if not names or (template.is_file() and template.read_bytes().startswith(_MARK.encode())):
            return
    raise InputError(f"{out} is not an empty folder or an earlier export, so it is left alone; choose another --out")
