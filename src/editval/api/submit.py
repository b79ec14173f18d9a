"""Making the file that adds a method to a leaderboard."""

from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path

from pydantic import ValidationError

from editval.api.benchmark import StrPath
from editval.api.results import read_ratings, read_results
from editval.model.human import StudyRatings
from editval.model.records import first_problem
from editval.stats.entries import Entry, entries_of
from editval.stats.settings import with_settings
from editval.store.consistency import ratings_problem
from editval.store.publishing import public_manifest, public_row
from editval.store.runs import Run
from editval.store.submissions import Description, Result, write_submission
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.redact import redact_text


def submit(
    run: StrPath | Run,
    out: StrPath,
    *,
    study: StrPath | None = None,
    methods: Iterable[str] | None = None,
    name: str | None = None,
    description: str = "",
    url: str | None = None,
    each_setting: bool = False,
) -> Result:
    """Write `methods` (by default all but the controls) to `out`. `name` replaces the name of a single one.

    A method may be one setting of a sweep, as in `ours@strength=0.5`. With `each_setting`, every setting is one.
    """
    source = read_results(run)[0]
    (entries,), named = with_settings([entries_of([source])], methods or (), each_setting=each_setting)
    asked = set(chain(*named.values()))
    chosen = {entry.name: entry for entry in entries if (entry.name in asked if asked else not entry.method.control)}
    if not chosen:
        raise InputError(f"{source.run.path} has only controls")
    if name is not None:
        if len(chosen) > 1:
            raise InputError(f"--name is for one method; choose it with --method from {', '.join(chosen)}")
        if not name.strip() or not name.isprintable() or len(name) > 200:
            raise InputError("--name needs 1 to 200 printable characters")
        chosen = {name.strip(): entry for entry in chosen.values()}
    try:
        about = Description(description=description, url=url)
    except ValidationError as error:
        problem = first_problem(error)
        raise InputError("--url must start with http:// or https://" if "pattern" in problem else problem) from error

    rows = [public_row(row, new) for new, entry in chosen.items() for row in entry.rows]
    if errors := sum(row.status == "error" for row in rows):
        log.warning(f"the judge failed on {errors} outputs, so their method will not be ranked; score again first")
    infos = [entry.method.model_copy(update={"name": new}) for new, entry in chosen.items()]
    manifest = public_manifest(source.run.manifest, infos)
    ratings = None if study is None else _own_ratings(Path(study), chosen)
    if ratings and (mismatch := ratings_problem(manifest, rows, ratings)):
        raise InputError(f"{study} does not belong with {source.run.path}: {mismatch}")
    result = Result(Run(Path(out), manifest, rows), True, dict.fromkeys(chosen, about), ratings)
    write_submission(result)
    return result


def _own_ratings(study: Path, chosen: Mapping[str, Entry]) -> StudyRatings:
    ratings = read_ratings(study)
    parts = {
        new: [
            item
            for item in ratings.items
            if item.method == entry.method.name and (entry.setting is None or (item.id, item.variant) in entry.outputs)
        ]
        for new, entry in chosen.items()
    }
    if not any(parts.values()):
        wanted = ", ".join(entry.name for entry in chosen.values())
        rated = ", ".join(sorted({item.method for item in ratings.items}))
        raise InputError(f"{study} has no items of {wanted}; its methods are {rated}")
    listed = ratings.benchmark_name and redact_text(ratings.benchmark_name)
    return ratings.renamed(parts, with_rivals=True).model_copy(update={"benchmark_name": listed})
