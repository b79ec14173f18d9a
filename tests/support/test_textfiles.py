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
def test_a_file_reads_as_it_was_typed(tmp_path, caplog, encoding, text):
    (tmp_path / "edits.csv").write_bytes((table := f"image,instruction\r\na.jpg,{text}\r\n").encode(encoding))
    assert read_text(tmp_path / "edits.csv", 1) == table
    assert ("was read as" in caplog.text) == (not encoding.startswith("utf"))


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Сделай кота синим"),
        ("cp1250", "Zmień żółć"),
        ("shift_jis", "猫を青くして"),
        ("euc_kr", "고양이를 파랗게"),
    ],
)
@pytest.mark.parametrize("end", ["", "\n"])
def test_another_encoding_is_never_taken_in_silence_and_can_be_named(tmp_path, caplog, encoding, text, end):
    (path := tmp_path / "edits.csv").write_bytes((table := f"image,instruction\na.jpg,{text}{end}").encode(encoding))
    assert (read_text(path, 1, encoding), caplog.text) == (table, "")
    try:
        read_text(path, 1)
        said = caplog.text
    except InputError as error:
        said = str(error)
    assert "--encoding" in said
    for name, message in {"klingon": "unknown encoding", "base64": "unknown encoding", "ascii": "in ascii"}.items():
        with pytest.raises(InputError, match=message):
            read_text(path, 1, name)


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
