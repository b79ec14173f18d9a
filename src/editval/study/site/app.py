"""The rating site. A secret in the address is the only credential: the invitation's, a rater's or the owner's."""

import re
import secrets
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlencode

from flask import Blueprint, Flask, Response, abort, jsonify, redirect, render_template, request, url_for
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response as Reply

from editval.model.human import QUESTIONS
from editval.study.analysis.overview import progress_of, raters_of, ratings_csv
from editval.study.folder import Task, image_path
from editval.study.quality import rule_text
from editval.study.site.pool import Pool, Rater, Turn
from editval.support.errors import EditValError
from editval.support.events import log

PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete"
PROLIFIC_QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
MAX_BODY_BYTES = 2048
MAX_NAME = 100

_PROLIFIC_ID = re.compile(rf"[\w.@-]{{1,{MAX_NAME}}}", re.ASCII)
_COOKIE_SECONDS = 180 * 24 * 3600
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}


def make_app(folder: Path, pool: Pool, completion_code: str | None = None, public_url: str | None = None) -> Flask:
    app = Flask("editval.study")  # where the templates and static files are
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.jinja_env.globals["questions"] = QUESTIONS
    app.register_blueprint(_entrance(pool))
    app.register_blueprint(_rating(folder, pool, completion_code), url_prefix="/r/<secret>")
    app.register_blueprint(_owner(pool, public_url), url_prefix="/owner")

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> tuple[str, int]:
        return render_template("message.html", text=error.description), error.code or 500

    @app.errorhandler(EditValError)
    def unavailable(error: EditValError) -> tuple[str, int]:
        log.warning(str(error))
        return render_template("message.html", text="The study cannot store answers just now. Try again soon."), 503

    return app


def _entrance(pool: Pool) -> Blueprint:
    routes = Blueprint("entrance", __name__)
    invitation = pool.secret("invitation")
    cookie = f"editval-{invitation[:8]}"  # cookies are shared between the ports of a host, and so between studies

    @routes.get("/")
    def home() -> str:
        return render_template("message.html", text="This study is by invitation. Open the link that you were sent.")

    @routes.get("/join/<code>")
    def join(code: str) -> Reply:
        if not _same(code, invitation):
            _unknown_link()
        if "PROLIFIC_PID" in request.args:
            return redirect(url_for("rating.page", secret=_prolific_rater(pool).secret))
        rater = pool.rater(request.cookies.get(cookie, "")) or pool.admit("link") or _full()
        response = redirect(url_for("rating.page", secret=rater.secret))
        response.set_cookie(cookie, rater.secret, max_age=_COOKIE_SECONDS, httponly=True, samesite="Lax")
        return response

    return routes


def _prolific_rater(pool: Pool) -> Rater:
    name, study, session = (request.args.get(key, "") for key in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID"))
    if not all(_PROLIFIC_ID.fullmatch(value) for value in (name, study, session)):
        abort(400, "This link lacks your Prolific details. Open the study from Prolific, which fills them in.")
    rater = pool.admit("prolific", name, study, session) or _full()
    # A participant's id is no secret, so it does not open their answers without the id of their session.
    if not _same(session, rater.prolific_session or ""):
        abort(403, "This Prolific ID has already taken part. Please return this submission on Prolific.")
    return rater


def _rating(folder: Path, pool: Pool, completion_code: str | None) -> Blueprint:
    routes = Blueprint("rating", __name__)
    images = set(pool.design.image_names)

    def who(secret: str) -> Rater:
        return pool.rater(secret) or _unknown_link()

    def view(rater: Rater, turn: Turn) -> Response:
        shown: dict[str, Any] = {"position": turn.position, "total": turn.total}
        if turn.task is None:
            code = completion_code if rater.origin == "prolific" and turn.total else None
            link = code and f"{PROLIFIC_RETURN}?{urlencode({'cc': code})}"
            return jsonify(shown | {"done": True, "completion_code": code, "completion_url": link})
        shown |= {"done": False, "ticket": turn.ticket, "prompt": turn.task.prompt, "subject": turn.task.subject}
        shown |= {"images": _addresses(turn.task), "upcoming": _addresses(turn.upcoming), "answers": turn.answers}
        return jsonify(shown)

    @routes.get("/")
    def page(secret: str) -> str:
        rater = who(secret)
        return render_template("rate.html", prolific=rater.origin == "prolific", resumed=bool(pool.past_turn(rater, 1)))

    @routes.post("/next")
    def next_turn(secret: str) -> Response:
        rater = who(secret)
        return view(rater, pool.next_turn(rater))

    @routes.get("/past/<int:position>")
    def past_turn(secret: str, position: int) -> Response:
        rater = who(secret)
        return view(rater, pool.past_turn(rater, position) or abort(404, "You have not rated that item."))

    @routes.post("/ratings")
    def rate(secret: str) -> Response:
        rater = who(secret)
        ticket, (q1, q2, q3) = _submitted()
        if not pool.rate(rater, ticket, (q1, q2, q3)):
            abort(409, "That item is not yours to rate.")
        return jsonify(saved=True)

    @routes.get("/images/<name>.png")
    def image(secret: str, name: str) -> Response:
        who(secret)
        if name not in images:
            abort(404, "There is no such image.")
        headers = {"Cache-Control": "private, max-age=86400, immutable"}
        return Response(image_path(folder, name).read_bytes(), mimetype="image/png", headers=headers)

    return routes


def _addresses(task: Task | None) -> list[str]:
    return [f"images/{name}.png" for name in (task.source, task.id)] if task else []


def _submitted() -> tuple[str, list[int]]:
    try:
        body = request.get_json(silent=True)
    except RecursionError:
        body = None
    match body:
        case {"ticket": str(ticket), "answers": [_, _, _] as answers}:
            if ticket.isascii() and all(type(answer) is int and 0 <= answer <= 3 for answer in answers):
                return ticket, list(answers)
    abort(400, "A rating is a ticket and three answers from 0 to 3.")


def _owner(pool: Pool, public_url: str | None) -> Blueprint:
    routes = Blueprint("owner", __name__)
    token, invitation = pool.secret("owner"), pool.secret("invitation")

    @routes.before_request
    def admit_owner() -> None:
        given = request.args.get("token") or request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not _same(given, token):
            abort(403, "This page needs the owner's link, which `editval study serve` prints.")

    @routes.get("")
    def page() -> str:
        ratings = pool.ratings()
        return render_template(
            "owner.html",
            token=token,
            base=public_url or request.url_root.rstrip("/"),
            invitation=invitation,
            prolific_query=PROLIFIC_QUERY,
            design=pool.design,
            rule=rule_text(pool.design.rule),
            progress=progress_of(pool.design, ratings),
            raters=raters_of(pool.design, ratings),
            invited=pool.invited(),
            max_name=MAX_NAME,
        )

    @routes.get("/ratings.csv")
    def export() -> Response:
        headers = {"Content-Disposition": "attachment; filename=ratings.csv"}
        return Response(ratings_csv(pool.design, pool.ratings()), mimetype="text/csv", headers=headers)

    @routes.post("/invitations")
    def invite() -> Reply:
        name = " ".join(request.form.get("name", "").split())
        if not 0 < len(name) <= MAX_NAME:
            abort(400, f"A rater's name has 1 to {MAX_NAME} characters.")
        if pool.admit("invited", name) is None:
            _full()
        return redirect(url_for("owner.page", token=token, _anchor="links"), 303)

    return routes


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _unknown_link() -> NoReturn:
    abort(404, "This link does not belong to the study. Check that it was copied whole.")


def _full() -> NoReturn:
    abort(403, "This study takes no more raters.")
