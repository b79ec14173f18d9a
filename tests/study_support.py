"""A small made-up benchmark, studies of it, results files, and the real rating site in a process of its own."""

import csv
import json
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

from PIL import Image
from typer.testing import CliRunner
from werkzeug.serving import make_server

from editval.api import study as api
from editval.api.benchmark import load_benchmark
from editval.benchmarks.methods import scan_methods
from editval.cli import app
from editval.model.records import Manifest, ScoreRow
from editval.store.runs import Run, write_run
from editval.study.database import Database
from editval.study.folder import Check, read_design
from editval.study.site.app import make_app
from editval.study.site.pool import Pool
from editval.support.fingerprint import digest_file

#: Answers that pass each kind of attention check.
RIGHT = {"unchanged": (0, 3, 3), "marked": (3, 3, 3), "ruined": (0, 0, 0)}
RIGHT |= {"ruined_left": (2,), "ruined_right": (0,)}
EDITORS = ("painter", "smudger", "idler")
METHODS = ("painter", "smudger")
BROWSER_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
#: The first line saves two processes for every window, which is a third of a test's time. The flag replaces
#: Playwright's own, so the rest repeats what that turns off: calls to the outside, and what makes pages flaky.
_FEATURES_OFF = """
    SpareRendererForSitePerProcess WebUIOmniboxPopup WebUIOmniboxAimPopup InitialWebUI WebUIReloadButton
    AimEnabled LensOverlay MediaRouter NetworkTimeServiceQuerying OptimizationHints PreconnectToSearch Translate
    AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose
    HttpsFirstBalancedModeAutoEnable HttpsUpgrades PaintHolding ThirdPartyStoragePartitioning
"""
BROWSER_FLAGS += [
    "--disable-gpu",
    "--disable-software-rasterizer",
    f"--disable-features={','.join(_FEATURES_OFF.split())}",
]


