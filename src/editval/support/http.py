"""The HTTP client that downloads, hosted editors and hosted judges share."""

import logging
import math
import random
import time
from typing import Any

import httpx2
import stamina
from socksio import SOCKSError

from editval.support.errors import InputError
from editval.support.events import log
from editval.support.http_errors import HttpError, refusal, without_secrets

__all__ = ["ATTEMPTS", "HttpError", "check_url", "client", "public_url", "request"]

ATTEMPTS = 5
#: A rate limit is waited out for this many seconds in all. Most quotas are by the minute.
RATE_LIMIT_PATIENCE = 180.0
MAX_REPLY_BYTES = 128 * 2**20
_FIRST_PAUSE = 0.25
_LONGEST_OWN_PAUSE = 30.0
#: The user is told of a rate limit once it has cost this many seconds.
_NOTICEABLE_WAIT = 10.0
_LOOPBACK = ("localhost", "*.localhost", "127.0.0.0/8", "0.0.0.0", "[::1]")
#: How a JSON Web Token starts. Azure takes those as a bearer only, and its own keys in `api-key`.
_WEB_TOKEN = "eyJ"

# Without a handler, Python would print stamina's bare event name on every retry.
logging.getLogger("stamina").addHandler(logging.NullHandler())


def client(timeout: float, api_key: str | None = None) -> httpx2.Client:
    """A client that threads may share. `timeout` bounds each attempt, in seconds."""
    key = (api_key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError("the API key has a character that cannot be sent; copy it again")
    headers = {"User-Agent": "editval"}
    if key:
        headers |= {"Authorization": f"Bearer {key}"} | ({} if key.startswith(_WEB_TOKEN) else {"api-key": key})
    limits = httpx2.Limits(max_connections=None)
    options: dict[str, Any] = {
        "headers": headers,
        "timeout": httpx2.Timeout(timeout, connect=min(timeout, 10)),
        "limits": limits,
        "follow_redirects": True,
        "event_hooks": {"request": [_keep_key_from_other_hosts]},
    }
    direct: dict[str, httpx2.BaseTransport | None] = {f"all://{host}": None for host in _LOOPBACK}
    try:
        return httpx2.Client(mounts=direct, **options)
    except (ValueError, httpx2.InvalidURL):  # a proxy that cannot be used must not stop loopback
        mounts = direct | {"all://": _UnusableProxy()}
        return httpx2.Client(mounts=mounts, transport=httpx2.HTTPTransport(limits=limits), **options)


def _keep_key_from_other_hosts(request: httpx2.Request) -> None:
    """httpx2 takes only `Authorization` off a request that is redirected to another host."""
    if "Authorization" not in request.headers:
        request.headers.pop("api-key", None)


class _UnusableProxy(httpx2.BaseTransport):
    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        raise HttpError(
            "the proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used: it must be an address that starts with "
            "http://, https://, socks5:// or socks5h://",
            ends_run=True,
        )


def request(
    client: httpx2.Client,
    method: str,
    url: str,
    *,
    attempts: int = ATTEMPTS,
    max_bytes: int = MAX_REPLY_BYTES,
    **options: Any,
) -> httpx2.Response:
    """A successful reply, read in full. `options` are httpx2's: `json`, `data`, `files`, `headers`.

    Lost connections and busy servers get `attempts` tries, and a rate limit is waited out. A POST that timed out is
    not sent again, as it may be running and billed.
    """
    check_url(url)
    waited = 0.0
    while True:
        try:
            for attempt in stamina.retry_context(
                on=_backoff, attempts=attempts, timeout=None, wait_initial=_FIRST_PAUSE, wait_max=8, wait_jitter=0.25
            ):
                with attempt:
                    response = _send(client, client.build_request(method, url, **options), max_bytes)
            return response
        except HttpError as error:
            if not error.is_rate_limit:
                raise
            if waited >= RATE_LIMIT_PATIENCE:
                message = f"{error} (still, after {waited:.0f} s of waiting)"
                raise HttpError(message, error.status, ends_run=True) from None
            # Each pause about doubles the wait so far. Chance keeps threads from coming back together.
            pause = max(error.pause, min(waited + _FIRST_PAUSE, _LONGEST_OWN_PAUSE) * random.uniform(0.75, 1))
            if waited < _NOTICEABLE_WAIT <= waited + pause:
                log.info("%s limits the rate of requests, so this one waits.", public_url(url))
            _wait(pause, client)
            waited += pause


def _wait(seconds: float, client: httpx2.Client) -> None:
    """In short steps, so that a waiting thread does not hold up the exit after Ctrl-C has closed the client."""
    steps = math.ceil(seconds)
    for _ in range(steps):
        time.sleep(seconds / steps)
        if client.is_closed:
            raise HttpError("interrupted while waiting for a rate limit")


def check_url(url: str) -> None:
    try:
        parsed = httpx2.URL(url)
    except (httpx2.InvalidURL, ValueError) as error:
        raise InputError(f"not a valid address: {error}") from error
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise InputError(f"{public_url(url)!r} is not an address that starts with http:// or https://")


def public_url(url: str) -> str:
    """An address without the parts that may hold a secret: user, password and query."""
    return str(httpx2.URL(url).copy_with(userinfo=b"", query=None, fragment=None))


def _backoff(error: BaseException) -> bool | float:
    return isinstance(error, HttpError) and error.retry and not error.is_rate_limit and (error.pause or True)


def _send(client: httpx2.Client, request: httpx2.Request, max_bytes: int) -> httpx2.Response:
    place = public_url(str(request.url))
    seconds = client.timeout.read or math.inf
    deadline = time.monotonic() + seconds
    body = bytearray()
    try:
        streamed = client.send(request, stream=True)
        try:
            for chunk in streamed.iter_bytes():
                body += chunk
                if len(body) > max_bytes:
                    raise HttpError(f"the reply of {place} is over the limit of {max_bytes / 2**20:.0f} MiB")
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("the reply trickles")
        finally:
            streamed.close()
    except httpx2.ReadTimeout:
        raise HttpError(f"{place} timed out after {seconds:g} s", retry=request.method == "GET") from None
    except (httpx2.HTTPError, SOCKSError) as error:
        cause = without_secrets(str(error) or type(error).__name__, request)
        raise HttpError(f"no reply from {place}: {cause}", retry=isinstance(error, httpx2.TransportError)) from None
    headers = [(name, value) for name, value in streamed.headers.raw if name.lower() != b"content-encoding"]
    response = httpx2.Response(streamed.status_code, headers=headers, content=bytes(body), request=streamed.request)
    if response.is_success:
        return response
    raise refusal(place, response, request)
