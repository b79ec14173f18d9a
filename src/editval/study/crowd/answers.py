"""The answers in a row of a crowd platform's results file, in any of the shapes that templates give them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from editval.model.human import Answers, Question
from editval.support.names import fold

MAX_JSON_CHARACTERS = 20_000

_COLUMN = re.compile(r"answer[\W_]+(.+)", re.IGNORECASE)
_NUMBER = re.compile(r"'?\+?0*([0-3])(?:[.,]0*)?(?:e[+-]?0+)?", re.IGNORECASE)
# A spreadsheet saves true and false in the language of its menus.
_TRUE = {"true", "on", "yes", "y", "x", "t", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "sant", "sand"}
_TRUE |= {"sann", "tosi", "prawda", "pravda", "igaz", "doğru", "истина"}
_FALSE = {"", "false", "off", "no", "n", "f", "falsch", "faux", "falso", "onwaar", "falskt", "falsk", "usann"}
_FALSE |= {"epätosi", "fałsz", "nepravda", "hamis", "yanlış", "yanliş", "ложь"}
_ABSENT = {"", "{}", "na", "n/a", "nan", "null", "none", "-"}


def is_answer_column(column: str, questions: Sequence[Question]) -> bool:
    name = _field_name(column)
    return fold(name) == "taskanswers" or any(_match(question, name) for question in questions)


def read_answers(row: Mapping[str, str], questions: Sequence[Question]) -> Answers:
    """Raises `ValueError` with the reason when the first question is unanswered, or any answer is unclear."""
    filled = [(name, value) for name, value in _fields(row) if value.casefold() not in _ABSENT]
    answers = []
    for question in questions:
        fields = ((field, value) for name, value in filled if (field := _match(question, name)))
        given = {_option(question, f[1] or value) for f, value in fields if not f[1] or _is_ticked(f[0], value)}
        if len(given) > 1:
            listed = " and ".join(question.values[number] for number in sorted(given))
            raise ValueError(f"{question.key} has several answers: {listed}")
        answers.append(next(iter(given), None))
    if answers[0] is None:
        raise ValueError(f"{questions[0].key} is not answered")
    return tuple(answers)


def _match(question: Question, name: str) -> re.Match[str] | None:
    """A field is the question's own, as `q1`, or an option's tick, as `q1_2.2`."""
    return re.fullmatch(rf"(?i){question.key}(?:[_.\s]({'|'.join(question.values)})(?:[_.\s]\w+)?)?", name)


def _field_name(column: str) -> str:
    prefixed = _COLUMN.fullmatch(column)
    return prefixed[1] if prefixed else column


def _fields(row: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The JSON shape is flattened to the names that its columns would have: `q1_2.2`."""
    for column, cell in row.items():
        name = _field_name(column)
        if fold(name) != "taskanswers":
            yield name, cell
        elif cell.casefold() not in _ABSENT:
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


def _option(question: Question, value: str) -> int:
    word = number[1] if (number := _NUMBER.fullmatch(value)) else value.lower()
    if word in question.values:
        return question.values.index(word)
    if fold(value) in (labels := list(map(fold, question.options))):
        return labels.index(fold(value))
    raise ValueError(f"{question.key} is {value[:40]!r}, not one of {', '.join(question.values)}")
