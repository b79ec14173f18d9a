"""Whether the source shows what an instruction is about. Without that, any verdict would be a guess."""

from collections.abc import Iterator, Mapping
from statistics import fmean

from editval.judges.local import Embeddings, ModelInput, Observing, Picture, Text
from editval.judges.standard.conditions import Condition
from editval.judges.standard.detections import detect
from editval.judges.standard.families import Plan
from editval.judges.standard.reading import THINGS, photo_of

# For these the subject is only a setting, such as "the sky", which a detector of objects often misses.
_NEEDS_NO_SUBJECT = ("background", "style", "weather", "lettering", "object_addition")
# From this logit the detector needs no second opinion.
_PLAINLY_THERE = -1.0
# The log-odds are the detector's logit, plus this weight times SigLIP's lead for the subject, plus a bias. The weight
# is from a regression on subjects of the same and of other photos, and the bias misses about one in a hundred.
_LEAD_WEIGHT, _BIAS = 0.6, 1.6


def _subjects(plan: Plan) -> Iterator[tuple[str, str]]:
    """The name of each one's evidence, and its own. One that an earlier request brings in is not in the source."""
    for number, (request, family, prefix) in enumerate(plan.steps):
        name = "" if request.kind in _NEEDS_NO_SUBJECT else family.query(request).objects[0]
        if name and not any(name in earlier.target for earlier in plan.requests[:number]):
            yield f"{prefix}subject_doubted", name


def texts(plan: Plan) -> list[Text]:
    return [Text("siglip", photo_of(thing)) for _, name in _subjects(plan) for thing in (name, *THINGS)]


def observe(plan: Plan, source: Picture, embedded: Embeddings) -> Observing[dict[str, float]]:
    """The source alone is asked, so that the same edits are left out for every method."""
    evidence = {}
    for key, name in _subjects(plan):
        (owl,) = yield [ModelInput("owl", source)]
        if (logit := detect(owl, embedded[Text("owl", photo_of(name))], 1)[0].logit) < _PLAINLY_THERE:
            (whole,) = yield [ModelInput("siglip", source)]
            own, *rivals = (
                float(whole["embedding"] @ embedded[Text("siglip", photo_of(one))]) for one in (name, *THINGS)
            )
            evidence[key] = -(logit + _LEAD_WEIGHT * 100 * (own - fmean(rivals)) + _BIAS)
    return evidence


def conditions(plan: Plan, evidence: Mapping[str, float]) -> list[Condition]:
    doubted = ((name, evidence[key]) for key, name in _subjects(plan) if key in evidence)
    return [
        Condition(-doubt, "", f"the {name} cannot be found in the source", of_source=True) for name, doubt in doubted
    ]
