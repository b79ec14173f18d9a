"""The terminal tables of a run: by category, then the other measures, and the ranking last."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich.console import Console

from editval.cli.cells import described, figure_column, heading, in_sentence
from editval.cli.console import stdout
from editval.cli.layout import LABEL, NAME, Column, print_columns, printable
from editval.model.records import FAILURES
from editval.model.summary import OVERALL, Cell, Group, Measure, MethodSummary, Performance, Summary
from editval.stats.measures import APPLIED, PRESERVED
from editval.stats.notes import percent, some
from editval.stats.settings import settings_of
from editval.support.names import counted

UNVALIDATED = "* Unvalidated: too few labelled examples to check the judge on this type."
_MAX_SETTINGS = 24


def print_heading(console: Console, summary: Summary) -> None:
    benchmark, protocol = summary.benchmark, summary.protocol
    edits = f"{benchmark.edits} of " * (benchmark.edits < benchmark.total_edits) + counted(
        benchmark.total_edits, "edit"
    )
    console.print(
        printable(
            f"{benchmark.name}: {edits} on {counted(benchmark.photos, 'photo')}; "
            f"protocol {protocol.name} v{protocol.version}, judge {protocol.judge}"
        )
    )


def print_summary(figures: Summary | Mapping[str, Any]) -> None:
    """Of a `Summary`, or of its JSON."""
    summary, console = Summary.model_validate(figures), stdout()
    print_heading(console, summary)
    methods = {name: method for name, method in summary.methods.items() if not method.control}
    controls = {name: method for name, method in summary.methods.items() if method.control}
    _by_category(console, summary, "score [95% interval], n edits, coverage", methods)
    for name, method in methods.items():
        if len(method.variants) > 1:
            _settings(console, summary, name, method)
    _other_measures(console, summary)
    _standings(console, summary, "Controls (not ranked)", controls)
    for order, number in enumerate(dict.fromkeys(method.group for method in methods.values())):
        members = {name: method for name, method in methods.items() if method.group == number}
        _standings(console, summary, "Ranking" + ", on another selection of edits" * (order > 0), members)
    console.print()
    for note in (*_gaps(summary), *summary.notes):
        console.print(printable(note))


def _by_category(
    console: Console, summary: Summary, what: str, methods: Mapping[str, Performance], measure: Measure | None = None
) -> None:
    """Categories go down the page and methods across it. With one category, the ranking says it all."""
    measure = measure or summary.measures[summary.measure]
    measure = APPLIED if measure.kind == "preservation" else measure
    categories = summary.types if measure.kind == "metric" else summary.judged_types
    averages = summary.groups[0].averages
    if not methods or (len(summary.types) == 1 and len(averages) == 1):
        return
    averages = [average for average in averages if average.key != OVERALL or len(categories) > 1]
    labels = [name + "*" * (name in summary.protocol.unvalidated_types) for name in categories]
    columns = []
    for name, method in methods.items():
        scores = method.scores(measure)
        cells = [scores.types.get(category) if scores else None for category in categories]
        cells += [method.figure(measure, average.key) for average in averages]
        columns.append((name, cells, figure_column(measure, cells, with_size=True)))
    if any(cell and cell.score is not None and (cell.judged or 1) < 1 for _, cells, _ in columns for cell in cells):
        what += ", share judged"
        columns = [(name, cells, list(map(_with_judged, cells, texts))) for name, cells, texts in columns]
    noun = "Edit type" if summary.benchmark.grouping.noun == "type" else "Category"
    label = Column(noun, labels + [average.title for average in averages], LABEL)
    print_columns(console, f"{described(measure)}: {what}", [label], [Column(n, texts) for n, _, texts in columns])


def _with_judged(cell: Cell | None, text: str) -> str:
    return text if cell is None or cell.score is None else f"{text} {percent(cell.judged):>4}"


def _settings(console: Console, summary: Summary, name: str, method: MethodSummary) -> None:
    in_order = [variant for variants in settings_of(method.variants).values() for variant in variants]
    shown = {variant or "(unnamed)": method.variants[variant] for variant in in_order[:_MAX_SETTINGS]}
    _by_category(console, summary, f"each setting of {name}", shown)
    group = summary.groups[method.group]
    leading = _leading(summary)
    others = [m for m in summary.measures.values() if (m == PRESERVED or m.kind == "metric") and m not in leading]
    columns = _columns(leading + others, shown.values(), group.ranked_by)
    title = f"Each setting of {name}, whose score is their mean: {_headline(group)}"
    print_columns(console, title, [Column("Setting", list(shown), NAME)], columns)
    if len(shown) < len(in_order):
        console.print(f"summary.json has the other {len(in_order) - len(shown)} settings.")


def _other_measures(console: Console, summary: Summary) -> None:
    group, methods = summary.groups[0], summary.methods.values()
    names = [name + " (control)" * method.control for name, method in summary.methods.items()]
    label = [Column("Method", names, NAME)]
    kept, grades, metrics = (
        [measure for measure in summary.measures.values() if measure.kind == kind and measure != PRESERVED]
        for kind in ("preservation", "grade", "metric")
    )
    if kept:
        title = f"Preservation (similarity: whole image, {summary.protocol.similarity_model})"
        print_columns(console, title, label, _columns(kept, methods, group.ranked_by))
    for average in group.averages if len(grades) > 1 else ():
        if average.key != OVERALL or average.key == group.ranked_by:
            print_columns(
                console, f"Grades: {in_sentence(average.title)}", label, _columns(grades, methods, average.key)
            )
    if metrics:
        sizes = [[cell.n for m in metrics if (cell := method.figure(m, group.ranked_by))] for method in methods]
        n = Column("n", ["/".join(map(str, dict.fromkeys(own))) or "-" for own in sizes])
        print_columns(console, f"Metrics: {_headline(group)}", [*label, n], _columns(metrics, methods, group.ranked_by))
        if not all(sizes):  # a method with a category that was not run has no average
            for metric in metrics:
                _by_category(console, summary, "mean [95% interval], n edits, coverage", summary.methods, metric)
    for metric in metrics:
        how = [f"compared with {metric.compared_with}"] if metric.compared_with else []
        if how := how + [f"by {metric.checkpoint}"] * bool(metric.checkpoint):
            console.print(printable(f"{metric.title}: {', '.join(how)}."))


def _standings(console: Console, summary: Summary, title: str, methods: Mapping[str, MethodSummary]) -> None:
    if not methods:
        return
    group, own = summary.groups[next(iter(methods.values())).group], methods.values()
    labels = [Column("#", [str(method.rank or "-") for method in own]), Column("Method", list(methods), NAME)]
    columns = _columns(_leading(summary), own, group.ranked_by)
    if len(summary.types) == 1:
        columns.append(Column("n", [str(cell.n) if (cell := summary.figure(name)) else "-" for name in methods]))
    columns.append(Column("Coverage", [percent(method.coverage) for method in own]))
    columns.append(Column("Judged", [percent(method.judged) for method in own]))
    pooled = summary.measures[summary.measure].kind == "preservation"
    print_columns(console, f"{title}: {'all edits' if pooled else _headline(group)}", labels, columns)


def _leading(summary: Summary) -> list[Measure]:
    """The measure that ranks, then the protocol's own verdict, then clean success where there is room."""
    grades = [name for name, measure in summary.measures.items() if measure.kind == "grade"]
    names = dict.fromkeys((summary.measure, grades[-1] if grades else "applied", "clean"))
    return [summary.measures[name] for name in names if name in summary.measures][:2]


