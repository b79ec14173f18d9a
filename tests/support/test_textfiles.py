import pytest
from hypothesis import given
from hypothesis import strategies as st

from editval.support.errors import InputError
from editval.support.textfiles import json_lines, read_text

WESTERN = ["Add a café sign", "add crème brûlée", "Größe ändern", "Make the dog’s hat “red” – now", "it’s", "São João"]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(("cp1252", text) for text in WESTERN),
        *(("gbk", text) for text in ("把猫变成蓝色", "删除狗", "给女孩加一顶帽子")),
        *((name, "café 猫") for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
    ],
)
def test_a_file_reads_as_it_was_typed(tmp_path, encoding, text):
    (tmp_path / "edits.csv").write_bytes((table := f"image,instruction\r\na.jpg,{text}\r\n").encode(encoding))
    assert read_text(tmp_path / "edits.csv", 1) == table


@given(st.text(st.characters(categories=("L", "N", "P", "S")), max_size=12))
def test_utf_8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes((table := f"image,instruction\na.jpg,{text}\n").encode())
    assert read_text(path, 1) == table


def test_a_binary_file_and_a_bad_line_are_named(tmp_path):
    (tmp_path / "a.csv").write_bytes(bytes(range(256)) * 9 + b"\0")
    with pytest.raises(InputError, match="not a text file"):
        read_text(tmp_path / "a.csv", 1)
    with pytest.raises(InputError, match="line 3, column 7"):
        list(json_lines('{"a": 1}\n\n{"a": }\n', "a.jsonl"))
