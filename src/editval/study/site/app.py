"""The rating site. A secret in the address is the only credential: the invitation's, a rater's or the owner's."""

import re
import secrets
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlencode, urlsplit

from flask import Blueprint, Flask, Response, abort, jsonify, redirect, render_template, request, url_for
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response as Reply

from editval.imaging.decode import open_image
from editval.model.human import Answers
from editval.study.crowd.export import as_page_text
from editval.study.folder import Task, image_path
from editval.study.kinds import Kind
from editval.study.pictures import shown_picture
from editval.study.ratings import assess_raters, progress_of, ratings_csv, rule_text
from editval.study.site.pool import Pool, Rater, Turn
from editval.support.errors import EditValError, UnreadableImageError
from editval.support.events import log

MAX_BODY_BYTES = 2048
MAX_NAME = 100
PROLIFIC_QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete"

_PROLIFIC_ID = re.compile(rf"[\w.@-]{{1,{MAX_NAME}}}", re.ASCII)
_COOKIE_SECONDS = 180 * 24 * 3600
_NOT_A_RATING = "A rating is a ticket and, for each question, the number of an option."
_DECISIONS = {"keep": True, "exclude": False, "reset": None}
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
    app.jinja_env.globals |= {"kind": pool.design.kind, "places": pool.design.places}
    app.jinja_env.filters["as_page_text"] = as_page_text
    images = _Images(folder)
    app.register_blueprint(_entrance_routes(pool, completion_code))
    app.register_blueprint(_rating_routes(folder, pool, images, completion_code), url_prefix="/r/<secret>")
    app.register_blueprint(_owner_routes(pool, images, completion_code, public_url), url_prefix="/owner")

    @app.after_request
    def redirect_to_public_address(response: Response) -> Response:
        """Flask adds a lost last slash by a redirect to the address that it sees, which a proxy hides from raters."""
        if public_url and (response.location or "").startswith(request.host_url):
            public, inner = urlsplit(public_url), urlsplit(response.location)
            response.location = inner._replace(scheme=public.scheme, netloc=public.netloc).geturl()
            response.set_data(b"")
        return response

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


