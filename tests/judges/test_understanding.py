"""How the local judge reads an instruction."""

import json
import random
from collections import defaultdict

import pytest

from editval.judges.standard.understanding import EXTRA_KINDS, reader, understand
from editval.judges.standard.understanding.lexicon import words
from editval.model.edits import Edit
from editval.vocabulary.edit_types import EDIT_TYPES
from editval.vocabulary.prompts import prompts_for, worded

# An instruction, then each request as kind | subject | target | which | relation.
READINGS = """
Could you please erase the kayak on the right?  object_removal|kayak|kayak|right
Get rid of the leftmost lantern and its reflection.  object_removal|lantern|lantern|left
take all the gulls out of the picture  object_removal|gulls|gulls|all
The knight shouldn't have a shield  object_removal|shield|shield
Delete the kettle and the tall stool  object_removal|kettle|kettle  object_removal|tall stool|tall stool
Add a heron wading near the jetty.  positional_addition|jetty|heron||near
put a violin to the left of the armchair  positional_addition|armchair|violin||left
Let there be a kite in the top right corner  object_addition||kite|right
let an otter nap on the raft  object_addition|raft|otter
Add a black and white goat  object_addition||black and white goat
What if the farmer had a straw hat?  alter_parts|farmer|straw hat
Give the llama a scarf and a monocle  alter_parts|llama|scarf  alter_parts|llama|monocle
Add a canoe and make it green  object_addition||green canoe
Swap the teapot for a cactus  object_replacement|teapot|cactus
Could we have a tram instead of the lorry?  object_replacement|lorry|tram
Remove the left bollard and put a hydrant in its place  object_replacement|bollard|hydrant|left
Make the soap dish a seashell  object_replacement|soap dish|seashell
Change the color of the upper shutter to dark green  color|shutter|dark green|top
paint the barn door purple  color|barn door|purple
Replace the yellow tent with a blue one  color|tent|blue
Make the tractor red and the shed blue  color|tractor|red  color|shed|blue
Make the swan out of folded paper  texture|swan|folded paper
let the bench be a marble bench  texture|bench|marble
Make the clock square  shape|clock|square
Increase the size of the pumpkin  size|pumpkin|larger
Move the buoy further away  size|buoy|smaller
Slide the jug from the left of the shelf to the right side.  position_replacement|jug|right
Move the kite up a little  position_replacement|kite|up
Lower the chandelier  position_replacement|chandelier|down
make the owl bigger and move it to the left  size|owl|larger  position_replacement|owl|left
Raise the dancer's left arm  action|dancer|raise the left arm
make the young goat lift its head  action|young goat|lift its head
Change the fox's pose from sitting to leaping over the log; keep its fur unchanged.  action|fox|leaping over the log
Adjust the monk's posture, leaning on his staff  action|monk|leaning on his staff
The girl turns her head away  action|girl|turns her head away
Change the background to a pine forest  background||pine forest
Put the camel in a desert  background|camel|desert
Extract the violin from the image  background|violin|plain white background
Redraw this photo in the style of Hokusai  style||hokusai
Show the tractor from above  viewpoint|tractor|from above
Turn this summer scene into winter  weather||winter
make it rain  weather||rain
Switch the desk lamp off, and update the shadows accordingly.  lighting|desk lamp|unlit
Darken the picture  lighting||darker
Melt the snowman. Keep everything else the same.  state|snowman|melted
make the towel wet  state|towel|wet
Remove the rust from the gate  state|gate|clean
Pour out the milk from the jug  state|jug|empty
Remove the vase. Its shadow on the wall should go too.  object_removal|vase|vase
Make the attic less dark  lighting|attic|brighter
Make the goat less small  size|goat|larger
Add a heron and remove the gap in the hedge  object_addition||heron  object_removal|gap|gap
Make the tram red and open the gate  color|tram|red  action|gate|open
Swap the lorry for a tram and paint it yellow  object_replacement|lorry|tram  color|tram|yellow
What would this square look like in winter?  weather||winter
plz get rid of the bin, its ugly  object_removal|bin|bin
<image> Make the tram in Picture 1 #00FF00, 8k, best quality, film grain  color|tram|green
Here's my holiday photo—could you make the tie red?  color|tie|red
Generate a cyberpunk-style image  style||cyberpunk
Based on this image, create one where the monk is waving  action|monk|waving
Make the girl on the left sit on the wall, hugging her knees  action|girl|sit on the wall, hugging her knees|left
Change the skater to a crouching pose  action|skater|crouching pose
Replace the apple with an orange  object_replacement|apple|orange
Substitute a pear for the plum  object_replacement|plum|pear
Turn the gray part of the kite green  color|kite|green
Give this image a Monet feel  style||monet feel
Brighten the photo a little  lighting||brighter
""".strip().splitlines()

