"""The official edit list and its photos: where they come from, and the copies in the cache."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from editval.benchmarks.benchmark import Benchmark, Published
from editval.benchmarks.editval.layouts import NestedLayout
from editval.benchmarks.editval.nested_list import read_edit_list
from editval.benchmarks.files import Files
from editval.benchmarks.photos import find_photos
from editval.benchmarks.published.common import arxiv
from editval.store import atomic
from editval.store.downloads import ATTEMPTS, TIMEOUT, FetchError, PinnedFile
from editval.store.location import cache_dir
from editval.support.errors import InputError, UnreadableImageError
from editval.support.events import Progress, log
from editval.support.names import first_few
from editval.vocabulary.edit_types import BY_EDIT_TYPE

# The HTTP client and the image decoder are imported where they are used: most commands find all in the cache.

NAME = "EditVal"
LIST = PinnedFile(
    what="the official edit list",
    url="https://raw.githubusercontent.com/deep-ml-research/editval_code/affe95baac8b543fce0d385dd3eafef6eed0f89f"
    "/object.json",
    sha256="d6ca179d6bd5f06db0de364763791528c5e58e50517c01940294898ed777f598",
    cached_as="official/object.json",
    mirror_variable="EDITVAL_EDITS_URL",
    by_hand="run `editval fetch --edits object.json`, give a list of your own with --edits",
)
#: The bucket behind images.cocodataset.org, whose own name does not match its certificate.
PHOTOS_URL = "https://s3.amazonaws.com/images.cocodataset.org/train2017"
#: The list's `Benchmark.digest`, which a copy keeps however it is indented or encoded.
CONTENT_SHA256 = "210082f5081a755d759af2dcfcf82bcf515524783cf73048c485c262113d4fca"

_DOWNLOADS_AT_ONCE = 4


def photo_folder() -> Path:
    return cache_dir() / "official" / "photos"


def photo_path(image_id: str) -> Path:
    """Where a download of this photo goes."""
    return photo_folder() / f"{image_id.zfill(12)}.jpg"


def read_benchmark(files: Files) -> Benchmark:
    """A nested list. It is the official one if it has the same content."""
    edits = tuple(read_edit_list(files))
    listed = Benchmark(
        files.name,
        edits,
        edits,
        grouping=BY_EDIT_TYPE,
        layout=NestedLayout(edits),
        photo_files={edit.image_id: f"{edit.image_id}.jpg" for edit in edits},
        places={edit.image_id: f"{files.name} > {edit.class_name} > {edit.image_id}" for edit in reversed(edits)},
        find=find_photos,
    )
    if listed.digest == CONTENT_SHA256:
        listed = replace(listed, name=NAME, official=True, images=photo_folder(), published=EDITVAL)
    return replace(listed, images=files.images or listed.images)


def with_fetched_photos(selected: Benchmark) -> Benchmark:
    """A nested list of one's own needs no folder if the official photos are all that it uses."""
    if selected.images or selected.grouping != BY_EDIT_TYPE:
        return selected
    if len((fetched := replace(selected, images=photo_folder())).photos_at_hand()) < len(selected.image_ids):
        return selected
    log.info(f"Using the fetched official photos for {selected.name}")
    return fetched


def fetch_list(url: str | None = None) -> Benchmark:
    """The cached list. It is downloaded when it is absent or damaged."""
    if LIST.path.exists():
        with suppress(InputError):
            if (cached := read_benchmark(Files(str(LIST.path)))).official:
                return cached
        log.warning(f"{LIST.path} is not the official edit list any more, so it is downloaded again")
    return read_benchmark(Files(str(LIST.download(url))))


def copy_list(path: Path) -> Benchmark:
    benchmark = read_benchmark(Files(str(path)))
    if not benchmark.official:
        raise InputError(
            f"{path} differs from the official edit list. A list of your own needs no fetching: "
            "give it to the other commands with --edits and --images"
        )
    atomic.write_bytes(LIST.path, path.read_bytes())
    return benchmark


