"""A kind of study: what it shows and asks, and the attention checks that it can tell careless raters by."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from editval.model.human import QUESTIONS, Answers, Question

#: Only a study of format version 1 has `marked` checks.
CheckKind = Literal["unchanged", "marked", "ruined"]
#: The place of a task's first input picture. Those of the others begin with it.
SOURCE = "org"

_LOW, _HIGH, _ANY = {0, 1}, {2, 3}, {0, 1, 2, 3, None}


class CheckRule(NamedTuple):
    #: The place whose picture is swapped: for the source, or for a ruined copy of the source.
    place: str
    ruined: bool
    #: The options that pass, for each question. No fixed answer passes two kinds of check.
    accepted: tuple[set[int] | set[int | None], ...]


@dataclass(frozen=True)
class Kind:
    name: str
    questions: tuple[Question, ...]
    #: The caption of each place for an output. A crowd batch has the column `url_PLACE` for every place.
    outputs: Mapping[str, str]
    checks: Mapping[CheckKind, CheckRule]
    #: The columns of the owner's CSV that say what an item is.
    columns: tuple[str, ...]

    @property
    def drawn_checks(self) -> list[CheckKind]:
        return [kind for kind in self.checks if kind != "marked"]

    @property
    def has_subjects(self) -> bool:
        return any(question.of_subject for question in self.questions)

    def asked(self, subject: str) -> list[bool]:
        return [bool(subject) or not question.of_subject for question in self.questions]

    def only_asked(self, answers: Answers, subject: str) -> Answers:
        return tuple(answer if asked else None for answer, asked in zip(answers, self.asked(subject), strict=True))

    def passes(self, check: CheckKind, subject: str, answers: Answers) -> bool:
        given = zip(answers, self.checks[check].accepted, self.asked(subject), strict=True)
        return all(answer in accepted for answer, accepted, asked in given if asked)


ABSOLUTE = Kind(
    "absolute",
    QUESTIONS,
    {"edit": "Edited"},
    {
        "unchanged": CheckRule("edit", False, (_LOW, _ANY, _HIGH)),
        "marked": CheckRule("edit", False, (_HIGH, _ANY, _HIGH)),
        "ruined": CheckRule("edit", True, (_ANY, _LOW, _LOW)),
    },
    ("method", "class", "edit_type", "image_id", "to", "variant"),
)
