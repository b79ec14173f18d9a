"""The report's folder: one page, its gallery, its tables and report.json."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib import metadata, resources
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from editval.pages import charts, exports, latex, provenance, published, thumbnails
from editval.pages.automatic import automatic_leaderboard
from editval.pages.gallery import gallery_script
from editval.pages.groups import Quote, judged_by, make_families, title_of
from editval.pages.human import NOT_REGROUPED, HumanBoard, human_tables
from editval.pages.paper import paper_table
from editval.pages.paper_part import Layout
from editval.pages.paragraph import methods_paragraph
from editval.pages.pictures import Pictures
from editval.pages.table import Table, first_shown
from editval.stats.boards import Board
from editval.stats.notes import percent
from editval.stats.studies import Study
from editval.store import atomic
from editval.store.guards import check_ownership, sole_writer
from editval.support.events import Progress
from editval.support.fingerprint import digest_bytes
from editval.support.names import counted, plural
from editval.support.redact import redact, redact_text

_FORMAT = {"format": "editval-report", "format_version": 1}
_EXPORTS = {"csv": exports.as_csv, "md": exports.as_markdown, "tex": latex.as_latex}
#: Programs read the table of every category under the first name. Only the official list shows it under that name.
_ALIASES = {"automatic-all-types": "automatic", "human-all-types": "human"}
#: What a report may hold whose report.json does not list its tables.
_UNLISTED_TABLES = ("preservation", "clean-success", "settings", "human", "human-all-types", "human-questions")
_HARMLESS = {".git", ".nojekyll", "cname"}


class Options(NamedTuple):
    title: str
    image_size: int
    quotes: Sequence[Quote]
    #: That of the table for a paper.
    layout: Layout
    #: Whether another column of the list has taken the place of the runs' categories.
    regrouped: bool


def write_site(
    out: Path, boards: Sequence[Board], studies: Sequence[Study], options: Options, progress: Progress
) -> Path:
    """An earlier report in `out` is replaced, and whatever else was put beside it stays."""
    _earlier_report(out)
    families, human_boards = make_families(boards, options.quotes), [HumanBoard(study) for study in studies]
    leaderboards = [automatic_leaderboard(family) for family in families]
    automatic = [table for leaderboard in leaderboards for table in leaderboard.tables]
    human = human_tables(human_boards, quoting=any(table.name.startswith("automatic-all") for table in automatic))
    for table in human if studies and options.regrouped else ():
        table.notes.append(NOT_REGROUPED)
    tables = _exported(automatic + human, with_study=bool(studies))
    for family in families:
        own = [board for board in boards if any(group.board is board for group in family.groups)]
        rated = [board.for_paper() for board in human_boards if family is families[0]]
        for ending, intervals in (("", False), ("-intervals", True)):
            table = paper_table(own, replace(options.layout, intervals=intervals), family.quotes, rated)
            table.name += family.suffix + ending
            tables[f"tables/{table.name}.tex"] = latex.as_latex(table)
    figures = {
        "automatic": [_public_summary(board) for board in boards],
        "human": [board.figures.as_json() for board in human_boards],
        "tables": sorted(tables),
    }

    with sole_writer(out):
        earlier = _earlier_report(out)
        if earlier is None:  # marked before anything else is written, so that an interrupted report can be finished
            atomic.write_json(out / "report.json", _FORMAT)
        pictures = thumbnails.write_thumbnails(out, Pictures(boards), options.image_size, progress)
        files = {"gallery.js": gallery_script(boards, pictures), "citation.bib": _bibtex(boards), ".nojekyll": ""}
        files["index.html"] = render(
            "index.html",
            title=options.title,
            boards=boards,
            families=families,
            studies=studies,
            automatic=automatic,
            leaderboards=leaderboards,
            human=human,
            human_shown=_human_shown(human),
            scatters=[
                scatter
                for board in boards
                if "preserved" in board.figures.measures
                for scatter in charts.scatters(board, "preserved", charts.success_measure(board))
            ],
            exports=tables,
            paragraphs=[methods_paragraph(b, options.quotes, _of_people(b, human_boards, boards)) for b in boards],
            bibtex=files["citation.bib"],
            gallery_version=digest_bytes(files["gallery.js"].encode())[:12],
        )
        for name, text in (tables | files).items():
            atomic.write_bytes(out / name, text.encode(errors="replace"))
        _remove_stale(out, earlier or {}, {*tables, *(f"{thumbnails.FOLDER}/{p.name}.jpg" for p in pictures.values())})
        atomic.write_json(out / "report.json", _FORMAT | figures)
    return out / "index.html"


def _earlier_report(out: Path) -> dict[str, Any] | None:
    return check_ownership(out, "report.json", "editval-report", "a report", harmless=_HARMLESS)


def _human_shown(tables: Sequence[Table]) -> Table | None:
    """A study's own table comes before the quoted one, and its pairs before the ranking that is fitted to them."""
    own = [table for table in tables if any(section.kind != "quoted" for section in table.sections)]
    return first_shown([table for table in own if table.name != "human-ranking"] or list(tables)) if tables else None


