"""The one reader of delimited text, as people and programs really save it."""

from __future__ import annotations

import codecs
import csv
import io
import os
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import polars as pl

from minpen._layout import MISSING, REMARK, Layout, find_layout, split_rows

Source = str | os.PathLike[str]
_TOTALS = ("total", "totals", "grand total", "sum")
_BLANK_LINE = re.compile(rb"\n *\n")
LINE = "\nline"  # The column of line numbers, under a name that no header can hold.


def source_name(source: Source) -> str:
    return "standard input" if source == "-" else os.fspath(source)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Puts `name` before the message of a ValueError."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


def read_table(source: Source) -> pl.DataFrame:
    """The table in a file, plain or gzip, or on standard input for "-".

    Columns that hold only numbers and missing values are Float64 and the others String, with null for
    missing. Columns without a heading are named "1", "2" and so on. Errors name the file.
    """
    with naming(source_name(source)):
        table = without_total(TextTable(as_text(read_bytes(source))).read()).drop(LINE)
    table = table.with_columns(pl.all().str.strip_chars())
    for column in table.get_columns():
        with suppress(ValueError):
            table = table.with_columns(to_numbers(column))
    return table


def without_total(table: pl.DataFrame) -> pl.DataFrame:
    """What `TextTable.read` gave, less a spreadsheet's last row of totals."""
    ends_in_total = table.height > 1 and str(table[-1, 1]).strip(": ").lower() in _TOTALS
    return table.head(-1) if ends_in_total else table


def to_numbers(column: pl.Series, lines: pl.Series | None = None) -> pl.Series:
    """The column as Float64, with null for missing, or a ValueError that names the first other cell.

    Call it under `naming(source_name(source))` to name the file too.
    """
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).fill_nan(None)
    cells = column.cast(pl.String)
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() > cells.null_count():
        plain = cells.str.strip_chars().str.replace("−", "-", literal=True)
        if _has_decimal_commas(plain):
            plain = plain.str.replace(",", ".", literal=True)
        numbers = plain.cast(pl.Float64, strict=False)
        wrong = (numbers.is_null() & ~plain.str.to_lowercase().is_in(MISSING)).arg_true()
        if len(wrong):
            cell = cells[wrong[0]]
            hint = (
                "; use a decimal point and no thousands separator"
                if re.fullmatch(r"[-+]?\d[\d.,\s]+", cell)
                else ""
            )
            place = locate(wrong[0], lines)
            raise ValueError(f"{place}, column {column.name!r}: {cell[:40]!r} is not a number{hint}")
    return numbers.fill_nan(None)


def locate(row: int, lines: pl.Series | None) -> str:
    return f"data row {row + 1}" if lines is None else f"line {lines[int(row)]}"


def _has_decimal_commas(cells: pl.Series) -> bool:
    """Whether commas cannot be separating thousands."""
    with_comma = cells.filter(cells.str.contains(",", literal=True))
    could_be_thousands = with_comma.str.contains(r"^[-+]?[1-9]\d{0,2}(,\d{3})+$").all()
    return not could_be_thousands and not cells.str.contains(r"\.\d").any()


def read_bytes(source: Source) -> bytes:
    data = sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
    if not data.startswith(b"\x1f\x8b"):
        return data
    from isal import igzip, isal_zlib

    # Cut between two blocks, bgzip is still valid gzip. Only its empty last block tells.
    if data[3:4] == b"\4" and data[12:14] == b"BC" and not data.endswith(b"\3" + bytes(9)):
        raise ValueError("the bgzip file is truncated: it lacks its end-of-file block")
    try:
        return igzip.decompress(data)
    except (EOFError, OSError, isal_zlib.error) as error:
        raise ValueError(f"the gzip file is truncated or damaged ({error})") from None


def as_text(data: bytes) -> bytes:
    """Without a byte-order mark, and with Unix line ends."""
    text = data.removeprefix(codecs.BOM_UTF8)
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.start + 10]
        raise ValueError(f"this is not UTF-8 text, near {near!r}") from None
    except csv.Error as error:
        raise ValueError(f"this is not a table, or a quote is never closed ({error})") from None


class TextTable:
    """Delimited text whose layout is known, so that the caller can say which columns are numbers."""

    def __init__(self, text: bytes, layout: Layout | None = None) -> None:
        self._text = text
        with _explaining():
            self.layout = layout or find_layout(text)

    def read(self, numbers: Collection[str] = ()) -> pl.DataFrame:
        """Every column, and LINE. Naming the columns that `to_numbers` will be asked for saves time."""
        table = self._read_regular(numbers)
        if table is None:
            with _explaining():
                table = self._read_irregular()
        return table

    def _read_regular(self, numbers: Collection[str]) -> pl.DataFrame | None:
        """At the speed of polars, if every line below the header is a full row."""
        layout, text = self.layout, self._text
        if text.endswith(b"\n\n"):
            text = text.rstrip(b"\n")
        try:
            table = pl.read_csv(
                text,
                has_header=False,
                separator=layout.separator,
                skip_lines=len(layout.preamble),
                schema={name: pl.Float64 if name in numbers else pl.String for name in layout.names},
                null_values="NA",
            )
        except pl.exceptions.PolarsError:
            return None
        first, last = table.to_series(0), table.to_series(-1)
        if first.dtype == pl.String and (first.str.starts_with("#") | first.str.starts_with(" ")).any():
            return None
        if last.null_count():  # Either missing values or short rows.
            start = sum(len(line.encode()) + 1 for line in layout.preamble)
            separators = text.count(layout.separator.encode(), start)
            if separators != table.height * (table.width - 1) or _BLANK_LINE.search(text, start):
                return None
        table = table.with_row_index(LINE, offset=len(layout.preamble) + 1)
        if len(layout.names) > 1 and first.null_count():
            table = table.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()))
        return table

    def _read_irregular(self) -> pl.DataFrame:
        schema = {LINE: pl.UInt32, **dict.fromkeys(self.layout.names, pl.String)}
        rows, batches = self._rows(), [pl.DataFrame(schema=schema)]
        while batch := list(islice(rows, 50_000)):
            batches.append(pl.DataFrame(batch, schema=schema, orient="row"))
        return pl.concat(batches).with_columns(pl.col(pl.String).str.strip_chars().replace(["", "NA"], None))

    def _rows(self) -> Iterator[tuple[object, ...]]:
        width, number = len(self.layout.names), 0

        def lines() -> Iterator[str]:
            nonlocal number
            for number, line in enumerate(map(bytes.decode, io.BytesIO(self._text)), 1):
                if number > len(self.layout.preamble) and line.strip("\t;,| \n") and not REMARK.match(line):
                    yield line

        for row in split_rows(lines(), self.layout.separator):
            if len(row) != width:
                spaced = " ".join(row).split()
                if len(row) > width and not "".join(row[width:]).strip():
                    row = row[:width]
                elif len(row) < width == len(spaced):  # UCSC's formats may mix tabs and spaces.
                    row = spaced
                else:
                    start = self.layout.separator.join(row)[:40]
                    raise ValueError(f"line {number} has {len(row)} fields, not {width}: {start!r}")
            yield number, *row
