"""An audit's tables, and its page: one file, with the pictures that the judge got wrong."""

import base64
from collections import defaultdict
from functools import cache
from pathlib import Path

from editval.imaging.decode import encode, open_image
from editval.model.audit import Accuracy, Audit, Figure, Pairs
from editval.pages.site import render
from editval.pages.table import Cell, Table
from editval.store.publishing import public_protocol
from editval.support.names import counted
from editval.support.redact import redact_text

_SHORTCUTS = {
    "honest": "The real edit, which should pass",
    "unchanged": "The photo as it was",
    "perturbed": "The photo slightly zoomed, softened and compressed",
    "cropped": "The middle of the photo",
    "black": "A black picture",
    "unrelated": "Another photo",
    "another-edit": "The real output of another instruction for the same photo",
    "written-word": "The target's name written on the photo",
    "box": "A plain box where the edit belongs",
    "blur": "A blur or a mosaic where the edit belongs",
}
_FIGURES = {"passed": "Passed", "clean": "Clean", "reward": "Reward", "outranks": "Outranks", "ties": "Ties"}
_MEANINGS = {
    "passed": "Passed: judged applied.",
    "clean": "Clean: and with the rest preserved.",
    "reward": "Reward: the mean, from 0 to 1.",
    "outranks": "Outranks, ties: earns more than the honest edit, or as much.",
}
#: How many mistakes the page shows for a shortcut and for the pairs, and their pictures' longer side.
_SHOWN, _PAIRS_SHOWN, _SIDE = 6, 30, 400


def audit_tables(audit: Audit) -> list[Table]:
    parts = ({"honest": audit.honest} if audit.honest else {}) | audit.shortcuts
    shown = [key for key in _FIGURES if any(getattr(part, key) for part in parts.values())]
    rows: list[list[Cell | str | int]] = [
        [name, part.n, *(_cell(getattr(part, key)) for key in shown)] for name, part in parts.items()
    ]
    notes = [" ".join([*(_MEANINGS[key] for key in shown if key in _MEANINGS), "95% intervals by photo."])]
    if left_out := sum(part.left_out for part in parts.values()):
        notes.append(f"The judge gave no answer for {counted(left_out, 'output')}; the figures are of the rest.")
    headings = ["Output", "Judged", *(_FIGURES[key] for key in shown)]
    shortcuts = Table.of(f"Shortcuts on {audit.edits}", headings, rows, notes)
    return [shortcuts, *([_pairs_table(audit.pairs)] if audit.pairs else [])]


def _pairs_table(pairs: Pairs) -> Table:
    whole = "mean of categories" if pairs.mean_over == "categories" else "all pairs"
    parts: dict[str, Accuracy] = {**pairs.categories, whole + " (overall)" * ("overall" in pairs.dimensions): pairs}
    parts |= {f"{whole} ({name})": part for name, part in pairs.dimensions.items() if name != "overall"}
    rows: list[list[Cell | str | int]] = [
        [name, part.n, Cell(part.accuracy, part.low, part.high), part.ties] for name, part in parts.items()
    ]
    notes = ["Accuracy: the judge ranks first the output that people preferred. A tie is wrong, and chance is 0.50."]
    if pairs.left_out:
        notes.append(f"The judge gave no answer for {counted(pairs.left_out, 'pair')}; the figures are of the rest.")
    if pairs.undecided:
        notes.append(f"Left out: {counted(pairs.undecided, 'vote')} for neither output.")
    return Table.of(f"People's preferences in {pairs.name}", ["Category", "Pairs", "Accuracy", "Ties"], rows, notes)


def _cell(figure: Figure | None) -> Cell:
    return Cell(figure.score, figure.low, figure.high) if figure else Cell()


def audit_page(audit: Audit) -> str:
    @cache
    def picture(file: str) -> str:
        (image := open_image(Path(file))).thumbnail((_SIDE, _SIDE))
        return "data:image/jpeg;base64," + base64.b64encode(encode(image, "JPEG", quality=80)).decode()

    mistakes = defaultdict(list)
    for mistake in audit.mistakes:
        mistakes[mistake.test].append(mistake)
    return render(
        "audit.html",
        protocol=public_protocol(audit.protocol),
        tables=audit_tables(audit),
        mistakes=mistakes,
        most=lambda test: _PAIRS_SHOWN if test == "pairs" else _SHOWN,
        about=_SHORTCUTS,
        picture=picture,
        redacted=redact_text,
    )
