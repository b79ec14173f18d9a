"""A hosted judge, over real HTTP on loopback."""

import base64
import json
import math
import threading
import time
import uuid

import pytest
from helpers import editval as command
from loopback import serving
from samples import ENLARGE, MOVE_LEFT, edited, write_set
from tiny_benchmark import flags

import editval
from editval.imaging.decode import decode
from editval.judges.hosted.endpoint import NoAnswerError, read_answer
from editval.store.location import cache_dir


def completion(content, logprobs=None, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": "stop"}
    if logprobs:
        top = [{"token": token, "logprob": logprob} for token, logprob in logprobs]
        choice["logprobs"] = {"content": [top[0] | {"top_logprobs": top}]}
    return {"choices": [choice]}


def ok(*args, **options):
    return 200, json.dumps(completion(*args, **options)).encode()


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("endpoint"), {"m": {edit: edited(edit) for edit in (ENLARGE, MOVE_LEFT)}})


@pytest.fixture
def judge(outputs, tmp_path):
    model = f"model-{uuid.uuid4()}"  # ports are reused, and replies are stored by address and model

    def run(server, **options):
        return editval.score(
            outputs[0], tmp_path / "run", **outputs[1], judge_url=server.url, judge_model=model, **options
        )

    return run


def test_a_real_small_model_answers_with_logprobs_and_is_asked_once(judge):
    from small_vlm import SmallVlm

    model, answered = SmallVlm(), {}

    def answer(request):
        body = json.loads(request.body)
        *images, text = body["messages"][0]["content"]
        pictures = [decode(base64.b64decode(part["image_url"]["url"].partition(",")[2])) for part in images]
        tokens = answered[text["text"]] = model.next_tokens(pictures, text["text"], body["top_logprobs"])
        # Left free, a model this small often starts a sentence. The server holds it to the two words.
        tokens = sorted(tokens, key=lambda token: token[0].strip().lower() not in ("yes", "no"))
        return ok(tokens[0][0], tokens)

    with serving(answer) as server:
        run = judge(server, judge_concurrency=1)
        assert judge(server).rows == run.rows
    assert [request.path for request in server.requests] == ["/v1/chat/completions"] * 2
    for row, tokens in zip(
        run.rows, [next(t for q, t in answered.items() if word in q) for word in ("larger", "left")], strict=True
    ):
        yes, no = (sum(math.exp(p) for token, p in tokens if token.strip().lower() == word) for word in ("yes", "no"))
        assert row.p_applied == pytest.approx(yes / (yes + no), abs=1e-3)
        assert row.preserved
    assert run.manifest.protocol.judge.startswith("endpoint:model-")


def test_a_server_that_rejects_logprobs_gets_a_constrained_question(judge):
    def answer(request):
        body = json.loads(request.body)
        if "logprobs" in body:
            return 400, b'{"error": {"message": "logprobs is not supported"}}'
        assert body["response_format"]["json_schema"]["schema"]["properties"]["answer"]["enum"] == ["yes", "no"]
        return ok('{"answer": "no"}')

    with serving(answer) as server:
        assert [row.applied for row in judge(server, judge_concurrency=1).rows] == [False, False]
    assert len(server.requests) == 3


def test_a_busy_server_is_tried_again_within_the_concurrency(judge):
    replies, inside = [(429, b"{}", {"Retry-After": "0.05"}), (503, b"{}")], threading.Semaphore(1)

    def answer(_):
        if not inside.acquire(blocking=False):
            return 401, b"two at once"
        time.sleep(0.05)
        inside.release()
        return replies.pop() if replies else ok("Yes.")

    with serving(answer) as server:
        assert [row.applied for row in judge(server, judge_concurrency=1).rows] == [True, True]


@pytest.mark.parametrize(
    "fault", [ok(None, refusal="I can't help"), ok("It depends."), (200, b"<html>"), (200, b"[]"), (404, b"{}")]
)
def test_a_reply_that_is_no_answer_is_an_error_and_is_asked_again(judge, fault):
    replies = [fault]
    with serving(lambda _: replies.pop() if replies else ok("yes")) as server:
        first = judge(server, judge_concurrency=1)
        assert sorted(row.status for row in first.rows) == ["error", "scored"]
        assert [row.applied for row in judge(server).rows] == [True, True]
    assert len(server.requests) == 3


def test_the_key_is_sent_and_reaches_no_file_even_when_echoed(outputs, tmp_path):
    key = "sk-never-to-be-stored"
    replies = [(401, f'{{"error": "bad key {key}"}}'.encode()), ok(f"Yes. {key}")]
    with serving(lambda _: replies.pop()) as server:
        hosted = ("--judge-url", f"{server.url}/v1/", "--judge-model", "big", "--out", tmp_path / "run")
        done = command("score", *outputs[0], *flags(outputs[1]), *hosted, env={"EDITVAL_JUDGE_API_KEY": key}, status=1)
    assert {request.headers["Authorization"] for request in server.requests} == {f"Bearer {key}"}
    assert key not in done.stdout + done.stderr
    for path in (*(tmp_path / "run").iterdir(), *cache_dir().glob("*.sqlite")):
        assert key.encode() not in path.read_bytes()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("Yes", True),
        ("**No**, it is red.", False),
        ("<think>no…</think>\nyes", True),
        ('```json\n{"answer": "yes"}\n```', True),
    ],
)
def test_answers_in_words(content, said):
    assert read_answer(completion(content)) == (said, None)


@pytest.mark.parametrize(
    "content", ["", "No image was attached", "No, I cannot help with that.", "Not sure", "yes or no"]
)
def test_words_that_only_look_like_an_answer(content):
    with pytest.raises(NoAnswerError):
        read_answer(completion(content, [("No", -0.1), ("Yes", -3)]))
