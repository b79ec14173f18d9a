import random
import re
import shutil
import socket
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx2
import pytest
from study_support import make_study, serving

from editval.api import study as api
from editval.study.database import Database, stored_ratings
from editval.support.errors import InputError

RATERS, EACH = 50, 8


def test_fifty_raters_and_a_kill_lose_no_rating(tmp_path):
    """Each rater sends every rating twice, and repeats a request only if it got no reply."""
    make_study(tmp_path, photos=10, raters=20, checks=0)
    study, names = tmp_path / "study", [f"r{number}" for number in range(RATERS)]
    options = ("--per-rater", EACH, "--invite", ",".join(names))
    acknowledged, halfway, deadline = {}, threading.Event(), time.monotonic() + 240
    client = httpx2.Client(
        trust_env=False, timeout=60, limits=httpx2.Limits(max_connections=None, max_keepalive_connections=0)
    )

    def post(url, body=None):
        while True:
            try:
                return client.post(url, json=body).raise_for_status().json()
            except httpx2.TransportError:
                assert time.monotonic() < deadline
                time.sleep(0.3)

    def rate(name, home):
        dice = random.Random(name)
        while not (turn := post(f"{home}next"))["done"]:
            answers = tuple(dice.randrange(4) for _ in range(3))
            for _ in range(2):
                post(f"{home}ratings", {"ticket": turn["ticket"], "answers": answers})
                acknowledged[name, turn["ticket"]] = answers
            if len(acknowledged) >= RATERS * EACH // 2:
                halfway.set()

    def stored():
        with Database(study) as database, database.transaction(write=False) as db:
            tickets = {(rater, item): t for rater, item, t in db.execute("SELECT rater, item, ticket FROM assignments")}
        return [((r.name, tickets[r.rater, r.item]), r.answers) for r in stored_ratings(study)]

    with client, ThreadPoolExecutor(RATERS) as threads:
        with serving(study, *options) as (site, links):
            raters = [threads.submit(rate, name, home) for name, home in links["personal"].items()]
            assert halfway.wait(240)
            site.kill()
            site.wait()
        before = dict(acknowledged)
        assert len(before) < RATERS * EACH
        assert before.items() <= set(stored())
        with serving(study, *options, port=urlsplit(links["url"]).port) as (_, again):
            assert again["personal"] == links["personal"]
            assert (links["invited_before"], list(again["invited_before"])) == ({}, names)
            for rater in raters:
                rater.result()
    assert sorted(stored()) == sorted(acknowledged.items())
    assert Counter(name for name, _ in acknowledged) == dict.fromkeys(names, EACH)


def test_it_serves_on_loopback_stops_cleanly_and_remembers_its_options(tmp_path):
    make_study(tmp_path)
    study = tmp_path / "study"
    with serving(study, "--completion-code", "C0DE", "--per-rater", 1) as (site, links):
        assert urlsplit(links["url"]).hostname == "127.0.0.1"
        page = httpx2.get(links["invitation"], follow_redirects=True, trust_env=False)
        assert "Start rating" in page.text
        assert page.headers["Referrer-Policy"] == "no-referrer"
    assert site.returncode == 0
    with serving(study) as (_, links), httpx2.Client(trust_env=False, follow_redirects=True) as client:
        home = client.get(links["prolific"].replace("{{%", "id-").replace("%}}", "")).url
        while not (turn := client.post(f"{home}next").json())["done"]:
            client.post(f"{home}ratings", json={"ticket": turn["ticket"], "answers": [3, 3, 3]})
    assert (turn["completion_code"], turn["total"]) == ("C0DE", 4)
    assert "--per-rater 1 --completion-code C0DE, as before" in (tmp_path / "site.log").read_text()


NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  server { listen 127.0.0.1:%d; location /rate/ { proxy_pass %s; proxy_redirect off; } }
}
"""


@contextmanager
def nginx(folder, port, upstream):
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin") or pytest.skip("needs nginx")
    (folder / "nginx.conf").write_text(NGINX % (port, upstream))
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "nginx.log"], cwd=folder) as proxy:
        try:
            while not (folder / "nginx.pid").exists():  # written once it listens
                assert proxy.poll() is None, (folder / "nginx.log").read_text()
                time.sleep(0.02)
            yield
        finally:
            proxy.terminate()


def test_behind_nginx_every_link_and_redirect_stays_on_the_public_address(tmp_path):
    make_study(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        outer, inner = one.getsockname()[1], other.getsockname()[1]
    public = f"http://127.0.0.1:{outer}/rate"
    with serving(tmp_path / "study", "--public-url", f"{public}/", port=inner) as (_, links):
        for upstream_path in ("", "/"):  # with the slash, nginx takes /rate off the path
            proxy = nginx(tmp_path, outer, f"http://127.0.0.1:{inner}{upstream_path}")
            with proxy, httpx2.Client(trust_env=False, follow_redirects=True) as client:
                page = client.get(links["invitation"])
                turn = client.post(f"{page.url}next").json()
                replies = [
                    page,
                    client.get(str(page.url).rstrip("/")),
                    client.get(page.url.join(re.search(r'src="(.*?rate.js)"', page.text)[1])),
                    client.get(page.url.join(turn["images"][1])),
                    client.post(links["owner"].replace("?", "/invitations?"), data={"name": "A"}),
                ]
            assert [(r.status_code, str(r.url)[: len(public) + 1]) for r in replies] == [(200, f"{public}/")] * 5
    assert "warning: The Prolific link has no completion code" in (tmp_path / "site.log").read_text()


def test_a_port_in_use_is_bad_usage(tmp_path):
    make_study(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="another --host or --port"):
        api.serve(tmp_path / "study", print, port=taken.getsockname()[1])
