"""What a server's refusal says: why, whether to try again, and when."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from editval.support.errors import EditValError

#: A server that asks for a longer pause is not waited for.
MAX_RETRY_AFTER = 120.0
_PASSING = {408, 425, 429, 500, 502, 503, 504, 529}
_PAYMENT_REQUIRED = 402
_TOO_MANY_REQUESTS = 429
_NO_CREDIT = re.compile(r"insufficient_quota|billing_hard_limit|billing_not_active")
#: Google's `"retryDelay": "39s"`, OpenAI's "try again in 1.5s" and Azure's "retry after 20 seconds".
_PAUSE_IN_BODY = re.compile(r"(?:retryDelay\W{1,6}|(?:try again|retry) (?:in|after) )(\d{1,9}(?:\.\d+)?) ?s", re.I)
_SHOWN = 300
#: A text of fewer characters may be part of an ordinary word.
_SHORT = 8


class HttpError(EditValError):
    """A request that failed for good. `status` is None when no whole reply came."""

    def __init__(
        self,
        message: str,
        status: int | None = None,
        *,
        retry: bool = False,
        pause: float = 0.0,
        ends_run: bool = False,
        said: str = "",
    ) -> None:
        super().__init__(message)
        self.status = status
        #: Whether another attempt may succeed.
        self.retry = retry
        #: The seconds that the server asked to be left alone.
        self.pause = pause
        #: Whether every other request would fail too, as when the account has no credit left.
        self.ends_run = ends_run
        #: The server's own words, for a program to search: the parameter it blames, its code and its message.
        self.said = said

    @property
    def is_rate_limit(self) -> bool:
        return self.retry and self.status == _TOO_MANY_REQUESTS


def refusal(place: str, response: httpx2.Response, request: httpx2.Request) -> HttpError:
    labels, words = (_printable(without_secrets(text, request)) for text in _explanation(response))
    status = response.status_code
    message = f"{place} answered {status}: {words or response.reason_phrase}"
    if status == _PAYMENT_REQUIRED or _NO_CREDIT.search(labels):
        return HttpError(f"{message} (the account has no credit left)", status, ends_run=True)
    pause = _pause(response) if status in _PASSING else 0.0
    if pause > MAX_RETRY_AFTER:
        return HttpError(f"{message} (it asks for a pause of {pause:.0f} s)", status, ends_run=True)
    return HttpError(message, status, retry=status in _PASSING, pause=pause, said=f"{labels} {words}")


def without_secrets(text: str, request: httpx2.Request) -> str:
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
    try:
        said: Any = response.json()
    except (ValueError, RecursionError):
        return "", "" if response.text.lstrip().startswith("<") else response.text
    if isinstance(said, list) and said:
        said = said[0]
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