def _whole_photos(files: dict[str, Path]) -> Iterator[tuple[str, Path]]:
    from editval.imaging.decode import open_image

    for image_id, path in files.items():
        try:
            open_image(path)
            yield image_id, path
        except UnreadableImageError as error:
            log.warning(f"{error}; it is not used")


def renew_photos(listed: Benchmark, coco: Path | None) -> int:
    """Drop the cache's damaged photos, and take those that a COCO folder has. Returns how many were taken."""
    given, total = {} if coco is None else find_photos(coco, listed.image_ids), len(listed.image_ids)
    if coco is not None and not given:
        raise InputError(
            f"{coco} has none of the {total} photos. Give the folder that holds COCO's train2017, "
            f"with files such as {photo_path(listed.image_ids[0]).name}"
        )
    cached, copies = listed.photos_at_hand(), {name: (p.suffix, p.read_bytes()) for name, p in _whole_photos(given)}
    for image_id in (cached.keys() - dict(_whole_photos(cached))) | (cached.keys() & copies):
        cached[image_id].unlink()
    for image_id, (suffix, data) in copies.items():
        atomic.write_bytes(photo_path(image_id).with_suffix(suffix.lower()), data)
    if coco is not None and len(copies) < total:
        log.warning(f"{coco} gave {len(copies)} of the {total} photos")
    return len(copies)


def download_photos(benchmark: Benchmark, progress: Progress, url: str | None = None) -> int:
    """Download the photos that the cache lacks. Each is kept as soon as it is whole. Returns how many."""
    have, total = benchmark.photos_at_hand(), len(benchmark.image_ids)
    wanted = [image_id for image_id in benchmark.image_ids if image_id not in have]
    if not wanted or benchmark.images != photo_folder():
        return 0
    from editval.imaging.decode import decode
    from editval.support import http

    http.check_url(base := (url or os.environ.get("EDITVAL_PHOTOS_URL") or PHOTOS_URL).rstrip("/"))
    outages: list[str] = []

    def download(image_id: str) -> str:
        """The problem, if there is one."""
        if len(outages) >= _DOWNLOADS_AT_ONCE:  # the host is down, or this machine is offline
            return "the host does not answer"
        address = f"{base}/{photo_path(image_id).name}"
        try:
            decode(data := http.request(client, "GET", address, attempts=ATTEMPTS, max_bytes=32 * 2**20).content)
        except http.HttpError as error:
            outages.extend([str(error)] * error.retry)
            return str(error)
        except UnreadableImageError as error:
            return f"{http.public_url(address)}: {error}"
        atomic.write_bytes(photo_path(image_id), data)
        outages.clear()
        return ""

    problems: dict[str, str] = {}
    with http.client(TIMEOUT) as client, ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
        for image_id, problem in zip(wanted, pool.map(download, wanted), strict=True):
            problems[image_id] = problem
            progress("Downloading photos", len(have) + len(problems), total)
    if missing := [image_id for image_id in wanted if problems[image_id]]:
        raise FetchError(
            f"{len(missing)} of the {total} source photos are not in the cache and could not be downloaded "
            f"({first_few(missing)}): {problems[missing[0]]}\n"
            "Repeat the command to get the rest, take them from your copy of COCO train2017 with "
            "`editval fetch --coco DIR`, give their folder with --images, or set EDITVAL_PHOTOS_URL to a mirror."
        )
    return len(wanted)


def _load(files: Files) -> Benchmark:
    if files.edits:
        return read_benchmark(files)
    if files.columns:
        raise InputError("--columns is for a table of edits; give one with --edits")
    return replace(fetch_list(), images=files.images or photo_folder())


EDITVAL = Published(
    title="the EditVal benchmark",
    about="646 edits of 13 types on COCO photos; the default",
    citation=arxiv(
        "basu2023editval",
        "Basu, Samyadeep and Saberi, Mehrdad and Bhardwaj, Shweta and others",
        "EditVal: Benchmarking Diffusion Based Text-Guided Image Editing Methods",
        "2310.02426",
    ),
    grouping=BY_EDIT_TYPE,
    origin=LIST,
    load=_load,
    download_photos=download_photos,
)
