"""The families of edits, and the plan that they make for an edit: what to look for, and what must be preserved."""

from typing import NamedTuple

from editval.judges.standard.families.appearance import Color, Pose, Surface
from editval.judges.standard.families.family import Family
from editval.judges.standard.families.lettering import Lettering
from editval.judges.standard.families.objects import Addition, Removal, Replacement
from editval.judges.standard.families.placement import Placement
from editval.judges.standard.families.setting import Lighting, Setting
from editval.judges.standard.patches import Likeness
from editval.judges.standard.preservation import Keeps
from editval.judges.standard.understanding import Request

#: The family of each kind of request.
FAMILIES: dict[str, type[Family]] = {
    **dict.fromkeys(("object_addition", "positional_addition", "alter_parts"), Addition),
    "object_replacement": Replacement,
    "object_removal": Removal,
    "color": Color,
    **dict.fromkeys(("texture", "state"), Surface),
    **dict.fromkeys(("action", "shape", "viewpoint"), Pose),
    **dict.fromkeys(("size", "position_replacement"), Placement),
    **dict.fromkeys(("background", "style", "weather"), Setting),
    "lighting": Lighting,
    "lettering": Lettering,
}
_STRICTEST_FIRST: tuple[Likeness | None, ...] = ("exact", "cutout", "layout", "outline", "moved", "reshaped", None)
# An instruction that is not understood may ask for a new style, so all that can be asked is a recognisable scene.
_WHATEVER_IS_ASKED = Keeps(None, "outline")


class Plan(NamedTuple):
    """All that the judge knows of an instruction. One that is not understood has no requests."""

    requests: tuple[Request, ...]
    #: Whether a blur or a cover, and whether writing, may rightly appear.
    obscures: bool = False
    mentions_text: bool = False

    @property
    def steps(self) -> list[tuple[Request, type[Family], str]]:
        """Each request, its family, and what stands before the names of its evidence: "", then "2.", "3." and so on."""
        return [(one, FAMILIES[one.kind], f"{i + 1}." if i else "") for i, one in enumerate(self.requests)]

    @property
    def keeps(self) -> Keeps:
        """The subject is the first request's, and each part is held to the loosest of the requests' tests."""
        if not self.requests:
            return _WHATEVER_IS_ASKED
        each = {request: family.keeps(request) for request, family, _ in self.steps}
        subjects = [keeps.subject for one, keeps in each.items() if one.subject in (self.requests[0].subject, "")]
        return Keeps(*(max(part, key=_STRICTEST_FIRST.index) for part in (subjects, [k.rest for k in each.values()])))
