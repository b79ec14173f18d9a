import gzip
import json
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from loopback import CUT_OFF, serving

from editval.support import http
from editval.support.errors import InputError

KEY = "not-a-real-key-123"


@pytest.fixture
def pauses(monkeypatch):
    """The waits between attempts, noted and not taken."""
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    return waits


def ask(replies, method="GET", **options):
    replies = iter(replies)
    with serving(lambda request: next(replies)) as server, http.client(5, KEY) as client:
        try:
            return http.request(client, method, f"{server.url}/x?key=in-the-address", **options), server.requests
        except http.HttpError as error:
            return error, server.requests


def test_busy_servers_and_cut_off_replies_are_tried_again(pauses):
    reply, requests = ask([(503, b""), CUT_OFF, (200, gzip.compress(b"whole"), {"Content-Encoding": "gzip"})])
    assert reply.content == b"whole"
    assert [request.headers["Authorization"] for request in requests] == [f"Bearer {KEY}"] * 3


def test_retry_after_is_respected_as_seconds_and_as_a_date(pauses):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=100), usegmt=True)
    ask([(429, b"", {"Retry-After": value}) for value in ("17", date, "soon")] + [(200, b"")], "POST")
    assert pauses[0] == 17
    assert 60 < pauses[1] <= 100
    assert pauses[2] < 10


def test_retries_are_bounded(pauses):
    error, requests = ask([(500, b"down")] * 9)
    assert (error.status, len(requests)) == (500, http.ATTEMPTS)
    error, requests = ask([(429, b"", {"Retry-After": "86400"})])
    assert "pause of 86400 s" in str(error)
    assert len(requests) == 1


def test_a_refusal_gives_the_servers_words_and_no_secret():
    error, requests = ask([(401, json.dumps({"error": {"message": f"Incorrect key {KEY} in-the-address"}}).encode())])
    assert (error.status, len(requests)) == (401, 1)
    assert str(error).endswith("/x answered 401: Incorrect key *** ***")


def test_a_reply_over_the_limit_is_refused():
    error, _ = ask([(200, b"x" * 2**21)], max_bytes=2**20)
    assert "over the limit of 1 MiB" in str(error)


def test_a_post_that_times_out_is_not_sent_again():
    release = threading.Event()
    with serving(lambda request: release.wait() and (200, b"")) as server, http.client(0.5) as client:
        with pytest.raises(http.HttpError, match="timed out") as caught:
            http.request(client, "POST", server.url)
        release.set()
    assert (caught.value.status, len(server.requests)) == (None, 1)


@pytest.mark.parametrize("url", ["localhost:8000/v1", "ftp://127.0.0.1/x", "http://", "http://127.0.0.1:port"])
def test_a_bad_address_is_bad_input(url):
    with pytest.raises(InputError):
        http.check_url(url)
