"""The rating site. A secret in the address is the only credential: the invitation's, a rater's or the owner's."""

from pathlib import Path
from urllib.parse import urlsplit

from flask import Flask, Response, render_template, request
from werkzeug.exceptions import HTTPException

from editval.model.human import QUESTIONS
from editval.study.site.images import Images
from editval.study.site.owner_routes import owner_routes
from editval.study.site.pool import Pool
from editval.study.site.rater_routes import entrance_routes, rating_routes
from editval.support.errors import EditValError
from editval.support.events import log

MAX_BODY_BYTES = 2048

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
    images = Images(folder)
    app.register_blueprint(entrance_routes(pool, completion_code))
    app.register_blueprint(rating_routes(folder, pool, images, completion_code), url_prefix="/r/<secret>")
    app.register_blueprint(owner_routes(pool, images, completion_code, public_url), url_prefix="/owner")

    @app.after_request
    def redirect_to_public_address(response: Response) -> Response:
        """Flask adds a lost last slash by a redirect to the address that it sees, which a proxy hides from raters."""
        if public_url and (response.location or "").startswith(request.host_url):
            public = urlsplit(public_url)
            response.location = (
                urlsplit(response.location)._replace(scheme=public.scheme, netloc=public.netloc).geturl()
            )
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
