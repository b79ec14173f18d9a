import base64
import csv
import io
import json
import re

import pandas
import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest
from helpers import editval
from PIL import Image
from tiny_benchmark import picture

from editval import InputError, load_benchmark
from editval.api.benchmark import inspect
from editval.api.prompts import check_prompts_file, prompt_rows, write_prompts
from editval.benchmarks.methods import scan_methods

ROWS = [
    {"id": "7", "image": "cat.jpg", "instruction": 'Add a sign, "Café"', "category": "Text & signs"},
    {"id": "b", "image": "cat.jpg", "instruction": "把猫变成蓝色", "category": "colour"},
    {"id": "c", "image": "more/dog.jpg", "instruction": "Make it night", "category": "Colour"},
]


def write(path, rows):
    if path.suffix in (".csv", ".tsv", ".txt"):
        with path.open("w", encoding="utf-16" if path.suffix == ".txt" else "utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0], delimiter="," if path.suffix == ".csv" else "\t")
            writer.writeheader()
            writer.writerows(rows)
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    elif path.suffix == ".arrow":
        pyarrow.feather.write_feather(pyarrow.Table.from_pylist(rows), path)
    elif path.stem == "lines" or (path.suffix == ".jsonl" and path.stem != "list"):
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif path.stem == "by_id":
        path.write_text(json.dumps({row["id"]: {k: v for k, v in row.items() if k != "id"} for row in rows}))
    else:
        path.write_text(json.dumps(rows, indent=1))
    return path


@pytest.fixture
def table(tmp_path):
    (tmp_path / "more").mkdir()
    for seed, name in enumerate(("cat.jpg", "more/dog.jpg")):
        (tmp_path / name).write_bytes(picture(seed, "JPEG"))
    return lambda rows=ROWS, name="t.jsonl", **options: load_benchmark(write(tmp_path / name, rows), **options)


def rows_of(*images):
    return [{"image": image, "instruction": f"Edit {n}"} for n, image in enumerate(images)]


@pytest.mark.parametrize(
    "name", ["t.csv", "t.tsv", "t.txt", "t.json", "by_id.json", "lines.json", "list.jsonl", "t.parquet", "t.arrow"]
)
def test_every_format_gives_the_same_edits(table, tmp_path, name):
    read = table(name=name)
    assert [(e.id, e.image_id, e.instruction, e.category) for e in read.edits] == [
        ("7", "cat", 'Add a sign, "Café"', "Text & signs"),
        ("b", "cat", "把猫变成蓝色", "colour"),
        ("c", "dog", "Make it night", "colour"),
    ]
    assert read.photos == {"cat": tmp_path / "cat.jpg", "dog": tmp_path / "more/dog.jpg"}
    assert read.digest == table().digest != table(ROWS[:2]).digest


@pytest.mark.parametrize(
    "text",
    [
        *(pandas.DataFrame(ROWS).to_json(orient=form) for form in ("columns", "index", "split", "table")),
        pandas.DataFrame(ROWS).set_index("id").to_json(),
        json.dumps(pandas.DataFrame(ROWS).to_dict("list")),
        json.dumps({"version": "1", "splits": ["test"], "data": ROWS}),
        json.dumps({"version": "1", "edits": {row["id"]: row for row in ROWS}}),
        json.dumps([ROWS[0], {name: name.title() for name in ROWS[0]}, *ROWS[1:]]),
    ],
    ids=lambda text: text[:20],
)
def test_every_shape_of_json_gives_the_same_edits(table, tmp_path, text):
    (tmp_path / "other.json").write_text(text)
    assert load_benchmark(tmp_path / "other.json").digest == table().digest


def test_lists_and_chains_as_pandas_saves_them_in_csv(table, tmp_path):
    rows = [{"id": 1, "image": ["cat.jpg", "more/dog.jpg"], "instruction": "A"}, {"id": 2, "previous": 1}]
    rows[1]["instruction"] = "B"
    pandas.DataFrame(rows).to_csv(tmp_path / "saved.csv")
    assert load_benchmark(tmp_path / "saved.csv").edits == table(rows).edits


@pytest.mark.parametrize("indent", [None, 1])
def test_a_list_as_json_in_a_csv_cell(table, indent):
    cell = json.dumps(["café.jpg", "猫.jpg"], indent=indent)
    assert table(rows_of(cell), "t.csv").input_ids == ["café", "猫"]


@pytest.mark.parametrize("cells", [("old wording", "old wording"), (True, False), (["x"], "y" * 300)])
def test_a_column_called_previous_may_mean_something_else(table, caplog, cells):
    rows = rows_of("cat.jpg", "more/dog.jpg")
    read = table([row | {"previous": cell} for row, cell in zip(rows, cells, strict=True)])
    assert (read.digest, [list(edit.columns) for edit in read.edits]) == (table(rows).digest, [["previous"]] * 2)
    assert "the rows are not chained" in caplog.text


def test_embedded_pictures_are_the_same_as_files(table, tmp_path):
    def embedded(row):
        return {"bytes": (tmp_path / row["image"]).read_bytes(), "path": row["image"]}

    read = table([row | {"image": embedded(row), "mask": picture(5)} for row in ROWS], "t.parquet")
    assert read.digest == table().digest
    assert read.photos["dog"].read_bytes() == picture(1, "JPEG")
    assert (read.images / read.masks["c"]).read_bytes() == picture(5)
    url = "data:image/png;base64," + base64.b64encode(picture(3)).decode()
    (photo,) = table(rows_of(url)).photos.values()
    photo.write_bytes(b"cut")
    assert [path.read_bytes() for path in table(rows_of(url)).photos.values()] == [picture(3)]


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.parquet"])
def test_columns_renames_and_takes_away_a_column_s_own_meaning(table, name):
    rows = [
        {"Key": r["id"], "id": r["image"], "The Prompt": r["instruction"], "edit_type": r["category"]} for r in ROWS
    ]
    columns = "id=key, image=id,instruction=the_prompt,category=edit_type"
    assert table(rows, name, columns=columns).digest == table().digest
    with pytest.raises(InputError, match="--columns image=NAME"):
        table(rows, name)
    with pytest.raises(InputError, match="no column 'kee'; did you mean 'Key'"):
        table(rows, name, columns=columns.replace("key", "kee"))


@pytest.mark.parametrize(
    ("columns", "message"),
    [("prompt=instruction", "OURS=YOURS"), ("instruction", "no second name"), ("id=a,id=b", "gives id twice")],
)
def test_bad_columns(table, columns, message):
    with pytest.raises(InputError, match=message):
        table(columns=columns)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"instruction": " "}, "column 'instruction': the cell is empty"),
        ({"image": None}, "column 'image': the cell is empty"),
        ({"instruction": ["a"]}, "column 'instruction': expected text"),
        ({"instruction": "x" * 10_001}, "over the limit of 10,000 characters"),
        ({"image": "https://example.org/a.jpg"}, "column 'image': an address is not fetched"),
        ({"mask": "data:image/png;base64,abcde"}, "column 'mask': the embedded picture is not valid base64"),
        ({"mask": ["cat.jpg", "dog.jpg"]}, "column 'mask': expected one picture, found 2"),
        ({"image": ["cat.jpg"] * 33}, "over the limit of 32 input pictures"),
        ({"previous": "77"}, "column 'previous': no row has the id '77'; did you mean '7'"),
        ({"previous": "b"}, "column 'previous': the turns go round in a circle: b after b"),
        ({"id": 7}, "line 1 has the id '7' too"),
        ({"output": "7.JPG"}, "column 'output': '7.JPG' names the same output file"),
        ({"output": "../b.png"}, "column 'output': '../b.png' cannot name a file inside"),
        ({"id": "/etc/b"}, "column 'id': '/etc/b' cannot name a file inside"),
        ({"class": "cat", "edit_type": "colour"}, "column 'edit_type': unknown edit type 'colour'; did you mean"),
        ({"class": "cat", "edit_type": "color"}, "column 'to': a row with a class"),
    ],
)
def test_an_error_names_the_row_and_the_column(table, cells, message):
    with pytest.raises(InputError, match=rf"t\.jsonl, line 2, .*{re.escape(message)}"):
        table([ROWS[0], ROWS[1] | cells])


