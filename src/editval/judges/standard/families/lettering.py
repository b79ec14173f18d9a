"""Edits of text, read by OCR: the new words are there and spelt right, the old ones are gone, other text is kept."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from editval.imaging.views import close_up
from editval.judges.local import Observing
from editval.judges.standard.conditions import Condition, above
from editval.judges.standard.detections import SURE, nesting
from editval.judges.standard.families.family import Conditions, Family
from editval.judges.standard.preservation import Keeps, Places
from editval.judges.standard.reading import Query
from editval.judges.standard.scene import Scene
from editval.judges.standard.understanding import Request
from editval.model.boxes import WHOLE, Box
from editval.vision.lettering import SAME_WORDS, Line, Match, best_match, matches, words_of

# Two lines are in one place when this much of either lies in the other.
_SAME_PLACE = 0.4
# Text is gone when less than this share of it is left.
_MOST_LEFT = 0.3
# The log-odds of words that are read letter for letter. A near miss may be the OCR's fault, so it counts for less.
_READ_EXACTLY = 4.0
# Other text must be kept if it is read this surely, and its letters are at least this share of the picture.
_LEGIBLE, _SMALLEST_LINE = 0.9, 0.03
# The size in pixels at which a small changed place is read again.
_CLOSE_UP = 448
# A line with less than this share changed is kept, however the OCR reads it.
_UNTOUCHED = 0.02
# A shorter word is often a part of a longer one, or no text at all.
_SHORTEST_WORD = 3
_MARGIN = 0.03


@dataclass(frozen=True)
class Lettering(Family):
    #: How like the new words the likest text of the output is, and whether they stand there more often than before.
    text_match: float
    text_gained: float
    #: Whether the text that is to go was read in the source, and the share of it that is left.
    old_found: float
    old_left: float
    #: Whether the new words are on the subject. They are taken to be when it is not surely found.
    on_subject: float

    @staticmethod
    def query(request: Request) -> Query:
        return Query((request.subject,))

    @staticmethod
    def keeps(request: Request) -> Keeps:
        return Keeps(None)

    @classmethod
    def observe(cls, scene: Scene, request: Request) -> Observing[tuple[Self, Places]]:
        subject = yield from scene.find_subject(request.subject, request.which)
        bearers = [box.grown(_MARGIN, _MARGIN) for box in subject.instances if subject.logit > SURE] or [WHOLE]
        before, after = (yield from scene.text("source")), (yield from scene.text("edited"))
        new, old = _new(request, before, after), _old(request, before, after, bearers)
        is_missed = (request.target and new.likeness < SAME_WORDS) or (request.operation != "add" and not old)
        if is_missed and scene.is_local and (view := close_up(scene.changed, scene.aspect)) != WHOLE:
            before = _merged(before, (yield from scene.text("source", view, _CLOSE_UP)))
            after = _merged(after, (yield from scene.text("edited", view, _CLOSE_UP)))
            new, old = _new(request, before, after), _old(request, before, after, bearers)
        written = list(new.lines) if new.likeness > _MOST_LEFT else []
        for line in old:
            scene.mark("source", line.text, line.box)
        for line in written:
            scene.mark("edited", line.text, line.box)
        evidence = cls(
            text_match=new.likeness,
            text_gained=new.likeness == 1 and _times(request, after) > _times(request, before),
            old_found=bool(old),
            old_left=_left(request, old, after),
            on_subject=all(any(nesting(line.box, box) > _SAME_PLACE for box in bearers) for line in written),
        )
        free = [line.box for line in (*old, *written)]
        around = [box for box in scene.regions if scene.is_local and any(box.meet(one).area for one in free)]
        others = [line for line in before if request.from_state or line not in old]
        kept = _other_text_kept(
            request, others, after + [one for one in others if scene.change.share(one.box) < _UNTOUCHED]
        )
        return evidence, Places(None, tuple(free), tuple(around), text_kept=kept)

    def conditions(self, request: Request) -> Conditions:
        if words := request.target:
            log_odds = _READ_EXACTLY if self.text_gained else above(self.text_match, 1.1, doubt=0.15)
            failure = "is misspelt" if SAME_WORDS <= self.text_match < 1 else "is not newly written"
            yield Condition(log_odds, f"it now reads '{words}'", f"'{words}' {failure}")
            if request.operation == "add" and not self.on_subject:
                yield Condition(-1.0, "", f"'{words}' is not on the {request.subject}")
        old = f"'{request.from_state}'" if request.from_state else "the old text"
        if self.old_found:
            yield Condition(above(_MOST_LEFT, self.old_left, doubt=0.1), f"{old} is gone", f"{old} is still there")
        elif request.operation != "add":  # fancy lettering may be unreadable, so new words still count for a little
            yield Condition(
                0.2 if words else -1.0,
                f"though {old} was not read in the source",
                f"{old} is not read in the source",
                of_source=True,
            )


def _merged(whole: list[Line], close: list[Line]) -> list[Line]:
    """The close-up's reading stands where both have a line."""
    return [line for line in whole if all(line.box.iou(other.box) < _SAME_PLACE for other in close)] + close


