"""Running the rating site on waitress."""

import ipaddress
import logging
import signal
import socket
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import waitress

from editval.study.database import Database
from editval.study.folder import read_showable_design
from editval.study.site.app import MAX_BODY_BYTES, PROLIFIC_QUERY, make_app
from editval.study.site.pool import Pool
from editval.support.errors import InputError
from editval.support.events import log

#: A browser opens up to six.
MAX_CONNECTIONS = 500
_THREADS = 8


def serve_study(
    folder: Path,
    *,
    host: str,
    port: int,
    public_url: str | None,
    invite: Sequence[str],
    per_rater: int | None,
    completion_code: str | None,
    on_ready: Callable[[dict[str, Any]], None],
) -> None:
    """Serve until interrupted. `on_ready` is given the links once the port is open."""
    design = read_showable_design(folder)
    with _listen(host, port) as listener, Database(folder) as database:
        address, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        if not bound.is_loopback and not (public_url or "").startswith("https:"):
            log.warning("the links' secrets cross the network unencrypted; outside a trusted one, use an HTTPS proxy")
        name = socket.gethostname() if bound.is_unspecified else f"[{host}]" if ":" in host else host
        base = public_url or f"http://{name}:{port}"
        pool = Pool(design, database, per_rater)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request has to wait
        server = waitress.create_server(
            make_app(folder.absolute(), pool, completion_code, public_url),
            sockets=[listener],
            threads=_THREADS,
            connection_limit=MAX_CONNECTIONS,
            asyncore_use_poll=True,
            max_request_body_size=16 * MAX_BODY_BYTES,
            url_prefix=urlsplit(base).path,
            ident="editval",
        )
        invitation = f"{base}/join/{pool.secret('invitation')}"
        personal = [rater for name in invite if (rater := pool.admit("invited", name))]
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        on_ready(
            {
                "url": base,
                "invitation": invitation,
                "personal": {rater.name: f"{base}/r/{rater.secret}/" for rater in personal},
                "prolific": invitation + PROLIFIC_QUERY,
                "owner": f"{base}/owner?token={pool.secret('owner')}",
            }
        )
        server.run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        reason = (getattr(error, "strerror", None) or str(error)).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {reason}. Choose another --host or --port") from error