class _Images:
    """Which tasks can be shown. A picture that is lost or damaged while the site runs must not block its rater."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        #: The size and time of each unusable file, or None for one that is gone. Another stamp means it was put back.
        self._unusable: dict[str, tuple[int, int] | None] = {}

    def unusable(self) -> set[str]:
        """The names of the pictures that were found to be unusable, and still are."""
        return {name for name, stamp in dict(self._unusable).items() if self._stamp(name) == stamp}

    def can_show(self, task: Task, *, decode: bool = False) -> bool:
        """Whether its files are there. With `decode`, which is slow, also whether they are whole."""
        names = task.pictures.values()
        for name in set(names) - self.unusable():
            if self._stamp(name) is None or (decode and not self._decodes(name)):
                self._unusable[name] = self._stamp(name)
                log.warning(f"{image_path(self._folder, name)} is gone or damaged; raters skip it until it is put back")
        return self.unusable().isdisjoint(names)

    def _decodes(self, name: str) -> bool:
        try:
            open_image(image_path(self._folder, name))
        except UnreadableImageError:
            return False
        return True

    def _stamp(self, name: str) -> tuple[int, int] | None:
        try:
            status = image_path(self._folder, name).stat()
        except OSError:
            return None
        return status.st_size, status.st_ctime_ns


def _is_secret(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _unknown_link() -> NoReturn:
    abort(404, "This link does not belong to the study. Check that it was copied whole.")


def _study_is_full() -> NoReturn:
    abort(403, "This study takes no more raters.")


def _entrance_routes(pool: Pool, completion_code: str | None) -> Blueprint:
    routes = Blueprint("entrance", __name__)
    invitation = pool.secret("invitation")
    cookie = f"editval-{invitation[:8]}"  # cookies are shared between the ports of a host, and so between studies

    @routes.get("/")
    def home() -> str:
        return render_template("message.html", text="This study is by invitation. Open the link that you were sent.")

    @routes.get("/join/<code>")
    def join(code: str) -> Reply:
        if not _is_secret(code, invitation):
            _unknown_link()
        if "PROLIFIC_PID" in request.args:
            rater = _prolific_rater(pool)
            if completion_code is None:
                log.warning(
                    f"the Prolific participant {rater.name} has joined and will get no completion code; "
                    "restart the site with --completion-code"
                )
            return redirect(url_for("rating.page", secret=rater.secret))
        rater = pool.rater(request.cookies.get(cookie, "")) or pool.admit("link") or _study_is_full()
        response = redirect(url_for("rating.page", secret=rater.secret))
        response.set_cookie(cookie, rater.secret, max_age=_COOKIE_SECONDS, httponly=True, samesite="Lax")
        return response

    return routes


def _prolific_rater(pool: Pool) -> Rater:
    name, study, session = (request.args.get(key, "") for key in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID"))
    if not all(_PROLIFIC_ID.fullmatch(value) for value in (name, study, session)):
        abort(400, "This link lacks your Prolific details. Open the study from Prolific, which fills them in.")
    rater = pool.admit("prolific", name, study, session) or _study_is_full()
    # A participant's id is no secret, so it does not open their answers without the id of their session.
    if not _is_secret(session, rater.prolific_session or ""):
        abort(403, "This Prolific ID has already taken part. Please return this submission on Prolific.")
    return rater


def _rating_routes(folder: Path, pool: Pool, images: _Images, completion_code: str | None) -> Blueprint:
    routes = Blueprint("rating", __name__)
    kind = pool.design.kind

    def who(secret: str) -> Rater:
        return pool.rater(secret) or _unknown_link()

    def view(rater: Rater, turn: Turn) -> Response:
        shown: dict[str, Any] = {"position": turn.position, "total": turn.total}
        if turn.task is None:
            code = completion_code if rater.origin == "prolific" and turn.total else None
            link = code and f"{PROLIFIC_RETURN}?{urlencode({'cc': code})}"
            return jsonify(shown | {"done": True, "completion_code": code, "completion_url": link})
        shown |= {"done": False, "ticket": turn.ticket, "prompt": turn.task.prompt, "subject": turn.task.subject}
        shown |= {"images": addresses(rater, turn.task), "upcoming": addresses(rater, turn.upcoming)}
        return jsonify(shown | {"places": list(turn.task.pictures), "answers": turn.answers})

    def addresses(rater: Rater, task: Task | None) -> list[str]:
        return [f"images/{pool.alias(rater, task)}-{place}.png" for place in task.pictures] if task else []

    def task_of(rater: Rater, body: dict[str, Any]) -> Task:
        return pool.task_of(rater, body["ticket"]) or abort(409, "That item is not yours to rate.")

    @routes.get("/")
    def page(secret: str) -> str:
        rater = who(secret)
        asks_of_subject = any(task.subject for task in pool.design.shown_items)
        prolific, resumed = rater.origin == "prolific", pool.rated_count(rater) > 0
        return render_template("rate.html", prolific=prolific, resumed=resumed, asks_of_subject=asks_of_subject)

    @routes.post("/next")
    def next_turn(secret: str) -> Response:
        rater = who(secret)
        turn = pool.next_turn(rater, images.unusable())
        while turn.task and not images.can_show(turn.task):
            turn = pool.next_turn(rater, images.unusable())
        return view(rater, turn)

    @routes.get("/past/<int:position>")
    def past_turn(secret: str, position: int) -> Response:
        rater = who(secret)
        return view(rater, pool.past_turn(rater, position) or abort(404, "You have not rated that item."))

    @routes.get("/progress")
    def progress(secret: str) -> Response:
        return jsonify(rated=pool.rated_count(who(secret)))

    @routes.post("/ratings")
    def rate(secret: str) -> Response:
        """`replaces` has the answers that the page believes are stored. If others are, they are kept."""
        rater, body = who(secret), _body()
        subject, replaces = task_of(rater, body).subject, body.get("replaces")
        answers = kind.only_asked(_answers(body.get("answers"), kind), subject)
        if [answer is not None for answer in answers] != kind.asked(subject):
            abort(400, _NOT_A_RATING)
        expected = None if "replaces" not in body else [None if replaces is None else _answers(replaces, kind)]
        return jsonify(saved=pool.rate(rater, body["ticket"], answers, only_over=expected))

    @routes.post("/unloaded")
    def unloaded(secret: str) -> Response:
        """A page could not load a task's pictures. The files decide whether that is their fault or the network's."""
        return jsonify(lost=not images.can_show(task_of(who(secret), _body()), decode=True))

    @routes.get("/images/<name>.png")
    def image(secret: str, name: str) -> Response:
        rater, (alias, _, place) = who(secret), name.partition("-")
        task = pool.task_called(rater, alias)
        try:
            png = task and place in task.pictures and shown_picture(folder, kind, task, place, mark=alias)
        except UnreadableImageError:
            png = None
        headers = {"Cache-Control": "private, max-age=86400, immutable"}
        return Response(png or abort(404, "There is no such image."), mimetype="image/png", headers=headers)

    return routes


def _body() -> dict[str, Any]:
    try:
        body = request.get_json(silent=True)
    except RecursionError:
        body = None
    if isinstance(body, dict) and isinstance(body.get("ticket"), str) and body["ticket"].isascii():
        return body
    abort(400, _NOT_A_RATING)


def _answers(given: object, kind: Kind) -> Answers:
    if isinstance(given, list) and len(given) == len(kind.questions):
        pairs = zip(given, kind.questions, strict=True)
        if all(n is None or (type(n) is int and 0 <= n < len(question.options)) for n, question in pairs):
            return tuple(given)
    abort(400, _NOT_A_RATING)


def _owner_routes(pool: Pool, images: _Images, completion_code: str | None, public_url: str | None) -> Blueprint:
    routes = Blueprint("owner", __name__)
    token, invitation = pool.secret("owner"), pool.secret("invitation")

    @routes.before_request
    def admit_owner() -> None:
        given = request.args.get("token") or request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not _is_secret(given, token):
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
            completion_code=completion_code,
            design=pool.design,
            rule=rule_text(pool.design.rule),
            progress=progress_of(pool.design, ratings),
            raters=sorted(assess_raters(pool.design, ratings), key=lambda rater: not rater.flags),
            invited=pool.with_origin("invited"),
            invited_again=request.args.get("again", type=int),
            unusable=sorted(images.unusable()),
            max_name=MAX_NAME,
        )

    @routes.get("/ratings.csv")
    def export() -> Response:
        headers = {"Content-Disposition": "attachment; filename=ratings.csv"}
        return Response(ratings_csv(pool.design, pool.ratings()), mimetype="text/csv", headers=headers)

    @routes.post("/invitations")
    def invite() -> Reply:
        name = request.form.get("name", "").strip()
        if not 0 < len(name) <= MAX_NAME:
            abort(400, f"A rater's name has 1 to {MAX_NAME} characters.")
        rater, is_new = pool.invite(name) or _study_is_full()
        again = None if is_new else rater.id
        return redirect(url_for("owner.page", token=token, again=again, _anchor=f"link-{rater.id}"), 303)

    @routes.post("/raters/<int(max=1000000000):rater>")
    def overrule(rater: int) -> Reply:
        if (decision := request.form.get("decision")) not in _DECISIONS:
            abort(400, "A decision is keep, exclude or reset.")
        pool.overrule(rater, _DECISIONS[str(decision)])
        return redirect(url_for("owner.page", token=token, _anchor=f"rater-{rater}"), 303)

    return routes