def _words(lines: Iterable[Line]) -> Counter[str]:
    return Counter(word for line in lines for word in words_of(line.text))


def _in_place_of(line: Line, others: list[Line]) -> list[Line]:
    return [other for other in others if nesting(line.box, other.box) > _SAME_PLACE]


def _changed(lines: list[Line], others: list[Line]) -> list[Line]:
    return [line for line in lines if all(words_of(line.text) != words_of(o.text) for o in _in_place_of(line, others))]


def _new(request: Request, before: list[Line], after: list[Line]) -> Match:
    """Among the changed lines first: a line of another sign may stand between two of them in reading order."""
    if not request.target:
        return Match(0.0)
    found = (best_match(request.target, lines) for lines in (_changed(after, before), after))
    best = max(found, key=lambda match: match.likeness)
    # No space ends a Chinese word, so a character too many shows only as one that is new in its line.
    stray = _words(best.lines) - _words(before) - Counter(words_of(request.target))
    return (
        best._replace(likeness=min(best.likeness, SAME_WORDS))
        if any(not word.isascii() and len(word) == 1 for word in stray)
        else best
    )


def _old(request: Request, before: list[Line], after: list[Line], bearers: list[Box]) -> list[Line]:
    """The source's lines that are to go. Of several that have the words, those that the editor changed."""
    if request.operation == "add":
        return []
    changed = _changed(before, after)
    if request.from_state:
        found = [match for match in matches(request.from_state, before) if match.likeness >= SAME_WORDS]
        best = max(found, key=lambda one: (one.likeness, one.lines[0] in changed), default=Match(0.0))
        return list(best.lines)
    meant = [line for line in before if any(line.box.share_inside(box) > _SAME_PLACE for box in bearers)] or before
    if not request.target:
        return meant
    new = _new(request, before, after).lines
    return (
        [line for line in before if _in_place_of(line, list(new))] or [one for one in meant if one in changed] or meant
    )


def _count(words: str, lines: list[Line]) -> int:
    return sum(match.likeness == 1 for match in matches(words, lines)) if words else 0


def _times(request: Request, lines: list[Line]) -> int:
    """How often the new words stand in `lines`, other than as a part of the old ones."""
    within_old = _count(request.target, [Line(request.from_state, WHOLE, 1)])
    return _count(request.target, lines) - within_old * _count(request.from_state, lines)


def _left(request: Request, old: list[Line], after: list[Line]) -> float:
    """Of the old words, or of the old lines' area. The new words are no remnant, even where they hold the old."""
    there = list(dict.fromkeys(other for line in old for other in _in_place_of(line, after)))
    if not request.target and not request.from_state:
        return sum(line.box.area for line in old if _in_place_of(line, there)) / max(sum(o.box.area for o in old), 1e-9)
    others = _words(there) - Counter(words_of(request.target))
    remains = [Line(" ".join(others.elements()), WHOLE, 1)]
    likeness = best_match(request.from_state or " ".join(line.text for line in old), remains).likeness
    return likeness if likeness >= SAME_WORDS else 0.0


def _other_text_kept(request: Request, before: list[Line], after: list[Line]) -> float:
    """The share of the letters of the source's other legible words that can still be read."""
    legible = (
        line for line in before if line.score > _LEGIBLE and min(line.box.width, line.box.height) > _SMALLEST_LINE
    )
    words = _words(legible) - Counter(words_of(request.from_state))
    words = Counter(word for word in words if len(word) >= _SHORTEST_WORD or not word.isascii())
    shown = "".join(word for line in after for word in words_of(line.text))
    lost = sum(len(word) for word in words if word not in shown)
    return 1 - lost / max(sum(map(len, words)), 1)
