"""The HTTP client that downloads, hosted editors and hosted judges share."""

import math
import os
import random
import re
import ssl
import time
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import httpx2
from socksio import SOCKSError

from editval.support.errors import EditValError, InputError
from editval.support.events import log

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
#: A server that asks for a longer pause is not waited for.
MAX_RETRY_AFTER = 120.0
_PASSING = {408, 425, 429, 500, 502, 503, 504, 529}
_BAD_REQUEST, _PAYMENT_REQUIRED, _TOO_MANY_REQUESTS = 400, 402, 429
_RATE_LIMIT = re.compile(r"rate.?limit|too.?many.?requests|resource.?exhausted", re.I)
_NO_CREDIT = re.compile(r"insufficient_quota|billing_hard_limit|billing_not_active")
#: Google's `"retryDelay": "39s"`, OpenAI's "try again in 1.5s" and Azure's "retry after 20 seconds".
_PAUSE_IN_BODY = re.compile(r"(?:retryDelay\W{1,6}|(?:try again|retry) (?:in|after) )(\d{1,9}(?:\.\d+)?) ?s", re.I)
_SHOWN = 300
#: A text of fewer characters may be part of an ordinary word.
_SHORT = 8


@dataclass(eq=False)
class HttpError(EditValError):
    """A request that failed for good. `status` is None when no whole reply came."""

    message: str
    status: int | None = None
    _: KW_ONLY
    #: Whether another attempt may succeed, and the seconds that the server asked to be left alone.
    retry: bool = False
    pause: float = 0.0
    #: Whether every other request would fail too, as when the account has no credit left.
    ends_run: bool = False
    #: The server's own words, for a program to search: the parameter it blames, its code and its message.
    said: str = ""

    def __str__(self) -> str:
        return self.message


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
        "verify": _certificates(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")),
        "follow_redirects": True,
        "event_hooks": {"request": [_keep_key_from_other_hosts]},
    }
    direct: dict[str, httpx2.BaseTransport | None] = {f"all://{host}": None for host in _LOOPBACK}
    try:
        return httpx2.Client(mounts=direct, **options)
    except (ValueError, httpx2.InvalidURL):  # a proxy that cannot be used must not stop loopback
        mounts = direct | {"all://": _UnusableProxy()}
        return httpx2.Client(mounts=mounts, transport=httpx2.HTTPTransport(limits=limits), **options)


@cache
def _certificates(*places: str | None) -> ssl.SSLContext:
    """Reading them takes longer than a request to a server nearby, and a `Scorer` makes a client for every call."""
    return httpx2.create_ssl_context()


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
    is_wanted: Callable[[], bool] = lambda: True,
    **options: Any,
) -> httpx2.Response:
    """A successful reply, read in full. `options` are httpx2's: `json`, `data`, `files`, `headers`.

    Lost connections and busy servers get `attempts` tries, and a rate limit is waited out. A POST that timed out is
    not sent again, as it may be running and billed. Nothing is sent once the client is closed or `is_wanted` says no.
    """
    check_url(url)
    waited = pause = 0.0
    while True:
        for _ in range(steps := math.ceil(pause)):  # in short steps, so as not to hold up the exit after Ctrl-C
            if is_wanted() and not client.is_closed:
                time.sleep(pause / steps)
        if client.is_closed or not is_wanted():
            raise HttpError("interrupted")
        try:
            return _send(client, client.build_request(method, url, **options), max_bytes)
        except HttpError as error:
            limited = error.status == _TOO_MANY_REQUESTS
            attempts -= not limited
            if not error.retry or not attempts:
                raise
            if limited and waited >= RATE_LIMIT_PATIENCE:
                message = f"{error} (still, after {waited:.0f} s of waiting)"
                raise HttpError(message, error.status, ends_run=True) from None
            # Each pause about doubles the wait so far. Chance keeps threads from coming back together.
            pause = max(error.pause, min(waited + _FIRST_PAUSE, _LONGEST_OWN_PAUSE) * random.uniform(0.75, 1))
        if limited and waited < _NOTICEABLE_WAIT <= waited + pause:
            log.info("%s limits the rate of requests, so this one waits.", public_url(url))
        waited += pause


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
        cause = _without_secrets(str(error) or type(error).__name__, request)
        raise HttpError(f"no reply from {place}: {cause}", retry=isinstance(error, httpx2.TransportError)) from None
    headers = [(name, value) for name, value in streamed.headers.raw if name.lower() != b"content-encoding"]
    response = httpx2.Response(streamed.status_code, headers=headers, content=bytes(body), request=streamed.request)
    status = _hidden_status(response) if response.is_success and request.method == "POST" else response.status_code
    if httpx2.codes.is_success(status):
        return response
    labels, words = (_printable(_without_secrets(text, request)) for text in _explanation(response))
    message = f"{place} answered {response.status_code}: {words or response.reason_phrase}"
    if status == _PAYMENT_REQUIRED or _NO_CREDIT.search(labels):
        raise HttpError(f"{message} (the account has no credit left)", status, ends_run=True)
    pause = _pause(response) if status in _PASSING else 0.0
    if pause > MAX_RETRY_AFTER:
        raise HttpError(f"{message} (it asks for a pause of {pause:.0f} s)", status, ends_run=True)
    raise HttpError(message, status, retry=status in _PASSING, pause=pause, said=f"{labels} {words}")


