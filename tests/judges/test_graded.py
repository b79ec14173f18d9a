"""The graded protocols: what they send, what they compute, and where their wording comes from."""

import io
import json
import logging
import pickle
from dataclasses import replace

import pytest
from chat_server import PQ_TEXT, ok, refused
from loopback import serving
from PIL import Image
from published_samples import gedit_rows
from tiny_benchmark import picture

from editval import EditValError, InputError, Scorer
from editval.judges.vlm import ModelOptions, published_info, vlm_judge
from editval.judges.vlm.viescore import VieScore
from editval.model.edits import Edit
from editval.store.cache import Cache
from editval.support.fingerprint import digest_bytes, digest_json

#: Laid out like the official file, with words of our own. Running it would fail.
PROMPTS_PY = '''raise SystemExit("this file was run")
_context = """Not used."""
_context_no_delimit = """Reply as {"score": [...]}"""
_prompts_0shot_two_image_edit_rule = """Two pictures follow.
"""
_prompts_0shot_tie_rule_SC = """
The edit was: <instruction>
"""
_prompts_0shot_rule_PQ = """Is it natural?
"""
'''
SC = 'Reply as {"score": [...]}\nTwo pictures follow.\n\n\nThe edit was: <instruction>\n'
PQ = 'Reply as {"score": [...]}\nIs it natural?\n'


def graded(scores, reasoning="fine"):
    return ok(json.dumps({"score": scores, "reasoning": reasoning}))


def lines(*scores):
    return ok("Why: a hat is there\nFollowed: {}\nNatural: {}\nSharp: {}".format(*scores))


def jpeg(image):
    image.convert("RGB").save(buffer := io.BytesIO(), format="JPEG")
    return buffer.getvalue()


def identity(protocol, rubric=None):
    return vlm_judge(protocol, ModelOptions("m", "http://127.0.0.1:1", rubric=rubric)).info


def test_viescores_first_version_sends_what_the_first_script_sends(trial):
    (rubric := trial.folder / "vie_prompts.py").write_text(PROMPTS_PY)
    output = Image.open(trial.outputs / "e0.png").resize((100, 100))
    output.save(trial.outputs / "e0.png")
    trial.score(lambda sent: graded([5, 5]), protocol="viescore@1", rubric=rubric)
    sc, pq = trial.sent[:2]
    source = Image.open(trial.folder / "photo0.jpg")
    assert (sc.text, sc.order) == (SC.replace("<instruction>", "make it number 0."), ["text", "image_url", "image_url"])
    assert (pq.text, pq.order) == (PQ, ["text", "image_url"])
    assert sc.images == [jpeg(source), jpeg(output.resize(source.size))]
    assert pq.images == sc.images[1:]
    assert set(sc.media_types + pq.media_types) == {"data:image/jpeg;base64"}
    assert sc.parameters == pq.parameters == {"max_tokens": 1400}


def test_viescore_scales_each_picture_in_its_own_shape_and_asks_qwen_in_its_own_form(trial):
    (output := Image.open(trial.outputs / "e0.png").resize((30, 90))).save(trial.outputs / "e0.png")
    shown = [Image.open(trial.folder / "photo0.jpg").resize((591, 443)), output.resize((295, 886))]
    run = trial.score(lambda sent: graded([5, 5]), **trial.rubric("viescore"))
    sc, pq = trial.sent[:2]
    assert (sc.images, pq.images) == ([*map(jpeg, shown)], [jpeg(shown[1])])
    assert (sc.order[0], sc.parameters, run.manifest.protocol.version) == ("text", {"max_tokens": 1400}, 2)

    trial.score(lambda sent: graded([5, 5]), **trial.rubric("viescore"), judge_model=f"Qwen2.5-VL-{trial.model}")
    sc = trial.sent[0]
    assert [Image.open(io.BytesIO(data)).tobytes() for data in sc.images] == [image.tobytes() for image in shown]
    assert (sc.order[-1], sc.media_types) == ("text", ["data:image/png;base64"] * 2)
    assert sc.parameters == {"temperature": 0, "max_tokens": 512}
    with pytest.raises(InputError, match="expected viescore@1 or viescore@2"):
        identity("viescore@3")


