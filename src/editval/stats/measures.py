"""The measures that a run has, how each is read from a row, and which interval it gets."""

from collections.abc import Mapping, Sequence
from operator import attrgetter

from editval.model.records import FAILURES, Manifest, ScoreRow
from editval.model.summary import Measure
from editval.stats import scores
from editval.stats.continuous import Scale, continuous_interval
from editval.stats.intervals import Estimate, Sample, average_interval
from editval.support.errors import InputError
from editval.support.names import fold, resolve

APPLIED = Measure(name="applied", title="Applied", bounds=(0, 1), worst=0, kind="success")
CLEAN = Measure(name="clean", title="Clean success", bounds=(0, 1), worst=0, kind="success")
PRESERVED = Measure(name="preserved", title="Preserved", bounds=(0, 1), kind="preservation")
PRESERVATION = (
    Measure(name="subject_kept", title="Subject kept", bounds=(0, 1), kind="preservation"),
    Measure(name="rest_kept", title="Rest kept", bounds=(0, 1), kind="preservation"),
    PRESERVED,
    Measure(name="dino_similarity", title="DINO similarity", bounds=(-1, 1), kind="preservation"),
)
_NEED_PRESERVATION = (CLEAN, *PRESERVATION)
_BUILT_IN = {measure.name for measure in (APPLIED, *_NEED_PRESERVATION)}


def measures_of(manifest: Manifest) -> dict[str, Measure]:
    """By the name that chooses each. A metric called like a built-in measure is chosen as `metrics.NAME`."""
    protocol = manifest.protocol
    built_in = (APPLIED, *_NEED_PRESERVATION) if protocol.similarity_model else (APPLIED,)
    own = [Measure(**dict(info), kind="grade") for info in protocol.grades]
    own += [Measure(**dict(info), kind="metric") for info in manifest.metrics]
    return {measure.name: measure for measure in built_in} | {_chosen_as(measure.name): measure for measure in own}


def measure_name(manifest: Manifest, asked: str | None = None) -> str:
    """The key in `measures_of` that `asked` spells. The default is the protocol's last grade, else edits applied."""
    protocol, known = manifest.protocol, measures_of(manifest)
    if asked is None:
        return _chosen_as(protocol.grades[-1].name) if protocol.grades else APPLIED.name
    for measure in () if protocol.similarity_model else _NEED_PRESERVATION:
        if fold(asked) in (fold(measure.name), fold(measure.title)):
            raise InputError(
                f"the {protocol.name} protocol measures no preservation in this run, so there is no "
                f"{'clean success' if measure is CLEAN else measure.name}; it has {', '.join(known)}"
            )
    return _by_title(asked, known) or resolve(asked, known, "measure")


def _by_title(asked: str, known: Mapping[str, Measure]) -> str | None:
    titled = (name for name, measure in known.items() if fold(measure.title) == fold(asked))
    return None if asked in known else next(titled, None)


def _chosen_as(name: str) -> str:
    return f"metrics.{name}" if name in _BUILT_IN else name


def reader(measure: Measure) -> scores.Reader:
    if measure.kind == "success":
        return scores.clean if measure.name == CLEAN.name else scores.applied
    name, worst, field = measure.name, measure.worst, attrgetter(measure.name)

    def preservation(row: ScoreRow | scores.CompactRow) -> float | None:
        return field(row) if row.status == "scored" else None

    def metric(row: ScoreRow | scores.CompactRow) -> float | None:
        return row.metrics.get(name, worst if row.status in FAILURES else None)

    return preservation if measure.kind == "preservation" else metric


def scale_of(measure: Measure) -> Scale | None:
    """None for a measure that is yes or no."""
    if measure.kind == "success" or (measure.kind, measure.name) == (PRESERVED.kind, PRESERVED.name):
        return None
    if measure.kind == "preservation":
        return Scale(measure.bounds, (0, 1))  # an unrelated picture has a similarity of 0, not of -1
    return Scale(measure.bounds, measure.bounds if measure.kind == "grade" else None)


def estimate(measure: Measure, samples: Sequence[Sample]) -> Estimate:
    """The plain mean of the samples' means."""
    scale = scale_of(measure)
    return average_interval(samples) if scale is None else continuous_interval(samples, scale)
