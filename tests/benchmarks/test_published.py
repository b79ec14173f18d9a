import json
from collections import Counter

import datasets
import published_samples as samples
import pytest
from helpers import editval
from published_samples import save
from tiny_benchmark import picture

from editval import InputError, load_benchmark
from editval.api.benchmark import inspect
from editval.benchmarks import archives
from editval.benchmarks.methods import scan_methods
from editval.benchmarks.published import NAMES, gedit, imgedit, published
from editval.benchmarks.table_rows import RawRow
from editval.support.fingerprint import digest_file


@pytest.fixture(scope="module")
def gedit_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gedit")
    data = samples.data_set(samples.gedit_rows())
    data.save_to_disk(folder / "saved", num_shards=2)
    datasets.DatasetDict(train=data).save_to_disk(folder / "dict")
    data.save_to_disk(folder / "one")
    data.to_parquet(folder / "all.parquet")
    for index in range(2):
        data.shard(2, index).to_parquet(folder / f"clone/data/train-0000{index}-of-00002.parquet")
    datasets.load_from_disk(folder / "saved").filter(lambda key: key == "00f3", input_columns="key")  # leaves a cache
    return folder


@pytest.mark.parametrize(
    "form", ["saved", "dict", "dict/train", "clone", "clone:train", "one/data-00000-of-00001.arrow"]
)
def test_gedit_from_every_local_form(gedit_files, form):
    read = load_benchmark(gedit_files / form, benchmark="gedit")
    assert read.digest == load_benchmark(gedit_files / "all.parquet", benchmark="GEdit-Bench-EN").digest
    assert (len(read), len(read.categories), read.photos["03f3"].read_bytes()) == (22, 11, picture(3))


def test_gedit_s_languages_averages_and_layout(gedit_files):
    english, chinese = (load_benchmark(gedit_files / "saved", benchmark=name) for name in ("gedit", "gedit-cn"))
    assert english.name == "GEdit-Bench-EN (a list of 22, not the published 606)"
    assert [read.edits[0].instruction for read in (english, chinese)] == [
        "Do the background_change",
        "请做 background_change",
    ]
    full, subset = english.grouping.averages
    assert (full.key, full.pooled, full.tag, full.categories) == ("average", False, None, english.categories)
    assert [edit.id for edit in english.edits if subset.tag in edit.tags] == [f"{n:02d}f3" for n in range(0, 22, 2)]
    assert str(chinese.output_path(chinese.edits[12])) == "fullset/subject-add/cn/12f3.png"
    assert str(english.source_copy_path(english.edits[12])) == "fullset/subject-add/en/12f3_SRCIMG.png"
    assert english.photos[english.edits[3].original].read_bytes() == picture(3, "JPEG")
    raw = load_benchmark(gedit_files / "saved", benchmark="gedit", columns="image=input_image_raw")
    assert raw.photos["03f3"].read_bytes() == picture(3, "JPEG")


def test_a_gedit_folder_scores_as_it_is(gedit_files, tmp_path):
    stems = [f"fullset/{r['task_type']}/{r['instruction_language']}/{r['key']}" for r in samples.gedit_rows()]
    save(tmp_path / "m", [stem + ending for stem in stems for ending in (".png", "_SRCIMG.png")])
    (tmp_path / "m/fullset/color_alter/en/02f3.png").unlink()
    english = load_benchmark(gedit_files / "saved", benchmark="gedit")
    for found in inspect(english, [tmp_path / "m", tmp_path / "m/fullset"])["methods"].values():
        assert (found["found"], found["missing"]) == (21, ["fullset/color_alter/en/02f3.png"])
        assert (found["variants"], found["unmatched"], found["warnings"]) == ([], [], [])
    (only_chinese,) = scan_methods([save(tmp_path / "other", [f"{stems[1]}.png"])], english)
    assert not any(output.path for output in only_chinese.outputs)
    assert "--benchmark gedit-cn" in only_chinese.warnings[0]


