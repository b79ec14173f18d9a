"""What each variant of a method stands for, and which variants are one setting."""

import re
from collections import Counter
from collections.abc import Iterable

from editval.model.records import MethodInfo
from editval.model.variants import Settings, name_of, setting_text, settings_by_variant


def variants_of(method: MethodInfo, names: Iterable[str]) -> dict[str, Settings]:
    """With numbers in their order. A run of an earlier release has them only in its editor's record."""
    listed = set(names)
    known = method.variants if listed <= method.variants.keys() else settings_by_variant(listed, method.generation)
    # A submission shortens paths, after which two checkpoints may look like one.
    alike = Counter(repr(known[name]) for name in listed)
    known = {name: known[name] | ({"": name} if alike[repr(known[name])] > 1 else {}) for name in listed}
    return {name: known[name] for name in sorted(listed, key=lambda n: (natural(setting_name(known[n])), natural(n)))}


def setting_name(settings: Settings) -> str:
    """As in `sampler=euler_steps=20`. Variants that differ only in the seed have one name."""
    own = {name: value for name, value in settings.items() if name != "seed"}
    spelt = "_".join(f"{name}=" * bool(name) + setting_text(value) for name, value in own.items())
    return name_of(own) if re.search(r"[/\\]", spelt) else spelt  # a path is spelt as in the files' names


def natural(text: str) -> list[str | float]:
    """A key that sorts `step 9` before `step 10`."""
    parts = re.split(r"((?:(?<![^=])-)?\d+(?:\.\d+)?)", text)
    return [float(part) if index % 2 else part for index, part in enumerate(parts)]
