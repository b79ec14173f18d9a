"""The report's folder: one page, its gallery, its tables and report.json."""

from collections.abc import Sequence
from importlib import metadata, resources
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from editval.pages import charts, exports, provenance, published, thumbnails
from editval.pages.automatic import automatic_tables, board_title, make_groups
from editval.pages.gallery import gallery_script, image_files
from editval.pages.human import Study, human_tables, join_studies
from editval.stats.boards import Board
from editval.store import atomic
from editval.support.errors import InputError
from editval.support.events import Progress
from editval.support.fingerprint import digest_bytes
from editval.support.redact import redact
from editval.support.textfiles import read_json
from editval.vocabulary.edit_types import PUBLISHED_TYPES

_FORMAT = {"format": "editval-report", "format_version": 1}
_EXPORTS = {"csv": exports.as_csv, "md": exports.as_markdown, "tex": exports.as_latex}
#: The tables that a report has only for some runs, and so may have to remove.
_OPTIONAL_TABLES = ("preservation", "clean-success", "settings", "human-all-types", "human-questions")
_HARMLESS = {".ds_store", "thumbs.db", "desktop.ini", ".git", ".nojekyll", "cname"}


def write_site(
    out: Path, boards: Sequence[Board], studies: Sequence[Study], title: str, image_size: int, progress: Progress
) -> Path:
    """An earlier report in `out` is replaced, and whatever else was put beside it stays."""
    studies = join_studies(studies)
    groups = make_groups(boards)
    automatic, human = automatic_tables(groups), human_tables(studies)
    _claim(out)
    pictures = thumbnails.write_thumbnails(out, image_files(boards), image_size, progress)
    files = {"gallery.js": gallery_script(boards, pictures), "citation.bib": published.BIBTEX, ".nojekyll": ""}
    for table in automatic + human:
        files |= {f"tables/{table.name}.{suffix}": export(table) for suffix, export in _EXPORTS.items()}
    judged = {name for board in boards for name in board.summary["judged_types"]}
    rated = {name for study in studies for name in study.summary["types"]}
    files["index.html"] = _render(
        title=title,
        boards=boards,
        studies=studies,
        automatic=automatic,
        human=human,
        # A list without any of the six would open on an empty table.
        automatic_shown=int(judged.isdisjoint(PUBLISHED_TYPES)),
        human_shown=int(bool(rated) and rated.isdisjoint(PUBLISHED_TYPES)),
        scatters=charts.scatters(groups),
        gaps=charts.gaps(groups),
        gallery_version=digest_bytes(files["gallery.js"].encode())[:12],
    )
    for name, text in files.items():
        atomic.write_bytes(out / name, text.encode(errors="replace"))
    summaries = [
        board.summary | redact({key: board.summary[key] for key in ("benchmark", "protocol")}) for board in boards
    ]
    atomic.write_json(out / "report.json", _FORMAT | {"automatic": summaries, "human": [s.summary for s in studies]})

    shown = {f"{picture.name}.jpg" for picture in pictures.values()}
    stale = [path for path in (out / thumbnails.FOLDER).glob(thumbnails.PATTERN) if path.name not in shown]
    optional = {f"tables/{name}.{suffix}" for name in _OPTIONAL_TABLES for suffix in _EXPORTS}
    for path in [*stale, *(out / name for name in optional - files.keys())]:
        path.unlink(missing_ok=True)
    return out / "index.html"


def _claim(out: Path) -> None:
    """Mark the folder as a report before anything else is written, so that an interrupted one can be finished."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; --out needs a new folder or an earlier report")
    marker = out / "report.json"
    if not out.exists() or all(p.name.lower() in _HARMLESS or p.match(".*.partial") for p in out.iterdir()):
        atomic.write_json(marker, _FORMAT)
        return
    try:
        earlier = read_json(marker, max_mib=1024)
    except InputError:
        earlier = None
    if not isinstance(earlier, dict) or earlier.get("format") != _FORMAT["format"]:
        raise InputError(f"{out} holds files and is not a report, so it is left alone; choose another --out")


def _render(**context: Any) -> str:
    environment = Environment(
        loader=PackageLoader("editval.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda share: f"{min(max(share, 0), 1) * 100:.1f}%"
    assets = resources.files("editval.pages") / "assets"
    return environment.get_template("index.html").render(
        **context,
        asset=lambda name: (assets / name).read_text(encoding="utf-8"),
        version=metadata.version("editval"),
        board_title=board_title,
        counts=charts.counts,
        provenance=provenance,
        published=published,
    )
