import base64
import json
import threading

import pytest
from helpers import editval as run
from loopback import CUT_OFF, serving
from tiny_benchmark import flags, images_in, picture, record_of, write_benchmark

import editval
from editval.editors.endpoint import edits_url
from editval.imaging.decode import decode

KEY = "made-up-key-0123456789"


def reply(data):
    return 200, json.dumps({"data": [{"b64_json": base64.b64encode(data).decode()}]}).encode()


def test_an_error_a_hang_and_a_non_image_are_logged_without_the_key(tmp_path):
    release = threading.Event()
    passing = [(429, b"", {"Retry-After": "0.1"}), CUT_OFF]

    def answer(request):
        last_word = request.fields["prompt"].decode().split()[-1]
        if last_word == "smaller":
            return 400, json.dumps({"error": {"message": f"Rejected for {KEY}"}}).encode()
        if last_word == "larger":
            release.wait()
        if last_word == "dog" and passing:
            return passing.pop()
        if b"left" in request.fields["prompt"]:
            return 200, b"<html>Welcome</html>"
        return reply(b"text" if last_word == "red" else picture(5, "WEBP"))

    with serving(answer) as server:
        options = ("--out", tmp_path / "m", "--model", "painter", "--set", "quality=low", "--timeout", 2, "--json")
        command = ("edit", f"{server.url}/v1", *options, *flags(write_benchmark(tmp_path)))
        done = run(*command, env={"EDITVAL_EDIT_API_KEY": KEY}, status=1)
        release.set()
    assert json.loads(done.stdout)["failed"] == {
        "size/1/small.png": f"{server.url}/v1/images/edits answered 400: Rejected for ***",
        "size/1/large.png": f"{server.url}/v1/images/edits timed out after 2 s",
        "color/2/red.png": "the reply's image is unreadable: not an image in a format that Pillow reads",
        "position_replacement/3/left.png": "the reply has no image in data[0].b64_json: <html>Welcome</html>",
    }
    assert [data[:4] for data in images_in(tmp_path / "m").values()] == [b"\x89PNG"] * 2
    sent = server.requests[0]
    assert (sent.path, sent.headers["Authorization"]) == ("/v1/images/edits", f"Bearer {KEY}")
    assert (sent.fields["model"], sent.fields["quality"]) == (b"painter", b"low")
    assert (decode(sent.fields["image"]).size, sent.fields["seed"].isdigit()) == ((48, 36), True)
    assert KEY not in done.stderr + "".join(path.read_text() for path in (tmp_path / "m").glob("editval-*"))


def test_as_many_requests_run_at_once_as_were_asked_for(tmp_path):
    together, seats = threading.Barrier(3), threading.Semaphore(3)

    def answer(request):
        if not seats.acquire(blocking=False):
            return 400, b"a fourth at once"
        together.wait(30)
        seats.release()
        return reply(picture())

    with serving(answer) as server:
        result = editval.edit(server.url, tmp_path / "m", **write_benchmark(tmp_path), workers=3)
    assert (result.made, result.failed) == (6, {})


def test_a_server_that_refuses_the_seed_is_asked_without(tmp_path, caplog):
    refusal = (400, b'{"error": {"message": "Unknown parameter: \'seed\'."}}')
    with serving(lambda request: refusal if "seed" in request.fields else reply(picture())) as server:
        result = editval.edit(f"{server.url}?token=abc", tmp_path / "m", **write_benchmark(tmp_path), workers=1)
    record = record_of(tmp_path / "m")
    assert (result.made, len(server.requests), record["editor"]) == (6, 7, server.url)
    assert {entry["seed"] for entry in record["outputs"].values()} == {None}
    assert "takes no seed" in caplog.text


def test_a_used_up_quota_stops_the_run_at_once_and_keeps_what_was_made(tmp_path):
    replies = [(429, b'{"error": {"message": "No credit", "code": "insufficient_quota"}}'), reply(picture())]
    with serving(lambda request: replies.pop()) as server, pytest.raises(editval.EditValError, match="No credit"):
        editval.edit(server.url, tmp_path / "m", **write_benchmark(tmp_path), workers=1)
    assert (len(server.requests), len(images_in(tmp_path / "m"))) == (2, 1)


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/images/edits"])
def test_the_address_may_be_given_in_part(path):
    assert edits_url(f"http://127.0.0.1:8000{path}") == "http://127.0.0.1:8000/v1/images/edits"
