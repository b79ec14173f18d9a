"""From `--metrics` to metrics."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial
from typing import Any

from editval.benchmarks.benchmark import Benchmark
from editval.metrics.base import Metric
from editval.metrics.embeddings import COSINES, PAPERS_CHECKPOINTS, Checkpoint, EmbeddingMetric
from editval.metrics.function import FunctionMetric
from editval.metrics.lettering import TextMatch
from editval.metrics.pixels import FORMULAS, PixelMetric
from editval.model.records import Extra, check_measure_names
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.names import resolve
from editval.support.user_code import FUNCTION

_One = str | Callable[..., Any]
#: Names such as "psnr" and "clip_i=CHECKPOINT", `FILE.py:NAME`, or functions. Text may join several with commas.
MetricChoices = _One | Iterable[_One]


def choose_metrics(asked: MetricChoices, benchmark: Benchmark, device: str, grades: Collection[str]) -> list[Metric]:
    """No model is loaded. A metric that no selected edit can have is refused."""
    with_reference = sum(bool(edit.reference) for edit in benchmark.edits)
    target = {0: "the source", len(benchmark): "the reference"}.get(with_reference, "the reference, or else the source")
    checkpoint = cache(partial(Checkpoint, device=device))
    metrics: list[Metric] = []
    for choice in dict.fromkeys(_each(asked)):
        if callable(choice) or ("=" not in choice and FUNCTION.fullmatch(choice)):
            metrics.append(FunctionMetric(choice))
            continue
        name, _, model = (part.strip() for part in choice.partition("="))
        name = resolve(name, [*FORMULAS, *COSINES, "clip", "text_match"], "metric")
        if name == "clip":  # all of CLIP's that the list has the captions for
            for each, cosine in COSINES.items():
                if cosine.family == "clip" and _lacking(cosine.needs, benchmark) < len(benchmark):
                    _check_needs(each, cosine.needs, benchmark)
                    metrics.append(
                        EmbeddingMetric(each, target, checkpoint("clip", model or PAPERS_CHECKPOINTS["clip"]))
                    )
        elif name in COSINES:
            family = COSINES[name].family
            _check_needs(name, COSINES[name].needs, benchmark)
            metrics.append(EmbeddingMetric(name, target, checkpoint(family, model or PAPERS_CHECKPOINTS[family])))
        elif model:
            raise InputError(f"the metric {name} takes no checkpoint")
        elif name == "text_match":
            metrics.append(TextMatch())
        else:
            metrics.append(PixelMetric(name, target))
            if any(edit.mask for edit in benchmark.edits):
                metrics.append(PixelMetric(name, target, outside_mask=True))
    check_measure_names([*{"average", "overall", *grades}, *(metric.info.name for metric in metrics)])
    return metrics


def _lacking(needs: Iterable[Extra], benchmark: Benchmark) -> int:
    return sum(not all(getattr(edit, need) for need in needs) for edit in benchmark.edits)


def _check_needs(name: str, needs: tuple[Extra, ...], benchmark: Benchmark) -> None:
    lacking = _lacking(needs, benchmark)
    problem = f"the metric {name} needs each edit's {' and '.join(needs)}"
    if lacking == len(benchmark):
        raise InputError(f"{problem}, and {benchmark.name} gives none. For a table, add the column or use --columns")
    if lacking:
        log.warning(f"{problem}; {lacking} of the {len(benchmark)} edits have none, and get no value")


def _each(asked: MetricChoices) -> Iterator[_One]:
    for item in [asked] if isinstance(asked, str) or callable(asked) else asked:
        yield from [item] if callable(item) else filter(None, (part.strip() for part in item.split(",")))
