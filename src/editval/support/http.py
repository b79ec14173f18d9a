"""The HTTP client that downloads, hosted editors and hosted judges share."""

import logging
import math
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
import stamina

from editval.support.errors import EditValError, InputError

ATTEMPTS = 5
#: A server that asks for a longer pause is not waited for.
MAX_RETRY_AFTER = 120.0
MAX_REPLY_BYTES = 128 * 2**20
_PASSING = {408, 425, 429, 500, 502, 503, 504, 529}

# Without a handler, Python would print stamina's bare event name on every retry.
logging.getLogger("stamina").addHandler(logging.NullHandler())


class HttpError(EditValError):
    """A request that failed for good. `status` is None when no whole reply came."""

    def __init__(self, message: str, status: int | None = None, *, retry: bool | float = False) -> None:
        super().__init__(message)
        self.status = status
        #: Whether another attempt may succeed, or the seconds that the server asked to be left alone.
        self.retry = retry


def client(timeout: float, api_key: str | None = None) -> httpx2.Client:
    """A client that threads may share. `timeout` bounds each attempt, in seconds."""
    key = (api_key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError("the API key has a character that cannot be sent; copy it again")
    return httpx2.Client(
        headers={"User-Agent": "editval"} | ({"Authorization": f"Bearer {key}"} if key else {}),
        timeout=httpx2.Timeout(timeout, connect=min(timeout, 10)),
        limits=httpx2.Limits(max_connections=None),
        follow_redirects=True,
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

    Lost connections and busy servers are tried again. A POST that timed out is not, as it may be running and billed.
    """
    check_url(url)
    for attempt in stamina.retry_context(
        on=_backoff, attempts=attempts, timeout=None, wait_initial=0.25, wait_max=8, wait_jitter=0.25
    ):
        with attempt:
            response = _send(client, client.build_request(method, url, **options), max_bytes)
    return response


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
    return error.retry if isinstance(error, HttpError) else False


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
    except httpx2.HTTPError as error:
        cause = _without_secrets(str(error) or type(error).__name__, request)
        raise HttpError(f"no reply from {place}: {cause}", retry=isinstance(error, httpx2.TransportError)) from None
    headers = [(name, value) for name, value in streamed.headers.raw if name.lower() != b"content-encoding"]
    response = httpx2.Response(streamed.status_code, headers=headers, content=bytes(body), request=streamed.request)
    if response.is_success:
        return response
    said = " ".join(_without_secrets(_message(response), request).split())[:300]
    message = f"{place} answered {response.status_code}: {said or response.reason_phrase}"
    retry: bool | float = response.status_code in _PASSING
    if retry and (pause := _retry_after(response)):
        retry = pause if pause <= MAX_RETRY_AFTER else False
        message += "" if retry else f" (it asks for a pause of {pause:.0f} s)"
    raise HttpError(message, response.status_code, retry=retry)


def _message(response: httpx2.Response) -> str:
    """What the server said, out of the JSON that OpenAI-style and FastAPI servers wrap it in."""
    try:
        said = response.json()
    except (ValueError, RecursionError):
        return "" if response.text.lstrip().startswith("<") else response.text
    for key in ("error", "detail", "message"):
        if isinstance(said, dict) and said.get(key):
            said = said[key]
    return str(said)


def _without_secrets(text: str, request: httpx2.Request) -> str:
    key = request.headers.get("Authorization", "").partition(" ")[2]
    in_address = [value for value in (request.url.password, *request.url.params.values()) if len(value) >= 8]
    for secret in filter(None, (key, *in_address)):
        text = text.replace(secret, "***")
    return text


def _retry_after(response: httpx2.Response) -> float | None:
    """The header's pause in seconds. It is a number or a date."""
    value = response.headers.get("Retry-After", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            when = parsedate_to_datetime(value)
        except ValueError:
            return None
        seconds = (when.replace(tzinfo=when.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return seconds if seconds > 0 else None
