"""The exported files through a real Turkle server and back. It is not in the default suite: run `make turkle`."""

import functools
import json
import os
import secrets
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
from helpers import editval
from playwright.sync_api import expect
from study_support import (
    PAIRS_ON_PAPER,
    RIGHT,
    careful_answer,
    chromium,
    make_pairwise_study,
    make_study,
    pairs_found,
    shown_task,
)

HERE = Path(__file__).parent
PYTHON = HERE.parents[1] / ".venv-turkle" / "bin" / "python"
PASSWORD = secrets.token_hex()
AWKWARD = 'sign saying <b>"5 & ${prompt}"</b> 🐕'
#: Each worker's q1 for the two methods. Most call `painter` applied and `smudger` not.
WORKERS = {"worker1": (3, 0), "worker2": (2, 2), "worker3": (1, 1)}


@contextmanager
def hosting(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def turkle(folder):
    assert PYTHON.exists(), f"{PYTHON} is missing; `make turkle` installs it"
    env = os.environ | {"PYTHONPATH": str(HERE), "DJANGO_SETTINGS_MODULE": "turkle_site", "TURKLE_FOLDER": str(folder)}
    django = [PYTHON, "-m", "django"]
    subprocess.run([*django, "migrate", "-v0"], env=env, check=True)
    owner = ["createsuperuser", "--noinput", "--username", "owner", "--email", "owner@example.org"]
    subprocess.run([*django, *owner], env=env | {"DJANGO_SUPERUSER_PASSWORD": PASSWORD}, check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    with subprocess.Popen([*django, "runserver", address, "--noreload"], env=env) as server:
        try:
            for _ in range(300):
                assert server.poll() is None
                try:
                    httpx2.get(f"http://{address}/login/", trust_env=False)
                    break
                except httpx2.TransportError:
                    time.sleep(0.2)
            yield f"http://{address}"
        finally:
            server.terminate()


def work_through(page, site, worker, design, answers):
    """Sign in and answer every task with the keyboard. Returns the prompts as they were shown."""
    page.goto(f"{site}/login/")
    page.fill("[name=username]", worker)
    page.fill("[name=password]", PASSWORD)
    page.press("[name=password]", "Enter")
    page.get_by_role("button", name="Accept next Task").click()
    shown = {}
    for _ in design.tasks:
        frame = page.frame_locator("#task_assignment_iframe")
        expect(frame.locator("#submitButton")).to_be_enabled()
        task = shown_task(design, frame.locator("[data-output] img").first.get_attribute("src"))
        shown[task.id] = frame.locator("#ev-prompt").text_content()
        frame.locator("#ev-prompt").click()
        for answer in answers(worker, task):
            page.keyboard.press(str(answer + 1))
        with page.expect_navigation():
            page.keyboard.press("Enter")
    return shown


def through_turkle(folder, design, answers):
    """Every worker does every task, and the results are imported twice. Returns the study's results."""
    study, export = folder / "study", folder / "study" / "export"
    with hosting(export) as images, turkle(folder) as site, chromium() as browser:
        editval("study", "export", "--study", study, "--base-url", images)
        with httpx2.Client(base_url=f"{site}/api", auth=("owner", PASSWORD), trust_env=False, timeout=60) as api:

            def add(kind, **fields):
                reply = api.post(f"/{kind}/", json=fields)
                assert reply.status_code == 201, reply.text
                return reply.json()["id"]

            template, tasks = ((export / name).read_text("utf-8") for name in ("template.html", "batch-001.csv"))
            project = add("projects", name="Edits", filename="t.html", html_template=template, assignments_per_task=3)
            batch = add(
                "batches", name="One", filename="batch-001.csv", csv_text=tasks, project=project, assignments_per_task=3
            )
            for worker in WORKERS:
                add("users", username=worker, password=PASSWORD)
                shown = work_through(browser.new_context().new_page(), site, worker, design, answers)
                assert shown == {task.id: task.prompt for task in design.tasks}
            (folder / "results.csv").write_bytes(api.get(f"/batches/{batch}/results/").raise_for_status().content)

    ratings = len(WORKERS) * len(design.tasks)
    for added in (ratings, 0):
        outcome = json.loads(editval("study", "import", folder / "results.csv", "--study", study, "--json").stdout)
        assert (outcome["added"], outcome["already_there"], outcome["unplaced"]) == (added, ratings - added, [])
    return json.loads(editval("study", "results", "--study", study, "--json").stdout)


def test_a_pairwise_study_with_a_careless_worker(tmp_path):
    def answers(worker, task):
        return [0 if worker == "worker3" else careful_answer(task, worker == "worker2")]

    results = through_turkle(tmp_path, make_pairwise_study(tmp_path), answers)
    assert pairs_found(results) == PAIRS_ON_PAPER
    assert [rater["counted"] for rater in results["raters"]] == [True, True, False]


def test_a_study_of_single_outputs(tmp_path):
    def answers(worker, task):
        return RIGHT[task.kind] if task in design.checks else (WORKERS[worker][task.method == "smudger"], 3, 2)

    design = make_study(tmp_path, {"object_addition": [AWKWARD], "color": ["red"]})
    assert any(AWKWARD in task.prompt for task in design.tasks)
    results = through_turkle(tmp_path, design, answers)
    assert {
        m: {t: (c["score"], c["n"], c["ratings"]) for t, c in cells.items()} for m, cells in results["methods"].items()
    } == {
        "painter": {"object_addition": (1, 2, 6), "color": (1, 2, 6)},
        "smudger": {"object_addition": (0, 2, 6), "color": (0, 2, 6)},
    }
    assert [(rater["name"], rater["checks"], rater["flags"]) for rater in results["raters"]] == [
        (worker, 4, []) for worker in WORKERS
    ]
