"""A real, small model, at a chat endpoint and in this process. It grades badly; what it says must arrive as said."""

import json
import math

import pytest
from samples import BLUE, edited, photo

from editval.judges.vlm import ModelOptions, vlm_judge

FORMAT = 'from 0 to 10. Reply in JSON, like {"score": [5, 5]}.'


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    from small_vlm import SmallVlm, save_small

    return SmallVlm(save_small(tmp_path_factory.mktemp("small")), most_tokens=18)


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


def test_yes_or_no(judged, trial, model):
    row, (reply,) = judged()
    likeliest = reply["logprobs"]["content"][0]["top_logprobs"]
    yes, no = (
        sum(math.exp(option["logprob"]) for option in likeliest if option["token"].strip().lower() == word)
        for word in ("yes", "no")
    )
    assert row.applied == reply["message"]["content"].strip().startswith("Yes")
    assert row.p_applied == pytest.approx(yes / (yes + no), abs=1e-3)
    assert row.asked["snapshot"].startswith("HuggingFaceTB/SmolVLM-256M-Instruct@")
    (here,) = trial.score(None, judge_url=None, judge_model=str(model.folder)).rows
    assert here.p_applied == pytest.approx(row.p_applied, abs=0.01)


def test_a_rating(judged, trial, model, caplog):
    """After "Assistant:" this model writes a space, and only then a digit."""
    row, _ = judged("rating")
    (here,) = trial.score(None, judge_url=None, judge_model=str(model.folder), protocol="rating").rows
    assert here.metrics == pytest.approx(row.metrics, abs=0.05)
    assert not here.metrics["rating"].is_integer()
    assert "unlikely" not in caplog.text


def test_a_model_on_the_hub_is_known_by_its_commit():
    from small_vlm import NAME, REVISION

    assert vlm_judge("standard", ModelOptions(f"{NAME}@{REVISION}", device="cpu")).info.models == {NAME: REVISION}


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
