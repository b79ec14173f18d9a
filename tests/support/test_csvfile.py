import csv
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from editval.support.csvfile import read_table, safe_cell
from editval.support.errors import InputError

CLEAN = 'method,to,note\nsd,café,"a, b"\nlab,007,\n'
ROWS = [{"method": "sd", "to": "café", "note": "a, b"}, {"method": "lab", "to": "007", "note": ""}]


def read(tmp_path, content, name="table.csv", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(tmp_path / name, ["method", "to"], ["note"], **options)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        "sep=;\nmethod;to;note\nsd;café;a, b\nlab;007;\n",
        "method\tto\tnote\nsd\tcafé\ta, b\nlab\t007\n",
        "Labels, spring\n,,\n\n" + CLEAN + ",,\n\n",
        ' Method , TO ,Note,,\nsd, café , "a, b",,\nlab,="007"\n',
        'method,to,note\nsd,café,"a, b"\n\ufeffmethod,to,note\nlab,007,\n',
        '"method,to,note"\n"sd,café,""a, b"""\n"lab,007,"\n',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert read(tmp_path, content) == ROWS


def test_rows_know_the_line_they_start_on(tmp_path):
    rows = read(tmp_path, 'Title\nmethod,to\n\na,"two\nlines"\nb,c\n')
    assert [(row.line, row["to"]) for row in rows] == [(4, "two\nlines"), (6, "c")]


def test_aliases_and_other_columns(tmp_path):
    assert read(tmp_path, "Model,to,My Own\na,b,c\n", aliases={"model": "method"}) == [
        {"method": "a", "to": "b", "My Own": "c"}
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("method;target\na;b\n", "no column called to; .*'method', 'target'"),
        ("method,to\na,b,c\n", "line 2: 3 cells under 2 columns"),
        ('method,to\na,"b\nc,d\n', "line 2: a quote is never closed"),
        ("method,to,To\na,b,c\n", "line 2: two columns are called 'to'"),
        ("method,to\na," + "x" * 200_000, "line 2: field larger"),
        ("method,to" + ",x" * 20_000, "limit of 16384 columns"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_workbook_is_told_apart(tmp_path):
    with pytest.raises(InputError, match="saved as CSV"):
        read(tmp_path, b"PK\x03\x04\x14\0\0\0", "table.xlsx")


def test_bad_rows_can_be_collected(tmp_path):
    bad = []
    assert len(read(tmp_path, "method,to\na,b,c\nd,e\n", on_bad_row=lambda line, _: bad.append(line))) == 1
    assert bad == [2]


@given(st.text("=+-@'a1,;\" é", min_size=1).map(str.strip).filter(bool))
def test_a_safe_cell_is_no_formula_and_reads_back(tmp_path_factory, text):
    assert safe_cell(text)[0] not in "=+-@"
    path = tmp_path_factory.getbasetemp() / "safe.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["method", "to"], ["m", safe_cell(text)]])
    assert read_table(path, ["method", "to"])[0]["to"] == text


def test_it_imports_nothing_heavy():
    code = "import sys, editval.support.csvfile; sys.exit(bool({'numpy', 'pydantic'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
