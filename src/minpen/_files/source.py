"""A file or a data frame whose opening can be looked at before its rows are read."""

from __future__ import annotations

import os
import re
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache, cached_property
from itertools import chain
from pathlib import PurePath
from typing import Any

import polars as pl

from minpen._files.blocks import as_text, read_blocks
from minpen._files.delimited import LINE, parse, split_lines, without_remarks
from minpen._files.layout import MISSING, Layout, find_layout, is_number
from minpen._files.table import Table, in_thousands

_TOTALS = ("total", "totals", "grand total", "sum")
_IMPORTED_BY = os.getpid()
PATIENCE = 5  # seconds


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def source_name(source: Any) -> str:
    if not is_path(source):
        return "table"
    return "standard input" if source == "-" else os.fsencode(source).decode(errors="replace")


@cache
def _polars_answers(process: int) -> bool:
    """A fork leaves polars' threads behind, and a child waits for ever for those that had started."""
    processes = sys.modules.get("multiprocessing")
    if process == _IMPORTED_BY and not (processes and processes.parent_process()):
        return True
    probe = threading.Thread(target=lambda: pl.read_csv(b"a\n2\n1\n").lazy().sort("a").collect(), daemon=True)
    probe.start()
    probe.join(PATIENCE)
    return not probe.is_alive()


@contextmanager
def open_source(source: Any, decimal: str | None) -> Iterator[File]:
    if not _polars_answers(os.getpid()):
        raise ValueError(
            "this process was forked after polars had been used, which polars does not survive; "
            "start processes with multiprocessing.get_context('spawn')"
        )
    if is_path(source):
        with closing(read_blocks(source)) as blocks:
            yield File(source_name(source), blocks, decimal)
    else:
        yield Frame(source, decimal)


class File:
    def __init__(self, path: str, blocks: Iterator[bytes], decimal: str | None) -> None:
        self.path, self.name = path, re.sub(r"(?i)\.b?gz$", "", PurePath(path).name)
        self.first_block, self._blocks, self.decimal = next(blocks), blocks, decimal

    def content(self) -> bytes:
        return b"".join([self.first_block, *self._blocks])

    @cached_property
    def opening(self) -> bytes:
        return as_text(self.first_block)

    @cached_property
    def layout(self) -> Layout:
        return find_layout(self.opening)

    def read(
        self, wanted: Sequence[str], numbers: Sequence[str] = (), *, ucsc: bool = False, **facts: Any
    ) -> Table:
        """Naming the columns that hold `numbers` saves time."""
        layout, parts = self.layout, []
        types, line = {name: self._number_type(name) for name in numbers}, len(layout.preamble) + 1
        preamble, tracks = (
            "".join(f"{text}\n" for text in layout.preamble).encode(),
            set[str]() if ucsc else None,
        )
        if tracks is not None and preamble:
            without_remarks(split_lines(preamble), tracks)
        for text in chain([self.opening[len(preamble) :]], map(as_text, self._blocks)):
            rows, n_lines = parse(text, line, layout, types, tracks)
            parts.append(rows.select(LINE, *dict.fromkeys(wanted)))
            line += n_lines
        table = pl.concat(parts, how="vertical_relaxed")
        if _ends_in_totals(rows):
            warnings.warn(
                f"{self.path}: line {table[LINE][-1]} is left out, as a row of totals", stacklevel=1
            )
            table = table.head(-1)
        if any(table[name].dtype == pl.String for name in numbers or wanted):
            marks = {
                cell.lstrip("-")[1]
                for row in layout.first_rows
                for cell in row
                if re.fullmatch(r"-?0[.,]\d+", cell)
            }
            facts["marks_after_zero"] = "".join(marks)
        is_continental = layout.separator == ";" or re.search(rb"\b\d\d?\.\d\d?\.\d{4}\b", self.opening[:999])
        return Table(table, decimal=self.decimal, is_continental=bool(is_continental), **facts)

    def _number_type(self, name: str) -> Any:
        """polars may read a point as a decimal one only if the first rows prove that it is."""
        cells = [cell for cell in self.layout.cells[name] if cell.lower() not in MISSING]
        n_sure = sum("." in c and is_number(c) and not re.match(in_thousands(".", ","), c) for c in cells)
        n_whole = sum(cell.isdecimal() and cell != "0" for cell in cells)
        if self.decimal == "." or (self.decimal is None and n_sure > n_whole):
            return pl.Float64
        return pl.String if "." in "".join(cells) else pl.Int64


def _ends_in_totals(rows: pl.DataFrame) -> bool:
    last = rows.row(-1, named=True) if rows.height else {}
    totals = (name for name, cell in last.items() if str(cell).strip(": ").lower() in _TOTALS)
    return any((rows[name] == last[name]).sum() == 1 for name in totals)


class Frame(File):
    """A pandas or polars table, which reads as a file without a name."""

    def __init__(self, table: Any, decimal: str | None) -> None:
        super().__init__("", iter([b""]), decimal)
        self._rows = _as_polars(table)
        if self._rows.is_empty():
            raise ValueError("there are no rows of data")
        first_rows = self._rows.head(100).select(pl.all().cast(pl.String).fill_null("")).rows()
        self.layout = Layout("", self._rows.columns, True, [], list(map(list, first_rows)))

    def read(
        self, wanted: Sequence[str], numbers: Sequence[str] = (), *, ucsc: bool = False, **facts: Any
    ) -> Table:
        return Table(self._rows.with_row_index(LINE, 1), decimal=self.decimal, counted_in="data row", **facts)


def _as_polars(table: Any) -> pl.DataFrame:
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        schema, unreadable = table.collect_schema(), (pl.Object, pl.Binary, pl.Duration)
        return table.lazy().drop(n for n, t in schema.items() if t.is_nested() or t in unreadable).collect()
    if not hasattr(table, "iloc") or not hasattr(table, "columns"):
        raise ValueError(f"expected a path or a pandas or polars DataFrame, not {type(table).__name__}")
    columns = []
    for name, column in table.items():  # polars' own conversion would need pyarrow.
        if column.dtype.kind in "iu" and not column.hasnans:
            columns.append(pl.Series(str(name), column.to_numpy(column.dtype.type)))
        elif column.dtype.kind in "iuf":
            numbers = column.to_numpy(float, na_value=float("nan"))
            columns.append(pl.Series(str(name), numbers, nan_to_null=True))
        else:
            codes, labels = column.factorize()
            columns.append(pl.Series(str(name), [*map(str, labels), None], pl.String).gather(codes))
    if len({column.name for column in columns}) < len(columns):
        raise ValueError("two columns have the same name")
    return pl.DataFrame(columns)
