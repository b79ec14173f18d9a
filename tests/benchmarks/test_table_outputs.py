import io
import json

import pytest
from PIL import Image
from published_samples import save
from tiny_benchmark import picture, write_benchmark

from editval import InputError, load_benchmark
from editval.api.benchmark import inspect
from editval.benchmarks.methods import scan_methods
from editval.imaging.decode import encode

SOURCE = picture(0, "JPEG")


def table_of(tmp_path, rows):
    rows = [{"image": "photo.jpg", "instruction": "Edit it"} | ({"id": r} if isinstance(r, str) else r) for r in rows]
    save(tmp_path, {"photo.jpg": SOURCE, "t.json": json.dumps(rows).encode()})
    return load_benchmark(tmp_path / "t.json")


@pytest.fixture
def scan(tmp_path):
    def scanned(files, rows=("e1", "e2")):
        (method,) = scan_methods([save(tmp_path / "m", files)], table_of(tmp_path, rows))
        return method, [(o.variant, o.path and o.path.relative_to(method.folder).as_posix()) for o in method.outputs]

    return scanned


@pytest.mark.parametrize(
    "name", ["e1.png", "a/b/c/e1.webp", "E1.JPG", "e01.png", "e1.jpg.png", "light_source/e1.png", "e1.png.avif"]
)
def test_an_output_is_found_by_its_id_at_any_depth(scan, name):
    assert scan([name])[1] == [("", name), ("", None)]


def test_ids_that_look_alike_stay_apart(scan):
    ids = ["e1", "e01", "e1_b", "1.5", "1.50", "a/x", "b/x", "what?"]
    files = [f"run/{name.replace('?', '_')}.png" for name in ids]
    assert scan(files, ids)[1] == [("", name) for name in files]


def test_the_output_column_names_the_file(scan, tmp_path):
    rows = [{"id": "e1", "output": "red/result.jpg"}, {"id": "e2", "output": "blue\\result"}]
    method, outputs = scan(["red/result.png", "blue/result.jpg", "e1.png"], rows)
    assert outputs == [("", "red/result.png"), ("", "blue/result.jpg")]
    assert [stray.file for stray in method.unmatched] == ["e1.png"]


@pytest.mark.parametrize("layout", ["{id}__{setting}.png", "{id}_{setting}.png", "out/{setting}/{id}.png"])
def test_a_sweep_and_its_hole(scan, layout):
    names = [("e1", "s1"), ("e1", "s2"), ("e2", "s1"), ("e2", "s2"), ("e3", "s1")]
    files = [layout.format(id=name, setting=setting) for name, setting in names]
    assert scan(files, ["e1", "e2", "e3"])[1] == list(zip(["s1", "s2"] * 3, [*files, None], strict=True))


def test_other_files_are_not_taken_for_an_edit_s(scan):
    method, outputs = scan(["e1.png", "e1_grid.png", "e2_3.png", "e2_mask.png"])
    assert outputs == [("", "e1.png"), ("", None)]
    assert sorted(stray.file for stray in method.unmatched) == ["e1_grid.png", "e2_3.png", "e2_mask.png"]


COPIES = ["{}_SRCIMG.png", "{}_original.png", "{}-input.jpg", "{}__source_image.png", "inputs/{}.png", "{}_a_input.png"]


@pytest.mark.parametrize("copy", COPIES)
def test_a_named_copy_of_the_source_is_no_variant(scan, copy):
    method, outputs = scan(["e1.png", copy.format("e1"), copy.format("e2")])
    assert outputs == [("", "e1.png"), ("", None)]
    assert (method.unmatched, method.set_aside) == ([], {"copies of the source": 2})


@pytest.mark.parametrize("copy", COPIES[:4])
def test_nor_is_it_in_editval_s_own_layouts(tmp_path, copy):
    benchmark = load_benchmark(**write_benchmark(tmp_path), types=["color"])
    folder = save(tmp_path / "m", ["open_source/color/2/red.png", copy.format("open_source/color/2/red")])
    assert [output.path.name for output in scan_methods([folder], benchmark)[0].outputs] == ["red.png"]


