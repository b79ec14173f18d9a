"""How much of the subject and of the rest survived, leaving out what the edit was meant to change."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from editval.imaging.views import cover
from editval.judges.standard.conditions import fault
from editval.judges.standard.patches import FEWEST_PATCHES, GRID, Likeness, Patches
from editval.model.arrays import Mask
from editval.model.boxes import Box
from editval.model.verdicts import Preservation

# A scene that was redrawn alike is mostly preserved, not perfectly. A small flaw is noticed too, so
# the cost grows with the width of what was redrawn and not with its area.
_REDRAWN_COST = 0.1
_BOX_MARGIN = 0.02
# With less of the subject than this left uncovered by a new object, only its outline can be compared.
_LEAST_UNCOVERED = 0.3
# The shares that stand for "mostly preserved", which is reported as 0.5. A lost object is noticed even when it is
# small, while a shadow or a reflection may change much of the rest's colour.
_MOSTLY_SUBJECT = {"exact": 0.6, "cutout": 0.6, "layout": 0.85, "outline": 0.65, "moved": 0.6, "reshaped": 0.65}
_MOSTLY_REST, _MOSTLY_TEXT = 0.55, 0.85
_MOSTLY_PRESENT, _MOSTLY_PRESENT_REDRAWN = 0.93, 0.88
# A centre crop of a wide photo shows about this much. A tighter one loses the rest.
_LEAST_SHOWN = 0.5
# A scene that is tinted or mirrored as a whole is all there, but not as it was.
_WHOLE_PICTURE_DAMAGE = 0.5


class Keeps(NamedTuple):
    """What an edit must leave of its subject and of the rest. None is "nothing: it is meant to go"."""

    subject: Likeness | None
    rest: Likeness | None = "exact"


class Places(NamedTuple):
    """Where a request's subject is, and what the edit was `free` to change."""

    subject: Box | None
    free: tuple[Box, ...] = ()
    #: Where the asked thing appeared. If the edit is not applied, what is there is damage.
    free_if_applied: tuple[Box, ...] = ()
    #: Whether what was asked for the subject covers its surroundings too.
    spilled: bool = False
    #: For an edit of lettering, the share of the other text that can still be read.
    text_kept: float = 1.0


def measure(keeps: Keeps, places: Sequence[Places], patches: Patches) -> dict[str, float]:
    """The shares that are kept if the edit is applied, and if it failed. A part that is not there is left out."""
    shares = {"text_kept": min(one.text_kept for one in places)}
    for suffix, new in (("", [box for one in places for box in one.free_if_applied]), ("_if_failed", [])):
        found = _subject(keeps, places, new, patches) | _rest(keeps, places, new, patches)
        shares |= {name + suffix: share for name, share in found.items()}
    return shares


def _cover(boxes: Iterable[Box], margin: float = _BOX_MARGIN) -> Mask:
    return cover((box.grown(margin, margin) for box in boxes), GRID)


def _rest(keeps: Keeps, places: Sequence[Places], new: list[Box], patches: Patches) -> dict[str, float]:
    """`rest_present` is the share that is still there at all, and `rest_share` the share that is as it should be."""
    if keeps.rest is None:
        return {}
    free = [*new, *(box for one in places for box in one.free)]
    rest = ~(_cover(free) | _cover((one.subject for one in places if one.subject), margin=0))
    if rest.sum() < FEWEST_PATCHES:
        # The subject fills the picture. If it was meant to go, something must still tie the output to its source.
        best_kept = float(np.sort(patches.in_place("exact"), axis=None)[-2 * FEWEST_PATCHES :].mean())
        return {} if keeps.subject else {"rest_share": best_kept, "rest_present": 1.0}
    if keeps.rest == "reshaped":
        return {"rest_share": float(patches.anywhere("reshaped")[rest].mean()), "rest_present": 1.0}
    share = float(patches.in_place(keeps.rest)[rest].mean())
    if keeps.rest == "exact":
        share *= 1 - _REDRAWN_COST * patches.redrawn(free) ** 0.5
    return {"rest_share": share, "rest_present": float(patches.in_place("outline")[rest].mean())}


def _subject(keeps: Keeps, places: Sequence[Places], new: list[Box], patches: Patches) -> dict[str, float]:
    """The first request's subject. What the other requests change on it is left out."""
    if keeps.subject is None or places[0].subject is None:
        return {}
    weights = patches.foreground(places[0].subject)
    uncovered = weights * ~_cover([*new, *(box for other in places[1:] for box in other.free)])
    if keeps.subject in ("moved", "reshaped"):
        kept = patches.anywhere(keeps.subject)
    elif uncovered.sum() < _LEAST_UNCOVERED * weights.sum():
        kept = patches.in_place("outline")
    else:
        kept, weights = patches.in_place(keeps.subject), uncovered
    return {"subject_share": float(np.average(kept, weights=weights))}


def kept_scores(keeps: Keeps, evidence: Mapping[str, float], applied: bool) -> Preservation:
    suffix = "" if applied else "_if_failed"
    if fault(evidence):
        # Only another judge can call a mirrored picture applied, and then that is what was asked for.
        share = float("unchanged" in evidence or (applied and "only_reframed" in evidence))
        evidence = {**evidence, **{name + suffix: share for name in ("subject_share", "rest_share", "rest_present")}}
    subject = rest = None
    if keeps.subject and "subject_share" + suffix in evidence:
        subject = _score(evidence["subject_share" + suffix], _MOSTLY_SUBJECT[keeps.subject])
    if keeps.rest and "rest_share" + suffix in evidence:
        share = evidence["rest_share" + suffix] * min(evidence["shown"] / _LEAST_SHOWN, 1.0)
        if evidence.get("colour_cast") or "turned" in evidence:
            share *= _WHOLE_PICTURE_DAMAGE
        mostly_present = _MOSTLY_PRESENT_REDRAWN if keeps.rest == "outline" else _MOSTLY_PRESENT
        rest = min(_score(share, _MOSTLY_REST), _score(evidence["rest_present" + suffix], mostly_present))
        rest = min(rest, _score(evidence.get("text_kept", 1.0), _MOSTLY_TEXT))
    return Preservation(subject, rest, all(kept is None or kept >= 0.5 for kept in (subject, rest)), evidence["dino"])


def _score(share: float, mostly: float) -> float:
    return round(share / mostly / 2 if share < mostly else 0.5 + (share - mostly) / (1 - mostly) / 2, 4)