def test_a_gedit_key_in_two_categories(tmp_path):
    rows = samples.real_gedit_rows([("k1", "subject-remove"), ("k1", "subject-replace"), ("k2", "subject-remove")])
    for name, part in {"all": rows, "reversed": rows[::-1], "one_a_key": rows[1:3]}.items():
        samples.data_set(part).to_parquet(tmp_path / f"{name}.parquet")
    read, backwards, fewer = (
        load_benchmark(tmp_path / f"{name}.parquet", benchmark="gedit") for name in ("all", "reversed", "one_a_key")
    )
    assert [edit.id for edit in read.edits] == ["k1@subject-remove", "k1", "k2"]
    assert (read.digest, read.edits[1:]) == (backwards.digest, fewer.edits)
    assert [read.photos[edit.image_id].read_bytes() for edit in read.edits] == [picture(n) for n in range(3)]
    official = [f"fullset/{row['task_type']}/en/{row['key']}.png" for row in rows[:3]]
    assert [str(read.output_path(edit)) for edit in read.edits] == official
    by_category = ["Subject_Remove/k1.png", "Subject_Replace/k1.png", "Subject_Remove/k2.png"]
    for number, names in enumerate((official, by_category, [f"{edit.id}.png" for edit in read.edits])):
        (method,) = scan_methods([folder := save(tmp_path / f"m{number}", names)], read)
        assert [(output.variant, output.path) for output in method.outputs] == [("", folder / n) for n in names]
    texts = (RawRow("a row", {name: cell for name, cell in row.items() if type(cell) is not bytes}) for row in rows)
    assert [(e.id, e.instruction, e.category, e.tags) for e in gedit.without_pictures(texts, "en").edits] == [
        (e.id, e.instruction, e.category, e.tags) for e in read.edits
    ]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"task_type": "colour_alter"}, "line 1, column 'task_type': .*did you mean 'color_alter'"),
        ({"instruction_language": "de"}, "line 1, column 'instruction_language'"),
        ({"Intersection_exist": None}, "line 1, column 'Intersection_exist'"),
        ({"key": ...}, "line 1 has no column 'key'"),
    ],
)
def test_a_bad_gedit_row_is_named(tmp_path, cells, message):
    row = samples.gedit_rows()[0] | {"input_image": "a.png", "input_image_raw": ...} | cells
    (tmp_path / "t.jsonl").write_text(json.dumps({name: cell for name, cell in row.items() if cell is not ...}))
    with pytest.raises(InputError, match=message):
        load_benchmark(tmp_path / "t.jsonl", benchmark="gedit")


def test_a_folder_s_splits_and_missing_shards(tmp_path):
    data = samples.data_set(samples.magicbrush_rows())
    data.to_parquet(tmp_path / "data/train-00000-of-00002-4b1c.parquet")
    data.select([0]).to_parquet(tmp_path / "data/dev-00000-of-00001.parquet")
    with pytest.raises(InputError, match=f"has the splits dev, train; choose one, as in {tmp_path}:dev"):
        load_benchmark(tmp_path, benchmark="magicbrush")
    with pytest.raises(InputError, match="has 1 of the 2 files"):
        load_benchmark(f"{tmp_path}:train", benchmark="magicbrush")
    assert len(load_benchmark(f"{tmp_path}:dev", benchmark="magicbrush")) == 1


def test_class_labels_are_read_as_their_names(tmp_path):
    data = samples.data_set([{"image": picture(), "instruction": "x", "category": 1}])
    data.cast_column("category", datasets.ClassLabel(names=["add", "remove"])).to_parquet(tmp_path / "t.parquet")
    assert load_benchmark(tmp_path / "t.parquet").categories == ["remove"]


def contents(benchmark):
    roles = ("image_id", "reference", "mask")
    return [{edit.id: digest_file(benchmark.photos[getattr(edit, role)]) for edit in benchmark.edits} for role in roles]


