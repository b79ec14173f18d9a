"""A hosted judge, over real HTTP on loopback: how it asks, and what it does when the server misbehaves."""

import json
import logging
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from chat_server import completion, ok, refused
from helpers import as_in_a_terminal
from helpers import editval as command
from tiny_benchmark import picture, write_benchmark

from editval import Scorer
from editval.store.cache import Cache
from editval.store.location import cache_dir
from editval.support.fingerprint import digest_bytes, digest_json

AS_DESIGNED = {"temperature": 0, "max_tokens": 16, "logprobs": True, "top_logprobs": 20}
FILTERED = refused("The prompt about colour temperature was filtered.", code="content_filter")


@pytest.fixture
def pauses(monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    return waits


def statuses(run):
    return [row.status for row in run.rows]


def without(*names):
    return {name: value for name, value in AS_DESIGNED.items() if name not in names}


def first_then(*replies, then=None):
    waiting = list(replies)
    return lambda sent: waiting.pop(0) if waiting else then or ok("Yes")


def test_each_answer_is_paid_for_once_and_the_cost_is_told(trial, caplog):
    caplog.set_level(logging.INFO, "editval")
    run = trial.score(lambda sent: ok("Yes" if "number 0" in sent.text else "No", usage=(700, 2)))
    assert [row.applied for row in run.rows] == [True, False]
    assert [request.path for request in trial.server.requests] == ["/v1/chat/completions"] * 2
    assert run.rows[0].asked == {
        "snapshot": "judge-1",
        "parameters": "temperature=0, max_tokens=16, logprobs=true, top_logprobs=20",
    }
    assert f"Sending 2 requests to {trial.model}." in caplog.messages
    assert f"{trial.model} used 1,404 tokens (1,400 in, 4 out) for 2 replies." in caplog.messages
    assert list(run.manifest.protocol.models) == [trial.model]

    assert trial.score(lambda sent: ok("No")).rows == run.rows
    assert trial.sent == []
    assert f"Sending 0 requests to {trial.model}; the cache has the answers to 2 more." in caplog.messages


def test_the_judge_is_told_what_the_editor_was_told(trial, tmp_path):
    benchmark = write_benchmark(tmp_path, {"dog": {"2": {"color": {"to": ["red"]}}}})
    (trial.outputs / "2_color_red.png").write_bytes(picture(7))
    (templates := tmp_path / "templates.json").write_text('{"color": {"instruction": "Dye the {class} {to}"}}')
    trial.score(first_then(), templates=templates, **benchmark)
    (sent,) = trial.sent
    assert '"Dye the dog red"' in sent.text


@pytest.mark.parametrize(
    ("names", "refusal"),
    [
        (("logprobs", "top_logprobs"), refused("No logprobs for you", 403)),
        (("logprobs", "top_logprobs"), refused("Not supported with this model", param="logprobs")),
        (("logprobs", "top_logprobs"), (422, b'{"detail": [{"loc": ["body", "logprobs"], "msg": "Extra input"}]}')),
        (("top_logprobs",), refused("top_logprobs must be at most 5")),
        (("temperature",), refused("Only the default 'temperature' is supported")),
        (("max_tokens",), refused("Use max_completion_tokens in place of 'max_tokens'")),
    ],
)
def test_only_the_parameter_that_is_refused_is_dropped(trial, caplog, names, refusal):
    run = trial.score(lambda sent: refusal if names[0] in sent.parameters else ok("No"))
    assert [row.applied for row in run.rows] == [False, False]
    assert [sent.parameters for sent in trial.sent] == [AS_DESIGNED, without(*names), without(*names)]
    assert [pair.partition("=")[0] for pair in run.rows[1].asked["parameters"].split(", ")] == list(without(*names))
    assert f"refuses the parameter {names[0]}" in caplog.text


@pytest.mark.parametrize("refusal", [FILTERED, refused("The picture is too large"), refused("half a pair: \ud83d")])
def test_an_unrelated_refusal_costs_one_output_and_no_parameter(trial, refusal):
    assert statuses(trial.score(first_then(refusal))) == ["error", "scored"]
    assert [sent.parameters for sent in trial.sent] == [AS_DESIGNED] * 2


def test_a_parameter_stays_when_leaving_it_out_does_not_help(trial):
    run = trial.score(lambda sent: refused("cannot read 'warmer temperature'") if "number 0" in sent.text else ok("No"))
    assert statuses(run) == ["error", "scored"]
    assert trial.sent[-1].parameters == AS_DESIGNED


def test_a_server_that_does_not_say_what_it_refuses_loses_only_that(trial):
    run = trial.score(lambda sent: refused("Invalid argument") if "temperature" in sent.parameters else ok("Yes"))
    assert statuses(run) == ["scored"] * 2
    assert [sent.parameters for sent in trial.sent[-2:]] == [without("temperature")] * 2


@pytest.mark.parametrize(
    "refusal",
    [FILTERED, refused("Flagged by moderation", 403), refused("Bad picture"), ok(None, finish="content_filter")],
)
def test_outputs_that_are_always_refused_do_not_keep_the_others_from_being_asked(trial, refusal):
    trial.write(["add"] * 12)
    for asked in (12, 11):
        run = trial.score(lambda sent: ok("Yes") if "number 11" in sent.text else refusal)
        assert statuses(run) == ["error"] * 11 + ["scored"]
        assert [sent.parameters for sent in trial.sent] == [AS_DESIGNED] * asked


def test_a_server_that_fails_every_request_is_left_alone(trial):
    trial.write(["add"] * 12)
    run = trial.score(lambda sent: refused("No such model", 404))
    assert len(trial.sent) == 8
    assert sum(row.reason.startswith("not asked after 8 failures") for row in run.rows) == 4


def test_no_credit_stops_the_run_at_once_and_says_why(trial):
    run = trial.score(lambda sent: refused("Your quota is used up", 429, code="insufficient_quota"))
    assert len(trial.sent) == 1
    assert all("Your quota is used up (the account has no credit left)" in row.reason for row in run.rows)


def test_a_rate_limit_that_never_ends_is_waited_for_once(trial, pauses):
    run = trial.score(lambda sent: refused("Slow down", 429, details=[{"retryDelay": "45s"}]))
    assert statuses(run) == ["error"] * 2
    assert sum(pauses) == 180


def test_a_busy_server_is_tried_again_within_the_concurrency(trial):
    replies, inside = first_then((503, b"{}"), (429, b"{}", {"Retry-After": "0.05"})), threading.Semaphore(1)

    def answer(sent):
        if not inside.acquire(blocking=False):
            return 401, b"two at once"
        time.sleep(0.05)
        inside.release()
        return replies(sent)

    assert [row.applied for row in trial.score(answer).rows] == [True, True]


@pytest.mark.parametrize(
    "cut_off",
    [ok("First I compare the", finish="length"), ok("No, but then", finish="length"), (200, b'{"choices": []}')],
)
def test_a_reply_that_is_cut_off_is_asked_for_again_with_room(trial, cut_off):
    run = trial.score(lambda sent: cut_off if sent.parameters["max_tokens"] < 100 else ok("<think>no</think>Yes"))
    assert [row.applied for row in run.rows] == [True, True]
    assert [sent.parameters for sent in trial.sent] == [AS_DESIGNED, *[AS_DESIGNED | {"max_tokens": 8192}] * 2]


@pytest.mark.parametrize("refusal", ["The maximum context length is 4096 tokens", "'max_tokens' is too large"])
@pytest.mark.parametrize(("default", "limits"), [(3000, [16, 8192, None, None]), (16, [16, 8192, None, 2048, 2048])])
def test_a_short_context_gets_the_room_that_it_has(trial, refusal, default, limits):
    def answer(sent):
        room = sent.parameters.get("max_tokens", default)
        return refused(refusal) if room > 3000 else ok("Let me", finish="length") if room < 1000 else ok("Yes")

    assert statuses(trial.score(answer)) == ["scored"] * 2
    assert [sent.parameters.get("max_tokens") for sent in trial.sent] == limits


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"message": "Provider returned error", "code": 429}},
        {"error": {"message": "Slow down", "code": "rate_limit_exceeded"}},
        {"choices": [{"error": {"code": 429}, "finish_reason": "error"}]},
        [{"error": {"status": "RESOURCE_EXHAUSTED"}}],
        {"error": "Too many requests"},
        {"code": 1302, "msg": "Rate limit reached", "choices": None},
    ],
)
def test_a_rate_limit_inside_a_successful_reply_is_waited_out(trial, pauses, body):
    assert statuses(trial.score(first_then(*[(200, json.dumps(body).encode())] * 6))) == ["scored"] * 2
    assert sum(pauses) > 2


