"""From the measured shares of the subject and the rest to the preservation scores that are reported."""

from collections.abc import Mapping

from editval.judges.standard import whole_output
from editval.judges.standard.families.family import Keeps, Likeness
from editval.model.verdicts import Preservation

# The shares that stand for "mostly preserved", which is reported as 0.5. A lost object is noticed even when it is
# small, while a shadow or a reflection may change much of the rest's colour.
_MOSTLY_SUBJECT: dict[Likeness, float] = {
    "exact": 0.6,
    "cutout": 0.6,
    "layout": 0.85,
    "outline": 0.65,
    "moved": 0.6,
    "reshaped": 0.65,
}
_MOSTLY_REST = 0.55
_MOSTLY_PRESENT, _MOSTLY_PRESENT_REDRAWN = 0.93, 0.88
# A centre crop of a wide photo shows about this much. A tighter one loses the rest.
_LEAST_SHOWN = 0.5
# A scene that is tinted or mirrored as a whole is all there, but not as it was.
_WHOLE_PICTURE_DAMAGE = 0.5


def kept_scores(keeps: Keeps, evidence: Mapping[str, float], applied: bool) -> Preservation:
    suffix = "" if applied else "_if_failed"
    if whole_output.fault(evidence):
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
    return Preservation(subject, rest, all(kept is None or kept >= 0.5 for kept in (subject, rest)), evidence["dino"])


def _score(share: float, mostly: float) -> float:
    return round(share / mostly / 2 if share < mostly else 0.5 + (share - mostly) / (1 - mostly) / 2, 4)
