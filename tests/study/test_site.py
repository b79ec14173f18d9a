import csv
import io
import re

import pytest
from study_support import METHODS, command, finish, make_study, site_task

from editval.api import study as api
from editval.study.database import Database
from editval.study.folder import image_path
from editval.study.site.app import make_app
from editval.study.site.pool import Pool

PROLIFIC = {"PROLIFIC_PID": "5f0c", "STUDY_ID": "60aa", "SESSION_ID": "61bb"}


@pytest.fixture
def pool(tmp_path):
    design = make_study(tmp_path)
    with Database(tmp_path / "study") as database:
        yield Pool(design, database, per_rater=2)


@pytest.fixture
def app(tmp_path, pool):
    return make_app(tmp_path / "study", pool, "C0DE")


@pytest.fixture
def join(app, pool):
    def join(client=None, **query):
        return (client or app.test_client()).get(f"/join/{pool.secret('invitation')}", query_string=query)

    return join


def test_the_invitation_makes_a_rater_once_a_browser(app, join):
    browser = app.test_client()
    assert join(browser).location == join(browser).location != join().location
    assert "by invitation" in browser.get("/").text
    assert [browser.get(path).status_code for path in ("/join/other", "/join/é", "/r/other/")] == [404] * 3


def test_a_prolific_rater_resumes_and_gets_the_code_at_the_end(app, join):
    home, client = join(**PROLIFIC).location, app.test_client()
    assert join(**PROLIFIC).location == home
    assert "C0DE" not in client.get(home).text
    *items, end = finish(client, home)
    assert len(items) == 5
    assert "C0DE" not in str(items)
    assert end["completion_url"] == "https://app.prolific.com/submissions/complete?cc=C0DE"
    assert client.post(f"{home}next").json == end
    assert finish(client, join().location)[-1]["completion_code"] is None


def test_the_owner_learns_who_has_finished(app, join, pool, tmp_path):
    client, stopped = app.test_client(), join(**PROLIFIC | {"PROLIFIC_PID": "stopped"}).location
    client.post(
        f"{stopped}ratings", json={"ticket": client.post(f"{stopped}next").json["ticket"], "answers": [1, 1, 1]}
    )
    for home in (join(**PROLIFIC).location, join().location):
        finish(client, home, pool)
    raters = api.results(tmp_path / "study")["raters"]
    assert {rater["name"]: rater["finished"] for rater in raters} == {"5f0c": True, "stopped": False, "rater 3": None}
    rows = csv.DictReader(io.StringIO(client.get(f"/owner/ratings.csv?token={pool.secret('owner')}").text))
    assert {row["rater"]: row["finished"] for row in rows} == {"5f0c": "1", "stopped": "0", "rater 3": ""}
    assert "who have finished: 5f0c\n" in command("results", "--study", tmp_path / "study")


def test_a_prolific_id_alone_opens_nothing(join):
    join(**PROLIFIC)
    assert join(**PROLIFIC | {"SESSION_ID": "other"}).status_code == 403
    assert join(PROLIFIC_PID="5f0c").status_code == 400
    assert join(**PROLIFIC | {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}).status_code == 400


def test_a_rater_is_told_nothing_of_methods_or_checks(app, join):
    home, client = join().location, app.test_client()
    *turns, _ = finish(client, home)
    replies = [client.get(home), *(client.get(home + address) for turn in turns for address in turn["images"])]
    assert {reply.status_code for reply in replies} == {200}
    seen = (str(turns) + "".join(str(reply.headers) + str(reply.data) for reply in replies)).lower()
    assert not [word for word in (*METHODS, "unchanged", "ruined", "last-modified", "etag") if word in seen]
    assert len({tuple(turn) for turn in turns}) == 1


def test_a_rater_reaches_only_their_own_answers(app, join):
    one, other, client = join().location, join().location, app.test_client()
    ticket = finish(client, one)[0]["ticket"]
    assert client.post(f"{other}ratings", json={"ticket": ticket, "answers": [0, 0, 0]}).status_code == 409
    assert client.get(f"{other}past/1").status_code == client.get(f"{one}past/0").status_code == 404
    assert client.get(f"{one}past/1").json["answers"] == [3, 2, 1]


