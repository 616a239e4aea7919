import gzip
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minpen._tables import LINE, TextTable, read_cells, to_numbers

CLEAN = "name,x,y\na,1,0.5\nb,2,\nc,3,-150\n"
COLUMNS = {"name": ["a", "b", "c"], "x": [1, 2, 3], "y": [0.5, None, -150]}


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "table [1].csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = read_cells(path).drop(LINE)
        for name in table.columns:
            table = table.with_columns(table[name].str.strip_chars())
            with suppress(ValueError):
                table = table.with_columns(to_numbers(table[name]).fill_nan(None))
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
        CLEAN.replace("\nb", "\n  \n# a, note, here\nb") + ",,\n,,\n",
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
        (CLEAN + "d,4\n", "line 5 has 2 fields, not 3"),
        (CLEAN + "d,4,5,6\n", "line 5 has 4 fields, not 3"),
        ("1,2\n1,2,3\n1,2,3\n", "line 1 has 2 fields"),
        ("name,t\nAnn,high\nBob,5\nCyd,6\n", "line 2 could be a second header or a row of data"),
        ("t\nhigh\n5\n6\n", "line 2 could be a second header"),
        pytest.param("1," * 20_001, "20,002 columns; the limit", id="wide"),
        (CLEAN + 'd,4,"', "quote is never closed, after line 4"),
        ('x,name\n1,a\n2,"b\n3,c\n4,d\n', "quote is never closed, after line 2"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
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


def test_a_cell_that_is_no_number_is_located(read):
    with pytest.raises(ValueError, match="data row 2, column 'y': 'high' is not a number"):
        to_numbers(read("x,y\n1,2\n3,high\n4,5\n")["y"])
    table = TextTable(b"# note\nx;y\n1;2\n\n3;1,234\n").read(["y"])
    with pytest.raises(ValueError, match="line 5, column 'y': '1,234' is not a number; use a decimal point"):
        to_numbers(table["y"], table[LINE])


@given(st.text('12.,;\t "#a\n-', max_size=40))
def test_any_text_gives_a_table_or_a_value_error(text):
    try:
        table = TextTable(text.encode())
        rows = table.read()
    except ValueError:
        return
    assert rows.columns == [LINE, *table.layout.names]
