"""Time scoring against one bare OWL-ViT pass, side by side in one run: fp32, a batch of one, on all cores.

Every job runs in a process of its own, as a user's command does. Leave the machine idle meanwhile.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from speed_workloads import generate_set, recompressed, repeat_set, sample_set

PROBES = Path(__file__).with_name("speed_probes.py")


class Timing(NamedTuple):
    seconds: float
    peak_gb: float
    said: dict[str, Any]


def timed(*command: object, cache: Path | None = None) -> Timing:
    """`said` is the JSON object on the last line of the output, if there is one."""
    environment = os.environ | ({"EDITVAL_CACHE": str(cache)} if cache else {})
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, command)], stdout=out, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        for file in (out, errors):
            file.seek(0)
        if status:
            raise SystemExit(f"{command} failed:\n{errors.read()}")
        last = out.read().strip().rpartition("\n")[2]
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return Timing(seconds, peak, json.loads(last) if last.startswith('{"') else {})


class Bench:
    """`folder` has edits.json, images/ and one method under methods/, which changed every image."""

    def __init__(self, folder: Path, work: Path) -> None:
        self.folder, self.work = folder, work
        (self.method,) = (folder / "methods").iterdir()
        self.edits = len(list(self.method.rglob("*.jpg")))
        self.units = [self.unit()]

    def unit(self) -> float:
        return timed(PROBES, "unit").said["seconds"]

    def passes(self) -> float:
        """The unit, measured on both sides of the job that has just run, since a machine's speed drifts."""
        self.units.append(self.unit())
        return statistics.mean(self.units[-2:])

    def score(self, method: Path, *options: object, folder: Path | None = None, cache: str = "cache") -> Timing:
        folder = folder or self.folder
        place = ("--edits", folder / "edits.json", "--images", folder / "images", "--out", self.work / "run")
        return timed(PROBES, "command", "score", method, *place, *options, cache=self.work / cache)

    def first_run(self) -> None:
        first = self.score(self.method)
        job = f"A first run on {self.edits} edits, each with a new photo, start-up included"
        report(job, f"{first.seconds:.0f} s", f"{first.seconds / self.edits / self.passes():.2f} passes an edit", "2.0")
        report("Peak memory", f"{first.peak_gb:.2f} GB", "", "2 GB")
        again = self.score(self.method)
        report("The same again, all cached", f"{again.seconds:.1f} s", "with torch" if again.said["torch"] else "")

    def further_method(self) -> float:
        """Start-up is taken off: it is what a run of one further output takes."""
        start = self.score(recompressed(self.method, self.work / "one", quality=85), "--limit", 1)
        whole = self.score(recompressed(self.method, self.work / "further", quality=80))
        each = (whole.seconds - start.seconds) / (self.edits - 1)
        report("Start-up, with one output", f"{start.seconds:.0f} s")
        report("A further method, per output", f"{each:.2f} s", f"{each / self.passes():.2f} passes", "0.7")
        return each

    def scorer(self, score_seconds: float) -> None:
        method = recompressed(self.method, self.work / "samples", quality=75)
        said = timed(PROBES, "scorer", self.folder, self.method, method, cache=self.work / "cache").said
        for way in ("in a batch", "one by one"):
            against = f"{said[way] / score_seconds:.2f} times score's"
            report(f"A warm Scorer, per image, {way}", f"{said[way]:.2f} s", against, "1.1")

    def questions(self, listed: Path) -> None:
        said = timed(PROBES, "questions", listed, cache=self.work / "empty").said
        job = f"Embedding the {said['texts']} questions of {said['name']}"
        report(job, f"{said['seconds']:.0f} s", f"{said['seconds'] / self.passes():.0f} passes", "15")

    def scale(self) -> None:
        """The same files under many ids, so that the models are not run."""
        runs = []
        for rows in (10_000, 100_000):
            folder = repeat_set(self.folder, self.work / f"repeated-{rows}", rows)
            whole = self.score(folder / "methods" / self.method.name, folder=folder)
            runs.append((self.work / "run").rename(self.work / f"run-{rows}"))
        seconds = timed(PROBES, "tables", *runs).said["seconds"]
        report(
            "Statistics and tables of 100,000 rows",
            f"{seconds[1]:.1f} s",
            f"{seconds[1] / seconds[0]:.1f} times 10,000's",
        )
        report("Scoring 100,000 cached outputs", f"{whole.seconds:.0f} s", f"{whole.peak_gb:.2f} GB")

    def light_commands(self) -> None:
        place = ("--edits", self.folder / "edits.json", "--images", self.folder / "images")
        for name, arguments in {"--help": ("--help",), "inspect": ("inspect", *place)}.items():
            seconds = min(timed("-m", "editval", *arguments).seconds for _ in range(3))
            report(f"`{name}`", f"{seconds:.2f} s", "with torch" * timed(PROBES, "command", *arguments).said["torch"])


def report(job: str, seconds: str, relative: str = "", target: str = "") -> None:
    print(f"| {job} | {seconds} | {relative} | {target} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", type=Path, help="a calibration set's method folder (default: generated images)")
    parser.add_argument("--list", type=Path, help="the official edit list (default: the workload's own)")
    parser.add_argument("--scale", action="store_true", help="also time 100,000 cached outputs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="editval-bench-") as name:
        work = Path(name)
        real = given.method and given.method.is_dir()
        folder = sample_set(given.method.absolute(), work / "set") if real else generate_set(work / "set")
        bench = Bench(folder, work)
        print(f"Workload: {given.method.name if real else 'generated'}, on {os.cpu_count()} cores.\n")
        print("| Job | Measured | Relative | Target, at most |\n|---|---|---|---|")
        bench.first_run()
        bench.scorer(bench.further_method())
        bench.questions(given.list if given.list and given.list.is_file() else folder / "edits.json")
        bench.light_commands()
        if given.scale:
            bench.scale()
        report("One pass", f"{min(bench.units):.2f} to {max(bench.units):.2f} s")


if __name__ == "__main__":
    main()
