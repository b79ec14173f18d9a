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
        'method,to,note\nsd,café,"a, b" \nNote,TO,Method\n,007,lab\n',
        "| method | to | note |\n|:--|---:|:-:|\n| sd | café | a, b |\n| lab | 007 | |\n",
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
        ('"method";"target"\n"a";"b"\n', "no column called to; .*'method', 'target'"),
        ("method,to,,\na,b, and c,,\n", "line 2: 5 cells under 4 columns"),
        ('method,to\na,"b, c\nd,e\nf,"g"\n', "line 2: a quote is never closed"),
        ('method\tto\na\t"b\nc\ta 5" nail\n', "line 2: a quote is never closed"),
        ('method,to\na,"Write "OPEN" on it"\n', 'line 2: .*doubled, as in "Write ""OPEN"" on it"'),
        ('method,to\na,"Write \\"OPEN\\" on it"\n', "line 2: .*doubled"),
        ("method,to\na,b\nmethod,to,other\nc,d,e\n", "line 3: a second header has other columns"),
        ("method,to" + ",x" * 20_000, "limit of 16384 columns"),
    ],
    ids=lambda text: text[:30],
)
def test_what_cannot_be_read_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("cell", ['"OPEN" should be on the sign', 'Write "OPEN"', 'Add a 5" nail', "“OPEN” on it"])
@pytest.mark.parametrize("separator", [",", "\t"])
def test_the_quotes_of_an_unquoted_cell_stay(tmp_path, cell, separator):
    assert read(tmp_path, f"method,to\na,{cell}\n".replace(",", separator)) == [{"method": "a", "to": cell}]


def test_a_cell_that_may_have_swallowed_rows_is_named(tmp_path, caplog):
    read(tmp_path, 'method,to\na,"two\nlines"\n')
    assert not caplog.text
    read(tmp_path, 'method,to\na,"b\nc,d\ne,a nail of 5"\n')
    assert "line 2: a quoted cell runs on to line 4" in caplog.text


CELLS = st.text('ab,;\t|" \n\r').map(lambda text: f"x{text}".strip()) | st.just('"a" b "c"')


@given(st.lists(st.tuples(CELLS, CELLS)), st.sampled_from(",;\t"), st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
def test_what_the_csv_module_writes_reads_back(tmp_path_factory, rows, delimiter, quoting):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([("method", "to"), *rows])
    assert [tuple(row.values()) for row in read_table(path, ["method", "to"])] == rows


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


def test_text_under_no_heading_is_not_dropped_in_silence(tmp_path, caplog):
    assert read(tmp_path, "method,to,\nsd,red,\nlab,red, then blue\n")[1] == {"method": "lab", "to": "red"}
    assert "line 3: text in a column with no heading" in caplog.text
