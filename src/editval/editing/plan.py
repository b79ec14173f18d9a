"""What `editval edit` is to make: a sweep's variants, what the list gives an editor, and the order of the work."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from editval.benchmarks.benchmark import Benchmark
from editval.editors.tasks import AIDS, MORE_IMAGES, RESERVED, Task
from editval.model.edits import Edit
from editval.model.method_record import RowInputs
from editval.model.variants import MAX_NAME, Settings, name_of
from editval.support.errors import InputError
from editval.support.fingerprint import digest_file, digest_json
from editval.support.placeholders import placeholders
from editval.support.redact import Secrets
from editval.vocabulary.templates import Wording

MAX_VARIANTS = 1000
MAX_SETTING_LENGTH = 10_000
#: The table's column behind each name that an editor or a template may use, where the two differ.
_COLUMNS = {"class_name": "class", "a_class": "class"} | dict.fromkeys(("a_to", "thing", "a_thing"), "to")


class Variant(NamedTuple):
    settings: Settings
    seed: int
    #: The swept values, with secrets hidden.
    telling: Settings


@dataclass(frozen=True)
class Sweep:
    """Every combination of the settings' values and the base seeds."""

    settings: dict[str, list[Any]]
    seeds: list[int]

    @classmethod
    def of(cls, settings: Mapping[str, Any] | None, seeds: Iterable[int] | int) -> "Sweep":
        """From a caller's values, where a list is swept and anything else is fixed."""
        lists: dict[str, list[Any]] = {}
        for name, value in sorted((settings or {}).items()):
            if not re.fullmatch(r"[A-Za-z_][\w-]*", name):
                raise InputError(f"{name!r} cannot name a setting; use letters, digits and underscores")
            if name in RESERVED:
                remedy = "use --seeds" if name == "seed" else "choose another name, or see --templates for the prompts"
                raise InputError(f"editval gives {name!r} itself, so it cannot be a setting; {remedy}")
            try:
                values = json.loads(json.dumps(value if isinstance(value, list | tuple) else [value], allow_nan=False))
            except (TypeError, ValueError, RecursionError) as error:
                raise InputError(f"the setting {name!r} must be a number, text or other JSON value: {error}") from error
            if not values:
                raise InputError(f"the setting {name!r} has no value")
            lists[name] = list({json.dumps(item): item for item in values}.values())
        bases = list(dict.fromkeys([seeds] if isinstance(seeds, int) else seeds))
        if not bases or not all(type(seed) is int and seed >= 0 for seed in bases):
            raise InputError("the seeds must be whole numbers from 0 up, as in --seeds 0,1,2")
        if (count := math.prod(map(len, lists.values())) * len(bases)) > MAX_VARIANTS:
            raise InputError(f"the sweep has {count} variants, which is over the limit of {MAX_VARIANTS}")
        return cls(lists, bases)

    @property
    def swept(self) -> list[str]:
        return [name for name, values in {**self.settings, "seed": self.seeds}.items() if len(values) > 1]

    def variants(self, named: Collection[str], secrets: Secrets, room: int) -> dict[str, Variant]:
        """Each is called after its values of the `named` settings, as in `steps=20_seed=1`, within `room` bytes."""
        variants: dict[str, Variant] = {}
        alike = {key for key, each in self.settings.items() if len(set(map(repr, secrets.hide(each)))) < len(each)}
        for *values, seed in product(*self.settings.values(), self.seeds):
            settings = dict(zip(self.settings, values, strict=True))
            telling = {key: secrets.hide(value) for key, value in (settings | {"seed": seed}).items() if key in named}
            telling |= {key: f"hidden{secrets.mark(settings[key])}" for key in alike if secrets.mark(settings[key])}
            name = name_of(telling, min(room, MAX_NAME))
            if name in variants:
                raise InputError(f"two variants would both be called {name!r}; give each a folder of its own")
            variants[name] = Variant(settings, seed, telling)
        return variants


def parse_settings(texts: Iterable[str]) -> dict[str, list[Any]]:
    """From `name=a,b`. Numbers, true, false and null are typed, and a value in double quotes keeps its commas."""
    settings: dict[str, list[Any]] = {}
    for text in texts:
        name, equals, values = (part.strip() for part in text.partition("="))
        if not equals or len(text) > MAX_SETTING_LENGTH:
            raise InputError(f"--set takes NAME=VALUE or NAME=A,B of at most {MAX_SETTING_LENGTH} characters")
        if name in settings:
            raise InputError(f"--set {name} is given twice; sweep it as {name}=A,B")
        parsed = _typed(f"[{values}]") if values else [""]
        items = [item.strip() for item in values.split(",")]
        if isinstance(parsed, str) and not all(items):
            raise InputError(f'--set {text} has an empty value; write it as "" if that is meant')
        settings[name] = parsed if isinstance(parsed, list) else [_typed(item) for item in items]
    return settings


