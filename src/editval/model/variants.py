"""A variant is one of a method's outputs for an edit: its name, and the settings that the name stands for."""

import json
import re
from collections.abc import Iterable, Mapping
from itertools import islice, product
from typing import Any

from editval.support.fingerprint import digest_json
from editval.support.names import file_name

#: The values that tell a variant from its method's others, by name. "seed" is the base seed, and "" is the part of a
#: file's name that has no `name=`.
Settings = dict[str, Any]

MAX_NAME = 120
_MOST_COMBINATIONS = 100_000
_NUMBER = r"-?(?:\d+\.?\d*|\.\d+)"
SEED = re.compile(r"(?:^|[ _-])seed[ =_-]?(\d{1,20})(?=[ _-]|$)", re.IGNORECASE)
#: A number ends at an underscore. Other values run on to the last word before the next `=`.
_PAIR = re.compile(rf"([^=]+)=({_NUMBER}(?=_|$)|[^=]*?(?=_[^_=]+=|$))_?")


def variant_name(text: str) -> str:
    """A setting's name as it is reported: `Seed 3` and `seed-3` are both `seed_3`, and `cfg=-1` keeps its sign."""
    return re.sub(r"(?<!=)[\s_-]+", "_", text.casefold()).strip("_")


def setting_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def name_of(settings: Settings, room: int = MAX_NAME) -> str:
    """As in `steps=20_seed=1`, within `room` bytes. Where a file's name would lose part of it, a digest is added."""
    spelt = "_".join(f"{name}={setting_text(value)}" for name, value in settings.items())
    name = variant_name(file_name(re.sub(r"[^\w.=+-]", "_", spelt, flags=re.ASCII)))
    if name == re.sub(r"(?<!=)-", "_", spelt) and len(name) <= room and not name.endswith("unedited"):
        return name
    return variant_name(f"{name[: room - 7]}_{digest_json(settings)[:6]}")


def settings_by_variant(variants: Iterable[str], generation: Mapping[str, Any] | None) -> dict[str, Settings]:
    """From what `editval edit` recorded. Only a variant that no record knows is read from its name."""
    recorded = (generation or {}).get("variant_settings") or _of_older_record(generation or {})
    return {name: recorded.get(name) or recorded.get(name[-7:]) or _read(name) for name in sorted(set(variants))}


def _of_older_record(record: Mapping[str, Any]) -> dict[str, Settings]:
    """Each combination of the swept values, by its name and by the digest that ends a shortened name."""
    lists = {**record.get("settings", {}), "seed": record.get("seeds")}
    swept = {name: each for name, each in lists.items() if name in record.get("swept", ()) and isinstance(each, list)}
    every = [dict(zip(swept, values, strict=True)) for values in islice(product(*swept.values()), _MOST_COMBINATIONS)]
    return {name: settings for settings in every for name in (name_of(settings), f"_{digest_json(settings)[:6]}")}


def _read(name: str) -> Settings:
    seed = SEED.search(name)
    rest = SEED.sub("", name, count=1).strip("_")
    settings = {
        key: (float if "." in value else int)(value) if re.fullmatch(_NUMBER, value) else value
        for key, value in _PAIR.findall(rest)
    }
    if leftover := _PAIR.sub("", rest):
        settings[""] = leftover
    return settings | ({"seed": int(seed[1])} if seed else {})
