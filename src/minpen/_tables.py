"""The one reader of delimited text, as people and programs really save it."""

from __future__ import annotations

import codecs
import csv
import io
import os
import re
import signal
import sys
import warnings
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import islice
from typing import IO

import numpy as np
import polars as pl

from minpen._arrays import Floats
from minpen._layout import MISSING, REMARK, Layout, find_layout, split_rows

signal.siginterrupt(signal.SIGINT, True)  # Importing polars makes every wait for input ignore Ctrl-C.

Source = str | os.PathLike[str]
_TOTALS = ("total", "totals", "grand total", "sum")
_BLANK_LINE = re.compile(rb"\n *\n")
_REMARK_LINE = re.compile(rb"\n[#@]")
BLOCK = 1 << 22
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


def read_cells(source: Source) -> pl.DataFrame:
    """The table in a file, plain or gzip, or on standard input for "-", as text with LINE.

    Columns without a heading are named "1", "2" and so on. Errors name the file.
    """
    with naming(source_name(source)):
        return without_total(TextTable(as_text(b"".join(read_blocks(source)))).read(), source_name(source))


def without_total(table: pl.DataFrame, name: str) -> pl.DataFrame:
    """What `TextTable.read` gave, less a spreadsheet's last row of totals."""
    for column, cell in zip(table.columns, table.row(-1) if table.height else (), strict=False):
        if (
            isinstance(cell, str)
            and cell.strip(": ").lower() in _TOTALS
            and (table[column] == cell).sum() == 1
        ):
            warnings.warn(f"{name}: line {table[LINE][-1]} is left out, as a row of totals", stacklevel=1)
            return table.head(-1)
    return table


def find_column(wanted: str, names: Sequence[str]) -> str:
    """The column that the user means: by its heading, in any letter case, or by its number from 1."""
    if matches := match_heading(wanted, names):
        return matches
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise ValueError(f"there is no column {wanted!r}; the columns are {listed(names)}")


def match_heading(wanted: str, names: Sequence[str]) -> str | None:
    if wanted in names:
        return wanted
    key = heading_key(wanted)
    matches = [name for name in names if key and heading_key(name) == key]
    if len(matches) > 1:
        raise ValueError(f"columns {matches[0]!r} and {matches[1]!r} could both be {wanted!r}")
    return matches[0] if matches else None


def heading_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:30]) for name in names[:12]) + (", ..." if len(names) > 12 else "")


def to_numbers(column: pl.Series, lines: pl.Series | None = None) -> pl.Series:
    """The column as Float64, with null or NaN for missing, or a ValueError that names the first other cell.

    Call it under `naming(source_name(source))` to name the file too.
    """
    if column.dtype.is_numeric():
        return column.cast(pl.Float64)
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
    return numbers


def finite_numbers(table: pl.DataFrame, name: str) -> Floats:
    """A column of `read_cells`, with NaN for missing."""
    values = to_numbers(table[name], table[LINE]).to_numpy()
    if (infinite := np.isinf(values)).any():
        place = locate(int(infinite.argmax()), table[LINE])
        raise ValueError(f"{place}, column {name!r}: the value is infinite; leave it empty to skip it")
    if np.isnan(values).all():
        raise ValueError(f"column {name!r} holds no numbers")
    return values


def locate(row: int, lines: pl.Series | None) -> str:
    return f"data row {row + 1}" if lines is None else f"line {lines[int(row)]}"


def _has_decimal_commas(cells: pl.Series) -> bool:
    """Whether commas cannot be separating thousands."""
    with_comma = cells.filter(cells.str.contains(",", literal=True))
    could_be_thousands = with_comma.str.contains(r"^[-+]?[1-9]\d{0,2}(,\d{3})+$").all()
    return not could_be_thousands and not cells.str.contains(r"\.\d").any()


