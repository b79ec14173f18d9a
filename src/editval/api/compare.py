"""Saying which methods differ."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from editval.api.results import Runs, read_results
from editval.model.comparison import Comparison
from editval.model.summary import Summary
from editval.stats.boards import Board, make_boards, why_apart
from editval.stats.notes import notes_on
from editval.stats.settings import with_settings
from editval.stats.summary import collector_paused
from editval.support.errors import InputError


class Asked(NamedTuple):
    """The options of `compare`."""

    methods: Iterable[str] | None
    against: str | None
    measure: str | None
    controls: bool
    rank_by: str | None
    primary: Sequence[str] | None
    each_setting: bool
    by: str | None


@dataclass(frozen=True)
class Compared:
    summary: Summary
    #: The name of the measure, and the methods that take part, as asked for or in leaderboard order.
    measure: str
    methods: list[str]
    comparison: Comparison
    notes: list[str]

    @collector_paused()
    def as_json(self) -> dict[str, Any]:
        return {
            "format": "editval-comparison",
            "format_version": 1,
            **self.summary.model_dump(mode="json", include={"benchmark", "protocol"}),
            "measure": self.measure,
            "higher_is_better": self.comparison.measure.higher_is_better,
            "methods": self.methods,
            "notes": self.notes,
            **self.comparison.as_json(),
        }


def compare(
    runs: Runs,
    *,
    methods: Iterable[str] | None = None,
    against: str | None = None,
    measure: str | None = None,
    controls: bool = False,
    rank_by: str | None = None,
    primary: Sequence[str] | None = None,
    each_setting: bool = False,
    by: str | None = None,
) -> dict[str, Any]:
    """Say which methods differ, by paired differences with intervals that are clustered by photo.

    Args:
        runs: Run folders, submission files or results of `editval.score`, of one list and protocol.
        methods: Only these, in this order. `"ours@steps=20"` is one setting of a sweep, and `"ours@*"` each of them.
        against: Only the pairs with this method, which makes the intervals narrower.
        measure: What is compared: `applied`, `p_applied`, `clean`, a preservation measure, a grade or a metric.
            The default is `rank_by`, else the protocol's last grade, else `applied`.
        controls: Compare the control rows too. A control that is named always takes part.
        rank_by: The measure that puts the methods in order.
        primary: Two methods, chosen before seeing the results. Their difference over all the edits is not corrected
            for the other comparisons.
        each_setting: Let every setting of every sweep stand as a method.
        by: A column of the list, whose values take the place of the categories.

    Returns:
        What `editval compare --json` prints. Each of its `pairs` has `first`, `second` and `differences`, by average
        and category; `lead` is the key of the one over all the edits. `won`, `tied` and `lost` are the ids of the
        first method's edits, largest gap first. docs/statistics.md has every field.

    Raises:
        InputError: The runs cannot be ranked together, or a method or measure is unknown.

    Example:
        >>> pair = editval.compare(["runs/ours", "runs/baseline"], measure="clean")["pairs"][0]
        >>> gap = pair["differences"][pair["lead"]]
        >>> print(gap["words"], gap["difference"], gap["low"], gap["high"])
    """
    return compared(runs, Asked(methods, against, measure, controls, rank_by, primary, each_setting, by)).as_json()


@collector_paused()
def compared(runs: Runs, options: Asked) -> Compared:
    """`compare`, before it becomes JSON."""
    methods, against, measure, controls, rank_by, primary, each_setting, by = options
    asked = [methods] if isinstance(methods, str) else list(methods or ())
    if primary is not None and (isinstance(primary, str) or len(primary) != 2):
        raise InputError("the primary comparison needs two methods, as in --primary ours baseline")
    whole, *others = make_boards(read_results(runs, by))
    if others:
        reasons = (f"{other.results[0].run.path} differs in {why_apart(whole, other)}" for other in others)
        raise InputError(
            f"these runs cannot be ranked together. From {whole.results[0].run.path}, {'; '.join(reasons)}. "
            "Score the methods with one list, photo folder and protocol"
        )
    singles = [*([] if against is None else [against]), *(primary or ())]
    (entries,), named = with_settings([whole.entries], asked + singles, each_setting=each_setting)
    for text in singles:
        if len(named[text]) > 1:
            raise InputError(f"{text} stands for several methods; name one of {', '.join(named[text])}")
    against = None if against is None else named[against][0]
    declared = {named[text][0] for text in primary or ()}
    if primary and len(declared) < 2:
        raise InputError(f"the primary comparison needs two methods, and both are {declared.pop()}")
    if declared and against is not None and against not in declared:
        raise InputError(f"with --against {against}, the primary comparison must be one with {against}")

    chosen = set(chain(*named.values()))
    taking_part = [e for e in entries if e.name in chosen or (not asked and (controls or not e.method.control))]
    if len(taking_part) < 2:
        hint = "add --controls, or give" if len(entries) > len(taking_part) and not asked else "give"
        swept = any(len(entry.settings) > 1 for entry in taking_part) and not each_setting
        raise InputError(
            f"a comparison needs two methods and there is only {', '.join(e.name for e in taking_part) or 'none'}; "
            f"{hint} another run" + ". To compare its settings, add --each-setting" * swept
        )
    board = Board(whole.results, entries, whole.measure_name(rank_by))
    name = whole.measure_name(measure or rank_by)
    present = {entry.name for entry in taking_part}
    order = dict.fromkeys([*chain(*(named[text] for text in asked)), *board.figures.methods])
    own = {method: board.figures.methods[method] for method in order if method in present}
    found = board.compare(list(own), name, against=against, primary=declared)
    notes = notes_on(board.figures.model_copy(update={"methods": own}), board.manifest, board.rows) + board.notes
    return Compared(board.figures, name, list(own), found, notes)
