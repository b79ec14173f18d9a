"""Reading a hosted model's answer out of its reply."""

import json
import math
from contextlib import suppress

import pytest
from chat_server import completion, token
from hypothesis import given
from hypothesis import strategies as st

from editval.judges.vlm import imgedit, rating, viescore, yes_no
from editval.judges.vlm.replies import NoAnswerError, Reply

YES_NO, VIESCORE, IMGEDIT = yes_no.read, lambda r: viescore.read(r.text), lambda r: imgedit.read(r.text)


def read(reader, *args, **options):
    return reader(Reply.parse(json.dumps(completion(*args, **options))))


def likely(word, p, other=None, p_other=None):
    return token(word, math.log(p), [(other, math.log(p_other))] if other else [])


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("Yes", True),
        ("**No**, it is red.", False),
        ("<think>no…</think>\nyes", True),
        ("No cup at first. Hm.</think>Yes", True),
        ('```json\n{"answer": "yes"}\n```', True),
        ("The hat is there.<|begin_of_box|>Yes<|end_of_box|>", True),
        ("<think>yes?</think><answer> No </answer>", False),
        ("So $\\boxed{\\text{No}}$", False),
        ("No, wait, there is a hat.\n\n**Final answer:** yes", True),
        ("The second picture has a hat.\nYes.", True),
        ([{"type": "reasoning", "text": "No."}, {"type": "text", "text": "Yes"}], True),
    ],
)
def test_answers_in_words(content, said):
    assert read(YES_NO, content) == (said, None)


@pytest.mark.parametrize(
    "content",
    [
        "",
        "No image was attached",
        "No, I cannot help with that.",
        "Not sure",
        "yes or no",
        "I must answer: yes or no",
        "No, wait, there is a hat, so it was.",
        "No.\nYes.",
        "<think>No.",
    ],
)
def test_words_that_only_look_like_an_answer(content):
    with pytest.raises(NoAnswerError):
        read(YES_NO, content, [likely("No", 0.9, "Yes", 0.1)])


@pytest.mark.parametrize(
    ("content", "tokens", "answer"),
    [
        ("Yes", [likely("Yes", 0.6, " no", 0.2)], (True, 0.75)),
        ("No", [likely("No", 0.8)], (False, 0.8)),
        (
            "<think>a</think>Yes, no harm",
            [token("</think>"), likely("Yes", 0.9, "No", 0.1), token(","), likely(" no", 0.99), token(" harm")],
            (True, 0.9),
        ),
        ("No", [likely(" no", 0.99), token(" yes"), token("<end>"), likely("No", 0.7, "Yes", 0.3)], (False, 0.7)),
        ("No, no hat", [likely("No", 0.6, "Yes", 0.4), token(","), likely(" no", 0.99), token(" hat")], (False, 0.6)),
        ("No, nothing", [likely("No", 0.6, "Yes", 0.4), token(","), token(" no"), token("thing")], (False, 0.6)),
        ("Yes", [likely("Yes", 0.1, "No", 0.9)], (True, 0.501)),
        ("Yes", [likely("No", 0.9)], (True, None)),
        ("Yes", [token("Yes", math.nan, [("No", -1)])], (True, None)),
        ("Yes", [token("Yes", None)], (True, None)),
        ("Yes", [token("Yes", 1e9)], (True, None)),
    ],
)
def test_the_stated_answer_decides_and_its_own_token_gives_the_confidence(content, tokens, answer):
    assert read(YES_NO, content, tokens) == pytest.approx(answer)


@pytest.mark.parametrize(
    ("content", "scores"),
    [
        ('```json\n{"score": [7, 9.5], "reasoning": "two\nlines"}\n```', [7, 9.5]),
        ('<think>{"score": [1, 1]}</think>||V^=^V||{"score": [0, 10]}||V^=^V||', [0, 10]),
        ('{"score": 4}', [4]),
        ('{score: [6, 3], reasoning: the "hat" is odd}', [6, 3]),
        ("[6, 0]", [6, 0]),
        ("8", [8]),
        ("The scores are [6, 0]", [6, 0]),
        ("The hat is there.\n[7, 9]", [7, 9]),
        ("<answer>[6, 2]</answer>", [6, 2]),
        ("**Score:** <|begin_of_box|>[6, 2]<|end_of_box|>", [6, 2]),
        ("I cannot give a score in [0, 10] for this.", None),
        ('{"score": []}', None),
        ('{"score": [11, 2]}', None),
        ('{"score": [-1, 2]}', None),
        ('{"score": [NaN, 2]}', None),
        ('{"score": [true, 2]}', None),
        ('{"score": ["good", 2]}', None),
        ('{"reasoning": "fine"}', None),
        ("I cannot give a grade in [0, 10] for this.", None),
        ("score: [1, 2], or maybe score: [8, 9]", None),
    ],
)
def test_viescore_replies(content, scores):
    if scores is None:
        with pytest.raises(NoAnswerError):
            read(VIESCORE, content)
    else:
        assert read(VIESCORE, content).scores == scores