@pytest.mark.parametrize(("protocol", "shown"), [("viescore", "input_image_raw"), ("viescore@1", "input_image")])
def test_gedits_later_script_shows_the_raw_photo(trial, protocol, shown):
    row = gedit_rows()[0] | {"input_image": "photo0.jpg", "input_image_raw": "photo1.jpg"}
    (trial.folder / "edits.jsonl").write_text(json.dumps(row))
    (output := trial.outputs / f"fullset/{row['task_type']}/en/{row['key']}.png").parent.mkdir(parents=True)
    output.write_bytes(picture(9))
    trial.score(lambda sent: graded([5, 5]), **trial.rubric("viescore") | {"protocol": protocol}, benchmark="gedit")
    seen = Image.open(io.BytesIO(trial.sent[0].images[0]))
    assert trial.sent[0].images[0] == jpeg(Image.open(trial.folder / row[shown]).resize(seen.size))


def test_graded_replies_that_the_last_release_cached_are_not_paid_for_again(trial):
    trial.write(["add"])
    place, pictures = [f"{trial.server.url}/v1/chat/completions", trial.model], (picture(0, "JPEG"), picture(100))
    asked = {
        ("viescore", 1, "Grade this edit: make it number 0.", True): graded([8, 8]),
        ("viescore", 1, PQ_TEXT, False): graded([2, 2]),
        ("imgedit", 1, "Grade in three lines: make it number 0."): lines(3, 3, 3),
    }
    with Cache() as cache:
        for question, (_, reply) in asked.items():
            cache.put({"replies": {digest_json([*place, *question, *map(digest_bytes, pictures)]): reply}})
    assert trial.score(None, **trial.rubric("imgedit")).rows[0].metrics == {"imgedit": 3}
    assert trial.score(None, **trial.rubric("viescore") | {"protocol": "viescore@1"}).rows[0].metrics["overall"] == 4


def test_a_temperature_is_part_of_the_identity_and_is_never_left_out(trial):
    usual, cold = (
        trial.score(lambda sent: lines(5, 4, 4), **trial.rubric("imgedit"), judge_temperature=t) for t in (None, 0.0)
    )
    assert [sent.parameters for sent in trial.sent] == [{"temperature": 0}] * 2
    assert usual.manifest.protocol.identity != cold.manifest.protocol.identity
    assert cold.manifest.protocol.settings == {"temperature": "0"}
    run = trial.score(lambda sent: refused("temperature is fixed"), **trial.rubric("imgedit"), judge_temperature=0.5)
    assert [sent.parameters for sent in trial.sent] == [{"temperature": 0.5}] * 2
    assert all("temperature is fixed" in row.reason for row in run.rows)


@pytest.mark.parametrize("protocol", ["standard", "rating", "viescore", "imgedit"])
def test_every_input_picture_reaches_the_model(trial, protocol):
    rubric = trial.rubric(protocol) if protocol in ("viescore", "imgedit") else {"protocol": protocol}
    trial.answer = lambda sent: {"standard": ok("Yes"), "rating": ok("4"), "viescore": graded([5])}.get(
        protocol, lines(1, 2, 3)
    )
    scorer = Scorer(judge_url=trial.server.url, judge_model=trial.model, preservation=False, **rubric)
    for second in ("lime", "white"):
        trial.server.requests.clear()
        first, other, output = (Image.new("RGB", (64, 64), colour) for colour in ("red", second, "blue"))
        assert scorer([first, other], output, "merge them").status == "scored"
        (sent,) = (sent for sent in trial.sent if sent.text != PQ_TEXT)
        seen = [Image.open(io.BytesIO(data)).getpixel((9, 9)) for data in sent.images]
        assert seen == [pytest.approx(image.getpixel((9, 9)), abs=3) for image in (first, other, output)]
        assert "first 2" in sent.text


