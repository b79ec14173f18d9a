import json
from dataclasses import replace

import pytest
from helpers import editval as run
from loopback import CUT_OFF, serving
from tiny_benchmark import LIST, picture

import editval
from editval.api.benchmark import fetch
from editval.api.prompts import prompt_rows
from editval.benchmarks.editval import official
from editval.store.downloads import FetchError
from editval.support.errors import InputError
from editval.support.fingerprint import digest_bytes

PUBLISHED = json.dumps(LIST).encode()
PHOTO = picture(0, "JPEG")


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A tiny list stands in for the official one. `.replies[path]` is served, in turn, before the right file."""
    (tmp_path / "copy.json").write_text(json.dumps(LIST, indent=4), encoding="utf-16")
    monkeypatch.setattr(official, "LIST", replace(official.LIST, sha256=digest_bytes(PUBLISHED)))
    monkeypatch.setattr(official, "CONTENT_SHA256", editval.load_benchmark(tmp_path / "copy.json").digest)
    monkeypatch.setattr("time.sleep", lambda seconds: None)

    def answer(request):
        scripted = server.replies.get(request.path)
        return scripted.pop(0) if scripted else (200, PUBLISHED if request.path == "/object.json" else PHOTO)

    with serving(answer) as server:
        server.replies = {}
        monkeypatch.setenv("EDITVAL_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("EDITVAL_EDITS_URL", f"{server.url}/object.json")
        monkeypatch.setenv("EDITVAL_PHOTOS_URL", f"{server.url}/coco/")
        yield server


def asked(server):
    paths = sorted(request.path for request in server.requests)
    server.requests.clear()
    return paths


def test_first_use_fetches_what_the_selection_needs_once(mirror):
    benchmark = editval.load_benchmark(types=["color"])
    assert benchmark.official
    assert benchmark.photos["2"].read_bytes() == PHOTO
    assert asked(mirror) == ["/coco/000000000002.jpg", "/object.json"]
    editval.load_benchmark(types=["color"])
    assert asked(mirror) == []


def test_a_copy_of_the_list_is_official_and_own_photos_need_no_download(mirror, tmp_path):
    assert editval.load_benchmark(tmp_path / "copy.json", tmp_path).official
    assert editval.load_benchmark(None, tmp_path).images == tmp_path
    assert asked(mirror) == ["/object.json"]


def test_a_list_that_fails_the_checksum_is_not_kept(mirror):
    mirror.replies["/object.json"] = [(200, PUBLISHED + b" ")]
    with pytest.raises(FetchError, match="checksum"):
        fetch()
    assert not official.LIST.path.exists()


def test_fetch_retries_keeps_only_whole_photos_and_resumes(mirror):
    mirror.replies["/coco/000000000001.jpg"] = [(503, b""), CUT_OFF]
    mirror.replies["/coco/000000000002.jpg"] = [(200, b"<html>Sign in to the guest network</html>")]
    mirror.replies["/coco/000000000003.jpg"] = [(404, b"")]
    with pytest.raises(FetchError, match=r"2 of the 3 source photos .*\(2, 3\)"):
        fetch()
    asked(mirror)
    assert fetch()["downloaded"] == 2
    assert asked(mirror) == ["/coco/000000000002.jpg", "/coco/000000000003.jpg"]


def test_a_damaged_cache_is_mended(mirror):
    fetch()
    official.LIST.path.write_text("{")
    official.photo_path("3").write_bytes(PHOTO[:300])
    assert fetch()["downloaded"] == 1
    assert (official.LIST.path.read_bytes(), official.photo_path("3").read_bytes()) == (PUBLISHED, PHOTO)


def test_local_copies_need_no_network(mirror, tmp_path):
    (tmp_path / "coco/train2014").mkdir(parents=True)
    with pytest.raises(InputError, match="none of the 3 photos"):
        fetch(coco=tmp_path / "coco", edits=tmp_path / "copy.json")
    for number in range(1, 6):
        (tmp_path / f"coco/train2014/COCO_train2014_{number:012d}.jpg").write_bytes(PHOTO)
    assert fetch(coco=tmp_path / "coco")["copied"] == 3
    assert len(editval.load_benchmark().photos) == len(list(official.photo_folder().iterdir())) == 3
    assert asked(mirror) == []


def test_offline_says_what_is_missing_and_how_to_supply_it(mirror, tmp_path, caplog):
    mirror.replies = {path: [CUT_OFF] * 99 for path in ("/object.json", *(f"/coco/{n:012d}.jpg" for n in (1, 2, 3)))}
    with pytest.raises(FetchError, match=r"(?s)edit list is not in the cache.*fetch --edits"):
        editval.load_benchmark()
    with pytest.raises(FetchError, match=r"(?s)3 of the 3 source photos.*--coco DIR.*--images"):
        editval.load_benchmark(tmp_path / "copy.json")
    rows = prompt_rows(editval.load_benchmark(tmp_path / "copy.json", fetch_photos=False))
    assert rows[0]["source_path"] == str(official.photo_path("1"))
    assert "yet to be fetched" in caplog.text


def test_another_list_is_not_official(mirror, tmp_path):
    (tmp_path / "own.json").write_text(json.dumps({"dog": LIST["dog"]}))
    with pytest.raises(InputError, match="differs from the official"):
        fetch(edits=tmp_path / "own.json")
    assert editval.load_benchmark(tmp_path / "own.json").images is None
    fetch()
    own = editval.load_benchmark(tmp_path / "own.json")
    assert (own.official, own.images) == (False, official.photo_folder())


def test_the_command_with_the_published_list(shared, tmp_path):
    published = (shared / "editval/object.json").read_bytes()
    with serving(lambda request: (200, published if request.path == "/list" else PHOTO)) as server:
        addresses = ("--edits-url", f"{server.url}/list", "--photos-url", server.url)
        got = json.loads(run("fetch", *addresses, "--json", env={"EDITVAL_CACHE": tmp_path}).stdout)
    assert (got["edits"], got["downloaded"], len(server.requests)) == (646, 91, 92)
    found = json.loads(run("inspect", "--json", env={"EDITVAL_CACHE": tmp_path}).stdout)
    assert (found["official"], len(found["classes"]), found["missing_photos"]) == (True, 19, [])
