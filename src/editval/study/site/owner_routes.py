"""The owner's page: progress, raters and their flags, links, and every answer."""

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response as Reply

from editval.study.analysis.overview import progress_of, ratings_csv
from editval.study.quality import assess_raters, rule_text
from editval.study.site.images import Images
from editval.study.site.pool import Pool
from editval.study.site.replies import MAX_NAME, PROLIFIC_QUERY, is_secret, study_is_full

_DECISIONS = {"keep": True, "exclude": False, "reset": None}


def owner_routes(pool: Pool, images: Images, completion_code: str | None, public_url: str | None) -> Blueprint:
    routes = Blueprint("owner", __name__)
    token, invitation = pool.secret("owner"), pool.secret("invitation")

    @routes.before_request
    def admit_owner() -> None:
        given = request.args.get("token") or request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not is_secret(given, token):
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
            raters=sorted(assess_raters(pool.design, ratings), key=lambda r: (not r.flags, r.origin, r.name)),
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
        rater, is_new = pool.invite(name) or study_is_full()
        again = None if is_new else rater.id
        return redirect(url_for("owner.page", token=token, again=again, _anchor=f"link-{rater.id}"), 303)

    @routes.post("/raters/<int(max=1000000000):rater>")
    def overrule(rater: int) -> Reply:
        if (decision := request.form.get("decision")) not in _DECISIONS:
            abort(400, "A decision is keep, exclude or reset.")
        pool.overrule(rater, _DECISIONS[str(decision)])
        return redirect(url_for("owner.page", token=token, _anchor=f"rater-{rater}"), 303)

    return routes
