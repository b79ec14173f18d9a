"""A setting of a sweep, standing as a method under the name `METHOD@SETTING`. Its seeds are still averaged."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from editval.model.records import EditRecord, ScoreRow
from editval.stats.entries import Entry, is_same_method, unused
from editval.support.errors import InputError
from editval.support.names import did_you_mean, fold, resolve

#: After the `@`, it stands for each setting in turn.
EACH = "*"
_SEED = re.compile(r"(?:^|_)seed=\d+$")
_PART = re.compile(r"([^=]+)=([^_=]*)(?:_|$)")


def with_settings(
    boards: Sequence[Sequence[Entry]], asked: Iterable[str], *, each_setting: bool = False
) -> tuple[list[list[Entry]], dict[str, list[str]]]:
    """The entries with the `asked` settings among them, and the names of the entries that each text stands for.

    Settings take the place of their sweep, unless it is asked for too. With `each_setting`, all of them do.
    """
    known = {entry.name: entry for entries in boards for entry in entries}
    settings: dict[str, dict[str, Entry]] = defaultdict(dict)

    def stand(sweep: Entry, setting: str, variants: Sequence[str]) -> str:
        if setting not in settings[sweep.name]:
            settings[sweep.name][setting] = _as_method(sweep, setting, variants, known)
        return settings[sweep.name][setting].name

    named: dict[str, list[str]] = {}
    for text in [asked] if isinstance(asked, str) else asked:
        sweep, setting = _parse(text, known)
        chosen = _choose(sweep, setting or EACH) if setting or each_setting else {}
        named[text] = [stand(sweep, *choice) for choice in chosen.items()] or [sweep.name]
    for sweep in known.values() if each_setting else ():
        for choice in _choose(sweep, EACH).items():
            stand(sweep, *choice)

    whole = {name for names in named.values() for name in names}

    def in_place_of(entry: Entry, board: Sequence[Entry]) -> list[Entry]:
        """A submission of one setting gives way to that setting of its run."""
        stood = (own for other in board if other.result is not entry.result for own in settings[other.name].values())
        if entry.result.submitted and entry.name not in whole and any(is_same_method(own, entry) for own in stood):
            return []
        return [entry] * (entry.name in whole or not settings[entry.name]) + [*settings[entry.name].values()]

    return [[shown for entry in board for shown in in_place_of(entry, board)] for board in boards], named


def settings_of(variants: Iterable[str]) -> dict[str, list[str]]:
    """The variants of each setting, with numbers in their order. Variants that differ only in the seed are one."""
    found = defaultdict(list)
    for variant in sorted(set(variants), key=_natural):
        found[_SEED.sub("", variant)].append(variant)
    return dict(found)


def _natural(text: str) -> list[str | float]:
    parts = re.split(r"((?:(?<==)-)?\d+(?:\.\d+)?)", text)
    return [float(part) if index % 2 else part for index, part in enumerate(parts)]


def _parse(text: str, known: dict[str, Entry]) -> tuple[Entry, str]:
    """A method's own name may hold an `@`. One that counts once also answers to its name in the other files."""
    known = {name: entry for entry in known.values() for _, name in entry.repeats if name != entry.method.name} | known
    method, _, setting = text.rpartition("@")
    if text not in known and setting and any(fold(name) == fold(method) for name in known):
        return known[resolve(method, known, "method")], setting
    return known[resolve(text, known, "method")], ""


def _choose(sweep: Entry, asked: str) -> dict[str, list[str]]:
    """Each setting that is asked for, with its variants. A method without a sweep has none under `EACH`."""
    variants = {row.variant for row in sweep.rows if row.variant}
    settings = settings_of(variants)
    if asked == EACH:
        return {name: own for name, own in settings.items() if name} if len(settings) > 1 else {}
    if asked in variants or asked in settings:
        return {asked: settings.get(asked, [asked])}
    wanted = _parts(asked.replace(",", "_"))
    matching = sorted(v for v in variants if wanted and _parts(v).items() >= wanted.items())
    if not matching:
        hint = did_you_mean(asked, filter(None, settings)) if any(settings) else "its files name none"
        raise InputError(f"{sweep.name} has no setting {asked!r}; {hint}")
    return {next((name for name, own in settings.items() if set(own) == set(matching)), asked): matching}


def _parts(variant: str) -> dict[str, str | float]:
    """`steps=20_cfg=7.50` as names and values. Numbers are equal however they are written."""
    return {
        name: float(value) if re.fullmatch(r"-?\d+(\.\d*)?|-?\.\d+", value) else value
        for name, value in _PART.findall(variant)
    }


def _as_method(sweep: Entry, setting: str, variants: Sequence[str], known: dict[str, Entry]) -> Entry:
    """An edit that the sweep has and this setting lacks is missing, so that no setting gains by leaving edits out."""
    chosen = set(variants)
    rows = [row for row in sweep.rows if row.variant in chosen]
    present = {row.id for row in rows}
    lacking = {row.id: row for row in sweep.rows if row.id not in present}
    grades = {grade.name: grade.worst for grade in sweep.result.run.manifest.protocol.grades if grade.worst is not None}
    for row in lacking.values():
        gap = {"status": "missing", "reason": "the method has no file for this setting", "metrics": grades}
        fields = {"status": row.status, "reason": row.reason} if row.status == "unsupported" else gap
        edit = {name: getattr(row, name) for name in EditRecord.model_fields}
        rows.append(ScoreRow.model_validate(edit | fields | {"method": row.method, "variant": variants[0]}))
    method = sweep.method.model_copy(update={"generation": _narrowed(sweep.method.generation, variants)})
    entry = replace(sweep, name=f"{sweep.name}@{setting}", method=method, rows=rows, setting=setting, sweep=sweep.name)
    namesake = known.get(entry.name)
    if namesake and not (namesake.result.submitted and is_same_method(namesake, entry)):
        return replace(entry, name=unused(entry.name, known))
    return entry


def _narrowed(generation: dict[str, Any] | None, variants: Sequence[str]) -> dict[str, Any] | None:
    """What `editval edit` recorded, with only the swept values that these variants name."""
    if generation is None or not isinstance(generation.get("settings"), dict):
        return generation
    used = {part for variant in variants for part in _parts(variant).items()}

    def only_used(name: str, values: Any) -> Any:
        kept = [v for v in values if _parts(f"{name}={v}").items() & used] if isinstance(values, list) else []
        return kept or values

    settings = {name: only_used(name, values) for name, values in generation["settings"].items()}
    return generation | {"settings": settings, "seeds": only_used("seed", generation.get("seeds"))}