def test_a_rater_reaches_no_other_file(app, join, pool, tmp_path):
    home, client = join().location, app.test_client()
    (tmp_path / "study/images/notes.png").write_text("not part of the study")
    paths = [f"{home}images/{name}" for name in ("notes.png", "../study.json", "..%2f..%2fimages%2f1.png")]
    paths += ["/study.json", "/ratings.sqlite", "/static/../site.py", f"/r/other/images/{pool.design.items[0].id}.png"]
    assert {client.get(path).status_code for path in paths} == {404}


def test_a_malformed_rating_is_refused(app, join, pool):
    home, client = join().location, app.test_client()
    ticket = client.post(f"{home}next").json["ticket"]
    bodies = [
        {"ticket": ticket, "answers": a}
        for a in ([1, 2], [1, 2, 4], [1, 2, "3"], [True, 1, 1], [1, 1, None], [1, None, 1], "123")
    ]
    bodies += [[], {"answers": [1, 1, 1]}, {"ticket": "\ud800", "answers": [1, 1, 1]}]
    assert {client.post(f"{home}ratings", json=body).status_code for body in bodies} == {400}
    assert client.post(f"{home}ratings", data="[" * 2000, content_type="application/json").status_code == 400
    assert client.post(f"{home}ratings", json={"ticket": "x" * 5000}).status_code == 413
    assert pool.ratings() == []


def test_the_owners_pages_need_the_token(app, join, pool):
    client = app.test_client()
    for token in ("", "é", pool.secret("invitation"), join().location.split("/")[2]):
        replies = [client.get(f"/owner{path}?token={token}") for path in ("", "/ratings.csv")]
        replies.append(client.post(f"/owner/raters/1?token={token}", data={"decision": "keep"}))
        replies.append(client.post(f"/owner/invitations?token={token}", data={"name": "x"}))
        assert {reply.status_code for reply in replies} == {403}
    assert client.get("/owner", headers={"Authorization": f"Bearer {pool.secret('owner')}"}).status_code == 200


def test_a_second_link_for_one_name_is_said_to_be_the_first(app, pool):
    client, address = app.test_client(), f"/owner/invitations?token={pool.secret('owner')}"
    first, again = (client.post(address, data={"name": n}, follow_redirects=True).text for n in ("Zoé B", " zoé  b"))
    assert re.findall(r"/r/\w+/", first) == re.findall(r"/r/\w+/", again)
    assert "already has this link" not in first
    assert "Zoé B already has this link" in again


def test_a_prolific_link_without_a_code_is_warned_of(tmp_path, pool, caplog):
    client = make_app(tmp_path / "study", pool).test_client()
    assert "has no completion code" in client.get(f"/owner?token={pool.secret('owner')}").text
    client.get(f"/join/{pool.secret('invitation')}", query_string=PROLIFIC)
    assert "5f0c has joined and will get no completion code" in caplog.text


def test_a_lost_picture_is_skipped_until_it_is_put_back(app, join, pool, tmp_path, caplog):
    home, client = join().location, app.test_client()
    address = client.post(f"{home}next").json["images"][1]
    file = image_path(tmp_path / "study", site_task(pool, home + address).pictures["edit"])
    file.rename(tmp_path / "aside.png")
    assert client.get(home + address).status_code == 404
    assert client.post(f"{home}next").json["images"][1] != address
    assert "gone or damaged" in caplog.text
    assert file.name in client.get(f"/owner?token={pool.secret('owner')}").text
    (tmp_path / "aside.png").rename(file)
    assert client.get(home + address).status_code == 200
    assert "damaged" not in client.get(f"/owner?token={pool.secret('owner')}").text


def test_the_owner_invites_by_name_and_names_stay_text(app, pool):
    client, token, name = app.test_client(), pool.secret("owner"), "=1+<b>1</b>"
    page = client.post(f"/owner/invitations?token={token}", data={"name": name}, follow_redirects=True).text
    finish(client, re.search(r"/r/\w+/", page)[0])
    page = client.get(f"/owner?token={token}").text
    assert "=1+&lt;b&gt;1" in page
    assert "<b>" not in page
    rows = list(csv.DictReader(io.StringIO(client.get(f"/owner/ratings.csv?token={token}").data.decode("utf-8-sig"))))
    assert {(row["rater"], row["q1"], row["flags"]) for row in rows} == {(f"'{name}", "3", "failed checks")}
    assert sorted(bool(row["method"]) for row in rows) == [False] * 3 + [True] * 2
