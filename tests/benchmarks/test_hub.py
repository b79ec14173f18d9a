"""The real `datasets` and `huggingface_hub` against a Hub on this machine."""

import threading
from dataclasses import replace
from types import SimpleNamespace

import datasets
import flask
import huggingface_hub.constants
import published_samples as samples
import pytest
from published_samples import save
from tiny_benchmark import picture
from werkzeug.serving import make_server

from editval import InputError, load_benchmark
from editval.api.benchmark import fetch
from editval.benchmarks.published import imgedit
from editval.store.downloads import FetchError
from editval.support.fingerprint import digest_bytes, digest_file, digest_json


def hub_app(root, asked):
    app = flask.Flask(__name__)
    app.before_request(lambda: asked.append(flask.request.path))

    def commit(repo):
        if not repo.is_dir():
            flask.abort(flask.Response("", 404, {"X-Error-Code": "RepoNotFound"}))
        return digest_json(sorted(digest_file(path) for path in repo.rglob("*") if path.is_file()))[:40]

    def entry(repo, path):
        kind = "file" if path.is_file() else "directory"
        return {"type": kind, "path": str(path.relative_to(repo)), "size": path.stat().st_size, "oid": commit(repo)}

    @app.get("/api/datasets/<org>/<name>")
    @app.get("/api/datasets/<org>/<name>/revision/<revision>")
    def info(org, name, revision=None):
        return {"id": f"{org}/{name}", "sha": commit(root / org / name)}

    @app.get("/api/datasets/<org>/<name>/tree/<revision>")
    @app.get("/api/datasets/<org>/<name>/tree/<revision>/<path:inside>")
    def tree(org, name, revision, inside=""):
        pattern = "**/*" if flask.request.args.get("recursive", "").lower() == "true" else "*"
        return [entry(root / org / name, path) for path in sorted((root / org / name / inside).glob(pattern))]

    @app.post("/api/datasets/<org>/<name>/paths-info/<revision>")
    def paths(org, name, revision):
        wanted = [root / org / name / path for path in flask.request.form.getlist("paths")]
        return [entry(root / org / name, path) for path in wanted if path.exists()]

    @app.get("/datasets/<org>/<name>/resolve/<revision>/<path:inside>")
    def file(org, name, revision, inside):
        path, headers = root / org / name / inside, {"X-Repo-Commit": commit(root / org / name)}
        if not path.is_file():
            return "", 404, headers | {"X-Error-Code": "EntryNotFound"}
        return flask.send_file(path, etag=digest_file(path)), headers

    return app