def test_a_category_s_folder_may_be_called_original(scan):
    assert scan(["original/e1.png"], [{"id": "e1", "category": "Original"}])[1] == [("", "original/e1.png")]


def test_the_source_s_bytes_count_only_as_an_edit_s_only_file(scan):
    method, outputs = scan({"e1.jpg": SOURCE, "e1.png": picture(1), "e2.jpg": SOURCE})
    assert outputs == [("", "e1.png"), ("", "e2.jpg")]
    assert method.warnings == ["left out 1 file with the source's own bytes beside an output, such as e1.jpg"]


def test_what_edit_planned_is_a_variant_whatever_its_name_and_bytes(scan):
    variants = ["mode=a", "mode=my_original"]
    record = {
        "format": "editval-method",
        "format_version": 2,
        "editor": "e",
        "kind": "function",
        "editval": "1",
        "settings": {},
        "swept": [],
        "seeds": [0],
        "variants": variants,
        "prompts_version": "1",
        "edits": [["e1"]],
        "photos": {},
        "prompts": {},
        "outputs": {},
    }
    files = {"e1__mode=a.png": picture(1), "e1__mode=my_original.png": SOURCE}
    outputs = scan(files | {"editval-method.json": json.dumps(record).encode()}, ["e1"])[1]
    assert outputs == list(zip(variants, files, strict=True))


def test_every_still_format_is_read_and_the_rest_is_named(tmp_path):
    still, other = (Image.open(io.BytesIO(picture(seed))) for seed in (1, 2))
    stills = {"avif": "AVIF", "tif": "TIFF", "bmp": "BMP", "gif": "GIF", "ppm": "PPM", "jp2": "JPEG2000"}
    files = {f"{suffix}1.{suffix}": encode(still, name) for suffix, name in stills.items()}
    for name in ("GIF", "PNG", "WEBP"):
        files[f"moving_{name}.{name}"] = encode(still, name, save_all=True, append_images=[other])
    files |= {"video.mp4": b"\0\0\0 ftypisom", "phone.heic": b"\0\0\0 ftypheic"}
    benchmark = table_of(tmp_path, [name.partition(".")[0] for name in files])
    found = inspect(benchmark, [save(tmp_path / "m", files)])["methods"]["m"]
    assert (found["found"], found["missing"]) == (len(stills), [])
    assert [item["reason"][:12] for item in found["unreadable"]] == ["an animation"] * 3 + ["not an image"] * 2


@pytest.mark.parametrize(
    ("files", "message"), [(["log.txt", "out.zip"], "unpack out.zip first"), (["e1.npy"], "only files such as e1.npy")]
)
def test_a_folder_without_images_is_named(scan, files, message):
    with pytest.raises(InputError, match=f"m holds no images.*{message}"):
        scan(files)


def test_an_archive_beside_a_preview_is_named(scan):
    assert "unpack out.zip" in scan(["preview.png", "out.zip"])[0].warnings[0]


def test_a_link_to_itself_is_no_error(scan, tmp_path):
    (tmp_path / "m").mkdir()
    (tmp_path / "m/loop").symlink_to("loop")
    assert scan(["e1.png"])[1][0] == ("", "e1.png")


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ("exp/full/samples exp/no_rl/samples lr=0.1", "full no_rl lr=0.1"),
        ("exp/full/samples exp/full/samples", "samples"),
        ("exp/full/samples old/full/samples", "exp old"),
        ("exp/full/samples exp/no_rl/samples old/full/samples", "exp-full exp-no_rl old-full"),
        ("Ours=exp/full/samples exp/no_rl/samples", "Ours samples"),
        ("cfg=7=exp/full/samples slow=lr=0.1", "cfg=7 slow"),
    ],
)
def test_a_method_s_name_is_given_or_taken_from_its_folder_or_parents(tmp_path, monkeypatch, given, names):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, [f"{n}/e1.png" for n in ("exp/full/samples", "exp/no_rl/samples", "old/full/samples", "lr=0.1")])
    benchmark = table_of(tmp_path, ["e1"])
    assert [method.name for method in scan_methods(given.split(), benchmark)] == names.split()
    with pytest.raises(InputError, match="same name; give one as NAME=DIR"):
        scan_methods(["a=lr=0.1", "a=exp"], benchmark)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("sampler=euler_a_steps=20", {"sampler": "euler_a", "steps": 20}),
        ("cfg=-7.5_num_steps=20_seed=3", {"cfg": -7.5, "num_steps": 20, "seed": 3}),
        ("seed_3", {"seed": 3}),
        ("seed3_strong", {"": "strong", "seed": 3}),
        ("cfg=7_ema", {"cfg": 7, "": "ema"}),
    ],
)
def test_without_a_record_settings_are_read_from_the_names(scan, name, settings):
    assert scan([f"e1__{name}.png"], ["e1"])[0].variants == {name: settings}


