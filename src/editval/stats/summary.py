"""The figures of a run: all of summary.json. docs/statistics.md describes the fields."""

import gc
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from operator import attrgetter
from typing import Any, get_args

from editval.model.edits import EditKey
from editval.model.records import Manifest, ScoreRow, Status
from editval.stats import scores
from editval.stats.intervals import Sample, average_interval, mean_interval
from editval.stats.scores import Brief
from editval.vocabulary.edit_types import PUBLISHED_TYPES

SUMMARY_FORMAT = "editval-summary"
SUMMARY_FORMAT_VERSION = 1

#: The preservation measures of a row, and their bounds.
PRESERVATION = {"subject_kept": (0, 1), "rest_kept": (0, 1), "preserved": (0, 1), "dino_similarity": (-1, 1)}

Json = dict[str, Any]
ByType = Mapping[str, list[Brief]]
_NO_SCORE = {"score": None, "low": None, "high": None, "n": 0, "photos": 0}


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A summary makes many small objects and no cycles, so the collector would walk every row for nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def summarise(manifest: Manifest, rows: Iterable[ScoreRow]) -> Json:
    """Methods come in leaderboard order: by group, the ranked ones first, and the controls last."""
    digests = scores.photo_digests(manifest)
    given, photos = _briefs(rows, digests)
    by_type: dict[str, ByType] = {**{method.name: {} for method in manifest.methods}, **given}
    benchmark = manifest.benchmark
    types = scores.in_type_order(
        [edit.edit_type for edit in benchmark.edits] + [t for m in by_type.values() for t in m]
    )
    tallies = {name: _tally(own, types) for name, own in by_type.items()}
    states = {(t, scores.state_of(counts)) for tally in tallies.values() for t, counts in tally.items()}
    judged = [t for t in types if (t, "unsupported") not in states or {(t, "complete"), (t, "incomplete")} & states]
    controls = {method.name for method in manifest.methods if method.control}

    methods: dict[str, Json] = {}
    covered = {}
    for name, own in by_type.items():
        table = _table(own, tallies[name], judged, photos, scores.applied)
        counted = [t for t in judged if table["types"][t]["state"] in ("complete", "incomplete")]
        covered[name] = {t: {row.edit for row in own[t] if row.status != "unsupported"} for t in counted}
        methods[name] = {
            "control": name in controls,
            "group": 0,
            "rank": None,
            "edits": len({row.edit for row in chain(*own.values())}),
            "counts": _all_statuses(sum(tallies[name].values(), Counter[str]())),
            "coverage": _coverage(sum((tallies[name][t] for t in counted), Counter[str]())),
            **table,
            "clean": None,
            "preservation": None,
            "variants": _variants(own, judged, photos),
        }
        if manifest.protocol.similarity_model is not None:
            methods[name]["clean"] = _table(own, tallies[name], judged, photos, scores.clean)
            methods[name]["preservation"] = _preservation(own, photos)

    headline = "average" if set(PUBLISHED_TYPES) <= set(judged) else "overall"
    return {
        "format": SUMMARY_FORMAT,
        "format_version": SUMMARY_FORMAT_VERSION,
        "benchmark": {
            **benchmark.model_dump(mode="json", exclude={"edits", "photos"}),
            "edits": len(benchmark.edits),
            "photos": len(set(digests.values())),
        },
        "protocol": manifest.protocol.model_dump(mode="json"),
        "types": types,
        "judged_types": judged,
        "ranked_by": headline,
        "methods": _ranked(methods, scores.alike(covered), headline),
    }


def _briefs(rows: Iterable[ScoreRow], digests: Mapping[str, str]) -> tuple[Mapping[str, ByType], list[int]]:
    """The rows by method and type, and the photo of each edit. Edits are numbered, and so are photos, by content."""
    edits: dict[EditKey, int] = {}
    given: dict[str, dict[str, list[Brief]]] = defaultdict(lambda: defaultdict(list))
    measures = attrgetter(*Brief._fields[1:])
    for row in rows:
        given[row.method][row.edit_type].append(
            Brief(edits.setdefault(scores.edit_key(row), len(edits)), *measures(row))
        )
    photos: dict[str, int] = {}
    return given, [photos.setdefault(digests.get(image_id, image_id), len(photos)) for _, _, image_id, _ in edits]


