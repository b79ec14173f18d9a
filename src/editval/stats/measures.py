"""The measures that a run has, how each is read from a row, and which interval it gets."""

from collections.abc import Callable
from operator import attrgetter

from editval.model.records import FAILURES, Manifest, ScoreRow
from editval.model.summary import Measure
from editval.stats.intervals import YES_OR_NO, Scale
from editval.support.errors import InputError
from editval.support.names import fold, resolve

APPLIED = Measure(name="applied", title="Applied", bounds=(0, 1), worst=0, kind="success")
CLEAN = Measure(name="clean", title="Clean success", bounds=(0, 1), worst=0, kind="success")
PROBABILITY = Measure(name="p_applied", title="Probability applied", bounds=(0, 1), worst=0, kind="success")
PRESERVED = Measure(name="preserved", title="Preserved", bounds=(0, 1), kind="preservation")
PRESERVATION = (
    Measure(name="subject_kept", title="Subject kept", bounds=(0, 1), kind="preservation"),
    Measure(name="rest_kept", title="Rest kept", bounds=(0, 1), kind="preservation"),
    PRESERVED,
    Measure(name="dino_similarity", title="DINO similarity", bounds=(-1, 1), kind="preservation"),
)
_BUILT_IN = {measure.name: measure for measure in (APPLIED, CLEAN, PROBABILITY, *PRESERVATION)}


def measures_of(manifest: Manifest) -> dict[str, Measure]:
    """By the name that chooses each. A metric called like a built-in measure is chosen as `metrics.NAME`."""
    built_in = {name: measure for name, measure in _BUILT_IN.items() if not _lacking(manifest, measure)}
    own = [Measure(**dict(info), kind="grade") for info in manifest.protocol.grades]
    own += [Measure(**dict(info), kind="metric") for info in manifest.metrics]
    return built_in | {_chosen_as(measure.name): measure for measure in own}


def _lacking(manifest: Manifest, measure: Measure) -> str | None:
    """Why a run has no such built-in measure."""
    if measure.kind == "success" and not manifest.protocol.verdicts:
        return "gives only grades"
    needs_it = measure is CLEAN or measure.kind == "preservation"
    return "measures no preservation" if needs_it and not manifest.protocol.similarity_model else None


def measure_name(manifest: Manifest, asked: str | None = None) -> str:
    """The key in `measures_of` that `asked` spells. The default is the protocol's last grade, else edits applied."""
    protocol, known = manifest.protocol, measures_of(manifest)
    if asked is None:
        return _chosen_as(protocol.grades[-1].name) if protocol.grades else APPLIED.name
    for name, measure in () if asked in known else (*known.items(), *_BUILT_IN.items()):
        if fold(asked) in (fold(name), fold(measure.title)):
            if name in known:
                return name
            raise InputError(
                f"the {protocol.name} protocol {_lacking(manifest, measure)} in this run, so there is no "
                f"“{measure.title}”; it has {', '.join(known)}"
            )
    return resolve(asked, known, "measure")


def _chosen_as(name: str) -> str:
    return f"metrics.{name}" if name in _BUILT_IN else name


def reader(measure: Measure) -> Callable[[ScoreRow], float | None]:
    """From a row to its number, or to None where the row is left out."""
    name, worst = measure.name, measure.worst
    if measure.kind in ("grade", "metric"):
        return lambda row: row.metrics.get(name, worst if row.status in FAILURES else None)
    field = _clean if measure == CLEAN else attrgetter(name)
    return lambda row: field(row) if row.status == "scored" else worst if row.status in FAILURES else None


def _clean(row: ScoreRow) -> bool | None:
    """Where nothing was to be preserved, applied is enough."""
    return row.applied if row.clean is None else row.clean


def scale_of(measure: Measure) -> Scale:
    if measure in (APPLIED, CLEAN, PRESERVED):
        return YES_OR_NO
    if measure.kind == "preservation":
        return Scale(measure.bounds, (0, 1))  # an unrelated picture has a similarity of 0, not of -1
    return Scale(measure.bounds, None if measure.kind == "metric" else measure.bounds)


def passing(measure: Measure) -> float | None:
    """The middle of the scale, below which an output has failed. A metric has no such mark."""
    extremes = scale_of(measure).extremes
    return sum(extremes) / 2 if extremes and measure.higher_is_better else None