@pytest.mark.parametrize(
    "layout",
    ["rank{rank}/{id}.png", "out/{rank}/a/{id}.png", "{id}_rank{rank}.png", "rank={rank}/{id}.png",
     "seed42_gpu{rank}/{id}.png", "{id}_cuda{rank}of8.png"],
)  # fmt: skip
@pytest.mark.parametrize(("edits", "ranks", "files"), [(21, 2, 22), (20, 4, 20), (5, 8, 8)])
def test_folders_that_split_the_edits_are_shards(scan, layout, edits, ranks, files):
    ids = [f"e{n}" for n in range(edits)]
    method, outputs = scan([layout.format(rank=n % ranks, id=ids[n % edits]) for n in range(files)], ids)
    assert [(variant, bool(file)) for variant, file in outputs] == [("", True)] * edits
    assert ["shards" in warning for warning in method.warnings] == [True] * (files > edits)


@pytest.mark.parametrize(
    "layout",
    ["rank{rank}/seed{seed}/{id}", "seed{seed}/{rank}/{id}", "rank{rank}/{id}_seed{seed}",
     "seed{seed}_rank{rank}/{id}", "{id}_rank{rank}_seed{seed}"],
)  # fmt: skip
def test_shards_keep_their_seeds_in_editval_s_layouts_too(tmp_path, layout):
    benchmark = load_benchmark(**write_benchmark(tmp_path))
    ids = [benchmark.output_path(edit).with_suffix("") for edit in benchmark.edits]
    files = [layout.format(rank=n % 4, seed=seed, id=ids[n % 6]) + ".png" for n in range(7) for seed in (0, 1)]
    (method,) = scan_methods([save(tmp_path / "m", files)], benchmark)
    assert [(output.variant, bool(output.path)) for output in method.outputs] == [("seed0", True), ("seed1", True)] * 6


@pytest.mark.parametrize("folders", [("a", "b"), ("rank1", "rank2"), ("rank4", "rank8")])
def test_variants_that_each_lack_an_output_are_no_shards(scan, folders):
    ids = [f"e{n}" for n in range(10)]
    files = [f"{folder}/{name}.png" for lost, folder in enumerate(folders) for name in ids if name != ids[lost]]
    assert [bool(file) for _, file in scan(files, ids)[1]].count(False) == 2


@pytest.mark.parametrize("layout", ["seed{rank}/{id}.png", "{id}_r{rank}.png"])
def test_settings_that_split_the_edits_leave_no_holes(scan, layout):
    ids = [f"e{n}" for n in range(21)]
    _, outputs = scan([layout.format(rank=n % 2, id=ids[n % 21]) for n in range(22)], ids)
    assert [bool(file) for _, file in outputs] == [True] * 22


def test_an_id_may_end_in_an_underscore(scan):
    files = ["cat__a.png", "cat___a.png"]
    assert scan(files, ["cat", "cat_"])[1] == [("a", name) for name in files]


def test_a_stray_repeat_does_not_take_the_place_of_a_shard_s_file(scan):
    files = [f"{'xy'[n % 2]}/e{n}.png" for n in range(8)]
    assert scan([*files, "debug/e0.png"], [f"e{n}" for n in range(8)])[1] == [("", name) for name in files]