@pytest.mark.parametrize(
    ("name", "place"), [("t.csv", "line 3"), ("t.json", "row 2"), ("by_id.json", "row 'b'"), ("t.parquet", "row 2")]
)
def test_an_error_uses_the_table_s_own_names(table, name, place):
    rows = [{"id": "a", "image": "cat.jpg", "prompt": "x"}, {"id": "b", "image": "cat.jpg", "prompt": ""}]
    with pytest.raises(InputError, match=f"{name}, {place}, column 'prompt'"):
        table(rows, name, columns={"instruction": "prompt"})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"image,instruction\n", "holds no edits"),
        ("t.json", b"[3]", "row 1: expected an object"),
        ("t.json", b'{"train": [{}], "test": [{}]}', "several lists of rows, under train, test"),
        ("t.json", b'{"a": {"1": {"instruction": "x"}}, "b": {"1": {"instruction": "x"}}}', "under one key at most"),
        ("t.csv", b'image,instruction,note\na.jpg,Write "OPEN, NOW" here\n', "line 2: a cell with ',' needs quotes"),
        ("t.parquet", b"PAR1 cut off", "as Parquet or Arrow"),
        ("t.parquet", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("t.arrow", b"", "as Parquet or Arrow"),
        ("t.xlsx", b"PK\3\4\0\0\0\1\0", "saved as CSV first"),
        ("t.zip", b"PK", "unpack it first"),
    ],
)
def test_a_file_that_is_no_table(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_benchmark(tmp_path / name)


def test_default_ids(table):
    images = ("cat.jpg", "a/x.jpg", "b/x.jpg", "a_x.png", "v1.5", "./dog.jpg", "dog.jpg", "y.jpg", "y.png")
    read = table(rows_of(*images))
    ids = [edit.id for edit in read.edits]
    assert ids[:5] == ["cat", "a/x", "b/x", "a_x", "v1.5"]
    assert [name.split("-")[0] for name in ids[5:]] == ["dog", "dog", "y", "y"]
    assert (len(set(ids)), len(read.image_ids), read.categories) == (9, 8, ["all"])
    assert table(rows_of(*images)[::-1]).digest == read.digest


def test_a_photo_is_found_without_its_suffix_and_a_missing_one_is_named(table, tmp_path):
    (tmp_path / "cat.heic").touch()
    assert list(table(rows_of("CAT", "more\\dog.jpg")).photos.values()) == [
        tmp_path / "cat.jpg",
        tmp_path / "more/dog.jpg",
    ]
    with pytest.raises(
        InputError, match=r"lacks 1 of the 2 source photos: more/dog\.jpg.*line 2, column 'image'.*--images"
    ):
        _ = table([ROWS[0] | {"image": "dog.jpg"}, ROWS[2]], images=tmp_path / "more").photos


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.parquet"])
def test_an_edit_owns_its_pictures_and_columns(table, tmp_path, name):
    (tmp_path / "more/cat.png").write_bytes(picture(2))
    more = {"Image 2": "more/dog.jpg", "image3": "", "mask": "more/cat.png", "reference": "lost.png", "Level": 3}
    read = table([ROWS[0] | more], name)
    (edit,) = read.edits
    assert (edit.image_id, edit.more_images, edit.columns) == ("cat", ("dog",), {"Level": "3"})
    assert read.photos == {
        "cat": tmp_path / "cat.jpg",
        "dog": tmp_path / "more/dog.jpg",
        edit.mask: tmp_path / "more/cat.png",
    }
    with pytest.raises(InputError, match=rf"lost\.png.*{name}, \w+ \d, column 'reference'"):
        read.files_of(edit.pictures)
    listed = table([ROWS[0] | {"image": ["cat.jpg", "more/dog.jpg"]}])
    assert read.digest == listed.digest != table(ROWS[:1]).digest == table([ROWS[0] | more | {"Image 2": ""}]).digest


def test_a_list_of_embedded_pictures_and_what_is_no_text(table):
    cells = {"image": [picture(1), picture(2)], "raw": picture(3), "tags": ["a", "é"], "long": "x" * 10_001}
    read = table([ROWS[0] | cells], "t.parquet")
    assert [path.read_bytes() for path in read.photos.values()] == cells["image"]
    assert read.edits[0].columns == {"tags": '["a", "é"]'}


def test_rows_that_differ_in_a_further_picture_get_ids_of_their_own(table):
    assert len(table([{"image": "cat.jpg", "image2": other, "instruction": "Wear it"} for other in "ab"])) == 2


TURNS = [
    {"id": "c", "previous": "b", "instruction": "Third", "category": "hard"},
    {"image": "cat.jpg", "instruction": "First", "category": "easy"},
    {"id": "b", "previous": "cat", "image": "", "instruction": "Second", "category": "easy"},
    {"image": "more/dog.jpg", "instruction": "Alone", "category": "easy"},
]


def test_a_turn_follows_the_one_before_and_keeps_its_photo(table, caplog):
    read = table(TURNS)
    assert [(edit.id, edit.previous, edit.image_id) for edit in read.edits] == [
        ("cat", "", "cat"),
        ("b", "cat", "cat"),
        ("c", "b", "cat"),
        ("dog", "", "dog"),
    ]
    assert table(TURNS[::-1]).digest == read.digest != table([TURNS[0] | {"previous": "cat"}, *TURNS[1:]]).digest
    assert not caplog.text
    assert table([TURNS[0] | {"image": "more/dog.jpg"}, *TURNS[1:]]).digest == read.digest
    assert "line 1, column 'image' is not used" in caplog.text


def test_a_selection_brings_the_earlier_turns(table):
    assert [edit.id for edit in table(TURNS, types="hard").edits] == ["cat", "b", "c"]
    assert [edit.id for edit in table(TURNS, types="hard", limit=2).edits] == ["cat", "b"]


def test_a_chain_has_a_limit(table):
    rows = [ROWS[0] | {"id": 0}, *({"id": n + 1, "previous": n, "instruction": "More"} for n in range(100))]
    assert len(table(rows[:-1])) == 100
    with pytest.raises(InputError, match=r"line 101, .*limit of 100 turns"):
        table(rows)


def test_selecting_categories(table):
    rows = [*ROWS, ROWS[0] | {"id": "d", "category": "sky, sea"}, ROWS[0] | {"id": "e", "category": ""}]
    assert table(rows).categories == ["Text & signs", "colour", "sky, sea", "uncategorised"]
    assert [edit.id for edit in table(rows, types=["sky, sea", "text_signs"]).edits] == ["7", "d"]
    assert [edit.id for edit in table(rows, limit=3).edits] == ["7", "b", "d"]


def test_a_slip_in_a_category_is_pointed_out(table, caplog):
    table([ROWS[0] | {"category": "C"}, ROWS[1] | {"category": "C++"}])
    assert not caplog.text
    table([ROWS[1], ROWS[2] | {"category": "Colour."}])
    assert "the category 'colour' is kept apart" in caplog.text


def test_inspect_warns_of_an_edit_that_asks_for_nothing(table):
    meanings = [
        {"class": "cat", "edit_type": "color", "from": "Blue", "to": "blue"},
        {"class": "cat", "edit_type": "object_replacement", "to": "cat"},
        {"source_caption": "a cat", "target_caption": "A cat."},
        {"class": "cat", "edit_type": "color", "from": "grey", "to": "blue"},
        {"class": "cat", "edit_type": "object_removal", "from": "cat", "to": "cat"},
    ]
    found = inspect(table([ROWS[0] | {"id": n} | meaning for n, meaning in enumerate(meanings)]))
    assert [warning[0] for warning in found["warnings"]] == ["0", "1", "2"]


def test_inspect_names_a_reference_that_is_not_there(table):
    found = inspect(table([ROWS[0] | {"reference": "cat.jpg", "mask": "cat.jpg"}, ROWS[1] | {"reference": "blue.jpg"}]))
    assert found["warnings"] == ["1 of the 2 references cannot be found, such as blue.jpg"]


def test_inspect_names_the_row_of_a_damaged_picture_and_of_a_mask_of_another_shape(table):
    def blank(size):
        Image.new("L", size).save(buffer := io.BytesIO(), "PNG")
        return buffer.getvalue()

    pictures = [(blank((40, 20)), blank((80, 40))), (picture(1)[:60], None), (blank((40, 20)), blank((20, 40)))]
    rows = [row | {"image": image, "mask": mask} for row, (image, mask) in zip(ROWS, pictures, strict=True)]
    damaged, stretched = (found := inspect(table(rows, "t.parquet")))["warnings"]
    assert re.search(r"t\.parquet, row 2, column 'image': the picture cannot be read", damaged)
    assert stretched.endswith("row 3, column 'mask': the mask is 20×40, and is stretched to its photo's 40×20")
    assert len(found["unreadable_photos"]) == 1


def test_inspect_shows_the_path_that_it_sought_and_each_reading(tmp_path):
    text = "image,instruction\nC:\\фото\\cat.jpg,Remove the cat\n"
    (tmp_path / "t.csv").write_text(text, encoding="cp1251")
    said = editval("inspect", "--edits", tmp_path / "t.csv", "--encoding", "cp1251").stdout
    assert "missing: C:/фото/cat.jpg. A path on a Windows drive" in said
    read = load_benchmark(tmp_path / "t.csv", encoding="cp1251")
    assert "readings" not in inspect(read)
    (reading,) = inspect(read, readings=True)["readings"].values()
    assert (reading["refusal"], [request["subject"] for request in reading["requests"]]) == (None, ["cat"])


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_the_exported_prompts_are_a_table_of_the_same_edits(table, tmp_path, name):
    read = table([row | {"instruction": "=" + row["instruction"], "mask": "cat.jpg"} for row in ROWS])
    for _ in range(2):
        write_prompts(prompt_rows(read), tmp_path / name)
    again = load_benchmark(tmp_path / name, columns="image=source_path,output=output_path,mask=mask_path")
    assert (again.digest, again.photos, again.masks["b"]) == (read.digest, read.photos, str(tmp_path / "cat.jpg"))
    with pytest.raises(InputError, match="the list of edits itself"):
        check_prompts_file(tmp_path / name, tmp_path / name)


def test_the_export_has_further_pictures_and_turns(table, tmp_path):
    read = table([TURNS[1] | {"image2": "more/dog.jpg"}, TURNS[2]])
    write_prompts(prompt_rows(read), tmp_path / "out.csv")
    assert load_benchmark(tmp_path / "out.csv", columns="image=source_path,image2=image2_path").digest == read.digest


@pytest.mark.parametrize("name", ["mine.csv", "mine.jsonl"])
def test_the_export_replaces_no_file_of_the_user_s(table, tmp_path, name):
    exported = prompt_rows(table())
    for rows in (ROWS, [row | {"my notes": "hard"} for row in exported]):
        before = write(tmp_path / name, rows).read_bytes()
        with pytest.raises(InputError, match="left alone"):
            write_prompts(exported, tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize("name", ["modern/edits.jsonl", "rated/instructions.jsonl"])
def test_every_labelled_output_of_the_calibration_tables_is_found(shared, name):

    folder = (shared / "calibration" / name).parent
    read = load_benchmark(shared / "calibration" / name, folder / "images")
    assert len(read.photos) == len(read.image_ids)
    for method in scan_methods(sorted((folder / "methods").iterdir()), read):
        assert {output.path for output in method.outputs} - {None} == set(method.folder.rglob("*.jpg"))
        assert ({output.variant for output in method.outputs}, method.warnings) == ({""}, [])
