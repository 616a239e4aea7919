"""One sample's bins in genome order, whatever format they came from."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from minpen._arrays import Bools, Floats, Ints
from minpen._tables import LINE, locate, to_numbers

LOW_LOG2 = -15  # CNVkit's threshold.
MAX_POSITION = 10**11  # Over ten times the longest chromosome known.
MAX_CHROMOSOMES = 10**7  # With MAX_POSITION, a place in the genome fits one int64.


@dataclass(frozen=True, eq=False)
class Bins:
    """Coordinates are 0-based and half-open. `chromosome` indexes `names`."""

    names: list[str]
    chromosome: Ints
    start: Ints
    end: Ints
    value: Floats  # A series may have a column for each channel.
    weight: Floats | None = None
    depth: pl.Series | None = None
    gene: pl.Series | None = None
    date: pl.Series | None = None
    channels: tuple[str, ...] = ()
    sample: str = ""
    scale: str | None = None
    sam_header: tuple[str, ...] = ()
    drop_low_coverage: bool = False
    is_series: bool = False  # Plain numbers, placed at their row numbers.
    is_only_column: bool = False

    def skipped(self) -> dict[str, Bools]:
        """The bins that carry no information, by cause. Each has one cause."""
        value = self.value if self.value.ndim == 1 else np.fmax.reduce(self.value, axis=1)
        causes = {"missing": np.isnan(value), "infinite": np.isinf(value)}
        if self.weight is not None:
            causes["zero_weight"] = ~(self.weight > 0) & np.isfinite(value)
        if self.drop_low_coverage:
            low = value < LOW_LOG2 if self.scale in (None, "log2") else value <= 0
            low |= False if self.depth is None else ~(self.depth.to_numpy() > 0)
            causes["low_coverage"] = low & ~np.logical_or.reduce(list(causes.values()))
        return causes

    def usable(self) -> Bools:
        return ~reduce(np.logical_or, self.skipped().values())

    def take(self, rows: Bools) -> Bins:
        """Only what segmenting needs."""
        weight = None if self.weight is None else self.weight[rows]
        place = self.chromosome[rows], self.start[rows], self.end[rows]
        return Bins(self.names, *place, self.value[rows], weight, scale=self.scale)

    def chromosome_names(self, rows: Ints) -> pl.Series:
        return pl.Series(self.names, dtype=pl.String).gather(self.chromosome[rows])


def genome_wide(chromosome: Ints, position: Ints) -> Ints:
    """Positions on one axis, on which chromosomes lie far apart."""
    place = chromosome * (4 * MAX_POSITION)
    place += position
    return place


def natural_key(name: str) -> tuple[object, ...]:
    """Sorts as 1, 2, ..., 10, ..., X, Y, M, then the other contigs."""
    bare = name.lower().removeprefix("chr")
    rank = 0 if bare.isdecimal() else {"x": 1, "y": 2, "m": 3, "mt": 3}.get(bare, 4)
    return rank, re.sub(r"\d+", lambda digits: digits[0].zfill(12), bare), name


class Placement:
    """Checks the coordinates of a table's rows, and puts its columns in genome order.

    With `one_based=None`, bins that follow each other as 1-100, 101-200 are taken as 1-based.
    """

    def __init__(
        self,
        table: pl.DataFrame,
        roles: Mapping[str, str],
        one_based: bool | None = None,
        sam_header: tuple[str, ...] = (),
    ) -> None:
        self._table, self._lines = table, table.get_column(LINE, default=None)
        self._order: Ints | None = None
        if "chromosome" in roles:
            names, chromosome = self.labels(roles["chromosome"])
        else:
            names, chromosome = ["series"], np.zeros(table.height, np.intp)
        if len(names) > MAX_CHROMOSOMES:
            raise ValueError(f"there are more than {MAX_CHROMOSOMES:,} chromosomes")
        start, end = self._coordinates(roles, chromosome, one_based)

        dictionary = re.findall(r"^@SQ\b.*\sSN:(\S+)", "\n".join(sam_header), re.MULTILINE)
        if dictionary or not _is_sorted(chromosome, start):
            rank = {name: index for index, name in enumerate(dictionary)}
            order = sorted(
                range(len(names)), key=lambda i: (rank.get(names[i], len(rank)), natural_key(names[i]))
            )
            names, chromosome = [names[i] for i in order], np.argsort(order)[chromosome]
            if not _is_sorted(chromosome, start):
                self._order = rows = np.argsort(genome_wide(chromosome, start), kind="stable")
                chromosome, start, end = chromosome[rows], start[rows], end[rows]
        self.names, self.chromosome, self.start, self.end = names, chromosome, start, end

    def _coordinates(
        self, roles: Mapping[str, str], chromosome: Ints, one_based: bool | None
    ) -> tuple[Ints, Ints]:
        if "start" not in roles:
            rank = pl.DataFrame({"c": chromosome}).select(pl.int_range(pl.len()).over("c")).to_series()
            return rank.to_numpy(), rank.to_numpy() + 1
        start = self._positions(roles["start"])
        if "end" not in roles:
            end = np.maximum(start, 1)
            return end - 1, end
        end = self._positions(roles["end"])
        self.refuse(end < start, roles["end"], "is before the start")
        if one_based is None:
            one_based = _looks_one_based(chromosome, start, end)
        if one_based:
            start = np.maximum(start - 1, 0)
        return start, np.maximum(end, start + 1) if (end == start).any() else end

    def _positions(self, name: str) -> Ints:
        column = self._table[name]
        if column.dtype.is_integer() and not column.null_count():
            whole = column.to_numpy()
            if whole.min() >= 0 and whole.max() <= MAX_POSITION:
                return whole.astype(np.intp, copy=False)
        numbers = self._numbers(name)
        valid = (numbers >= 0) & (numbers <= MAX_POSITION) & (numbers == np.floor(numbers))
        self.refuse(~valid, name, f"is not a position, a whole number from 0 to {MAX_POSITION:.0e}")
        return numbers.astype(np.intp)

    def _numbers(self, name: str) -> Floats:
        return to_numbers(self._table[name], self._lines).to_numpy()

    def refuse(self, wrong: Bools, name: str, complaint: str) -> None:
        """Names the first wrong row. `wrong` is in the table's order."""
        if wrong.any():
            row = int(wrong.argmax())
            cell = self._table[name][row]
            shown = (
                "a missing value"
                if cell is None
                else f"{cell:.15g}"
                if isinstance(cell, float)
                else repr(cell)
            )
            raise ValueError(f"{locate(row, self._lines)}, column {name!r}: {shown} {complaint}")

    def labels(self, name: str) -> tuple[list[str], Ints]:
        runs = as_labels(self._table[name]).rle().struct.unnest()
        values, lengths = runs["value"].str.strip_chars().replace("", None), runs["len"].to_numpy()
        if values.null_count():
            self.refuse(np.repeat(values.is_null().to_numpy(), lengths), name, "is not a name")
        names = values.unique(maintain_order=True)
        codes = values.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.intp)
        return names.to_list(), np.repeat(codes, lengths)

    def numbers(self, name: str, *, finite: bool = False, negative: bool = True) -> Floats:
        numbers = self._numbers(name)
        if finite:
            self.refuse(np.isinf(numbers), name, "is not finite")
        if not negative:
            self.refuse(numbers < 0, name, "is negative")
        return numbers if self._order is None else numbers[self._order]

    def lazy_numbers(self, name: str) -> pl.Series:
        """Not yet copied into one array, which most jobs never need."""
        return self._in_order(to_numbers(self._table[name], self._lines))

    def text(self, name: str) -> pl.Series:
        return self._in_order(as_labels(self._table[name]))

    def _in_order(self, column: pl.Series) -> pl.Series:
        return column if self._order is None else column.gather(self._order)


def as_labels(column: pl.Series) -> pl.Series:
    """As text, with 7.0 as "7"."""
    text = column.cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def _is_sorted(chromosome: Ints, start: Ints) -> bool:
    back = np.flatnonzero(start[1:] < start[:-1])
    return not (chromosome[1:] < chromosome[:-1]).any() and bool(
        (chromosome[back] < chromosome[back + 1]).all()
    )


def _looks_one_based(chromosome: Ints, start: Ints, end: Ints) -> bool:
    if start.min() == 0:
        return False
    if (start == end).all():
        return True
    start, end = (np.sort(genome_wide(chromosome, side), kind="stable") for side in (start, end))
    gaps = start[1:] - end[:-1]
    return bool(np.count_nonzero(gaps == 1) > max(int(np.count_nonzero(gaps == 0)), len(gaps) // 10))
