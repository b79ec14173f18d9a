"""Nothing but the content of a picture tells a rater which method made it, or that it is a check."""

import io
import json
import struct
from collections import Counter, defaultdict
from functools import partial
from itertools import product

import numpy as np
import pytest
from PIL import Image, ImageOps
from study_support import finish, pool_of, site_task

from editval import load_benchmark
from editval.api import study as api
from editval.study import pictures
from editval.study.database import Rating
from editval.study.folder import Check, read_design
from editval.study.ratings import assess_raters
from editval.study.site.app import make_app
from editval.study.site.pool import random_key, with_checks

TARGETS = {"color": ["red"], "object_replacement": ["cat"], "object_removal": ["dog"], "style": ["cubism"]}
SOURCE = (96, 60)


def make(folder, methods, photos=4, **options):
    """`methods` maps a name to what it does to a photo."""
    entry = {edit_type: {"to": names} for edit_type, names in TARGETS.items()}
    (folder / "edits.json").write_text(json.dumps({"dog": {str(n): entry for n in range(photos)}}))
    benchmark = load_benchmark(folder / "edits.json", folder)
    for n in range(photos):
        pixels = np.random.default_rng(n).integers(0, 256, (5, 8, 3), np.uint8)
        Image.fromarray(pixels).resize(SOURCE, Image.Resampling.BICUBIC).save(folder / f"{n}.png")
    for (name, change), edit in product(methods.items(), benchmark.edits):
        path = folder / name / benchmark.output_path(edit)
        path.parent.mkdir(parents=True, exist_ok=True)
        change(Image.open(folder / f"{edit.image_id}.png")).save(path, "JPEG" if name == "large" else "PNG")
    made = api.create([folder / name for name in methods], folder / "study", benchmark, min_seconds=0, **options)
    return read_design(folder / "study"), made["warnings"]


def resized(size):
    return lambda image: image.resize(size)


@pytest.fixture(autouse=True, scope="module")
def _small_pictures():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pictures, "MIN_SIDE", 64)
        yield


@pytest.fixture(scope="module")
def squares(tmp_path_factory, _small_pictures):
    folder = tmp_path_factory.mktemp("squares")
    design, _ = make(folder, {"small": resized((64, 64)), "large": resized((128, 128))}, checks=8)
    return folder / "study", design


def shown(study, task, place="edit"):
    return Image.open(io.BytesIO(pictures.shown_picture(study, read_design(study).kind, task, place)))


def chunk_lengths(png):
    at, lengths = 8, []
    while at < len(png):
        lengths.append(struct.unpack_from(">I4s", png, at))
        at += lengths[-1][0] + 12
    return tuple(lengths)


def difference(a, b):
    return np.abs(np.asarray(a, float) - np.asarray(b.resize(a.size), float)).mean()


def test_no_size_format_or_wording_tells_a_method_or_a_check(squares):
    study, design = squares
    api.export(study)
    seen_alike = defaultdict(set)
    for task in design.tasks:
        png = (study / f"export/images/{task.id}.png").read_bytes()
        image = Image.open(io.BytesIO(png))
        signs = (task.prompt, task.subject, task.pictures["org"], image.size, image.mode, chunk_lengths(png))
        seen_alike[signs].add("check" if isinstance(task, Check) else task.method)
        assert image.size == (64, 64)
    assert all(makers >= {"small", "large"} for makers in seen_alike.values())
    assert sum("check" in makers for makers in seen_alike.values()) == 8


def test_two_raters_share_no_name_bytes_or_pixels_and_no_check(squares):
    study, _ = squares
    with pool_of(study) as pool:
        app, seen = make_app(study, pool), []
        for client in (app.test_client(), app.test_client()):
            home = client.get(f"/join/{pool.secret('invitation')}").location
            addresses = [turn["images"][-1] for turn in finish(client, home, pool)[:-1]]
            pngs = [client.get(home + address).data for address in addresses]
            checks = [task.id for address in addresses if isinstance(task := site_task(pool, home + address), Check)]
            seen.append({*addresses, *pngs, *(Image.open(io.BytesIO(png)).tobytes() for png in pngs), *checks})
            assert len(addresses) - len(checks) == 32  # so both have seen every item
            assert len(checks) >= 4
            assert len({*map(chunk_lengths, pngs)}) == 1
            assert client.get(home + addresses[0]).data == pngs[0]
    assert not seen[0] & seen[1]


