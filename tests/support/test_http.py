import gzip
import json
import socket
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import repeat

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


@pytest.fixture
def proxy(monkeypatch):
    """Sets the only proxy in the environment."""
    for name in ("all_proxy", "http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return lambda address: monkeypatch.setenv("ALL_PROXY", address)


@contextmanager
def scripted_socket(replies):
    """Answers each message of one connection with the next reply. Yields its port and the messages."""
    messages = []

    def talk():
        with suppress(OSError), listener.accept()[0] as connection:
            for reply in replies:
                messages.append(connection.recv(4096))
                connection.sendall(reply)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=talk, daemon=True).start()
        yield listener.getsockname()[1], messages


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


@pytest.mark.parametrize(
    ("busy", "least", "most"),
    [
        ((429, b"", {"Retry-After": "17"}), 17, 17),
        ((503, b"", {"Retry-After": "17"}), 17, 17),
        ((429, b"", {"Retry-After": "soon"}), 0.1, 1),
        ((429, b'[{"error": {"message": "slow down", "details": [{"retryDelay": "21s"}]}}]'), 21, 21),
        ((429, b'{"error": {"message": "Please try again in 6.5s."}}'), 6.5, 6.5),
        ((429, b'{"error": {"message": "Please retry after 20 seconds."}}'), 20, 20),
    ],
)
def test_the_pause_that_a_server_asks_for_is_taken(pauses, busy, least, most):
    reply, _ = ask([busy, (200, b"")], "POST")
    assert reply.is_success
    assert least <= round(sum(pauses), 6) <= most


def test_retry_after_may_be_a_date(pauses):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=100), usegmt=True)
    ask([(429, b"", {"Retry-After": date}), (200, b"")], "POST")
    assert 60 < sum(pauses) <= 100


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "0.01"}])
def test_a_rate_limit_is_waited_out_for_minutes_with_few_requests(pauses, headers):
    error, requests = ask(repeat((429, b"", headers)), "POST")
    assert 180 <= sum(pauses) <= 210
    assert len(requests) < 25
    assert error.ends_run
    assert "s of waiting" in str(error)


def test_a_closed_client_stops_waiting(monkeypatch):
    with serving(lambda _: (429, b"", {"Retry-After": "100"})) as server, http.client(5) as client:
        monkeypatch.setattr("time.sleep", lambda seconds: client.close())
        with pytest.raises(http.HttpError, match="interrupted"):
            http.request(client, "POST", server.url)


@pytest.mark.parametrize("refusal", [(429, b'{"error": {"message": "Pay", "type": "insufficient_quota"}}'), (402, b"")])
def test_an_account_without_credit_is_not_tried_again(pauses, refusal):
    error, requests = ask([refusal], "POST")
    assert (error.ends_run, len(requests), pauses) == (True, 1, [])
    assert "no credit left" in str(error)


def test_the_key_is_also_in_azures_header_and_follows_no_redirect_to_another_server():
    with serving(lambda _: (200, b"")) as other:
        _, (first,) = ask([(307, b"", {"Location": other.url})])
    assert first.headers["api-key"] == KEY
    assert KEY not in str(other.requests[0].headers)


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks4"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_goes_past_any_proxy(proxy, scheme, host):
    with serving(lambda _: (200, b"direct")) as server, serving(lambda _: (200, b"proxied")) as between:
        proxy(between.url.replace("http", scheme))
        with http.client(5) as client:
            assert http.request(client, "GET", server.url.replace("127.0.0.1", host)).text == "direct"


def test_other_hosts_are_reached_through_a_socks_proxy(proxy):
    handshake = [b"\x05\x00", b"\x05\x00\x00\x01" + bytes(6)]
    with scripted_socket([*handshake, b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"]) as (port, messages):
        proxy(f"socks5://127.0.0.1:{port}")
        with http.client(5) as client:
            assert http.request(client, "GET", "http://judge.invalid/v1").text == "hi"
    assert b"judge.invalid" in messages[1]


@pytest.mark.parametrize(("scheme", "problem"), [("socks5", "no reply from"), ("socks4", "proxy in ALL_PROXY")])
def test_a_proxy_that_does_not_work_is_a_plain_error(proxy, scheme, problem):
    with scripted_socket([b"HTTP/1.1 400 Bad Request\r\n\r\n"]) as (port, _):
        proxy(f"{scheme}://127.0.0.1:{port}")
        with http.client(5) as client, pytest.raises(http.HttpError, match=problem):
            http.request(client, "GET", "http://judge.invalid/v1", attempts=1)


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


def test_a_short_key_is_hidden_without_garbling_other_words():
    refusal = (400, b"key x may not set max_tokens")
    with serving(lambda _: refusal) as server, http.client(5, "x") as client, pytest.raises(http.HttpError) as caught:
        http.request(client, "GET", server.url)
    assert str(caught.value).endswith("key *** may not set max_tokens")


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
