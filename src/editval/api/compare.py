"""Saying which methods differ."""

from collections.abc import Iterable
from typing import Any

from editval.api.results import Runs, read_results
from editval.stats import scores
from editval.stats.boards import make_boards, why_apart
from editval.stats.paired import compare_methods
from editval.support.errors import InputError
from editval.support.names import resolve

_MEASURES = {"applied": scores.applied, "clean": scores.clean}


def compare(
    runs: Runs,
    *,
    methods: Iterable[str] | None = None,
    against: str | None = None,
    measure: str = "applied",
    controls: bool = False,
) -> dict[str, Any]:
    """What `editval compare --json` prints. A control takes part when it is named, or with `controls`."""
    measure = resolve(measure, _MEASURES, "measure")
    board, *others = make_boards(read_results(runs))
    if others:
        reasons = (f"{other.results[0].run.path} differs in {why_apart(board, other)}" for other in others)
        raise InputError(
            f"these runs cannot be ranked together. From {board.results[0].run.path}, {'; '.join(reasons)}. "
            "Score the methods with one list, photo folder and protocol"
        )
    protocol = board.manifest.protocol
    if measure == "clean" and protocol.similarity_model is None:
        raise InputError(f"the {protocol.name} protocol measures no preservation, so there is no clean success")
    known = board.summary["methods"]
    chosen = {resolve(name, known, "method") for name in methods or ()}
    chosen = chosen or {name for name in known if controls or not known[name]["control"]}
    against = None if against is None else resolve(against, known, "method")
    names = [name for name in known if name in chosen or name == against]
    if len(names) < 2:
        hint = "add --controls, or give" if len(known) > len(names) and not methods else "give"
        raise InputError(
            f"a comparison needs two methods and there is only {', '.join(names) or 'none'}; {hint} another run"
        )
    return {
        "format": "editval-comparison",
        "format_version": 1,
        "benchmark": board.summary["benchmark"],
        "protocol": board.summary["protocol"],
        "measure": measure,
        "methods": names,
        **compare_methods(board.manifest, board.rows, names, _MEASURES[measure], against),
    }