def test_calls_from_several_threads_run_at_once(trial):
    together = threading.Barrier(6, timeout=30)
    trial.answer = lambda sent: ok("Yes" if together.wait() >= 0 else "")
    scorer = Scorer(judge_url=trial.server.url, judge_model=trial.model, preservation=False)
    with ThreadPoolExecutor(6) as threads:
        verdicts = threads.map(
            lambda n: scorer(trial.folder / "photo0.jpg", trial.outputs / "e0.png", f"add {n}"), range(6)
        )
        assert [verdict.applied for verdict in verdicts] == [True] * 6


def test_ctrl_c_keeps_the_replies_that_are_paid_for_and_a_second_leaves_at_once(trial):
    trial.write(["add"] * 5)
    arrived, first, second = threading.Barrier(3, timeout=120), threading.Event(), threading.Event()

    def answer(sent):
        arrived.wait()
        (first if "number 0" in sent.text else second).wait(120)
        return ok("Yes")

    trial.answer = answer
    hosted = ["--judge-url", trial.server.url, "--judge-model", trial.model, "--judge-concurrency", "2"]
    files = [trial.outputs, "--edits", trial.folder / "edits.jsonl", "--out", trial.folder / "run", "--no-preservation"]
    options = {"stderr": subprocess.PIPE, "text": True, "preexec_fn": as_in_a_terminal}
    with (
        subprocess.Popen([sys.executable, "-m", "editval", "score", *files, *hosted], **options) as process,
        Cache() as cache,
    ):
        try:
            arrived.wait()
            before = cache.sizes()["replies"]["entries"]
            process.send_signal(signal.SIGINT)
            assert any("waiting for 2 replies already paid for" in line for line in process.stderr)
            first.set()
            while cache.sizes()["replies"]["entries"] == before:
                assert process.poll() is None
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=60)[1]
        finally:
            second.set()
    assert (process.returncode, len(trial.sent)) == (130, 2)
    trial.score(first_then())
    assert sorted(sent.text.split("number ")[1][0] for sent in trial.sent) == list("1234")


