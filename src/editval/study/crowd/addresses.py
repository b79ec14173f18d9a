"""Recovering the method and the edit from the image address of a 2023 study."""

import re
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import unquote_plus, urlsplit

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.editval.layouts import NestedLayout
from editval.model.edits import Edit
from editval.model.variants import variant_name
from editval.study.folder import Item, blind_name
from editval.support.errors import InputError
from editval.support.names import fold, fold_id
from editval.vocabulary.edit_types import EDIT_TYPES
from editval.vocabulary.prompts import prompts_for

MAX_ADDRESS = 2048

_TYPES = {fold(name): name for name in EDIT_TYPES}
_SUFFIX = re.compile(r"\.(png|jpe?g|webp)$", re.IGNORECASE)
_SHAPE = "<method>/<type>/<image id>/<image id>_<type>_<to>.png"


def address_parts(address: str) -> list[str]:
    """The folders and the file's stem. Amazon S3 shows a space as "+"."""
    if len(address) > MAX_ADDRESS:
        raise ValueError(f"the image address is over the limit of {MAX_ADDRESS} characters")
    path = unquote_plus(urlsplit(address.replace("\\", "/")).path)
    parts = [part.strip() for part in _SUFFIX.sub("", path).split("/") if part.strip()]
    if not parts:
        raise ValueError("the image address is empty")
    return parts


class Recovery:
    """With an edit list, edits are spelt as it spells them. Without one, the address and the prompt must do."""

    def __init__(self, benchmark: Benchmark | None) -> None:
        self.found: dict[str, Item] = {}
        if benchmark and not all(edit.is_nested for edit in benchmark.all_edits):
            raise InputError(
                f"{benchmark.name} is a table, and a 2023 study's addresses name the edits of a nested list. "
                "For the results of `editval study export`, give that study's folder as --study"
            )
        self._layouts = benchmark and NestedLayout(benchmark.all_edits)

    def item(self, address: str, prompt: str, class_name: str) -> Item:
        """Raises `ValueError` with the reason."""
        if re.search(r"\bi[0-9a-f]{20}\.png", address):
            raise ValueError("the image is from `editval study export`; give that study's folder as --study")
        parts = address_parts(address)
        if len(parts) < 4 or fold(parts[-3]) not in _TYPES:
            raise ValueError(f"{'/'.join(parts[-4:])[:120]!r} does not end in {_SHAPE}")
        method, edit_type, image_id, stem = parts[-4], _TYPES[fold(parts[-3])], parts[-2], parts[-1]
        rest = _after(_after(stem, image_id), edit_type) if stem.startswith(f"{image_id}_") else stem
        if not fold(rest) or fold(rest) == "unedited":
            raise ValueError(f"{stem[:80]!r} names no target, so it is not an edited image")
        if self._layouts:
            edit, variant = _listed(self._layouts, PurePosixPath(*parts[-3:-1], f"{stem}.png"), class_name)
        else:
            to, variant = _split_setting(rest, prompt)
            edit = Edit(class_name, edit_type, image_id, to)
        identity = [method, edit_type, fold_id(image_id), variant_name(rest)]  # one image, however it is described
        edit = replace(edit, instruction=prompt or edit.instruction or prompts_for(edit).instruction)
        name = blind_name(*identity)
        return self.found.setdefault(name, Item.of(edit, id=name, method=method, variant=variant))


def _after(text: str, head: str) -> str:
    """`text` without `head` at its start, however the words of `head` are joined."""
    words = r"[\s_-]*".join(map(re.escape, head.split("_")))
    return re.sub(rf"^{words}(?:[\s_-]+|$)", "", text, flags=re.IGNORECASE)


def _split_setting(rest: str, prompt: str) -> tuple[str, str]:
    """Trailing words with digits are the setting, as in `stand_1.5_6.5`, unless the prompt has them too."""
    if "__" in rest.strip("_"):
        to, _, setting = rest.strip("_").partition("__")
        return to.replace("_", " "), variant_name(setting)
    words = rest.strip("_").split("_")
    cut = len(words)
    while cut > 1 and re.fullmatch(r"\S*\d\S*", words[cut - 1]) and fold("".join(words[:cut])) not in fold(prompt):
        cut -= 1
    return " ".join(words[:cut]), variant_name("_".join(words[cut:]))


def _listed(layouts: NestedLayout, path: PurePosixPath, class_name: str) -> tuple[Edit, str]:
    match = layouts.match(path)
    if match is None:
        raise ValueError(f"{str(path)[:120]!r} is no edit of the list")
    named = [edit for edit in match.edits if fold(edit.class_name) == fold(class_name)]
    return (named or match.edits)[0], match.variant