@pytest.mark.parametrize(
    ("content", "scores"),
    [
        ("Why: 2 hats: both fine\nFollowed: 5\nNatural: 4\nLight & Shade: 1", [5, 4, 1]),
        ("**Why:** fine\r\n\r\n**Followed:** 3  \r\n- **Natural**: 2.\r\nSharp: 2/5", [3, 2, 2]),
        ("<think>Followed: 1\n</think>Followed: 4\nNatural: 4\nSharp: 3", [4, 4, 3]),
        ("<answer>Followed: 5\nNatural: 4\nSharp: 3</answer>", [5, 4, 3]),
        ("<|begin_of_box|>Followed: 5\nNatural: 4\nSharp: 3<|end_of_box|>", [5, 4, 3]),
        ("Followed: 5\nNatural: 4\nSharp: 4\n**Average:** 4.33", [5, 4, 4]),
        ("Followed: 5\nNatural: 4\nSharp: 3\nSo:\nFollowed: 5\nNatural: 4\nSharp: 3", [5, 4, 3]),
        ("Followed: 5\nNatural: 1\nAverage: 3", None),
        ("Followed: 5\nNatural: 1\nOverall score: 3", None),
        ("Followed: 5\nNatural: 1\nNatural: 3", None),
        ("Followed: 5\nNatural: 4", None),
        ("Followed: 5\nNatural: 4\nSharp: 0", None),
        ("Followed: 9\nNatural: 4\nSharp: 3", None),
        ("Followed: 4.5\nNatural: 4\nSharp: 3", None),
        ("Sorry, no.", None),
    ],
)
def test_imgedit_replies(content, scores):
    if scores is None:
        with pytest.raises(NoAnswerError):
            read(IMGEDIT, content)
    else:
        assert read(IMGEDIT, content).scores == scores


def test_the_rubric_says_which_scores_are_wanted():
    two = 'Reply as {"score": [...]}, where score = [done, kept].'
    for reply in ("[9]", "9", '{"score": [9, 9, 9]}'):
        with pytest.raises(NoAnswerError, match="should have 2"):
            viescore.read(reply, two)
    assert viescore.read("[9]", 'Reply as {"score": [natural]}').scores == [9]
    assert imgedit.read("Done: 5\nKept: 1\nOverall look: 3", "Done: 1-5\nKept: 1-5\nOverall look: 1-5").scores == [
        5,
        1,
        3,
    ]


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_an_answer_in_the_reasoning_field_counts_only_when_there_is_no_other(field):
    assert read(YES_NO, None, **{field: "There is no hat at first.\nYes"}).yes
    assert read(VIESCORE, "", **{field: '{"score": [3, 4]}'}).scores == [3, 4]
    assert not read(YES_NO, "No", **{field: "Yes"}).yes
    with pytest.raises(NoAnswerError, match="cut off"):
        read(YES_NO, None, finish="length", **{field: "Yes"})


@pytest.mark.parametrize(
    ("content", "tokens", "answer"),
    [
        ("4", [likely("4", 0.6, " 2", 0.2)], (4, [0, 0, 0.25, 0, 0.75, 0])),
        ("<think>5?</think>5/5", [token("5"), likely("5", 0.5, "0", 0.5), token("/5")], (5, [0.5, 0, 0, 0, 0, 0.5])),
        ("Score: 3", None, (3, ())),
        ("3", [token("3", math.nan, [("2", -1)])], (3, ())),
        *((content, None, None) for content in ("7", "4.5", "10", "2 hats are there", "Fine")),
    ],
)
def test_rating_replies(content, tokens, answer):
    if answer is None:
        with pytest.raises(NoAnswerError):
            read(rating.read, content, tokens)
    else:
        assert read(rating.read, content, tokens) == (answer[0], pytest.approx(answer[1]))


anything = st.recursive(
    st.none() | st.floats() | st.sampled_from(["Yes", "7", "", "{}", 3]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["message", "content", "text", "token", "logprob"]), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(anything, st.sampled_from([YES_NO, VIESCORE, IMGEDIT, rating.read]))
def test_a_reply_of_any_shape_gives_an_answer_or_a_plain_error(odd, reader):
    for body in (odd, {"choices": odd}, {"choices": [odd]}, completion(odd)):
        with suppress(NoAnswerError):
            reader(Reply.parse(json.dumps(body)))
    assert read(YES_NO, "Yes", odd).yes