def test_magicbrush_is_the_same_from_its_folder_and_from_the_hub_s_columns(tmp_path):
    folder = samples.magicbrush_folder(tmp_path / "test")
    samples.data_set(samples.magicbrush_rows()).to_parquet(tmp_path / "hub.parquet")
    expected = load_benchmark(tmp_path / "hub.parquet", benchmark="magicbrush")
    assert [len(files) for files in contents(expected)] == [4, 4, 4]
    for files in ((folder / "edit_turns.json",), (folder,), (tmp_path,), (None, folder / "images")):
        read = load_benchmark(*files, benchmark="magicbrush")
        assert (read.digest, contents(read)) == (expected.digest, contents(expected))
    assert [(edit.image_id, edit.category, str(read.output_path(edit))) for edit in read.edits[1:3]] == [
        ("139-input", "turn_1", "139/139_1.png"),
        ("139-output1", "turn_2", "139/139_inde_2.png"),
    ]
    assert (read.references["139_inde_2"], read.masks["139_inde_2"]) == ("139/139-output2.png", "139/139-mask2.png")
    assert Counter(read.scenes.values()) == {"30": 1, "139": 3}
    (average,) = read.grouping.averages
    assert (average.key, average.pooled, average.categories) == ("average", True, ["turn_1", "turn_2", "turn_3"])


def test_magicbrush_s_captions(tmp_path):
    folder = samples.magicbrush_folder(tmp_path)
    for kind, expected in (("global", ("global 1", "global 2")), ("local", ("", "local 2"))):
        save(folder, {f"{kind}_descriptions.json": samples.magicbrush_captions(kind)})
        edit = load_benchmark(folder, benchmark="magicbrush").edits[2]
        assert (edit.source_caption, edit.target_caption) == expected


def test_magicbrush_s_chained_turns_are_neither_outputs_nor_strays(tmp_path):
    read = load_benchmark(samples.magicbrush_folder(tmp_path), benchmark="magicbrush")
    files = ["30/30_1.png", "139/139_1.png", "139/139_inde_2.png", "139/139_iter_2.png", "139/139_iter_3.png"]
    found = inspect(read, [save(tmp_path / "m", files)])["methods"]["m"]
    assert (found["found"], found["missing"], found["unmatched"]) == (3, ["139/139_inde_3.png"], [])
    assert (found["variants"], list(found["set_aside"].values())) == ([], [2])


def test_magicbrush_iter_adds_the_chained_turns(tmp_path):
    folder = samples.magicbrush_folder(tmp_path)
    single, both = (load_benchmark(folder, benchmark=name) for name in ("magicbrush", "magicbrush-iter"))
    assert [edit for edit in both.edits if not edit.previous] == list(single.edits)
    assert [(str(both.output_path(e)), e.previous, e.image_id, e.reference) for e in both.edits if e.previous] == [
        ("139/139_iter_2.png", "139_1", "139-input", "139-output2"),
        ("139/139_iter_3.png", "139_iter_2", "139-input", "139-output3"),
    ]
    final, every = both.grouping.averages
    assert [edit.id for edit in both.edits if final.tag in edit.tags] == ["30_1", "139_iter_3"]
    assert (final.key, final.categories, every.categories) == (
        "average",
        ["turn_1", "chained_turn_3"],
        single.categories,
    )


@pytest.mark.parametrize(
    ("edits", "images"),
    [
        ("Benchmark/singleturn/singleturn.json", None),
        ("Benchmark", None),
        (".", None),
        ("Benchmark.tar", None),
        ("list/basic_edit.json", "Benchmark/singleturn"),
        ("list/basic_edit.json", "Benchmark"),
        ("list", "Benchmark.tar"),
    ],
)
def test_imgedit_from_every_local_form(tmp_path, edits, images):
    archive = samples.tar_of(samples.IMGEDIT_FILES)
    save(tmp_path, samples.IMGEDIT_FILES | {"Benchmark.tar": archive, "list/basic_edit.json": samples.IMGEDIT_LIST})
    read = load_benchmark(tmp_path / edits, images and tmp_path / images, benchmark="imgedit")
    edit = read.edits[2]
    assert (edit.id, edit.instruction, edit.category, edit.edit_type) == ("1082", "Do extract", "extract", "")
    assert (str(read.output_path(edit)), read.photos[edit.image_id].read_bytes()) == ("1082.png", picture(1, "JPEG"))
    assert (read.grouping.averages[0].title, read.grouping.title("compose")) == ("Overall", "Hybrid")