def read_blocks(source: Source) -> Generator[bytes, None, None]:
    """The content in blocks of whole rows, at least one. Their memory is reused, which is faster than new."""
    with nullcontext(sys.stdin.buffer) if source == "-" else open(source, "rb") as file:
        block = file.read(BLOCK)
        if not block.startswith(b"\x1f\x8b"):
            yield from _whole_rows(block, file)
        elif file.seekable():
            file.seek(-len(block), os.SEEK_CUR)
            yield from _decompressed(block[:14], file)
        else:
            yield from _decompressed(block[:14], io.BytesIO(block + file.read()))


def _decompressed(head: bytes, packed: IO[bytes]) -> Iterator[bytes]:
    from isal import igzip, isal_zlib

    # Cut between two blocks, bgzip is still valid gzip. Only its empty last block tells.
    if head[3:4] == b"\4" and head[12:14] == b"BC":
        start = packed.tell()
        packed.seek(-10, os.SEEK_END)
        if packed.read() != b"\3" + bytes(9):
            raise ValueError("the bgzip file is truncated: it lacks its end-of-file block")
        packed.seek(start)
    try:
        with igzip.open(packed) as file:
            yield from _whole_rows(file.read(BLOCK), file)
    except (EOFError, OSError, isal_zlib.error) as error:
        raise ValueError(f"the gzip file is truncated or damaged ({error})") from None


def _whole_rows(block: bytes, file: IO[bytes]) -> Iterator[bytes]:
    while True:
        block += file.readline()
        # Neither a quoted field nor a long preamble is cut.
        is_open = (b'"' in block and block.count(b'"') % 2) or _REMARK_LINE.search(block[-BLOCK // 4 :])
        if is_open and (more := file.read(len(block))):
            block += more
            continue
        yield block
        if not (block := file.read(BLOCK)):
            return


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

    def __init__(self, text: bytes, before: TextTable | None = None) -> None:
        """`before` is the block that this one continues, once it has been read."""
        self._text, self._n_lines = text, 0
        with _explaining():
            self.layout: Layout = replace(before.layout, preamble=[]) if before else find_layout(text)
        self._offset: int = before._offset + before._n_lines if before else 0

    def read(self, numbers: Collection[str] = (), positions: Collection[str] = ()) -> pl.DataFrame:
        """Every column, and LINE. Naming those that hold numbers, or whole numbers, saves time."""
        types: dict[str, type[pl.DataType]] = dict.fromkeys([*numbers, *positions], pl.Float64)
        table = self._read_regular(types | dict.fromkeys(positions, pl.Int64))
        if table is None and positions:  # R writes 1e+05.
            table = self._read_regular(types)
        if table is None and types:
            table = self._read_regular({})
        if table is None:
            with _explaining():
                table = self._read_irregular()
        return table

    def _read_regular(self, types: dict[str, type[pl.DataType]]) -> pl.DataFrame | None:
        """At the speed of polars, if every line below the header is a full row."""
        layout, text = self.layout, self._text
        if text.endswith(b"\n\n"):
            text = text.rstrip(b"\n")
        last_line = text[text.rfind(b"\n", 0, -1) + 1 :]
        if last_line.startswith(b"```") or last_line.count(b'"') % 2:  # A lone quote there crashes polars.
            return None
        try:
            table = pl.read_csv(
                text,
                has_header=False,
                separator=layout.separator,
                skip_lines=len(layout.preamble),
                schema={name: types.get(name, pl.String) for name in layout.names},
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
        self._n_lines = len(layout.preamble) + table.height
        if text is not self._text or b'"' in text:
            self._n_lines = self._text.count(b"\n")
        table = table.with_row_index(LINE, offset=self._offset + len(layout.preamble) + 1)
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
        width, ended = len(self.layout.names), False
        number = previous = top = self._offset + len(self.layout.preamble)
        self._n_lines = self._text.count(b"\n")

        def lines() -> Iterator[str]:
            nonlocal number, ended
            for number, line in enumerate(map(bytes.decode, io.BytesIO(self._text)), self._offset + 1):
                if number > top and line.strip("\t;,| \n") and not REMARK.match(line):
                    yield line
            ended = True

        for row in split_rows(lines(), self.layout.separator):
            if ended:  # The reader ran out of lines inside a field.
                raise ValueError(f"a quote is never closed, after line {previous}")
            previous = number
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