def test_editscore_runs_through_its_makers_package_and_makes_up_no_score(trial, capsys):
    pytest.importorskip("editscore")

    def answer(sent):
        return ok("Lovely!") if "number 1" in sent.text else graded([20, 10] if len(sent.images) == 2 else [25, 22.5])

    for requests in (8, 6):
        run = trial.score(answer, protocol="editscore", judge_concurrency=2)
        assert len(trial.sent) == requests
    assert run.rows[0].metrics == {"prompt_following": 8, "consistency": 4, "perceptual_quality": 9, "overall": 6}
    assert (run.rows[1].status, "drew a random score" in run.rows[1].reason) == ("error", True)
    assert (run.manifest.protocol.judge, capsys.readouterr().out) == (f"endpoint:{trial.model}", "")
    scorer = Scorer("editscore", judge_url=trial.server.url, judge_model=trial.model)
    for _ in range(2):
        assert scorer(trial.folder / "photo0.jpg", trial.outputs / "e1.png", "add a hat").reward == pytest.approx(0.6)
        scorer = pickle.loads(pickle.dumps(scorer))


def test_viescore_gives_the_figures_worked_out_on_paper(trial, caplog):
    caplog.set_level(logging.INFO, "editval")
    trial.write(["add", "add", "style", "style", "style"])
    (trial.outputs / "e3.png").unlink()
    (trial.outputs / "e4.png").write_bytes(b"no picture")
    replies = [[9, 8], [2, 7], [4, 10], [9, 9], [10, 3], [3, 6]]
    run = trial.score(lambda sent: graded(replies.pop(0), f"{len(sent.images)} seen."), **trial.rubric("viescore"))
    assert [row.metrics for row in run.rows] == [
        {"sc": 8, "pq": 2, "overall": 4},
        {"sc": 4, "pq": 9, "overall": 6},
        {"sc": 3, "pq": 3, "overall": 3},
        *[{"sc": 0, "pq": 0, "overall": 0}] * 2,
    ]
    assert [row.applied for row in run.rows] == [True, False, True, None, None]
    assert run.rows[0].reason == "SC 8: 2 seen. PQ 2: 1 seen."
    assert [(row.status, "lowest grade" in row.reason) for row in run.rows[3:]] == [
        ("missing", True),
        ("unreadable", True),
    ]
    assert f"Sending 6 requests to {trial.model}." in caplog.messages


def test_an_unreadable_grade_is_an_error_and_only_its_request_is_sent_again(trial):
    run = trial.score(lambda sent: ok("Lovely!") if sent.text == PQ_TEXT else graded([9]), **trial.rubric("viescore"))
    assert [(row.status, row.metrics) for row in run.rows] == [("error", {})] * 2
    run = trial.score(lambda sent: graded([4], "half a pair: \ud83d"), **trial.rubric("viescore"))
    assert [sent.text for sent in trial.sent] == [PQ_TEXT] * 2
    assert [row.metrics["overall"] for row in run.rows] == [6, 6]


def test_imgedit_sends_the_files_as_they_are_and_gives_the_figures_worked_out_on_paper(trial):
    trial.write(["add", "Remove", "add", "dance"])
    (trial.outputs / "e2.png").unlink()
    texts = {"add": "Added? <edit_prompt>\n", "remove": "Gone? <edit_prompt>\n"}
    (rubric := trial.folder / "prompts.json").write_text(json.dumps(texts))
    run = trial.score(
        lambda sent: lines(5, 4, 4) if "Added" in sent.text else lines(2, 2, 1), protocol="imgedit", rubric=rubric
    )
    first, second = trial.sent
    assert (first.text, second.text) == ("Added? make it number 0.\n", "Gone? make it number 1.\n")
    assert (first.order, first.parameters) == (["text", "image_url", "image_url"], {})
    assert first.images == [picture(0, "JPEG"), picture(100)]
    assert first.media_types == ["data:image/jpeg;base64", "data:image/png;base64"]
    rows = sorted(run.rows, key=lambda row: row.id)
    assert [row.metrics for row in rows] == [{"imgedit": 4.33}, {"imgedit": 1.67}, {"imgedit": 1}, {}]
    assert [row.applied for row in rows] == [True, False, None, None]
    assert rows[0].reason == "Why: a hat is there. Followed: 5. Natural: 4. Sharp: 4."
    assert rows[3].status == "unsupported"
    assert "no text for the category 'dance', only for add, remove" in rows[3].reason
    assert "`category` column" in rows[3].reason