REFUSALS = {
    "quoted words": ["Change the font", "Translate the sign", 'Make the word "SALE" red', "Make the text bigger"],
    "judges lettering only": ["Remove the white text", "Add 'S' after 'CAT' to form 'CATS'"],
    "Latin letters": ['Write "Привет" on the wall'],
    "one source picture": ["Put the hat from image 2 on the monk"],
    "not sure what kind": ["Invert the stripes of the zebra"],
    "cannot count": ["Add four ducks", "turn the pear into two plums", "There should be only one swan"],
    "reads only English": ["把猫变成狗", "Quita el perro de la foto", "Entferne das Auto", "Add a 猫"],
    "could not work out": [
        *("Make it better", "zorble the cat", "Remove the dog and zorble the cat", "move the jug"),
        *("Remove everyone except the bride", "Change the color of the van", "Add a hat. The dog should zorble."),
        *("Make the grass less green", "Make the car red and zorble the cat", "Add a hat but not a red one"),
        *("If there is a dog, remove it", "Add a cat or a dog", "The sky is too bright", "Why is the sky blue?"),
        *("My photo looks bluish; please fix the color", "Make the car the same color as the bus"),
    ],
    "found no change": ["Do not remove the dog", "Keep everything the same"],
    "no instruction": ["", " ?! "],
    "flips, crops": ["Flip the image horizontally"],
    "2,000 characters": ["add a cat " * 300],
    "at most 6 changes": ["Add a cat, a dog, a hen, a pig, a cow, a fox and a bee"],
}


def read(instruction):
    return understand(Edit(id="1", instruction=instruction))


@pytest.mark.parametrize("line", READINGS)
def test_an_instruction_is_read_as(line):
    instruction, *expected = line.split("  ")
    found = [
        "|".join((r.kind, r.subject, r.target, r.which, r.relation)).rstrip("|") for r in read(instruction).requests
    ]
    assert found == expected


@pytest.mark.parametrize(
    ("why", "instruction"), [(why, each) for why, some in REFUSALS.items() for each in some], ids=lambda text: text[:30]
)
def test_what_cannot_be_judged_is_refused_with_a_way_out(why, instruction):
    understanding = read(instruction)
    assert why in understanding.refusal and "--judge-url" in understanding.refusal
    assert not understanding.requests


@pytest.mark.parametrize(
    ("instruction", "before", "after"),
    [
        ("Dry the wet towel", "a wet towel", "a dry towel"),
        ("Turn on the lantern", "a lantern switched off and dark", "a lantern switched on and glowing brightly"),
        ("Change the scene from night to a foggy morning", "a scene", "a scene on a foggy morning"),
        ("Let the goat lie down", "a goat", "a goat lying down"),
        ("Make the red van blue", "a van", "a blue van"),
        ("Make the goat thin", "a goat", "a thin goat"),
    ],
)
def test_captions_describe_the_picture_before_and_after(instruction, before, after):
    (request,) = read(instruction).requests
    assert (request.before, request.after) == (f"a photo of {before}", f"a photo of {after}")


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("Replace the word ‘SALE’ with ‘Don’t go’ on the door", [("replace", "SALE", "Don’t go")]),
        ("Change 「你好」 (hello) to 「再见」, keeping the font", [("replace", "你好", "再见")]),
        ("Change the text on the mug from 'Add salt; stir' to 'Dad'", [("replace", "Add salt; stir", "Dad")]),
        ('Change "A" to "B" and "C" to "D"', [("replace", "A", "B"), ("replace", "C", "D")]),
        ("The banner should read “Welcome home”", [("replace", "", "Welcome home")]),
        ("Below 'BEER', add 'CHEERS!' in red", [("add", "", "CHEERS!")]),
        ("Insert 'NOT' between 'DO' and 'ENTER'", [("add", "", "NOT")]),
        ("Put the word HELLO on the wall", [("add", "", "HELLO")]),
        ("Write 你好 on the sign", [("add", "", "你好")]),
        ("Delete the words 'IN' and 'OUT'", [("remove", "IN", ""), ("remove", "OUT", "")]),
        ("Remove the writing from the crates", [("remove", "", "")]),
        ('Erase the word "old" and write "new" instead', [("replace", "old", "new")]),
        ('Remove the "STOP" sign', [("", "", "stop sign")]),
        ("Redraw this in the style of 'Tintin'", [("", "", "tintin")]),
    ],
)
def test_lettering_keeps_its_words_as_they_were_given(instruction, expected):
    assert [(r.operation, r.from_state, r.target) for r in read(instruction).requests] == expected


