"""Benchmark text-guided image editors. The functions here mirror the commands, and load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from editval.api.audit import audit
    from editval.api.benchmark import load_benchmark
    from editval.api.compare import compare
    from editval.api.edit import edit
    from editval.api.figure import figure
    from editval.api.importing import import_results
    from editval.api.report import report, table
    from editval.api.score import score
    from editval.api.scorer import Scorer
    from editval.api.validate import validate
    from editval.judges.base import Judge
    from editval.store.runs import Run
    from editval.support.errors import EditValError, InputError

__all__ = [
    "EditValError",
    "InputError",
    "Judge",
    "Run",
    "Scorer",
    "audit",
    "compare",
    "edit",
    "figure",
    "import_results",
    "load_benchmark",
    "report",
    "score",
    "table",
    "validate",
]

_HOMES = {
    "EditValError": "support.errors",
    "InputError": "support.errors",
    "Judge": "judges.base",
    "Run": "store.runs",
    "Scorer": "api.scorer",
    "audit": "api.audit",
    "compare": "api.compare",
    "edit": "api.edit",
    "figure": "api.figure",
    "import_results": "api.importing",
    "load_benchmark": "api.benchmark",
    "report": "api.report",
    "score": "api.score",
    "table": "api.report",
    "validate": "api.validate",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("editval")
    if name not in _HOMES:
        raise AttributeError(f"module 'editval' has no attribute {name!r}")
    return getattr(import_module(f"editval.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
