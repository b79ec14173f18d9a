"""One module for each family of edits: its question, its evidence, its conditions and what it must preserve."""

from typing import Any

from editval.judges.standard.families import (
    addition,
    color,
    lighting,
    placement,
    pose,
    removal,
    replacement,
    setting,
    surface,
)
from editval.judges.standard.families.family import Family

#: The family of each kind of request.
FAMILIES: dict[str, Family[Any]] = {
    kind: module.FAMILY
    for module in (addition, color, lighting, placement, pose, removal, replacement, setting, surface)
    for kind in module.FAMILY.kinds
}