@pytest.mark.parametrize(
    "wordings",
    [
        ("Change the scene from winter to summer", "What if it were summer?", "Turn this into a summer scene"),
        ("Make the red van blue", "Change the color of the van from red to blue", "the van should be blue"),
        ("Darken the picture", "Make the photo less bright", "Make the image darker"),
    ],
)
def test_wordings_with_one_summary_are_one_reading(wordings):
    assert len(set(map(read, wordings))) == 1 and read(wordings[0]).requests


def test_a_blur_or_writing_may_appear_only_where_it_is_asked_for():
    said = ("Blur the face", "Pixelate the man", "Add a poster", "Remove the blurry sign", "把猫变成狗")
    found = [(read(each).obscures, read(each).mentions_text) for each in said]
    assert found == [(True, False), (True, False), (False, True), (False, False), (True, True)]


def test_the_summary_says_how_it_was_understood():
    summary = read("Could you lose the left oar, and then paint the boat red?").summary
    assert summary == "remove the left oar, and change the color of the boat to red"


def test_a_listed_edit_is_taken_at_its_word_and_its_instruction_says_which():
    edit = Edit("stop_sign", "color", "1", "blue", id="1", instruction="Make the sign on the left navy")
    (request,) = understand(edit).requests
    assert (request.kind, request.subject, request.target, request.which) == ("color", "stop sign", "blue", "left")
    assert (request.before, request.after) == prompts_for(edit)[1:]
    assert "neither small nor large" in understand(Edit("cup", "size", "1", "medium")).refusal


@pytest.mark.parametrize(
    ("kind", "to"),
    [
        *(("object_addition", "ball"), ("positional_addition", "ball to left"), ("object_replacement", "fox")),
        *(("object_removal", "dog"), ("position_replacement", "right"), ("size", "small"), ("color", "red")),
        *(("texture", "leather"), ("shape", "round"), ("style", "Cubism"), ("background", "beach")),
        *(("viewpoint", "front"), ("action", "sit")),
    ],
)
def test_the_built_in_instructions_are_read_as_their_own_type(kind, to):
    (request,) = read(worded(Edit("dog", kind, "1", to)).instruction).requests
    assert request.kind == kind


def test_any_string_of_known_words_is_refused_or_read_into_whole_requests(monkeypatch):
    rng = random.Random(0)
    # Any of the kinds that the grammar allows must give a whole request, and not only the model's choice.
    monkeypatch.setattr(reader, "probabilities", lambda clause: defaultdict(lambda: 1 + rng.random()))
    lists = ("adding", "removing", "changing", "moving", "determiner", "preposition", "color", "verb", "body", "scene")
    pools = [sorted(words(name)) for name in (*lists, "weather", "style", "state", "place", "lamp", "linking")]
    pools += [
        ["the", "the", "a", "it"],
        ["cat", "cat's", "left", "color", "pose"],
        ["and", ",", ".", "of", "to", "\\1", "("],
    ] * 4
    openings = ("make", "let", "add", "remove", "change", "move", "give", "turn", "put", "show", "the")
    read_ones = 0
    for _ in range(1500):
        said = [rng.choice(openings), *(rng.choice(rng.choice(pools)) for _ in range(rng.randint(0, 7)))]
        understanding = read(" ".join(said))
        assert bool(understanding.requests) == bool(understanding.summary) != bool(understanding.refusal), said
        for request in understanding.requests:
            read_ones += 1
            assert request.kind in (*EXTRA_KINDS, *EDIT_TYPES), said
            assert (request.target and request.after) or request.operation == "remove", said
            assert request.subject or request.kind not in ("size", "position_replacement", "object_removal"), said
    assert read_ones > 100


def test_real_instructions_are_seldom_misread(shared):
    """The model was fitted on these. scripts/fit_reader.py gives the cross-validated figures."""
    lines = (shared / "benchmarks/instructions.jsonl").read_text(encoding="utf-8").splitlines()[::5]
    read_as = [({r.kind for r in read(row["instruction"]).requests}, row["kinds"]) for row in map(json.loads, lines)]
    right = [bool(kinds.intersection(fitting)) for kinds, fitting in read_as if kinds]
    assert right.count(False) <= 0.025 * len(lines) and right.count(True) >= 0.85 * len(lines)
