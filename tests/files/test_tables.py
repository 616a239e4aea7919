import gzip
from contextlib import suppress

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minpen._errors import naming
from minpen._files.delimited import LINE
from minpen._files.source import File, open_source

CLEAN = "name,x,y\na,1,0.5\nb,2,\nc,3,-150\n"
COLUMNS = {"name": ["a", "b", "c"], "x": [1, 2, 3], "y": [0.5, None, -150]}


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "table [1].csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with naming(path.name), open_source(path, None) as file:
            cells = file.read(file.layout.names)
        table = cells.rows.drop(LINE).select(pl.all().str.strip_chars())
        for name in table.columns:
            with suppress(ValueError):
                table = table.with_columns(cells.number_column(name).fill_nan(None))
        return table

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        gzip.compress(CLEAN.encode()),
        gzip.compress(CLEAN[:12].encode()) + gzip.compress(CLEAN[12:].encode()),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\nb", "\n  \nb") + ",,\n,,\n",
        CLEAN + ",,\n",
        CLEAN.replace("y\n", "y\n,-,-\n"),
        CLEAN.replace("y\n", "y\n,cm,[m/s]\n"),
        "sep=,\n" + CLEAN,
        "```\n" + CLEAN + "```\n",
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace("0.5", "0,5"),
        CLEAN.replace(",\n", ",n/a\n").replace(",", "   "),
        CLEAN.replace(",\n", ",NaN\n").replace("-150", "−1.5e+02"),
        "Results of 2024\n\n" + CLEAN,
        'A "title,,\nRows,3\n' + CLEAN,
        "# made by a tool\n#" + CLEAN,
        '"name","x","y"\n"a","1","0.5"\n"b","2",""\n"c","3","-150"\n',
    ],
)
def test_usual_ways_of_saving_give_one_table(read, content):
    assert read(content).to_dict(as_series=False) == COLUMNS


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("7\n", {"1": [7]}),
        ("NA\n1\n\n#N/A\n2\n", {"1": [None, 1, None, 2]}),
        ('My series\nheight in m\n1\n""\n2\n', {"height in m": [1, None, 2]}),
        ("X\t5\n1\t6\n1\t7\n", {"1": ["X", "1", "1"], "2": [5, 6, 7]}),
        ("chrom,pos,101\nchr1,5,2\n", {"chrom": ["chr1"], "pos": [5], "101": [2]}),
        ('"x" "y"\n"1" 5 6\n"2" 7 8\n', {"1": [1, 2], "x": [5, 7], "y": [6, 8]}),
        (",0\n0,5\n1,7\n", {"1": [0, 1], "0": [5, 7]}),
        ("day,t\nd1,\nd2,5\n", {"day": ["d1", "d2"], "t": [None, 5]}),
        ("t\nabout 4\n5\n6\n", {"t": ["about 4", "5", "6"]}),
        ('a,b,c\n1,"x\ny",2\n3,z,4\n5,z,6\n', {"a": [1, 3, 5], "b": ["x\ny", "z", "z"], "c": [2, 4, 6]}),
        ("about 3\n5\n6\n", {"1": ["about 3", "5", "6"]}),
        ("#DIV/0!\n5\n6\n", {"1": ["#DIV/0!", "5", "6"]}),
        ("a,about 3\nb,5\nc,6\n", {"1": ["a", "b", "c"], "2": ["about 3", "5", "6"]}),
        ("s1,high\ns2,5\ns3,6\n", {"1": ["s1", "s2", "s3"], "2": ["high", "5", "6"]}),
        ("day,t\nd1,high\nd2,5\nd3,6\n", {"day": ["d1", "d2", "d3"], "t": ["high", "5", "6"]}),
        ('My series\n""\nt\n5\n6\n', {"t": [5, 6]}),
        ('t\n""\n""\n5\n6\n7\n', {"t": [None, None, 5, 6, 7]}),
        ("day,t\nd1,-\nd2,5\nd3,6\n", {"day": ["d1", "d2", "d3"], "t": [None, 5, 6]}),
        ("t\n(cm)\n5\n6\n", {"t": [5, 6]}),
        ("x,x\n1,2\n", {"x": [1], "x (2)": [2]}),
    ],
)
def test_headers(read, content, expected):
    assert read(content).to_dict(as_series=False) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("x,y\n", "no rows"),
        (CLEAN + "d,4\n", "line 5: .* has 2 fields, not 3"),
        (CLEAN + "d,4,5,6\n", "line 5: .* has 4 fields, not 3"),
        ("1,2\n1,2,3\n1,2,3\n", "line 1: .* has 2 fields"),
        ("name,t\nAnn,high\nBob,5\nCyd,6\n", "line 2 could be a second header or a row of data"),
        ("t\nhigh\n5\n6\n", "line 2 could be a second header"),
        pytest.param("1," * 20_001, "20,002 columns; the limit", id="wide"),
        (CLEAN + 'd,4,"', "line 5: .* quote that is never closed"),
        ('x,name\n1,a\n2,"b\n3,c\n4,d\n', "line 3: .* quote that is never closed"),
        (b"PK\3\4\0\0", "not text"),
        (CLEAN + "# the end\n", "line 5: .* a comment may only stand above the header"),
        (gzip.compress(CLEAN.encode())[:-6], "truncated"),
    ],
)
def test_errors_name_the_file_and_the_cause(read, content, message):
    with pytest.raises(ValueError, match=rf"table \[1\].csv: .*{message}"):
        read(content)


