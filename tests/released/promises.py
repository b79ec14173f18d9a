"""What a later release must keep of an earlier one's figures and surface."""

import json
import re
from pathlib import Path

import pytest
from released.surface import describe_surface

import editval

_INTERVAL = r"/(low|high|detectable|uncorrected/\d)$"
#: The places of results that have been corrected since.
CORRECTED = re.compile(
    "|".join(
        [
            # The interval of a continuous measure jumped when its mean reached a bound.
            r"/(subject_kept|rest_kept|dino_similarity|q[123])/(low|high)$",
            # The interval of an average of small categories was too narrow.
            rf"/(overall|average|averages/[^/]+){_INTERVAL}",
            # A lone method had a rank, and one that lacked a category had none.
            r"/(rank|ranked_by)$",
            # The human-corrected interval, and so the judge's weight in it, counted ratings and not photos.
            r"^/corrected/[^/]+/(people_alone/)?(low|high)$|^/corrected/[^/]+/average/people_alone/(low|high)$",
            r"^/corrected/painter/(score|judge_weight)$",
            # The note on unsupported edits counted outputs that did not exist.
            r"/notes/\d+$",
        ]
    )
)
#: Intervals took an approximation of Student's quantile, which was this far from SciPy's.
_QUANTILE_ERROR = 6e-3


def assert_kept(then, now, place=""):
    """Every field keeps its value. New fields may stand beside them."""
    if CORRECTED.search(place):
        return
    if isinstance(then, dict):
        for name in then.keys() - {"format_version"}:
            assert name in now, f"{place}/{name} is gone"
            assert_kept(then[name], now[name], f"{place}/{name}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for number, pair in enumerate(zip(then, now, strict=True)):
            assert_kept(*pair, f"{place}/{number}")
    elif isinstance(then, float):
        assert now == pytest.approx(then, abs=_QUANTILE_ERROR if re.search(_INTERVAL, place) else None), place
    else:
        assert now == then, place


def reported(*runs, **options):
    return json.loads(editval.report(runs, "again", **options).with_name("report.json").read_text())


def gallery_ids(page):
    script = page.with_name("gallery.js").read_text()
    return {card["id"] for card in json.loads(json.loads(re.search(r"JSON\.parse\((.*)\);", script)[1]))["edits"]}


def assert_surface_kept(then):
    now = describe_surface(Path("study"))
    assert set(then["names"]) <= set(now["names"])
    assert set(then["routes"]) <= set(now["routes"])
    for command, flags in then["flags"].items():
        assert set(flags) <= set(now["flags"][command]), command
    for function, arguments in then["functions"].items():
        was, are = (
            {argument["name"]: argument for argument in given} for given in (arguments, now["functions"][function])
        )
        positional = [name for name in was if was[name]["positional"]]
        assert [name for name in are if are[name]["positional"]][: len(positional)] == positional, function
        assert was.keys() <= are.keys(), function
        assert {name for name in are if are[name]["required"]} <= {name for name in was if was[name]["required"]}
