"""Making the file that adds a method to a leaderboard."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from editval.api.benchmark import StrPath
from editval.api.results import read_ratings, read_results
from editval.model.human import StudyRatings
from editval.model.records import MethodInfo, Photo, ScoreRow, first_problem
from editval.store.consistency import ratings_problem
from editval.store.runs import Run
from editval.store.submissions import Description, Result, write_submission
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.names import resolve
from editval.support.redact import public_generation, redact_text


def submit(
    run: StrPath | Run,
    out: StrPath,
    *,
    study: StrPath | None = None,
    methods: Iterable[str] | None = None,
    name: str | None = None,
    description: str = "",
    url: str | None = None,
) -> Result:
    """Write `methods` (by default all but the controls) to `out`. `name` replaces the name of a single one."""
    source = read_results(run)[0].run
    known = {method.name: method for method in source.manifest.methods}
    chosen = [resolve(asked, known, "method") for asked in methods or ()]
    names = {old: old for old in chosen or (old for old, method in known.items() if not method.control)}
    if not names:
        raise InputError(f"{source.path} has only controls")
    if name is not None:
        if len(names) > 1:
            raise InputError(f"--name is for one method; choose it with --method from {', '.join(names)}")
        if not name.strip() or not name.isprintable() or len(name) > 200:
            raise InputError("--name needs 1 to 200 printable characters")
        names = dict.fromkeys(names, name.strip())
    try:
        about = Description(description=description, url=url)
    except ValidationError as error:
        problem = first_problem(error)
        raise InputError("--url must start with http:// or https://" if "pattern" in problem else problem) from error

    rows = [_public(row, names[row.method]) for row in source.rows if row.method in names]
    if errors := sum(row.status == "error" for row in rows):
        log.warning(f"the judge failed on {errors} outputs, so their method will not be ranked; score again first")
    benchmark = source.manifest.benchmark
    photos = {image_id: Photo(sha256=photo.sha256) for image_id, photo in benchmark.photos.items()}
    infos = [
        MethodInfo(name=new, control=known[old].control, generation=public_generation(known[old].generation))
        for old, new in names.items()
    ]
    public = benchmark.model_copy(update={"photos": photos, "name": redact_text(benchmark.name)})
    protocol = source.manifest.protocol.model_copy(update={"judge": redact_text(source.manifest.protocol.judge)})
    manifest = source.manifest.model_copy(update={"benchmark": public, "protocol": protocol, "methods": infos})
    ratings = None if study is None else _own_ratings(Path(study), names)
    if ratings and (mismatch := ratings_problem(manifest, rows, ratings)):
        raise InputError(f"{study} does not belong with {source.path}: {mismatch}")
    result = Result(Run(Path(out), manifest, rows), True, dict.fromkeys(names.values(), about), ratings)
    write_submission(result)
    return result


def _public(row: ScoreRow, method: str) -> ScoreRow:
    private: dict[str, object] = {"file": None, "boxes": [], "evidence": {}}
    return row.model_copy(update={"method": method, "reason": redact_text(row.reason), **private})


def _own_ratings(study: Path, names: dict[str, str]) -> StudyRatings:
    ratings = read_ratings(study)
    items = [item.model_copy(update={"method": names[item.method]}) for item in ratings.items if item.method in names]
    if not items:
        rated = ", ".join(sorted({item.method for item in ratings.items}))
        raise InputError(f"{study} has no items of {', '.join(names)}; its methods are {rated}")
    return ratings.model_copy(update={"items": items})