@pytest.mark.parametrize(
    "fault",
    [
        ok(None, refusal="I can't help \ud83d"),
        ok("It depends."),
        ok("No, on the other", finish="length"),
        (200, b"<html>"),
        (200, b"[]"),
        (404, b"{}"),
    ],
)
def test_a_reply_that_is_no_answer_is_an_error_and_is_not_cached(trial, fault):
    assert statuses(trial.score(lambda sent: fault if "number 0" in sent.text else ok("yes"))) == ["error", "scored"]
    assert [row.applied for row in trial.score(first_then()).rows] == [True, True]
    assert len(trial.sent) == 1


def test_mixed_snapshots_are_recorded_and_warned_of(trial, caplog):
    trial.score(first_then(ok("Yes", snapshot="judge-may"), then=(200, b"")))
    assert "snapshots" not in caplog.text
    run = trial.score(first_then(ok("No", snapshot="judge-june")))
    assert [row.asked["snapshot"] for row in run.rows] == ["judge-may", "judge-june"]
    assert "different snapshots, which may judge differently: judge-may (1 reply), judge-june (1 reply)" in caplog.text


def test_usable_replies_that_the_first_release_cached_are_not_paid_for_again(trial):
    def released_key(n):
        question = (
            "The first image is an original photo. The second is what an image editor made of it, given this "
            f'instruction: "make it number {n}."\nWas the instruction carried out, at least adequately? Ignore '
            "resizing, cropping and other changes. If the second image only shows what the first already did, it "
            "was not. Answer with one word, yes or no."
        )
        pictures = [digest_bytes(picture(n, "JPEG")), digest_bytes(picture(100 + n))]
        return digest_json([f"{trial.server.url}/v1/chat/completions", trial.model, 1, question, *pictures])

    stored = [completion('{"answer": "no"}'), completion("No, or rather", finish="length")]
    with Cache() as cache:
        cache.put({"replies": {released_key(n): json.dumps(reply).encode() for n, reply in enumerate(stored)}})
    run = trial.score(first_then())
    assert [row.applied for row in run.rows] == [False, True]
    assert run.rows[0].asked == {"snapshot": "judge-1", "parameters": "not recorded"}
    assert len(trial.sent) == 1