def test_a_check_has_the_borders_of_the_item_that_it_is_made_of(tmp_path):
    design, _ = make(tmp_path, {"same": resized(SOURCE), "crop": lambda i: ImageOps.fit(i, (96, 96))}, photos=1)
    items = {item.id: item for item in design.items}
    for check in design.possible_checks["unchanged"]:
        assert (
            difference(shown(tmp_path / "study", check), shown(tmp_path / "study", items[check.pictures["edit"]])) < 3
        )


def test_checks_show_what_their_answers_assume(squares):
    study, design = squares
    for check in design.checks:
        changed = difference(shown(study, check), shown(study, check, "org"))
        assert changed < 2 if check.kind == "unchanged" else changed > 40
    assert not [check for check in design.checks if check.kind == "ruined" and "cubism" in check.prompt]


def test_the_main_object_is_asked_about_only_where_it_is_to_stay(squares):
    subjects = {item.category: item.subject for item in squares[1].items}
    assert subjects == {"color": "dog", "style": "dog", "object_replacement": "", "object_removal": ""}


@pytest.fixture(scope="module")
def orders(squares):
    """What each of 300 raters would be shown."""
    design = squares[1]
    tasks, items = {task.id: task for task in design.tasks}, [item.id for item in design.items]

    def order(secret):
        return with_checks(secret, sorted(items, key=partial(random_key, secret)), design.checks, len(items), 0, ())

    return [[tasks[key] for key in order(f"secret {number}")] for number in range(300)]


def test_no_place_in_the_order_tells_a_method_or_a_check(orders):
    for place in range(min(map(len, orders))):
        there = Counter(getattr(order[place], "kind", None) or order[place].method for order in orders)
        assert there["unchanged"] + there["ruined"] < 0.5 * len(orders)
        assert abs(there["unchanged"] - there["ruined"]) < 0.12 * len(orders)
        assert abs(there["small"] - there["large"]) < 0.2 * len(orders)
    first_kinds = Counter(next(task.kind for task in order if isinstance(task, Check)) for order in orders)
    assert min(first_kinds.values()) > 0.4 * len(orders)


def test_no_fixed_answer_passes_eight_screens_or_more(squares, orders):
    for order, answers, stop in product(orders[:20], product(range(4), repeat=3), (8, 13, None)):
        ratings = [Rating(1, "link", "", task.id, answers, 20) for task in order[:stop]]
        assert not assess_raters(squares[1], ratings)[0].counted


def test_a_squashed_output_gets_its_shape_back_and_a_cropped_one_is_warned_of(tmp_path):
    methods = {"same": resized((192, 120)), "squash": resized((96, 96)), "crop": lambda i: ImageOps.fit(i, (96, 96))}
    design, warnings = make(tmp_path, methods | {"tiny": resized((96, 60))}, photos=1)
    study = tmp_path / "study"
    assert {shown(study, task).size for task in design.tasks} == {SOURCE}
    for item in design.items:
        image, source = shown(study, item), shown(study, item, "org")
        middle = (18, 0, 78, 60)
        assert difference(image.crop(middle), source.crop(middle)) < 3  # so nothing is distorted
        assert (difference(image, source) < 3) == (item.method != "crop")
    assert "shape cannot be hidden in 4 pictures of crop." in warnings[0]
    assert "finest detail in 4 pictures of same" in warnings[1]


def test_one_methods_thumbnails_do_not_shrink_the_others(tmp_path):
    design, warnings = make(tmp_path, {"tiny": resized((16, 10)), "fine": resized((64, 40))}, photos=1)
    assert {shown(tmp_path / "study", task).size for task in design.tasks} == {(64, 40)}
    assert "low resolution cannot be hidden in 4 pictures of tiny" in warnings[0]
