"""The table that a paper prints: a row for each method, and a group of columns for each benchmark and judge."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import metadata
from string import ascii_lowercase

from editval.pages import provenance
from editval.pages.automatic import SHARES
from editval.pages.groups import Quote
from editval.pages.paper_part import LEGEND, OTHER_EDITS, QUOTED, Layout, Line, Part, emphasise
from editval.pages.paragraph import cited, graded_under, is_altered, judge_name, list_name
from editval.pages.table import SUBMITTED, Cell, Column, Row, Section, Table, in_sentence, listed
from editval.stats.boards import Board
from editval.support.errors import InputError
from editval.support.names import did_you_mean, fold
from editval.support.redact import redact_text

#: The first words of every file of `editval table`, by which a later one knows that it may replace it.
SIGNATURE = "Written by editval"


def paper_table(
    boards: Sequence[Board], layout: Layout, quotes: Sequence[Quote] = (), human: Sequence[Table] = ()
) -> Table:
    """`human` has a table for each study, with a row for each method. What is only for the author is in `comments`."""
    parts = [Part(board, heading, layout) for board, heading in zip(boards, _headings(boards, human), strict=True)]
    for part in parts:
        part.choose()
    for text in layout.columns:
        if fold(text) not in SHARES and not any(part.matching(text) for part in parts):
            known = dict.fromkeys(column.title for part in parts for column in part.family.spelt_columns())
            raise InputError(f"no column is called {text!r}; {did_you_mean(text, known)}")
    parts = [part for part in parts if part.columns]
    if not parts:
        raise InputError("name a column of figures beside the shares")
    sources = dict.fromkeys(quote.origin for quote in quotes)
    letters = {source: ascii_lowercase[number % 26] * (number // 26 + 1) for number, source in enumerate(sources)}

    columns: list[Column] = []
    lines: list[Line] = []
    for part in parts:
        headed = {column: part.headed(column) for column in part.columns}
        columns += headed.values()
        lines += [
            replace(own, cells={headed[c]: v for c, v in own.cells.items()}) for own in part.lines(quotes, letters)
        ]
    for number, study in enumerate(human, start=1):
        own = [c._replace(over=("Human study" + f" {number}" * (len(human) > 1),)) for c in study.columns]
        for place, section in enumerate(study.sections):  # the first has the methods that were rated on most edits
            rated = []
            for row in section.rows:
                cells = [replace(cell, tags=(OTHER_EDITS,) * bool(place)) for cell in row.cells]
                rated.append(Line(row.name, dict(zip(own, cells, strict=True)), SUBMITTED * row.submitted))
            for column in own if section.kind == "ranked" and not place else ():
                emphasise(column, [line.cells for line in rated])
            lines += rated
        columns += own

    table = Table("paper", "Results", "", columns, _sections(lines, columns, layout), legend=dict(LEGEND))
    judges = {(quote.judge, quote.alike) for quote in quotes}
    said_once = len(judges) == 1 and layout.captioned
    caption = [*_caption(table, parts, human)]
    for quote in quotes:
        judged = f"judged by {quote.judge}{' and not ranked with the others' * (not quote.alike)}"
        caption += [f"Quoted figures, {judged}, take part in no test."] * said_once
        source = quote.source.rstrip(".") + f", {judged}" * (not said_once)
        table.legend[letters[quote.origin]] = f"Quoted from {source}."
    table.caption = " ".join(dict.fromkeys(caption))
    table.comments = [f"{SIGNATURE} {metadata.version('editval')}."]
    for part in parts:
        table.comments += [f"{name}: {value}" for name, value in provenance.board_facts(part.board)] + part.family.notes
    return table


def _headings(boards: Sequence[Board], human: Sequence[Table]) -> list[tuple[str, ...]]:
    """The benchmark's name where there is more than it, and the judge's and the protocol's where they are needed."""
    lists = [board.manifest.benchmark for board in boards]
    names = [own.title if is_altered(own) else redact_text(own.name) for own in lists]
    protocols = [board.figures.protocol for board in boards]
    for details in (
        map(judge_name, protocols),
        (f"{p.name} v{p.version}" for p in protocols),
        range(1, len(boards) + 1),
    ):
        own = list(zip(names, details, strict=True))
        names = [f"{n}, {d}" if any(n == m and d != e for m, e in own) else n for n, d in own]
    return [(name,) * (len(boards) + len(human) > 1) for name in names]