def test_nothing_leaves_the_folder_that_an_archive_is_unpacked_to(tmp_path, monkeypatch):
    (tmp_path / "outside").mkdir()
    names = ["singleturn/../../outside/a", "singleturn/link/b", f"{tmp_path}/outside/c", "x/singleturn/d"]
    archive = samples.tar_of(dict.fromkeys(names, b"data"), {"singleturn/link": str(tmp_path / "outside")})
    save(tmp_path, {"a.tar": archive, "cut.tar": archive[:1026]})
    archives.unpack_folder(tmp_path / "a.tar", "singleturn", tmp_path / "in/here")
    assert sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("?") if path.is_file()) == [
        "in/here/d",
        "in/here/link/b",
    ]
    with pytest.raises(InputError, match="cannot unpack"):
        archives.unpack_folder(tmp_path / "cut.tar", "singleturn", tmp_path / "in")
    monkeypatch.setattr(archives, "MAX_FILES", 2)
    with pytest.raises(InputError, match="over the limits"):
        archives.unpack_folder(tmp_path / "a.tar", "singleturn", tmp_path / "in")


def test_the_real_lists(shared):
    path = shared / "benchmarks/imgedit_basic_edit.json"
    read = load_benchmark(path, benchmark="imgedit", fetch_photos=False)
    listed = json.loads(path.read_text())
    assert (read.name, len(read), len(read.image_ids), digest_file(path)) == (
        "ImgEdit-Bench",
        737,
        171,
        imgedit.LIST.sha256,
    )
    assert {e.id: (read.photo_files[e.image_id], e.instruction.split(), e.category) for e in read.edits} == {
        key: (row["id"], row["prompt"].split(), row["edit_type"]) for key, row in listed.items()
    }
    read = load_benchmark(shared / "benchmarks/magicbrush_edit_turns.json", benchmark="magicbrush")
    assert len(read) == 40
    assert read.photo_files[read.edits[3].image_id] == "392687/392687-output2.png"
    assert str(read.output_path(read.edits[3])) == "392687/392687_inde_3.png"


def test_another_imgedit_list_is_kept_apart(shared, tmp_path, caplog):
    text = (shared / "benchmarks/imgedit_basic_edit.json").read_text().replace("Change the", "Alter the", 57)
    for kind, listed in {"altered": text, "older": text.replace('"adjust"', '"alter"')}.items():
        (tmp_path / "list.json").write_text(listed)
        read = load_benchmark(tmp_path / "list.json", benchmark="imgedit", fetch_photos=False)
        assert (read.name, read.categories) == (f"ImgEdit-Bench ({kind} list)", list(imgedit.CATEGORIES))
        assert read.digest != imgedit.CONTENT_SHA256
        assert f"kept apart as {read.name}" in caplog.text


def test_help_is_made_from_the_records():
    said = " ".join(editval("fetch", "--help").stdout.split())
    assert all(f" {name} " in said and published(name).citation.text in said for name in NAMES)
    assert "ImgEdit-Bench (Ye et al., 2025)" in said
    assert "--protocol viescore" in said


def test_an_unknown_benchmark():
    with pytest.raises(InputError, match="did you mean 'magicbrush'"):
        load_benchmark(benchmark="magicbrsh")


def test_copies_for_gedit_s_intersection_are_no_variants(gedit_files, tmp_path):
    english = load_benchmark(gedit_files / "saved", benchmark="gedit")
    paths = {edit: str(english.output_path(edit)) for edit in english.edits}
    copies = [path.replace("fullset", "intersection") for edit, path in paths.items() if edit.tags]
    (method,) = scan_methods([save(tmp_path / "m", [*paths.values(), *copies])], english)
    assert [(output.variant, bool(output.path)) for output in method.outputs] == [("", True)] * 22
