"""What the site's routes share."""

import secrets
from typing import NoReturn

from flask import abort

MAX_NAME = 100
PROLIFIC_QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


def is_secret(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def unknown_link() -> NoReturn:
    abort(404, "This link does not belong to the study. Check that it was copied whole.")


def study_is_full() -> NoReturn:
    abort(403, "This study takes no more raters.")
