"""What an instruction asks for, as the judge understands it."""

from dataclasses import dataclass
from typing import Literal

#: Which of several like objects is meant, by its place in the picture.
Which = Literal["", "left", "right", "top", "bottom", "middle", "front", "back", "all"]
#: Where a new object goes, seen from the subject. "near" is on any side of it.
Relation = Literal["", "left", "right", "top", "below", "near", "front", "behind"]

#: The kinds of request that people make and EditVal has no type for.
EXTRA_KINDS = ("weather", "lighting", "state", "lettering")


@dataclass(frozen=True, slots=True)
class Request:
    """One change. `kind` is one of EditVal's edit types or of `EXTRA_KINDS`.

    `subject` is a short noun phrase for a detector to find in the source, and is "" for the whole scene or when none is
    named. For an addition it is what the new object goes on or beside; without one, `which` is the side of the picture
    where it goes. `target` is, by kind:

    - an addition, `alter_parts` or a replacement: the new object, without its place;
    - `object_removal`: the object that must go, which is the subject too in free text;
    - `size`: "larger" or "smaller";
    - `position_replacement`: "left", "right", "center", "up" or "down";
    - `lettering`: the new words as they were given, with the old ones in `from_state`. Either may be "";
    - any other kind: the color, material, place, style, action, weather or state.

    `before` and `after` are captions that differ in this change alone.
    """

    kind: str
    subject: str = ""
    target: str = ""
    which: Which = ""
    relation: Relation = ""
    from_state: str = ""
    before: str = ""
    after: str = ""
    #: What is done to lettering. A removal with no `from_state` is of all the text.
    operation: Literal["", "add", "replace", "remove"] = ""


@dataclass(frozen=True, slots=True)
class Understanding:
    """Either `requests` and their `summary` in a few plain words, or a `refusal` that says why there are none."""

    requests: tuple[Request, ...] = ()
    refusal: str | None = None
    summary: str = ""
    #: Whether a blur or a cover, and whether writing, may rightly appear. They are given with a refusal too.
    obscures: bool = False
    mentions_text: bool = False


class Refusal(Exception):
    """Its message completes "The local judge ..."."""
