"""A real, small model behind a chat endpoint, answering freely. It grades badly; what it says must arrive as said."""

import json
import math

import pytest
from samples import BLUE, edited, photo

FORMAT = 'from 0 to 10. Reply in JSON, like {"score": [5, 5]}.'


@pytest.fixture(scope="module")
def model():
    from small_vlm import SmallVlm

    return SmallVlm(most_tokens=18)


@pytest.fixture
def judged(trial, model):
    """The row of one real edit, and the model's replies about it."""
    photo(BLUE.image_id).save(trial.folder / "photo.png", compress_level=1)
    edited(BLUE).save(trial.outputs / "e0.png", compress_level=1)
    (trial.outputs / "e1.png").unlink()
    edit = {"id": "e0", "image": "photo.png", "instruction": "Make the motorcycle blue"}
    (trial.folder / "edits.jsonl").write_text(json.dumps(edit))

    def judge(protocol="standard", wording=None):
        (rubric := trial.folder / "rubric.txt").write_text(wording or "")
        (row,) = trial.score(model, protocol=protocol, rubric=wording and rubric).rows
        return row, [json.loads(model(sent)[1])["choices"][0] for sent in trial.sent]

    return judge


def test_yes_or_no(judged):
    row, (reply,) = judged()
    likeliest = reply["logprobs"]["content"][0]["top_logprobs"]
    yes, no = (
        sum(math.exp(option["logprob"]) for option in likeliest if option["token"].strip().lower() == word)
        for word in ("yes", "no")
    )
    assert row.applied == reply["message"]["content"].strip().startswith("Yes")
    assert row.p_applied == pytest.approx(yes / (yes + no), abs=1e-3)
    assert row.asked["snapshot"].startswith("HuggingFaceTB/SmolVLM-256M-Instruct@")


def test_viescore(judged):
    wording = {"sc": f'Rate the edit "<instruction>" {FORMAT}', "pq": f"Rate this image {FORMAT}"}
    row, replies = judged("viescore", json.dumps(wording))
    sc, pq = (min(json.loads(reply["message"]["content"])["score"]) for reply in replies)
    assert row.metrics == pytest.approx({"sc": sc, "pq": pq, "overall": math.sqrt(sc * pq)})


def test_imgedit(judged):
    """This model does not keep to the three lines, and no grade is made up for it."""
    wording = 'Rate the edit "<edit_prompt>" from 1 to 5. Reply in exactly this format:\n'
    wording += "Followed: 3\nNatural: 3\nSharp: 3"
    row, replies = judged("imgedit", wording)
    assert (row.status, row.metrics) == ("error", {})
    assert " ".join(replies[-1]["message"]["content"].split("\n")[-1].split()[:5]) in row.reason