def _sections(lines: Sequence[Line], columns: Sequence[Column], layout: Layout) -> list[Section]:
    """Lines with one label share a row, unless both have a figure in one column."""
    labels = _labels(layout.labels, [line.name for line in lines])
    place = {name: number for number, name in enumerate(dict.fromkeys(layout.order))}
    rows: list[tuple[str, list[Line]]] = []
    for line in sorted(
        (line for line in lines if line.cells), key=lambda line: (place.get(line.name, -1), line.block == QUOTED)
    ):
        label = labels.get(line.name, line.name)
        free = (own for name, own in rows if name == label and all(line.cells.keys().isdisjoint(o.cells) for o in own))
        if (joined := next(free, None)) is None:
            rows.append((label, [line]))
        else:
            joined.append(line)
    blocks: dict[int, list[Row]] = {}
    for label, own in rows:
        origins = {line.origin for line in own}
        cells = {}
        for line in own:
            tags = (line.origin,) if line.origin and len(origins) > 1 else ()
            for column, cell in line.cells.items():
                low = cell.low if layout.intervals else None
                cells[column] = replace(cell, n=None, low=low, tags=cell.tags + tags * (cell.score is not None))
        row = Row(label, [cells.get(column, Cell()) for column in columns])
        row.tags = tuple(filter(None, origins)) if len(origins) == 1 else ()
        blocks.setdefault(0 if any(line.name in place for line in own) else own[0].block, []).append(row)
    return [Section("", "", blocks[number]) for number in sorted(blocks)]


def _labels(texts: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """A name and a label may both hold an equals sign."""
    labels = {}
    for text in texts:
        name = max((name for name in names if text.startswith(f"{name}=")), key=len, default=None)
        if name is None or text == f"{name}=":
            hint = did_you_mean(text.partition("=")[0], dict.fromkeys(names))
            raise InputError(f"the label {text!r} must be a row's name, an equals sign and what to print; {hint}")
        labels[name] = text.removeprefix(f"{name}=")
    return labels


def _what_was_judged(boards: Sequence[Board]) -> str:
    """Lists with the same judges share a clause, and rules that hold for all are named once."""
    judged = []
    for board in boards:
        benchmark, protocol = board.manifest.benchmark, graded_under(board)
        name = list_name(benchmark, brief=True)
        if len(benchmark.edits) < benchmark.total_edits:
            name = f"{len(benchmark.edits)} of the {benchmark.total_edits} edits of {name}"
        rules = f" under {cited(protocol.description, protocol.citation)}" * bool(protocol.description)
        rules += ", with another rubric than the published one" * (protocol.published_rubric is False)
        judged.append((name, judge_name(protocol), rules))
    common = judged[0][2] if len({rules for *_, rules in judged}) == 1 else ""
    lists: dict[str, list[str]] = {}
    for name in dict.fromkeys(name for name, *_ in judged):
        judges = dict.fromkeys(judge + rules.removesuffix(common) for own, judge, rules in judged if own == name)
        lists.setdefault(" and by ".join(judges), []).append(name)
    clauses = [f"{listed(names)}, judged by {judges}" for judges, names in lists.items()]
    return f"Results on {'; and on '.join(clauses)}{', in each case' * bool(common and clauses[1:])}{common}."


def _caption(table: Table, parts: Sequence[Part], human: Sequence[Table]) -> Iterator[str]:
    yield _what_was_judged([part.board for part in parts])
    for part in parts:
        yield from part.caption()
    yield from (f"Human study, whose leads are not tested here: {in_sentence(study.caption)}" for study in human)
    cells = [cell for row in table.rows for cell in row.cells]
    if any(cell.spread is not None for cell in cells):
        yield "A figure with ± is the mean and standard deviation over seeds."
    if any(cell.interval for cell in cells):
        yield "Brackets hold 95% intervals, clustered by photo."
    if places := {cell.place for cell in cells} - {None}:
        yield f"The best figure of each column is in bold{', and the second is underlined' * (2 in places)}."
