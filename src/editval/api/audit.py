"""`editval audit`."""

from collections.abc import Iterable
from dataclasses import replace
from os import fspath
from pathlib import Path
from typing import Any

from editval.api.benchmark import StrPath, load_benchmark
from editval.api.demo import write_sample
from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.files import Files
from editval.benchmarks.methods import Output, scan_methods
from editval.benchmarks.preferences import read_preferences
from editval.benchmarks.table_rows import Columns, parse_columns
from editval.editors import demo
from editval.imaging.decode import encode, is_readable, open_image
from editval.judges.choose import JudgeOptions, choose_judge
from editval.model.audit import Audit
from editval.model.edits import Edit
from editval.pages.audit import audit_page
from editval.scoring.audit import HONEST, Auditor, without_chains
from editval.scoring.models import Models
from editval.scoring.panel import Panel
from editval.store import atomic
from editval.store.guards import check_ownership, sole_writer
from editval.support.errors import EditValError, InputError
from editval.support.events import Progress, no_progress
from editval.vocabulary.english import part_name, split_placement
from editval.vocabulary.prompts import worded

_RESULT, _FORMAT = "audit.json", "editval-audit"
#: The demo's edits get ImgEdit's categories, since a rubric may have a text for each. Any other type is "adjust".
_CATEGORIES = dict.fromkeys(("object_addition", "positional_addition", "alter_parts"), "add")
_CATEGORIES |= {"object_removal": "remove", "object_replacement": "replace"}


def audit(
    out: StrPath,
    method: StrPath | None = None,
    *,
    pairs: StrPath | None = None,
    edits: StrPath | Benchmark | None = None,
    images: StrPath | None = None,
    benchmark: str | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    types: Iterable[str] | None = None,
    classes: Iterable[str] | None = None,
    limit: int | None = None,
    progress: Progress = no_progress,
    **judge: Any,
) -> dict[str, Any]:
    """Try a judge on faked edits and on people's preferences. Write index.html and audit.json to `out`.

    Args:
        out: A new folder or an earlier audit.
        method: A folder of honest outputs for the list. The fakes are made in their place, and must not outrank them.
        pairs: A table with the columns `image`, `instruction`, `better`, `worse` and optionally `category`, or
            "hf:EditScore/EditReward-Bench", or "hf:TIGER-Lab/GenAI-Bench".
        edits: With the options up to `limit`, as for `load_benchmark`. Without it, `method` and `benchmark`, the
            demo's edits are used, and those options are for `pairs`. `limit` is always for both.
        judge: The options that choose a judge, as for `score`.

    Returns:
        What `editval audit --json` prints: the `shortcuts` by name, the `honest` outputs' figures, the accuracy on
        `pairs`, and the judge's `mistakes`.

    Example:
        >>> editval.audit("audit", pairs="pairs.csv", judge=MyReward)["pairs"]["accuracy"]
    """
    options = JudgeOptions(**judge)
    auditor = Auditor(Panel(*choose_judge(options)), Models(options.device, options.ray), progress)
    folder = Path(out).absolute()
    is_earlier = check_ownership(folder, _RESULT, _FORMAT, "an audit")
    has_list = method is not None or edits is not None or benchmark is not None
    if not has_list and pairs is None and (images or columns or encoding or types or classes):
        raise InputError("give the list that those options are for, with --edits, --benchmark or --pairs")
    preferences = None
    if pairs is not None:
        own = () if has_list else (images and Path(images).absolute(), parse_columns(columns), encoding)
        preferences = read_preferences(Files(fspath(pairs), *own))
        preferences.edits = preferences.edits.select(*(None, None) if has_list else (types, classes), limit)
        preferences.edits.files_of(())  # a missing photo is said before any judging is paid for
    if has_list:
        listed = load_benchmark(
            edits, images, benchmark=benchmark, columns=columns, encoding=encoding, fetch_photos=False
        )
        listed, outputs = _with_outputs(listed.select(types, classes, limit), method, progress)
    with sole_writer(folder):
        if not is_earlier:
            atomic.write_json(folder / _RESULT, {"format": _FORMAT, "format_version": 1})
        if not has_list:
            listed, outputs = _sample(folder / "sample", limit)
        honest = {output.edit.id: output.path for output in outputs if output.path}
        shortcuts = auditor.shortcuts(without_chains(listed, outputs), honest, folder / "shortcuts")
        real = shortcuts.pop(HONEST)
        found = Audit(
            protocol=auditor.panel.protocol,
            edits=listed.name,
            honest=real if honest else None,
            shortcuts=shortcuts,
            pairs=auditor.pairs(preferences) if preferences else None,
            mistakes=auditor.mistakes,
        )
        if not any(part.n for part in (*shortcuts.values(), found.pairs) if part):
            raise EditValError("the judge ruled on no output, so there is nothing to audit; the warnings say why")
        atomic.write_text(folder / "index.html", audit_page(found))
        atomic.write_json(folder / _RESULT, result := found.model_dump(mode="json"))
    return result


def _with_outputs(listed: Benchmark, method: StrPath | None, progress: Progress) -> tuple[Benchmark, list[Output]]:
    """Only the edits that the method has an output for, each with the first of them."""
    if method is None:
        return load_benchmark(listed, progress=progress), []
    (scanned,) = scan_methods([method], listed)
    usable = (o for o in scanned.outputs[::-1] if o.path and all(map(is_readable, filter(None, (o.path, o.source)))))
    outputs = list({output.edit.id: output for output in usable}.values())[::-1]
    if not outputs:
        raise InputError(f"{scanned.folder} has no readable output for any edit of {listed.name}")
    listed = replace(load_benchmark(listed, progress=progress), edits=tuple(output.edit for output in outputs))
    return listed, outputs


def _sample(folder: Path, limit: int | None) -> tuple[Benchmark, list[Output]]:
    """The demo's edits. Each of its additions, run backwards, is a flawless removal."""
    done = load_benchmark(*write_sample(folder / "demo"), limit=limit)
    rows = []
    for number, edit in enumerate(done.edits):
        photo, edited = done.photos[edit.image_id], folder / f"{number}.png"
        atomic.write_bytes(edited, encode(demo.cut_and_paste(open_image(photo), edit), compress_level=1))
        rows.append((edit, photo, edited))
        if _CATEGORIES.get(edit.edit_type) == "add":
            thing = split_placement(part_name(edit.to))[0]
            rows.append((worded(Edit(thing, "object_removal", edit.image_id, thing)), edited, photo))
    table = [
        {"id": number, "image": str(source), "instruction": edit.instruction}
        | {"category": _CATEGORIES.get(edit.edit_type, "adjust")}
        | {"class": edit.class_name, "edit_type": edit.edit_type, "from": edit.from_state, "to": edit.to}
        for number, (edit, source, _) in enumerate(rows)
    ]
    atomic.write_json(folder / "edits.json", table)
    listed = load_benchmark(folder / "edits.json", limit=limit)
    scenes = {edit.image_id: rows[int(edit.id)][0].image_id for edit in listed.edits}
    outputs = [Output(edit, "", rows[int(edit.id)][2]) for edit in listed.edits]
    return replace(listed, name="the demo's edits", scenes=scenes), outputs