def test_a_row_of_totals_is_left_out_with_a_warning(read):
    with pytest.warns(UserWarning, match="csv: line 5 is left out"):
        assert read(CLEAN + "Total,6,-149.5\n").to_dict(as_series=False) == COLUMNS
    assert read("kind,x\nsum,1\nmean,2\nsum,3\n").height == 3


def column(text, decimal=None):
    file = File("", iter([text.encode()]), decimal)
    return file.read(["y"], ["y"]).numbers("y").tolist()


def test_a_cell_that_is_no_number_is_located():
    with pytest.raises(ValueError, match="line 5, column 'y': 'high' is not a number"):
        column("# note\nx;y\n1;2\n\n3;high\n4;5\n")


@pytest.mark.parametrize(
    ("separator", "cells", "decimal", "expected"),
    [
        (";", "612 1.627", None, "line 3, column 'y': '1.627' could be in thousands .* decimal='.'"),
        ("\t", "612 1.627", None, "could be in thousands"),
        (";", "2.500 1.627", None, "could be in thousands"),
        ("\t", "2 1,234", None, "could be in thousands"),
        (";", "612 1.627", ",", [612, 1627]),
        (";", "612 1.627", ".", [612, 1.627]),
        (";", "612 1,627", ",", [612, 1.627]),
        (";", "612 1,627", ".", [612, 1627]),
        ("\t", "2.500 1.627 0", None, [2.5, 1.627, 0]),
        (";", "612 1.627 0.125", None, [612, 1.627, 0.125]),
        (";", "612 1.627 1.627,5", None, [612, 1627, 1627.5]),
        (";", "612 1.627 2.000.000", None, [612, 1627, 2e6]),
        (";", "1,627 1,627.5 1e3", None, [1627, 1627.5, 1000]),
        (";", "1\u202f627,5 1'627 1,5E+02", None, [1627.5, 1627, 150]),
        (";", "0.5 0,5", None, "line 3, column 'y': '0,5' has another mark"),
        ("\t", "2.013 2,5 2.101", None, "line 3, column 'y': '2,5' has another mark"),
        (";", "924 900.5 931 1.606 1.598", None, "could be in thousands"),
        (",", "2.013 2 1.987", None, [2.013, 2, 1.987]),
        (";", "0.5 1.5", ",", "line 2, column 'y': '0.5' is not a number"),
        ("\t", "612 " * 200 + "1.627", None, "line 202, .* could be in thousands"),
    ],
)
def test_a_decimal_mark_is_proved_or_asked_for(separator, cells, decimal, expected):
    text = f"x{separator}y\n" + "".join(f"a{separator}{cell}\n" for cell in cells.split(" "))
    if isinstance(expected, str):
        with pytest.raises(ValueError, match=expected):
            column(text, decimal)
    else:
        assert column(text, decimal) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("rows", [3, 3000])
def test_what_excel_saves_opens(read, encoding, rows, monkeypatch):
    monkeypatch.setattr("minpen._files.blocks.BLOCK", 2048)
    table = read(("Tag\tGröße in €\r\n" + "Mär\t0,5\r\n" * rows).encode(encoding))
    assert table.to_dict(as_series=False) == {"Tag": ["Mär"] * rows, "Größe in €": [0.5] * rows}


@pytest.mark.parametrize("empty", ["", "\n"])
@pytest.mark.parametrize("first", ["click", "#3", "browser open", "browser hide", "track name=a"])
def test_rows_that_look_like_remarks_are_rows(read, empty, first):
    labels = [first, "browser open", "track 2", "#3", '5" disk', "click"]
    table = read("event,y\n" + "".join(f"{label},{i}\n{empty}" for i, label in enumerate(labels)))
    assert table.to_dict(as_series=False) == {"event": labels, "y": list(range(6))}


@given(st.text('12.,;\t "#a\n-', max_size=40))
def test_any_text_gives_a_table_or_a_value_error(text):
    try:
        file = File("", iter([text.encode()]), None)
        rows = file.read(file.layout.names).rows
    except ValueError:
        return
    assert rows.columns == [LINE, *file.layout.names]