def test_the_key_is_sent_and_reaches_no_file_even_when_echoed(trial):
    key = "sk-never-to-be-stored"
    trial.answer = first_then(refused(f"bad key {key}", 401), ok(f"Yes. {key}"))
    hosted = ("--judge-url", f"{trial.server.url}/v1/", "--judge-model", trial.model, "--no-preservation")
    files = (trial.outputs, "--edits", trial.folder / "edits.jsonl", "--out", trial.folder / "run")
    done = command("score", *files, *hosted, env={"EDITVAL_JUDGE_API_KEY": key}, status=1)
    assert {request.headers["Authorization"] for request in trial.server.requests} == {f"Bearer {key}"}
    assert "Sending 2 requests" in done.stderr
    assert key not in done.stdout + done.stderr
    for path in (*(trial.folder / "run").iterdir(), *cache_dir().glob("*.sqlite")):
        assert key.encode() not in path.read_bytes()


def test_an_azure_deployment_gets_its_own_key_and_route(trial, monkeypatch):
    monkeypatch.delenv("EDITVAL_JUDGE_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "for-azure")
    trial.score(first_then(), judge_url=f"{trial.server.url}/openai/deployments/mine?api-version=2024-10-21")
    request = trial.server.requests[0]
    assert request.path == "/openai/deployments/mine/chat/completions?api-version=2024-10-21"
    assert request.headers["api-key"] == "for-azure"
    trial.score(first_then())
    assert trial.server.requests[0].headers["api-key"] == "for-openai"


def test_every_recorded_fault_has_its_right_outcome(shared, trial, pauses):
    """The first output gets the recorded reply for as long as it is asked the first way, and the second a plain yes."""
    roomy, usual = AS_DESIGNED | {"max_tokens": 8192}, [AS_DESIGNED] * 2
    outcomes = {
        "applied": ([True, True], usual),
        "applied, with no probability": ([True, True], usual),
        "asked again with room to finish": ([True, True], [AS_DESIGNED, roomy, roomy]),
        "error for that output alone; the others are asked as before": ([None, True], usual),
        "error for that output": ([None, True], usual),
        "asked again without logprobs, temperature kept": (
            [True, True],
            [AS_DESIGNED, *[without("logprobs", "top_logprobs")] * 2],
        ),
        "waits at least a minute in all before giving up": ([None, None], [AS_DESIGNED] * 6),
        "stops at once and says why": ([None, None], [AS_DESIGNED]),
    }
    for number, line in enumerate((shared / "faults" / "judge-replies.jsonl").read_text().splitlines()):
        fault = json.loads(line)
        reply = fault["status"], json.dumps(fault["reply"]).replace('"NaN"', "NaN").encode()
        pauses.clear()
        run = trial.score(
            lambda sent, reply=reply: (
                reply if "number 0" in sent.text and sent.parameters == AS_DESIGNED else ok("Yes")
            ),
            judge_model=f"{trial.model}-{number}",
        )
        found = [row.applied for row in run.rows], [sent.parameters for sent in trial.sent]
        assert found == outcomes[fault["expected"]], fault["case"]
        assert (sum(pauses) >= 60) == fault["expected"].startswith("waits"), fault["case"]
        if fault["expected"].endswith(("no probability", "says why")):
            assert run.rows[0].reason.endswith(("with no probability", "no credit left)"))


def test_a_scorer_remembers_what_was_refused_and_reports_only_its_first_request(trial, caplog):
    caplog.set_level(logging.INFO, "editval")
    trial.answer = lambda sent: refused("temperature is fixed") if "temperature" in sent.parameters else ok("Yes")
    scorer = Scorer(judge_url=trial.server.url, judge_model=trial.model, preservation=False)
    for instruction in ("add a hat", "add a cat", "add a mat"):
        assert scorer(trial.folder / "photo0.jpg", trial.outputs / "e0.png", instruction).applied
    assert [sent.parameters for sent in trial.sent] == [AS_DESIGNED, *[without("temperature")] * 3]
    assert len(caplog.messages) == 3  # the request, the refusal and the tokens