def _hidden_status(response: httpx2.Response) -> int:
    """Gateways answer 200 before they know how the request ends, and then put the error in the body."""
    match said := _json(response):
        case {"choices": [{"error": dict(error)}]} if error:
            said = {"error": error}
        case {"choices": [_, *_]} | {"data": [_, *_]}:
            return response.status_code
    if not isinstance(said, dict):
        return response.status_code
    labels = said["error"] if isinstance(said.get("error"), dict) else said
    if re.fullmatch(r"[45]\d\d", code := str(labels.get("code"))):
        return int(code)
    if _RATE_LIMIT.search(response.text):
        return _TOO_MANY_REQUESTS
    return _BAD_REQUEST if said.get("error") else response.status_code


def _json(response: httpx2.Response) -> Any:
    """Google wraps its errors in a list."""
    try:
        said = response.json()
    except (ValueError, RecursionError):
        return None
    return said[0] if isinstance(said, list) and said else said


def _without_secrets(text: str, request: httpx2.Request) -> str:
    keys = (request.headers.get("Authorization", "").partition(" ")[2], request.headers.get("api-key"))
    in_address = [value for value in (request.url.password, *request.url.params.values()) if len(value) >= _SHORT]
    for secret in filter(None, (*keys, *in_address)):
        # A local server's stand-in key, such as "x", must not garble the words that hold it.
        text = re.sub(re.escape(secret) if len(secret) >= _SHORT else rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
    return text


def _printable(text: str) -> str:
    """JSON can hold half of a surrogate pair, which no file or terminal takes."""
    return " ".join(text.split())[:_SHOWN].encode(errors="replace").decode()


def _explanation(response: httpx2.Response) -> tuple[str, str]:
    """An error's labels and its message, out of the JSON that OpenAI-style, Google and FastAPI servers wrap it in."""
    if (said := _json(response)) is None:
        return "", "" if response.text.lstrip().startswith("<") else response.text
    labels: list[str] = []
    for key in ("error", "detail", "message"):
        if isinstance(said, dict) and said.get(key):
            labels += [said[name] for name in ("param", "code", "type") if isinstance(said.get(name), str)]
            said = said[key]
    return " ".join(labels), str(said)


def _pause(response: httpx2.Response) -> float:
    """In seconds. `Retry-After` is a number or a date, and some servers give the pause only in the body."""
    value = response.headers.get("Retry-After", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            when = parsedate_to_datetime(value)
            seconds = (when.replace(tzinfo=when.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
        except ValueError:
            seconds = float(found[1]) if (found := _PAUSE_IN_BODY.search(response.text)) else 0.0
    return seconds if seconds > 0 else 0.0
