"""The three answers in a row of a crowd platform's results file, in any of the shapes that templates give them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from editval.model.human import QUESTIONS, Answers
from editval.support.names import fold

MAX_JSON_CHARACTERS = 20_000

_FIELD = re.compile(r"(q[123])(?:[_.\s]([0-3])(?:[_.\s]\w+)?)?", re.IGNORECASE)
_COLUMN = re.compile(r"answer[\W_]+(.+)", re.IGNORECASE)
_NUMBER = re.compile(r"'?\+?0*([0-3])(?:[.,]0*)?(?:e[+-]?0+)?", re.IGNORECASE)
# A spreadsheet saves true and false in the language of its menus.
_TRUE = {"true", "on", "yes", "y", "x", "t", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "sant", "sand"}
_TRUE |= {"sann", "tosi", "prawda", "pravda", "igaz", "doğru", "истина"}
_FALSE = {"", "false", "off", "no", "n", "f", "falsch", "faux", "falso", "onwaar", "falskt", "falsk", "usann"}
_FALSE |= {"epätosi", "fałsz", "nepravda", "hamis", "yanlış", "yanliş", "ложь"}
_ABSENT = {"", "{}", "na", "n/a", "nan", "null", "none", "-"}
_LABELS = {question.key: {fold(text): n for n, text in enumerate(question.options)} for question in QUESTIONS}


def is_answer_column(column: str) -> bool:
    name = _field_name(column)
    return fold(name) == "taskanswers" or bool(_FIELD.fullmatch(name))


def read_answers(row: Mapping[str, str]) -> Answers:
    """Raises `ValueError` with the reason when q1 is unanswered, or any answer is unclear."""
    given: dict[str, set[int]] = defaultdict(set)
    for name, value in _fields(row):
        field = _FIELD.fullmatch(name)
        if field and value.casefold() not in _ABSENT:
            question = field[1].lower()
            if field[2] is None:
                given[question].add(_value(question, value))
            elif _is_ticked(name, value):
                given[question].add(int(field[2]))
    for question, answers in given.items():
        if len(answers) > 1:
            raise ValueError(f"{question} has several answers: {' and '.join(map(str, sorted(answers)))}")
    q1, q2, q3 = (next(iter(given[question.key]), None) for question in QUESTIONS)
    if q1 is None:
        raise ValueError("q1 is not answered")
    return q1, q2, q3


def _field_name(column: str) -> str:
    prefixed = _COLUMN.fullmatch(column)
    return prefixed[1] if prefixed else column


def _fields(row: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The JSON shape is flattened to the names that its columns would have: `q1_2.2`."""
    for column, cell in row.items():
        name = _field_name(column)
        if name[:1] in ("q", "Q"):
            yield name, cell
        elif fold(name) == "taskanswers" and cell.casefold() not in _ABSENT:
            for form in _forms(cell):
                for key, value in form.items():
                    if isinstance(value, dict):
                        yield from ((f"{key}.{option}", str(ticked)) for option, ticked in value.items())
                    else:
                        yield key, str(value)


def _forms(cell: str) -> list[dict[str, object]]:
    if len(cell) > MAX_JSON_CHARACTERS:
        raise ValueError(f"Answer.taskAnswers is over the limit of {MAX_JSON_CHARACTERS} characters")
    try:
        parsed = json.loads(cell.replace("“", '"').replace("”", '"'))
    except (ValueError, RecursionError) as error:
        raise ValueError("Answer.taskAnswers is not valid JSON") from error
    return [form for form in (parsed if isinstance(parsed, list) else [parsed]) if isinstance(form, dict)]


def _is_ticked(name: str, value: str) -> bool:
    word = value.casefold()
    if word in _TRUE or word in _FALSE:
        return word in _TRUE
    if (number := _NUMBER.fullmatch(value)) and number[1] in "01":
        return number[1] == "1"
    raise ValueError(f"{name} is {value[:40]!r}, which is neither true nor false")


def _value(question: str, value: str) -> int:
    if number := _NUMBER.fullmatch(value):
        return int(number[1])
    if fold(value) in _LABELS[question]:
        return _LABELS[question][fold(value)]
    raise ValueError(f"{question} is {value[:40]!r}, not a number from 0 to 3")