def make_benchmark(folder, targets=None, photos=2, methods=METHODS):
    """Every photo has every target. Each output has a colour of its own, and half the methods make square ones."""
    targets = targets or {"object_addition": ["ball"], "color": ["red"]}
    entry = {edit_type: {"from": [""], "to": names} for edit_type, names in targets.items()}
    (folder / "images").mkdir(parents=True)
    (folder / "edits.json").write_text(json.dumps({"dog": {str(n): entry for n in range(1, photos + 1)}}))
    for n in range(1, photos + 1):
        Image.new("RGB", (64, 48), (n, 200, 90)).save(folder / "images" / f"{n}.png")
    benchmark = load_benchmark(folder / "edits.json", folder / "images")
    for m, method in enumerate(methods):
        for e, edit in enumerate(benchmark.edits):
            path = folder / method / benchmark.output_path(edit)
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (48, 48) if m % 2 else (64, 48), (e % 256, 40 * m, 30 + e // 256)).save(path)
    return benchmark


def make_chain(folder):
    """An edit of two pictures and a second turn, by two methods. Every picture has an amount of red of its own."""
    (folder / "edits.csv").write_text(
        "id,image,image2,previous,instruction\nfirst,a.png,b.png,,Merge them\nsecond,,,first,Go on\n"
    )
    reds = {"a": 10, "b": 20, "ours/first": 200, "ours/second": 210, "theirs/first": 100, "theirs/second": 110}
    for name, red in reds.items():
        (folder / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (64, 48), (red, 90, 160)).save(folder / f"{name}.png")
    return load_benchmark(folder / "edits.csv")


def make_study(folder, targets=None, photos=2, methods=METHODS, **options):
    """Returns the design of `folder / "study"`."""
    benchmark = make_benchmark(folder, targets, photos, methods)
    api.create([folder / method for method in methods], folder / "study", benchmark, **{"min_seconds": 0} | options)
    return read_design(folder / "study")


def make_run(folder, verdict, methods=METHODS):
    """A run of the benchmark in `folder`, with `verdict(method, edit)` as its judge."""
    benchmark = load_benchmark(folder / "edits.json", folder / "images")
    edits = {
        e: {"class": e.class_name, "edit_type": e.edit_type, "image_id": e.image_id, "to": e.to}
        for e in benchmark.edits
    }
    rows = []
    for method in scan_methods([folder / name for name in methods], benchmark):
        for output in method.outputs:
            edit, variant, path = output.edit, output.variant, output.path
            fields = {"status": "missing"}
            if path:
                file = str(path.relative_to(method.folder))
                fields = {
                    "status": "scored",
                    "applied": verdict(method.name, edit),
                    "sha256": digest_file(path),
                    "file": file,
                }
            rows.append(ScoreRow(**edits[edit], method=method.name, variant=variant, **fields))
    photos = {name: {"sha256": digest_file(path), "path": str(path)} for name, path in benchmark.photos.items()}
    about = {"name": benchmark.name, "official": False, "sha256": benchmark.digest, "total_edits": len(benchmark)}
    manifest = Manifest(
        created="2026-01-01T00:00:00Z",
        benchmark=about | {"edits": list(edits.values()), "photos": photos, "grouping": benchmark.grouping},
        protocol={"name": "standard", "version": 1},
        methods=[{"name": name, "path": str(folder / name)} for name in methods],
    )
    write_run(Run(folder / "run", manifest, rows), {})
    return folder / "run"


def command(*arguments):
    """What `editval study ...` prints, without the time that a new process takes."""
    done = CliRunner().invoke(app, ["study", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def write_results(path, rows, **dialect):
    with path.open("w", newline="", encoding=dialect.pop("encoding", "utf-8")) as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def crowd_rows(design, worker, answer, checks=RIGHT.get, seconds=20):
    """A worker's results for an exported study. `answer(item)` may give None to skip an item."""
    given = [(item, answer(item)) for item in design.shown_items] + [(c, checks(c.kind)) for c in design.checks]
    return [
        {
            "AssignmentId": f"{worker}-{task.id}",
            "WorkerId": worker,
            "WorkTimeInSeconds": seconds,
            "Input.url_edit": f"https://example.org/s/images/{task.id}.png",
            **{f"Answer.q{number}": value for number, value in enumerate(answers, start=1)},
        }
        for task, answers in given
        if answers is not None
    ]


def side_of(task, vote):
    """The option that gives a comparison's first method this vote: 1 for a win, 0.5 for a tie and 0 for a loss."""
    return int(2 * (vote if task.compared.swapped else 1 - vote))


def pair_rows(design, worker, votes, checks=RIGHT.get):
    """A worker's results for an exported pairwise study. `votes(compared)` has one for each question, or is None."""
    given = [(task, [side_of(task, vote) for vote in votes(task.compared) or ()]) for task in design.shown_items]
    given += [(check, checks(check.kind) * len(design.questions)) for check in design.checks]
    return [
        {
            "WorkerId": worker,
            "Input.url_left": f"https://example.org/s/images/{task.id}.png",
            **{f"Answer.{q.key}": q.values[side] for q, side in zip(design.kind.questions, sides, strict=True)},
        }
        for task, sides in given
        if sides
    ]


#: For each pair and photo, two careful raters' votes for the first of the pair.
VOTES = {
    ("painter", "smudger"): {"1": (1, 1), "2": (1, 0.5), "3": (0, 1)},
    ("painter", "idler"): {"1": (1, 1), "2": (1, 1), "3": (0.5, 1)},
    ("smudger", "idler"): {"1": (0.5, 0.5), "2": (1, 0), "3": (0, 0)},
}
#: Their wins, ties, losses and win rates, worked out on paper.
PAIRS_ON_PAPER = {
    ("painter", "smudger"): (4, 1, 1, 0.75),
    ("painter", "idler"): (5, 1, 0, 0.917),
    ("smudger", "idler"): (1, 2, 3, 0.333),
}


def make_pairwise_study(folder, **options):
    return make_study(folder, {"color": ["red"]}, 3, EDITORS, **{"pairwise": True, "raters": 2} | options)


def careful_answer(task, rater):
    """What one of the two raters of `VOTES` chooses."""
    if isinstance(task, Check):
        return RIGHT[task.kind][0]
    pair = task.compared
    return side_of(task, VOTES[pair.first, pair.second][pair.image_id][rater])


def pairs_found(results):
    return {
        (pair["first"], pair["second"]): (pair["wins"], pair["ties"], pair["losses"], round(pair["win_rate"], 3))
        for pair in results["pairs"]
    }


def import_rows(study, rows):
    return api.import_results([write_results(study.parent / "results.csv", rows)], study)


@contextmanager
def serving(study, *options, port=0):
    """Yields the process and its links."""
    words = [sys.executable, "-m", "editval", "study", "serve", "--study", study, "--port", port, "--json", *options]
    with (study.parent / "site.log").open("a+") as log:
        with subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE, stderr=log, text=True) as site:
            try:
                line = site.stdout.readline()
                assert line, (study.parent / "site.log").read_text()
                yield site, json.loads(line)
            finally:
                site.terminate()
        assert "Traceback" not in (study.parent / "site.log").read_text()


@contextmanager
def site_in_a_thread(study, per_rater=None, completion_code=None, clock=time.time):
    """The same site without a process of its own, which starts at once. Yields its pool and its links."""
    with Database(study) as database:
        pool = Pool(read_design(study), database, per_rater, clock)
        server = make_server("127.0.0.1", 0, make_app(study, pool, completion_code), threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        base = f"http://127.0.0.1:{server.port}"
        try:
            yield (
                pool,
                {
                    "invitation": f"{base}/join/{pool.secret('invitation')}",
                    "owner": f"{base}/owner?token={pool.secret('owner')}",
                },
            )
        finally:
            server.shutdown()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=BROWSER_FLAGS)
        yield browser
        browser.close()


def finish(client, home, pool=None):
    """Rate all that a test client is given, with the checks right if `pool` is given. Returns every turn."""
    turns = [client.post(f"{home}next").json]
    while not turns[-1]["done"]:
        kind = pool and getattr(site_task(pool, home + turns[-1]["images"][-1]), "kind", None)
        rating = {"ticket": turns[-1]["ticket"], "answers": RIGHT.get(kind, (3, 2, 1))}
        assert client.post(f"{home}ratings", json=rating).json["saved"]
        turns.append(client.post(f"{home}next").json)
    return turns


def shown_task(design, address):
    """Which item or check an exported image's address stands for, by the owner's key."""
    return next(task for task in design.tasks if task.id in address)


def site_task(pool, address):
    """The same for the whole address of an image on the site."""
    secret, alias = re.search(r"/r/(\w+)/images/(\w+)-", address).groups()
    return pool.task_called(pool.rater(secret), alias)


@contextmanager
def pool_of(study, per_rater=None):
    with Database(study) as database:
        yield Pool(read_design(study), database, per_rater)
