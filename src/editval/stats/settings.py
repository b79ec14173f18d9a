"""A setting of a sweep, standing as a method under the name `METHOD@SETTING`. Its seeds are still averaged."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from pydantic import JsonValue

from editval.model.records import EditRecord, MethodInfo, ScoreRow
from editval.model.variants import Settings, setting_text
from editval.stats.entries import Entry, is_same_method, unused
from editval.stats.variants import natural
from editval.support.errors import InputError
from editval.support.names import did_you_mean, fold, resolve

#: After the `@`, it stands for each setting in turn.
EACH = "*"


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


def _parse(text: str, known: dict[str, Entry]) -> tuple[Entry, str]:
    """A method's own name may hold an `@`. One that counts once also answers to its name in the other files."""
    known = {name: entry for entry in known.values() for _, name in entry.repeats if name != entry.method.name} | known
    method, _, setting = text.rpartition("@")
    if text not in known and setting and any(fold(name) == fold(method) for name in known):
        return known[resolve(method, known, "method")], setting
    return known[resolve(text, known, "method")], ""


def _choose(sweep: Entry, asked: str) -> dict[str, list[str]]:
    """Each setting that is asked for, with its variants. A method without a sweep has none under `EACH`."""
    settings = {name: own for name, own in sweep.settings.items() if name}
    if asked == EACH:
        return settings if len(settings) > ("" not in sweep.settings) else {}
    if asked in settings or asked in sweep.variants:
        return {asked: settings.get(asked, [asked])}
    # A comma or an underscore ends a value only where the name of a setting follows.
    names = "|".join({re.escape(name) for own in sweep.variants.values() for name in own if name})
    wanted = re.findall(f"({names})=(.*?)(?:[,_](?=(?:{names})=)|$)", asked) if re.match(f"({names})=", asked) else []

    def spelt(same: Callable[[str], str]) -> list[str]:
        """Numbers are equal however they are written."""
        return [
            variant
            for variant, own in sweep.variants.items()
            if wanted
            and all(n in own and natural(same(text)) == natural(same(setting_text(own[n]))) for n, text in wanted)
        ]

    matching = spelt(str) or spelt(str.casefold)
    if not matching:
        hint = did_you_mean(asked, settings) if settings else "its files name none"
        raise InputError(f"{sweep.name} has no setting {asked!r}; {hint}")
    return {next((name for name, own in settings.items() if own == matching), asked): matching}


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
    own = {variant: sweep.variants[variant] for variant in variants}
    method = sweep.method.model_copy(update={"variants": own, "generation": _narrowed(sweep.method, own.values())})
    entry = replace(sweep, name=f"{sweep.name}@{setting}", method=method, rows=rows, setting=setting, sweep=sweep.name)
    namesake = known.get(entry.name)
    if namesake and not (namesake.result.submitted and is_same_method(namesake, entry)):
        return replace(entry, name=unused(entry.name, known))
    return entry


def _narrowed(method: MethodInfo, variants: Collection[Settings]) -> dict[str, JsonValue] | None:
    """What `editval edit` recorded, with only the swept values that these variants have."""
    if method.generation is None or not isinstance(method.generation.get("settings"), dict):
        return method.generation

    def used(name: str, values: JsonValue) -> JsonValue:
        swept = [own[name] for own in variants if name in own]
        return [value for value in values if value in swept] if swept and isinstance(values, list) else values

    settings = {name: used(name, values) for name, values in method.generation["settings"].items()}
    return method.generation | {"settings": settings, "seeds": used("seed", method.generation.get("seeds"))}
