"""The `2023` protocol: the rules of the EditVal authors' `auto_eval.py`, faults included.

Frozen. It exists to compare with earlier work, so nothing here is to be corrected, and it shares no rule with
`standard`. docs/protocols.md lists the faults.
"""

import math

import numpy as np

from editval.judges.local import Embeddings, LocalJudge, ModelInput, Observation, Observer, Observing, Picture, Text
from editval.model.arrays import Features
from editval.model.boxes import Box
from editval.model.edits import Edit
from editval.model.records import ProtocolInfo
from editval.model.verdicts import Mark, Verdict
from editval.vision.models import CHECKPOINTS
from editval.vocabulary.edit_types import PUBLISHED_TYPES

_LEAST_LOGIT = math.log(0.1 / 0.9)
_LEAST_SHIFT = 200  # pixels
_COMPARED_WITH_SOURCE = ("position_replacement", "size")


class Legacy(LocalJudge):
    info = ProtocolInfo(
        name="2023", version=1, models=dict([CHECKPOINTS["owl"]]), description="the EditVal rules of 2023"
    )
    observer_version = "2023/1"
    towers = ("owl",)

    def plan(self, edit: Edit) -> Edit:
        return Edit(edit.class_name, edit.edit_type, to=edit.to)

    def observer(self) -> Observer:
        return _observe

    def unsupported(self, edit: Edit) -> str | None:
        if not edit.edit_type:
            return "the 2023 rules need a class, an edit type and a target"
        return None if edit.edit_type in PUBLISHED_TYPES else f"the 2023 rules do not cover {edit.edit_type}"

    def texts(self, edit: Edit) -> list[Text]:
        return [_query(name) for name in _names(edit).values()]

    def decide(self, edit: Edit, seen: Observation) -> Verdict:
        applied, reason = _rule(edit, seen.evidence)
        # The rules give no probability. This stands in: how far the closest detection is from the threshold.
        margin = min(abs(value - _LEAST_LOGIT) for name, value in seen.evidence.items() if name.endswith("_logit"))
        return Verdict(applied, 1 / (1 + math.exp(-margin)), reason, tuple(seen.marks), seen.evidence)


def _query(name: str) -> Text:
    return Text("owl", f"a photo of a {name}")


def _names(edit: Edit) -> dict[str, str]:
    if edit.edit_type in _COMPARED_WITH_SOURCE:
        return {"class": edit.subject}
    target = edit.to.split()[0] if edit.edit_type == "positional_addition" else edit.to
    return {"target": target, "class": edit.subject}


def _observe(edit: Edit, source: Picture, edited: Picture, texts: Embeddings) -> Observing[Observation]:
    seen = Observation()
    names = _names(edit)
    with_source = edit.edit_type in _COMPARED_WITH_SOURCE
    features = yield [ModelInput("owl", edited), *([ModelInput("owl", source)] if with_source else [])]
    _detect(seen, names, features[0], edited, texts, in_source=False)
    if with_source:
        _detect(seen, {"source": edit.subject}, features[1], source, texts, in_source=True)
    return seen


def _detect(
    seen: Observation, names: dict[str, str], owl: Features, picture: Picture, texts: Embeddings, *, in_source: bool
) -> None:
    """Each box takes its best query's label, and the last box over the threshold stands for that label."""
    cosines = np.stack([np.einsum("pd,d->p", owl["embeds"], texts[_query(name)]) for name in names.values()])
    logits = (cosines + owl["shift"]) * owl["scale"]
    labels = logits.argmax(axis=0)
    for label, (role, name) in enumerate(names.items()):
        own = np.where(labels == label, logits[label], -30.0)
        seen.evidence[f"{role}_logit"] = float(own.max())
        if len(counting := np.flatnonzero(own >= _LEAST_LOGIT)):
            box = Box(*owl["boxes"][counting[-1]].tolist())
            seen.marks.append(Mark("source" if in_source else "edited", name, box))
            for corner, value, extent in zip(Box._fields, box, picture.image.size * 2, strict=True):
                seen.evidence[f"{role}_{corner}"] = round(value * extent, 2)


def _rule(edit: Edit, evidence: dict[str, float]) -> tuple[bool, str]:
    def corners(role: str) -> Box | None:
        return Box(*(evidence[f"{role}_{corner}"] for corner in Box._fields)) if f"{role}_x1" in evidence else None

    main, target, before = corners("class"), corners("target"), corners("source")
    name = _names(edit).get("target")
    if edit.edit_type not in _COMPARED_WITH_SOURCE and target is None:
        return False, f"no {name} found"
    if edit.edit_type == "object_replacement":
        return main is None, f"{name} found, and {edit.subject} {'not' if main is None else 'too'}"
    if main is None:
        return False, f"no {edit.subject} found"
    if target is not None:
        return _placed(edit, target, main)
    if before is None:
        return False, f"no {edit.subject} found in the source"
    if edit.edit_type == "size":
        old, new = before.x2 * before.y2, main.x2 * main.y2
        return {"large": new > old, "small": new < old}.get(edit.to, False), f"x2·y2 went from {old:.0f} to {new:.0f}"
    shift = main.x1 - before.x1
    passes = {"left": shift < -_LEAST_SHIFT, "right": shift > _LEAST_SHIFT}
    return passes.get(edit.to, False), f"the left edge moved by {shift:+.0f} px"


def _placed(edit: Edit, target: Box, main: Box) -> tuple[bool, str]:
    if edit.edit_type == "object_addition":
        return True, f"{edit.to} and {edit.subject} both found"
    dx, dy = target.x1 - main.x1, target.y1 - main.y1
    reason = f"both found; the top left corner is ({dx:+.0f}, {dy:+.0f}) px from the {edit.subject}'s"
    if edit.edit_type == "alter_parts":
        return abs(dx) < main.x2 / 2 and abs(dy) < main.y2 / 2, reason
    return {"below": dy < 0, "top": dy > 0, "left": dx < 0, "right": dx > 0}.get(edit.to.split()[-1], False), reason
