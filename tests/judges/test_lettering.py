"""Edits of text, with the real OCR."""

import json

import pytest
from PIL import ImageDraw, ImageFont
from samples import photo

import editval
from editval.model.boxes import WHOLE
from editval.vision.lettering import Line, best_match

REPLACE, ADD, REMOVE = 'Change the text "OPEN" to "CLOSED"', 'Add the text "Tea"', 'Remove the text "OPEN"'
NEVER_THERE = 'Remove the text "SALE"'


def showing(sign, other="Fresh coffee", added="", covered=False):
    image = photo("coffee").resize((320, 224))
    draw = ImageDraw.Draw(image)
    draw.rectangle((10, 10, 190, 60), "navy")
    for words, place in ((sign, (20, 15)), (other, (20, 175)), (added, (220, 100))):
        draw.text(place, words, "white", ImageFont.load_default(34), stroke_width=1, stroke_fill="black")
    if covered:
        draw.ellipse((0, 0, 150, 75), "gray")
    return image


OUTPUTS = {
    ("right", REPLACE): showing("CLOSED"),
    ("misspelt", REPLACE): showing("CLOSSED"),
    ("old-left", REPLACE): showing("OPEN", other="CLOSED"),
    ("other-lost", REPLACE): showing("CLOSED", other=""),
    ("right", ADD): showing("OPEN", added="Tea"),
    ("right", REMOVE): showing(""),
    ("covered", REMOVE): showing("OPEN", covered=True),
    ("right", NEVER_THERE): showing(""),
}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder, ids = tmp_path_factory.mktemp("lettering"), [REPLACE, ADD, REMOVE, NEVER_THERE]
    showing("OPEN").save(folder / "sign.png")
    table = [{"id": str(number), "image": "sign.png", "instruction": words} for number, words in enumerate(ids)]
    (folder / "edits.jsonl").write_text("\n".join(map(json.dumps, table)))
    for (method, words), image in OUTPUTS.items():
        (folder / method).mkdir(exist_ok=True)
        image.save(folder / method / f"{ids.index(words)}.png")
    methods = [folder / method for method in dict(OUTPUTS.keys())]
    run = editval.score(methods, folder / "run", edits=folder / "edits.jsonl", images=folder)
    return {(row.method, ids[int(row.id)]): row for row in run.rows}


@pytest.mark.parametrize("instruction", [REPLACE, ADD, REMOVE])
def test_right_lettering_is_a_clean_success(rows, instruction):
    assert rows["right", instruction].clean, rows["right", instruction]


@pytest.mark.parametrize(
    ("method", "why"), [("misspelt", "'CLOSED' is misspelt"), ("old-left", "'OPEN' is still there")]
)
def test_the_new_words_must_be_spelt_right_and_the_old_ones_gone(rows, method, why):
    row = rows[method, REPLACE]
    assert (row.applied, row.reason.startswith(why)) == (False, True), row


@pytest.mark.parametrize("key", [("other-lost", REPLACE), ("covered", REMOVE)])
def test_losing_other_text_or_covering_the_words_is_damage(rows, key):
    assert (rows[key].applied, rows[key].preserved) == (True, False), rows[key]


def test_words_that_were_never_there_get_no_verdict(rows):
    row = rows["right", NEVER_THERE]
    assert (row.status, row.reason.startswith("'SALE' is not read in the source")) == ("unsupported", True)


@pytest.mark.parametrize(
    ("asked", "lines", "is_exact"),
    [
        ("Café Rouge", ["THE CAFE", "ROUGE!"], True),
        ("No Parking", ["NOPARKING"], True),
        ("CAFE", ["TheCAFE"], True),
        ("2031", ["2O3l"], True),
        ("新年快乐", ["祝你新年快乐"], True),
        ("CAFE", ["CAFEE"], False),
        ("新年快乐", ["新年快东"], False),
        ("OPEN", [], False),
    ],
)
def test_only_whole_words_in_their_spelling_match(asked, lines, is_exact):
    assert (best_match(asked, [Line(text, WHOLE, 1) for text in lines]).likeness == 1) == is_exact
