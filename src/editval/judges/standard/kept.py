"""From the measured shares of the subject and the rest to the preservation scores that are reported."""

from collections.abc import Mapping

from editval.judges.standard import whole_output
from editval.judges.standard.families.family import Keeps
from editval.model.verdicts import Preservation

# The share of a part that must be kept for "mostly preserved", which is reported as 0.5.
_MOSTLY = {"subject": 0.6, "rest": 0.65}
# A centre crop of a wide photo shows about this much. A tighter one loses the rest.
_LEAST_SHOWN = 0.5
# A scene that is tinted or mirrored as a whole is all there, but not as it was.
_WHOLE_PICTURE_DAMAGE = 0.5


def kept_scores(keeps: Keeps, evidence: Mapping[str, float], applied: bool) -> Preservation:
    subject = _kept("subject", evidence, applied) if keeps.subject else None
    rest = _kept("rest", evidence, applied) if keeps.rest else None
    return Preservation(subject, rest, all(kept is None or kept >= 0.5 for kept in (subject, rest)), evidence["dino"])


def _kept(part: str, evidence: Mapping[str, float], applied: bool) -> float | None:
    if whole_output.fault(evidence):
        share = float("unchanged" in evidence or (applied and "only_reframed" in evidence))
    elif (name := f"{part}_share" if applied else f"{part}_share_if_failed") in evidence:
        share = evidence[name]
    else:
        return None
    if part == "rest":
        share *= min(evidence["shown"] / _LEAST_SHOWN, 1.0)
        if evidence.get("colour_cast") or "turned" in evidence:
            share *= _WHOLE_PICTURE_DAMAGE
    mostly = _MOSTLY[part]
    return round(share / mostly / 2 if share < mostly else 0.5 + (share - mostly) / (1 - mostly) / 2, 4)
