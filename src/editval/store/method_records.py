"""Reading the record in a method's folder."""

from pathlib import Path

from pydantic import ValidationError

from editval.model.method_record import RECORD_FILE, RECORD_VERSION, MethodRecord
from editval.model.records import first_problem
from editval.model.variants import settings_by_variant
from editval.store.guards import check_version
from editval.support.errors import InputError
from editval.support.textfiles import read_json

MAX_MIB = 256


def read_record(folder: Path) -> MethodRecord | None:
    """None for a folder that `editval edit` did not make."""
    path = folder / RECORD_FILE
    if not path.exists():
        return None
    data = read_json(path, MAX_MIB)
    if not isinstance(data, dict):
        raise InputError(f"{path} is damaged: it does not hold an object")
    check_version(data, RECORD_VERSION, path)
    try:
        record = MethodRecord.model_validate(data | {"format_version": RECORD_VERSION})
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {first_problem(error)}") from error
    for name in record.outputs:
        if Path(name).anchor or ".." in Path(name).parts or not name.endswith(".png"):
            raise InputError(f"{path} is damaged: {name!r} is not an image in this folder")
    record.variant_settings = settings_by_variant(record.variants, dict(record))
    return record