def test_the_identity_is_the_model_and_the_wording_whatever_file_holds_it(tmp_path):
    (tmp_path / "a.py").write_bytes(PROMPTS_PY.replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "b.json").write_text(json.dumps({"sc": SC, "pq": PQ}))
    (tmp_path / "c.json").write_text(json.dumps({"sc": SC, "pq": PQ + "!"}))
    a, b, c = (identity("viescore", tmp_path / name) for name in ("a.py", "b.json", "c.json"))
    assert a == b != c
    assert (a.judge, a.models) == ("endpoint:m", {})
    assert [(grade.name, grade.worst) for grade in a.grades] == [("sc", 0), ("pq", 0), ("overall", 0)]


def test_viescores_wording_is_downloaded_once_and_checked(tmp_path, monkeypatch):
    monkeypatch.setenv("EDITVAL_CACHE", str(tmp_path))
    pinned = replace(VieScore.download, sha256=digest_json([SC.split(), PQ.split()]))
    monkeypatch.setattr(VieScore, "download", pinned)
    served = ["<html>Sign in", PROMPTS_PY.replace("natural", "pretty"), PROMPTS_PY]
    with serving(lambda _: (200, served.pop(0).encode())) as mirror:
        monkeypatch.setenv("EDITVAL_VIESCORE_RUBRIC_URL", mirror.url)
        for _ in range(2):
            with pytest.raises(EditValError, match=r"(?s)fails the checksum.*--rubric"):
                identity("viescore")
        assert identity("viescore") == identity("viescore")
    assert identity("viescore").fingerprint == digest_json([SC, PQ])
    assert identity("viescore").model_copy(update={"fingerprint": None}) == published_info("viescore", "m")


def test_imgedits_published_rubrics_pass_the_checksum_and_cover_its_list(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("EDITVAL_CACHE", str(tmp_path))
    published = shared / "benchmarks" / "imgedit_prompts.json"
    with serving(lambda _: (200, published.read_bytes())) as mirror:
        monkeypatch.setenv("EDITVAL_IMGEDIT_RUBRIC_URL", mirror.url)
        assert identity("imgedit") == identity("imgedit", published)
        assert identity("imgedit").published_rubric
    listed = json.loads((shared / "benchmarks" / "imgedit_basic_edit.json").read_text())
    judge = vlm_judge("imgedit", ModelOptions("m", "http://127.0.0.1:1"))
    assert judge.info.fingerprint == digest_json(json.loads(published.read_text()))
    assert not any(judge.unsupported(Edit(category=row["edit_type"])) for row in listed.values())


@pytest.mark.parametrize(
    ("protocol", "name", "text", "problem"),
    [
        ("viescore", "r.py", "x = (", "cannot be read as Python"),
        ("viescore", "r.py", PROMPTS_PY + "del x\n" * 200_000, "over the limit of 1 MiB"),
        ("viescore", "r.py", PROMPTS_PY.replace('PQ = """', 'PQ = f"""'), "does not set _prompts_0shot_rule_PQ"),
        ("viescore", "r.json", '{"add": "<edit_prompt>"}', 'the texts "sc" and "pq"'),
        ("viescore", "r.json", '{"sc": "a", "pq": "b"}', "would not see the instruction"),
        ("imgedit", "r.json", '{"add": "Grade it"}', "the rubric for 'add' has no <instruction>"),
        ("imgedit", "r.json", '{"add": 3}', "'add' must be a text"),
        ("imgedit", "r.json", "[]", "must be a JSON object"),
        ("imgedit", "r.py", PROMPTS_PY, "not a rubric for imgedit"),
        ("standard", "r.txt", "<instruction>", "add --protocol viescore"),
    ],
    ids=lambda value: value[:20],
)
def test_a_rubric_that_cannot_be_used_is_refused_with_its_cause(tmp_path, protocol, name, text, problem):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=problem):
        identity(protocol, tmp_path / name)


def test_a_graded_protocol_needs_a_model_and_measures_preservation_only_on_request(trial):
    with pytest.raises(InputError, match="--judge-model"):
        Scorer("viescore")
    (trial.outputs / "e0.png").unlink()
    (trial.outputs / "e1.png").write_bytes(b"no picture")
    for options, measured in (({}, True), (trial.rubric("imgedit"), False)):
        for preservation in (None, True):
            protocol = trial.score(None, **options, preservation=preservation).manifest.protocol
            assert bool(protocol.preservation_by) == (preservation or measured)
