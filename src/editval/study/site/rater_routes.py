"""What raters reach: the way in, and the page and its requests under their own secret address."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, Response, abort, jsonify, redirect, render_template, request, url_for
from werkzeug.wrappers import Response as Reply

from editval.model.human import Answers
from editval.study.folder import Task, image_path
from editval.study.site.images import Images
from editval.study.site.pool import Pool, Rater, Turn
from editval.study.site.replies import MAX_NAME, is_secret, study_is_full, unknown_link
from editval.support.events import log

PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete"

_PROLIFIC_ID = re.compile(rf"[\w.@-]{{1,{MAX_NAME}}}", re.ASCII)
_COOKIE_SECONDS = 180 * 24 * 3600
_NOT_A_RATING = "A rating is a ticket and three answers from 0 to 3."


def entrance_routes(pool: Pool, completion_code: str | None) -> Blueprint:
    routes = Blueprint("entrance", __name__)
    invitation = pool.secret("invitation")
    cookie = f"editval-{invitation[:8]}"  # cookies are shared between the ports of a host, and so between studies

    @routes.get("/")
    def home() -> str:
        return render_template("message.html", text="This study is by invitation. Open the link that you were sent.")

    @routes.get("/join/<code>")
    def join(code: str) -> Reply:
        if not is_secret(code, invitation):
            unknown_link()
        if "PROLIFIC_PID" in request.args:
            rater = _prolific_rater(pool)
            if completion_code is None:
                log.warning(
                    f"the Prolific participant {rater.name} has joined and will get no completion code; "
                    "restart the site with --completion-code"
                )
            return redirect(url_for("rating.page", secret=rater.secret))
        rater = pool.rater(request.cookies.get(cookie, "")) or pool.admit("link") or study_is_full()
        response = redirect(url_for("rating.page", secret=rater.secret))
        response.set_cookie(cookie, rater.secret, max_age=_COOKIE_SECONDS, httponly=True, samesite="Lax")
        return response

    return routes


def _prolific_rater(pool: Pool) -> Rater:
    name, study, session = (request.args.get(key, "") for key in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID"))
    if not all(_PROLIFIC_ID.fullmatch(value) for value in (name, study, session)):
        abort(400, "This link lacks your Prolific details. Open the study from Prolific, which fills them in.")
    rater = pool.admit("prolific", name, study, session) or study_is_full()
    # A participant's id is no secret, so it does not open their answers without the id of their session.
    if not is_secret(session, rater.prolific_session or ""):
        abort(403, "This Prolific ID has already taken part. Please return this submission on Prolific.")
    return rater


def rating_routes(folder: Path, pool: Pool, images: Images, completion_code: str | None) -> Blueprint:
    routes = Blueprint("rating", __name__)
    names = set(pool.design.image_names)

    def who(secret: str) -> Rater:
        return pool.rater(secret) or unknown_link()

    def view(rater: Rater, turn: Turn) -> Response:
        shown: dict[str, Any] = {"position": turn.position, "total": turn.total}
        if turn.task is None:
            code = completion_code if rater.origin == "prolific" and turn.total else None
            link = code and f"{PROLIFIC_RETURN}?{urlencode({'cc': code})}"
            return jsonify(shown | {"done": True, "completion_code": code, "completion_url": link})
        shown |= {"done": False, "ticket": turn.ticket, "prompt": turn.task.prompt, "subject": turn.task.subject}
        shown |= {"images": _addresses(turn.task), "upcoming": _addresses(turn.upcoming), "answers": turn.answers}
        return jsonify(shown)

    def task_of(rater: Rater, body: dict[str, Any]) -> Task:
        return pool.task_of(rater, body["ticket"]) or abort(409, "That item is not yours to rate.")

    @routes.get("/")
    def page(secret: str) -> str:
        rater = who(secret)
        asks_of_subject = any(task.subject for task in pool.design.items)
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
        answers, replaces = _answers(body.get("answers")), body.get("replaces")
        if not task_of(rater, body).subject:
            answers = (answers[0], None, answers[2])
        elif answers[1] is None:
            abort(400, _NOT_A_RATING)
        expected = None if "replaces" not in body else [None if replaces is None else _answers(replaces)]
        return jsonify(saved=pool.rate(rater, body["ticket"], answers, only_over=expected))

    @routes.post("/unloaded")
    def unloaded(secret: str) -> Response:
        """A page could not load a task's pictures. The files decide whether that is their fault or the network's."""
        return jsonify(lost=not images.can_show(task_of(who(secret), _body()), decode=True))

    @routes.get("/images/<name>.png")
    def image(secret: str, name: str) -> Response:
        who(secret)
        if name not in names or name in images.unusable() or not image_path(folder, name).is_file():
            abort(404, "There is no such image.")
        headers = {"Cache-Control": "private, max-age=86400, immutable"}
        return Response(image_path(folder, name).read_bytes(), mimetype="image/png", headers=headers)

    return routes


def _addresses(task: Task | None) -> list[str]:
    return [f"images/{name}.png" for name in (task.source, task.id)] if task else []


def _body() -> dict[str, Any]:
    try:
        body = request.get_json(silent=True)
    except RecursionError:
        body = None
    if isinstance(body, dict) and isinstance(body.get("ticket"), str) and body["ticket"].isascii():
        return body
    abort(400, _NOT_A_RATING)


def _answers(given: Any) -> Answers:
    def is_answer(value: object) -> bool:
        return type(value) is int and 0 <= value <= 3

    match given:
        case [q1, q2, q3] if is_answer(q1) and (q2 is None or is_answer(q2)) and is_answer(q3):
            return q1, q2, q3
    abort(400, _NOT_A_RATING)
