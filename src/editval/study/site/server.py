"""Running the rating site on waitress."""

import ipaddress
import logging
import signal
import socket
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import waitress

from editval.model.records import Record
from editval.study.database import Database
from editval.study.folder import read_showable_design
from editval.study.site.app import MAX_BODY_BYTES, PROLIFIC_QUERY, make_app
from editval.study.site.pool import Pool
from editval.support.errors import InputError
from editval.support.events import log

#: A browser opens up to six.
MAX_CONNECTIONS = 500
_THREADS = 8


class ServingOptions(Record):
    """The study remembers those that were given, so that a restart gives its raters the same site."""

    host: str = "127.0.0.1"
    port: int = 8000
    public_url: str | None = None
    per_rater: int | None = None
    completion_code: str | None = None


def serve_study(
    folder: Path,
    given: Mapping[str, object],
    *,
    forget: bool,
    invite: Sequence[str],
    on_ready: Callable[[dict[str, Any]], None],
) -> None:
    """Serve until interrupted. `given` options replace the remembered ones. `on_ready` is given the links."""
    design = read_showable_design(folder)
    with Database(folder) as database:
        stored = [] if forget else database.rows("SELECT value FROM settings WHERE name = 'serving'")
        earlier = ServingOptions.model_validate_json(stored[0][0] if stored else "{}")
        if kept := earlier.model_dump(exclude_unset=True, exclude=set(given)):
            flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in kept.items())
            log.info(f"Serving with {flags}, as before; --forget-options drops them.")
        options = earlier.model_copy(update=given)
        with _listen(options.host, options.port) as listener:
            # Port 0 asks for any free port this once, and is not kept.
            remembered = options.model_dump_json(exclude_unset=True, exclude=None if options.port else {"port"})
            database.rows("INSERT OR REPLACE INTO settings VALUES ('serving', ?)", remembered)
            base = _base_url(listener, options)
            pool = Pool(design, database, options.per_rater)
            _warn_of_prolific(options, in_use=bool(options.public_url or pool.with_origin("prolific")))
            logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request has to wait
            server = waitress.create_server(
                make_app(folder.absolute(), pool, options.completion_code, options.public_url),
                sockets=[listener],
                threads=_THREADS,
                connection_limit=MAX_CONNECTIONS,
                asyncore_use_poll=True,
                max_request_body_size=16 * MAX_BODY_BYTES,
                url_prefix=unquote(urlsplit(base).path, "latin-1"),  # as WSGI has a request's path
                ident="editval",
            )
            if threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            on_ready(_links(pool, base, invite) | {"options": options.model_dump()})
            server.run()


def _base_url(listener: socket.socket, options: ServingOptions) -> str:
    address, port = listener.getsockname()[:2]
    bound, host = ipaddress.ip_address(address), options.host
    if not bound.is_loopback and not (options.public_url or "").startswith("https:"):
        log.warning("the links' secrets cross the network unencrypted; outside a trusted one, use an HTTPS proxy")
    name = socket.gethostname() if bound.is_unspecified else f"[{host}]" if ":" in host else host
    return options.public_url or f"http://{name}:{port}"


def _warn_of_prolific(options: ServingOptions, *, in_use: bool) -> None:
    if options.completion_code is None:
        tell = log.warning if in_use else log.info
        tell("The Prolific link has no completion code; give --completion-code before participants are sent to it.")
    elif options.per_rater is None:
        log.warning("without --per-rater, a participant gets the completion code only when nothing is left to rate")


def _links(pool: Pool, base: str, invite: Sequence[str]) -> dict[str, Any]:
    invitation = f"{base}/join/{pool.secret('invitation')}"
    invited = [(name, *found) for name in invite if (found := pool.invite(name))]
    return {
        "url": base,
        "invitation": invitation,
        "personal": {name: f"{base}/r/{rater.secret}/" for name, rater, _ in invited},
        "invited_before": {name: rater.name for name, rater, is_new in invited if not is_new},
        "prolific": invitation + PROLIFIC_QUERY,
        "owner": f"{base}/owner?token={pool.secret('owner')}",
    }


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        reason = (getattr(error, "strerror", None) or str(error)).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {reason}. Choose another --host or --port") from error