def _sample(rows: Iterable[Brief], measure: scores.Measure, photos: Sequence[int]) -> Sample | None:
    values = scores.edit_scores(rows, measure, attrgetter("edit"))
    return (list(values.values()), [photos[edit] for edit in values]) if values else None


def _tally(by_type: ByType, types: Iterable[str]) -> dict[str, Counter[str]]:
    return {edit_type: Counter(row.status for row in by_type.get(edit_type, ())) for edit_type in types}


def _all_statuses(counts: Counter[str]) -> dict[str, int]:
    return {status: counts[status] for status in get_args(Status)}


def _coverage(counts: Counter[str]) -> float | None:
    """The share of the expected outputs that are usable images."""
    expected = counts.total() - counts["unsupported"]
    return (counts["scored"] + counts["error"]) / expected if expected else None


def _table(
    by_type: ByType,
    tallies: Mapping[str, Counter[str]],
    judged: Sequence[str],
    photos: Sequence[int],
    measure: scores.Measure,
) -> Json:
    cells: dict[str, Json] = {}
    samples: dict[str, Sample] = {}
    for edit_type, counts in tallies.items():
        state = scores.state_of(counts) if edit_type in judged else "unsupported"
        sample = _sample(by_type[edit_type], measure, photos) if state in ("complete", "incomplete") else None
        if sample:
            samples[edit_type] = sample
        cells[edit_type] = {
            "state": state,
            **(mean_interval(*sample).as_json() if sample else _NO_SCORE),
            "coverage": None if state == "unsupported" else _coverage(counts),
            "counts": _all_statuses(counts),
        }

    def average(types: Sequence[str]) -> Json | None:
        if not types or not samples.keys() >= set(types):
            return None
        return {
            "state": "incomplete" if any(cells[t]["state"] == "incomplete" for t in types) else "complete",
            **average_interval([samples[t] for t in types]).as_json(),
            "coverage": _coverage(sum((tallies[t] for t in types), Counter[str]())),
        }

    return {"types": cells, "average": average(PUBLISHED_TYPES), "overall": average(judged)}


def _preservation(by_type: ByType, photos: Sequence[int]) -> Json:
    scored = [row for row in chain(*by_type.values()) if row.status == "scored"]
    means: Json = {}
    for field, bounds in PRESERVATION.items():
        sample = _sample(scored, attrgetter(field), photos)
        means[field] = mean_interval(*sample, bounds).as_json() if sample else None
    return means


def _variants(by_type: ByType, judged: Sequence[str], photos: Sequence[int]) -> Json:
    by_variant: dict[str, dict[str, list[Brief]]] = defaultdict(dict)
    for edit_type, rows in by_type.items():
        for variant, own in scores.split(rows, "variant").items():
            by_variant[variant][edit_type] = own
    if by_variant.keys() <= {""}:
        return {}
    return {
        variant: _table(own, _tally(own, scores.in_type_order(own)), judged, photos, scores.applied)
        for variant, own in sorted(by_variant.items())
    }


def _ranked(methods: dict[str, Json], groups: list[list[str]], headline: str) -> dict[str, Json]:
    for number, members in enumerate(groups):
        entered = {}
        for name in members:
            methods[name]["group"] = number
            cell = methods[name][headline]
            if cell and cell["state"] == "complete" and not methods[name]["control"]:
                entered[name] = cell["score"]
        places = scores.ranks(list(entered.values()))
        for name, score in entered.items():
            methods[name]["rank"] = places[score]

    def order(item: tuple[str, Json]) -> tuple[bool, int, bool, int]:
        method = item[1]
        return method["control"], method["group"], method["rank"] is None, method["rank"] or 0

    return dict(sorted(methods.items(), key=order))
