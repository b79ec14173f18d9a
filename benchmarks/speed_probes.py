"""The processes that speed.py times. Each prints what it found as JSON on its last line."""

import json
import statistics
import sys
import time
from pathlib import Path
from typing import Any


def unit() -> dict[str, Any]:
    """One OWL-ViT image pass, with the model as transformers loads it."""
    import torch
    from transformers import OwlViTForObjectDetection

    from editval.vision.encoders import load

    model, pixels, seconds = load(OwlViTForObjectDetection, "owl"), torch.randn(1, 3, 768, 768), []
    with torch.inference_mode():
        for _ in range(7):
            started = time.perf_counter()
            model.image_embedder(pixel_values=pixels)
            seconds.append(time.perf_counter() - started)
    return {"seconds": statistics.median(seconds[2:])}


def command(*arguments: str) -> dict[str, Any]:
    """The real command."""
    from editval.cli import main

    sys.argv = ["editval", *arguments]
    try:
        main()
    except SystemExit as stop:
        if stop.code:
            raise
    return {"torch": "torch" in sys.modules}


def scorer(folder: str, earlier: str, method: str) -> dict[str, Any]:
    """A checkpoint's outputs, after an earlier checkpoint's of the same photos. Half go in a batch."""
    import editval
    from editval.imaging.decode import open_image

    benchmark = editval.load_benchmark(Path(folder, "edits.json"), Path(folder, "images"))
    sources = [open_image(benchmark.photos[edit.image_id]) for edit in benchmark.edits]
    before, now = (
        [open_image(Path(name, benchmark.output_path(edit)).with_suffix(".jpg")) for edit in benchmark.edits]
        for name in (earlier, method)
    )
    judge = editval.Scorer()
    judge.batch(sources, before, benchmark.edits)
    started = time.perf_counter()
    judge.batch(sources[::2], now[::2], benchmark.edits[::2])
    middle = time.perf_counter()
    for case in zip(sources[1::2], now[1::2], benchmark.edits[1::2], strict=True):
        judge(*case)
    return {
        "in a batch": (middle - started) / len(now[::2]),
        "one by one": (time.perf_counter() - middle) / len(now[1::2]),
    }


def questions(listed: str) -> dict[str, Any]:
    """With torch already imported, and the text towers still to load."""
    import editval
    import editval.scoring.worker
    from editval.judges.standard.judge import Standard
    from editval.scoring.models import Models
    from editval.scoring.observe import embed_texts, worker_of
    from editval.store.cache import Cache
    from editval.support.events import no_progress

    benchmark, judge = editval.load_benchmark(listed, fetch_photos=False), Standard()
    texts = {text for edit in benchmark.edits if not judge.unsupported(edit) for text in judge.texts(edit)}
    models = Models()
    with Cache() as cache, models.pool(*worker_of(judge, models), len(benchmark)) as pool:
        started = time.perf_counter()
        embed_texts(texts, cache, pool, no_progress)
        return {"seconds": time.perf_counter() - started, "texts": len(texts), "name": benchmark.name}


def tables(*folders: str) -> dict[str, Any]:
    """The median seconds for each run. They take turns, so that a drift in the machine's speed hits all alike."""
    from editval.cli.tables import print_summary
    from editval.stats.summary import summarise
    from editval.store.runs import read_run

    runs, turns = [read_run(Path(folder)) for folder in folders], []
    for _ in range(9):
        turns.append(seconds := [])
        for run in runs:
            started = time.perf_counter()
            print_summary(summarise(run.manifest, run.rows))
            seconds.append(time.perf_counter() - started)
    return {"seconds": [statistics.median(own) for own in zip(*turns, strict=True)]}


if __name__ == "__main__":
    probe = {"unit": unit, "command": command, "scorer": scorer, "questions": questions, "tables": tables}[sys.argv[1]]
    print(json.dumps(probe(*sys.argv[2:])))