def _of_people(board: Board, studies: Sequence[HumanBoard], boards: Sequence[Board]) -> Iterator[str]:
    """A study is described with each board whose methods it rated, and else with the first."""
    for own in studies:
        rated = [other for other in boards if not other.figures.methods.keys().isdisjoint(own.study.by_method)]
        if any(other is board for other in rated or boards[:1]):
            yield from own.sentences()


def _bibtex(boards: Sequence[Board]) -> str:
    """Of what the methods paragraphs cite, and of EditVal."""
    cited = (part.citation for board in boards for part in (board.manifest.benchmark, board.manifest.protocol))
    return "\n".join(dict.fromkeys([*(c.bibtex for c in cited if c and c.bibtex), published.BIBTEX]))


def _public_summary(board: Board) -> dict[str, Any]:
    summary = board.figures.as_json()
    benchmark = summary["benchmark"] | {"name": redact(summary["benchmark"]["name"])}
    return summary | {"benchmark": benchmark, **redact({key: summary[key] for key in ("protocol", "measures")})}


def _exported(tables: Sequence[Table], *, with_study: bool) -> dict[str, str]:
    by_name = {table.name: table for table in tables}
    for alias, name in _ALIASES.items():
        if name in by_name and (with_study or name != "human"):
            by_name.setdefault(alias, by_name[name])
    return {
        f"tables/{name}.{suffix}": export(table)
        for name, table in by_name.items()
        for suffix, export in _EXPORTS.items()
    }


def _remove_stale(out: Path, earlier: dict[str, Any], current: set[str]) -> None:
    """The pictures and tables that an earlier report wrote and this one lacks."""
    written = earlier.get("tables")
    if not isinstance(written, list):
        written = [f"tables/{name}.{suffix}" for name in _UNLISTED_TABLES for suffix in _EXPORTS]
    tables = [path for path in (out / "tables").iterdir() if f"tables/{path.name}" in written]
    for path in [*tables, *(out / thumbnails.FOLDER).glob(thumbnails.PATTERN)]:
        if path.relative_to(out).as_posix() not in current:
            path.unlink(missing_ok=True)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("editval.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda share: f"{min(max(share, 0), 1) * 100:.1f}%"
    environment.filters |= {"counted": counted, "plural": plural, "share": percent}
    environment.globals["badge_spots"] = charts.badge_spots
    return environment


def render(template: str, **context: Any) -> str:
    assets = resources.files("editval.pages") / "assets"
    return (
        _templates()
        .get_template(template)
        .render(
            **context,
            asset=lambda name: (assets / name).read_text(encoding="utf-8"),
            version=metadata.version("editval"),
            title_of=title_of,
            judged_by=lambda protocol: redact_text(judged_by(protocol)),
            counts=charts.counts,
            provenance=provenance,
            published=published,
        )
    )
