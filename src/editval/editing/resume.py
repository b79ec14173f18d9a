"""Whether a command may add to the images of an earlier one, and what the user should know when it does."""

from pathlib import Path
from typing import Any

from editval.benchmarks.benchmark import Benchmark
from editval.editing.folder import LOG_FILE, MethodFolder
from editval.editors.spec import EditorSpec, code_digest
from editval.model.method_record import MethodRecord
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.names import counted

#: What a model says of itself that makes it another method. Older records lack some, which then cannot be compared.
_MODEL_DETAILS = ("class", "revision", "dtype", "weights", "lora")
_REMAKE = "Choose another --out, or add --overwrite (overwrite=True in Python) to replace its images"


def resumed(folder: MethodFolder, new: MethodRecord, benchmark: Benchmark, spec: EditorSpec) -> MethodRecord:
    """The folder's record with the new plan added. Raises `InputError` if their images would not be one method's."""
    assert folder.record is not None
    made = [
        edit
        for edit in benchmark.all_edits
        if any((folder.path / benchmark.output_path(edit, variant)).exists() for variant in folder.record.variants)
    ]
    # An edit that has no image yet may change freely: that is how a bad row is mended.
    unmade = set(benchmark.edits) - set(made)
    earlier = folder.record.forgetting(
        paths={str(benchmark.output_path(edit)) for edit in unmade},
        image_ids={edit.image_id for edit in unmade} - {edit.image_id for edit in made},
    )
    hide = spec.secrets().hide  # an older editval hid less
    earlier.editor, earlier.settings = hide(earlier.editor), hide(earlier.settings)
    differences = earlier.differences(new)
    if not made and not set(earlier.edits) & {edit.identity for edit in benchmark.all_edits}:
        differences.append("its images are for another edit list")
    _refuse(folder.path, differences)
    if changes := earlier.changed_inputs(new):
        raise InputError(
            f"{folder.path} was made from another version of the list: {'; '.join(changes)}. "
            f"{_REMAKE}. To make only the changed edits again, delete their images and repeat the command"
        )
    if (digest := code_digest(spec)) and earlier.code_digests != [digest]:
        log.warning(
            f"the editor's code has changed since {folder.path} was begun. The images there are kept; "
            "add --overwrite to make them all with the new code"
        )
    return earlier.joined(new)


def check_same_model(out: Path, was: dict[str, Any], now: dict[str, Any]) -> None:
    differences = [
        f"the model's {name} was {was[name]} and is now {now.get(name)}"
        for name in _MODEL_DETAILS
        if name in was and was[name] != now.get(name)
    ]
    if added := [name for name in now.get("adjustments", []) if name not in was.get("adjustments", [])]:
        differences.append(f"the pipeline is now given the {' and the '.join(added)}, and was not then")
    _refuse(out, differences)


def warn_of_nothing_to_do(out: Path, kept: int) -> None:
    log.warning(
        f"nothing was edited: {out} already holds {counted(kept, 'image')} from an earlier run, and the editor was "
        f"not called. If its weights have changed, these images are out of date. {_REMAKE}"
    )


def warn_of_gaps(folder: MethodFolder, benchmark: Benchmark, failed: int) -> None:
    assert folder.record is not None
    if failed:
        log.warning(
            f"{failed} of the edits failed; {folder.path / LOG_FILE} has the details. "
            "Repeat the command to try them again, or they are scored as failures"
        )
    planned = set(folder.record.edits)
    edits = [edit for edit in benchmark.all_edits if edit.identity in planned]
    names = {str(benchmark.output_path(edit, variant)) for edit in edits for variant in folder.record.variants}
    if (others := sum(not (folder.path / name).exists() for name in names) - failed) > 0:
        log.warning(
            f"{folder.path} lacks {others} outputs of edits or variants that earlier commands asked for; "
            "they are scored as failures until they are made"
        )
    if dropped := [name for name in folder.record.outputs if name not in names and (folder.path / name).exists()]:
        log.warning(
            f"{folder.path} holds {counted(len(dropped), 'image')} of edits that {benchmark.name} no longer has, "
            f"such as {dropped[0]}. Such images are kept, and not scored"
        )


def _refuse(out: Path, differences: list[str]) -> None:
    if differences:
        raise InputError(f"{out} was made with other settings: {'; '.join(differences)}. {_REMAKE}")