@pytest.fixture
def hub(tmp_path, monkeypatch):
    asked = []
    server = make_server("127.0.0.1", 0, hub_app(tmp_path / "hub", asked), threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    for name, value in {
        "ENDPOINT": url,
        "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "hub-cache"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
    }.items():
        monkeypatch.setattr(huggingface_hub.constants, name, value)
    for name, value in {
        "HF_ENDPOINT": url,
        "HF_DATASETS_CACHE": tmp_path / "datasets-cache",
        "DOWNLOADED_DATASETS_PATH": tmp_path / "datasets-cache/downloads",
        "HF_HUB_OFFLINE": False,
        # These two would ask other hosts.
        "HF_UPDATE_DOWNLOAD_COUNTS": False,
        "USE_PARQUET_EXPORT": False,
    }.items():
        monkeypatch.setattr(datasets.config, name, value)
    monkeypatch.setenv("EDITVAL_CACHE", str(tmp_path / "cache"))
    yield SimpleNamespace(root=tmp_path / "hub", asked=asked, url=url)
    server.shutdown()


def test_gedit_is_downloaded_once_for_both_languages(hub):
    samples.data_set(samples.gedit_rows()).save_to_disk(hub.root / "stepfun-ai/GEdit-Bench", num_shards=2)
    assert load_benchmark(benchmark="gedit").photos["03f3"].read_bytes() == picture(3)
    hub.asked.clear()
    assert (len(load_benchmark(benchmark="gedit-cn")), hub.asked) == (22, [])


def test_magicbrush_downloads_only_its_test_split_and_its_captions(hub):
    repo, data = hub.root / "osunlp/MagicBrush", samples.data_set(samples.magicbrush_rows())
    data.to_parquet(repo / "data/test-00000-of-00001.parquet")
    data.select([0]).to_parquet(repo / "data/train-00000-of-00001.parquet")
    save(repo, {"test_metadata/local_descriptions.json": samples.magicbrush_captions("local")})
    read = load_benchmark(benchmark="magicbrush")
    assert [edit.target_caption for edit in read.edits] == ["local 1", "local 1", "local 2", "local 3"]
    assert not [path for path in hub.asked if "resolve" in path and "train" in path]


def test_imgedit_downloads_its_list_and_then_its_photos(hub, monkeypatch):
    files = {"Benchmark.tar": samples.tar_of(samples.IMGEDIT_FILES), "list.json": samples.IMGEDIT_LIST}
    save(hub.root / "sysuyy/ImgEdit", files)
    monkeypatch.setenv("EDITVAL_IMGEDIT_URL", f"{hub.url}/datasets/sysuyy/ImgEdit/resolve/main/list.json")
    with pytest.raises(FetchError, match=r"(?s)fails the checksum of ImgEdit's list.*--edits"):
        load_benchmark(benchmark="imgedit")
    monkeypatch.setattr(imgedit, "LIST", replace(imgedit.LIST, sha256=digest_bytes(samples.IMGEDIT_LIST)))
    assert load_benchmark(benchmark="imgedit", fetch_photos=False).photos_at_hand() == {}
    assert fetch(benchmark="imgedit")["downloaded"] == 5
    hub.asked.clear()
    assert (load_benchmark(benchmark="imgedit").photos["001"].read_bytes(), hub.asked) == (picture(1, "JPEG"), [])


def test_any_data_set_with_its_configs_and_splits_and_fetch_updates_it(hub):
    def publish(split, *prompts):
        rows = [{"image": picture(seed), "prompt": prompt} for seed, prompt in enumerate(prompts)]
        samples.data_set(rows).to_parquet(hub.root / f"lab/edits/{split}.parquet")

    def instructions():
        return [edit.instruction for edit in load_benchmark(**arguments).edits]

    card = "configs: [{config_name: hard, data_files: [{split: a, path: a.parquet}, {split: b, path: b.parquet}]}]"
    save(hub.root / "lab/edits", {"README.md": f"---\n{card}\n---\n".encode()})
    publish("a", "Not this")
    publish("b", "Add a hat")
    with pytest.raises(InputError, match="has the splits a, b; choose one, as in hf:lab/edits:a"):
        load_benchmark("hf:lab/edits")
    arguments = {"edits": "hf:lab/edits/hard:b", "columns": "instruction=prompt"}
    assert instructions() == ["Add a hat"]
    publish("b", "Add a hat", "Add a scarf")
    assert instructions() == ["Add a hat"]
    assert fetch(**arguments)["edits"] == 2
    assert instructions() == ["Add a hat", "Add a scarf"]


def test_a_data_set_of_picture_files(hub):
    metadata = b"file_name,instruction\ncat.png,Add a hat\n"
    save(hub.root / "lab/folder", {"cat.png": picture(4), "metadata.csv": metadata})
    assert load_benchmark("hf:lab/folder").photos["cat"].read_bytes() == picture(4)


def test_what_cannot_be_had_says_how_else_to_give_it(hub):
    with pytest.raises(FetchError, match=r"(?s)hf:stepfun-ai/GEdit-Bench could not be loaded.*HF_ENDPOINT.*--edits"):
        load_benchmark(benchmark="gedit")
    with pytest.raises(FetchError, match=r"(?s)Benchmark\.tar of hf:sysuyy/ImgEdit.*--images"):
        load_benchmark(save(hub.root, {"l.json": samples.IMGEDIT_LIST}) / "l.json", benchmark="imgedit")
    with pytest.raises(InputError, match="write hf:ORG/NAME"):
        load_benchmark("hf:edits")