def _typed(text: str) -> Any:
    if re.fullmatch(r"-?\.\d+|-?\d+\.", text):
        return float(text)
    try:
        value = json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        return text
    return value


def parse_seeds(text: str) -> list[int]:
    """From `0,1,2` or `0-2`."""
    seeds: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,18})(?:-(\d{1,18}))?\s*", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not 0 < len(span) <= MAX_VARIANTS:
            raise InputError(f"--seeds takes up to {MAX_VARIANTS} whole numbers, as in 0,1,2 or 0-4, not {text!r}")
        seeds += span
    return seeds


def derive_seed(base: int, *identity: str) -> int:
    """31 bits that depend on nothing else: not on the order, the selection, the settings or the machine."""
    return int(digest_json([base, *identity])[:8], 16) >> 1


def batches(
    tasks: Sequence[Task], failures: Mapping[str, int], together: Callable[[Task], object], scouts: int
) -> list[list[Task]]:
    """The tasks of each job, in order: those for which `together` gives one value.

    The first few jobs are `scouts`: one task each, of another category and photo, so that their failing is the
    editor's. What failed on earlier runs goes last, so that it cannot stop a run ahead of new work.
    """
    ordered = sorted(tasks, key=lambda task: failures.get(task.name, 0))
    fresh = [task for task in ordered if failures.get(task.name, 0) == failures.get(ordered[0].name, 0)]
    first: list[Task] = []
    for _ in range(min(scouts, len(fresh))):
        types, photos = {task.edit.category for task in first}, {task.edit.image_id for task in first}
        first.append(min(fresh, key=lambda t: (t.edit.category in types) + (t.edit.image_id in photos)))
        fresh.remove(first[-1])
    jobs: dict[object, list[Task]] = defaultdict(list)
    taken = {task.name for task in first}
    for task in ordered:
        if task.name not in taken:
            jobs[together(task)].append(task)
    return [[task] for task in first] + list(jobs.values())


class Inputs:
    """Of the selected edits."""

    def __init__(self, benchmark: Benchmark, wording: Wording) -> None:
        self._benchmark = benchmark
        self.prompts = {edit: wording.prompts_for(edit) for edit in benchmark.edits}
        self.digest = cache(lambda picture: digest_file(benchmark.photos[picture]))
        without: dict[str, list[Edit]] = defaultdict(list)
        for edit in benchmark.edits:
            templates = wording.templates.get("default", {}) | wording.templates.get(edit.edit_type, {})
            for name in dict.fromkeys(name for text in templates.values() for name in placeholders(text)):
                if _columns(edit).get(_COLUMNS.get(name, name)) == "":
                    without[name].append(edit)
        for name, edits in without.items():
            raise InputError(f"a template needs {{{name}}}, {self._described(_COLUMNS.get(name, name), edits)}")

    def lacking(self) -> dict[str, str]:
        """For each name that an editor may ask for and some edit has no value of, the rest of an error message."""
        without: dict[str, list[Edit]] = defaultdict(list)
        for edit, prompts in self.prompts.items():
            values = _columns(edit) | prompts._asdict() | {name: getattr(edit, name) for name in AIDS}
            for name in (*(name for name, value in values.items() if not value), *MORE_IMAGES[len(edit.more_images) :]):
                without[name].append(edit)
        lacking = {name: self._described(name, edits) for name, edits in without.items()}
        return lacking | {name: lacking[column] for name, column in _COLUMNS.items() if column in lacking}

    def row(self, edit: Edit) -> RowInputs:
        def short(*pictures: str) -> str | None:
            return " ".join(self.digest(each)[:16] for each in pictures if each in self._benchmark.photos) or None

        others = {"mask": short(edit.mask), "reference": short(edit.reference), "more_images": short(*edit.more_images)}
        return RowInputs(id=edit.id, photo=self.digest(edit.image_id)[:16], previous=edit.previous or None, **others)

    def _described(self, column: str, edits: list[Edit]) -> str:
        name, total = self._benchmark.name, len(self._benchmark)
        if len(edits) == total:
            return f"which {name} does not give; add a {column} column to a table, or use --columns {column}=YOURS"
        return f"which {name} lacks for {len(edits)} of the {total} edits, such as {edits[0].id!r}; fill that in"


def aids_of(edit: Edit, names: Iterable[str]) -> dict[str, str]:
    """The ids of those of its mask and reference that it has."""
    return {name: getattr(edit, name) for name in names if getattr(edit, name)}


def _columns(edit: Edit) -> dict[str, str]:
    """The texts that a table may leave out. An empty `from` is no gap: many edits have no starting state."""
    captions = {"source_caption": edit.source_caption, "target_caption": edit.target_caption}
    return {"class": edit.class_name, "edit_type": edit.edit_type, "to": edit.to, **captions}
