"""A kind of study: what it shows and asks, and the attention checks that it can tell careless raters by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from editval.model.human import LEFT, QUESTIONS, RIGHT, TIE, Answers, Question, SideBySide

#: Only a study of format version 1 has `marked` checks.
CheckKind = Literal["unchanged", "marked", "ruined", "ruined_left", "ruined_right"]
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
    #: An option that passes a check only beside another answer.
    undecided: int | None = None

    @property
    def drawn_checks(self) -> list[CheckKind]:
        return [kind for kind in self.checks if kind != "marked"]

    @property
    def seconds(self) -> int:
        """Assumed, not measured: the time to read a prompt, look at the pictures and answer each question."""
        return 5 + 5 * len(self.questions)

    @property
    def has_subjects(self) -> bool:
        return any(question.of_subject for question in self.questions)

    def asked(self, subject: str) -> list[bool]:
        return [bool(subject) or not question.of_subject for question in self.questions]

    def only_asked(self, answers: Answers, subject: str) -> Answers:
        return tuple(answer if asked else None for answer, asked in zip(answers, self.asked(subject), strict=True))

    def passes(self, check: CheckKind, subject: str, answers: Answers) -> bool:
        given = zip(answers, self.checks[check].accepted, self.asked(subject), strict=True)
        decided = any(answer != self.undecided for answer in answers)
        return decided and all(answer in accepted for answer, accepted, asked in given if asked)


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


def pairwise(questions: Sequence[SideBySide]) -> Kind:
    """A real output beats a ruined one. They may tie on some questions, such as one on an edit that both lack."""
    return Kind(
        "pairwise",
        tuple(question.numbered(number) for number, question in enumerate(questions, start=1)),
        {"left": "Left", "right": "Right"},
        {
            "ruined_left": CheckRule("left", True, ({RIGHT, TIE},) * len(questions)),
            "ruined_right": CheckRule("right", True, ({LEFT, TIE},) * len(questions)),
        },
        ("left", "right", "image_id", "left_variant", "right_variant"),
        TIE,
    )
