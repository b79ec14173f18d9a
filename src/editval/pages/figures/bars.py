"""A side-by-side study as bars of wins, ties and losses."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from editval.model.pairwise import PairScore, PairwiseSummary
from editval.pages.figures.canvas import COLOURS, PANEL_INCHES, Drawn, save_figure, wrap
from editval.support.errors import InputError
from editval.support.names import counted, resolve

#: Each part of a bar: its field, its colour and that of the figure in it.
_PARTS = (("wins", COLOURS[0], "white"), ("ties", "0.85", "black"), ("losses", COLOURS[4], "black"))
_BAR_INCHES, _PANEL_MARGIN, _NAME_INCHES = 0.3, 0.55, 2.2
#: A smaller share has no room for its figure.
_LEAST_LABELLED = 0.08


def write_bars(out: Path, study: PairwiseSummary, methods: Sequence[str]) -> Drawn:
    """A panel for each question. One of `methods` gives its pairs, and several give the pairs among them."""
    named = [resolve(name, study.methods, "method") for name in methods]
    panels = {own.text: pairs for own in study.questions if (pairs := _chosen(own.pairs, named))}
    if not panels:
        raise InputError(f"nobody has compared {' with '.join(named) or 'any outputs'} in this study yet")
    pairs = [pair for own in panels.values() for pair in own]
    shown = list(dict.fromkeys(name for pair in pairs for name in (pair.first, pair.second)))
    save_figure(out, lambda: _draw(panels), [*panels, *shown])
    caption = [
        f"Votes of {counted(study.exclusion.counted, 'rater')} on {counted(study.edits, 'edit')}, as the method that "
        "is named first fared. The win rate counts a tie as half, and its 95% interval is clustered by photo."
    ]
    caption += ["An edit without an output is lost by the method that lacks it."] * any(p.forfeits for p in pairs)
    caption += ["The study is unfinished, so these figures are provisional."] * any(p.provisional for p in pairs)
    return Drawn(out, " ".join(caption), shown, [])


def _chosen(pairs: Sequence[PairScore], named: list[str]) -> list[PairScore]:
    voted = [pair for pair in pairs if pair.win_rate is not None]
    if not named:
        return voted
    both_ways = {(pair.first, pair.second): pair for own in voted for pair in (own, _turned(own))}
    others = named if len(named) > 1 else list(dict.fromkeys(second for _, second in both_ways))
    wanted = [(first, second) for at, first in enumerate(named) for second in others if second not in named[: at + 1]]
    return [both_ways[names] for names in wanted if names in both_ways]


def _turned(pair: PairScore) -> PairScore:
    """As the second method fared."""
    rates = {"win_rate": pair.win_rate, "low": pair.high, "high": pair.low}
    swapped = {"first": pair.second, "second": pair.first, "wins": pair.losses, "losses": pair.wins}
    return pair.model_copy(update=swapped | {name: 1 - rate for name, rate in rates.items() if rate is not None})


def _draw(panels: dict[str, list[PairScore]]) -> Figure:
    sizes = [len(pairs) for pairs in panels.values()]
    figure = Figure(figsize=(PANEL_INCHES[0], _BAR_INCHES * sum(sizes) + _PANEL_MARGIN * (len(sizes) - 1)))
    spacing = {"height_ratios": sizes, "hspace": _PANEL_MARGIN / _BAR_INCHES * len(sizes) / sum(sizes)}
    grid = figure.subplots(len(sizes), squeeze=False, sharex=True, gridspec_kw=spacing | {"top": 1, "bottom": 0})[:, 0]
    for axes, (question, pairs) in zip(grid, panels.items(), strict=True):
        _draw_panel(axes, pairs)
        axes.set_title("\n".join(wrap(question, PANEL_INCHES[0] - 0.7, 3)), loc="left", size="medium")
    grid[-1].legend(ncols=3, frameon=False, loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=2)
    return figure


def _draw_panel(axes: Axes, pairs: Sequence[PairScore]) -> None:
    places, lefts = range(len(pairs)), [0.0] * len(pairs)
    for part, colour, ink in _PARTS:
        shares = [getattr(pair, part) / (pair.wins + pair.ties + pair.losses) for pair in pairs]
        bars = axes.barh(places, shares, left=lefts, height=0.7, color=colour, label=part.title())
        labels = [f"{share:.0%}" * (share >= _LEAST_LABELLED) for share in shares]
        axes.bar_label(bars, labels, label_type="center", color=ink, size="small")
        lefts = [left + share for left, share in zip(lefts, shares, strict=True)]
    for place, pair in enumerate(pairs):
        interval = "" if pair.low is None or pair.high is None else f" [{pair.low:.0%}, {pair.high:.0%}]"
        axes.text(1.03, place, f"{pair.win_rate:.0%}{interval}", va="center")
    axes.annotate("Win rate", (1.03, 1), (0, 6), xycoords="axes fraction", textcoords="offset points")
    axes.set_yticks(places, ["\n".join(wrap(f"{pair.first} vs. {pair.second}", _NAME_INCHES, 2)) for pair in pairs])
    axes.set(xlim=(0, 1), ylim=(len(pairs) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