def _columns(measures: Iterable[Measure], methods: Iterable[Performance], average: str) -> list[Column]:
    own: Sequence[Performance] = list(methods)
    return [Column(heading(m), figure_column(m, (method.figure(m, average) for method in own))) for m in measures]


def _headline(group: Group) -> str:
    return in_sentence(group.headline.title)


def _gaps(summary: Summary) -> Iterator[str]:
    if set(summary.protocol.unvalidated_types) & set(summary.judged_types):
        yield UNVALIDATED
    if left_out := [name for name in summary.types if name not in summary.judged_types]:
        yield f"Left out as unsupported by this protocol: {', '.join(left_out)}."
    fate = "given the lowest grade" if summary.protocol.grades else "counted as failures"
    for name, method in summary.methods.items():
        ran = [cell.counts for cell in method.types.values() if cell.state in ("complete", "incomplete")]
        failures = {status: sum(counts[status] for counts in ran) for status in FAILURES}
        if named := [f"{count} {status}" for status, count in failures.items() if count]:
            yield f"{name}: {' and '.join(named)}, {fate}."
        if errors := method.counts["error"]:
            yield f"{name}: the judge failed on {errors}. Cells marked ! are incomplete and not ranked; score again."
        if not_run := [category for category, cell in method.types.items() if cell.state == "not_run"]:
            noun = summary.benchmark.grouping.noun
            yield f"{name}: no files for {some(not_run)}; no average is built on a {noun} that was not run."
        if method.edits < summary.benchmark.edits:
            yield f"{name}: made for {method.edits} of the {summary.benchmark.edits} edits."
