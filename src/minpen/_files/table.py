"""What every reader returns: rows, the role of each column, and checked access to them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from minpen._arrays import Floats
from minpen._errors import OptionError
from minpen._files.delimited import LINE
from minpen._files.layout import MISSING

DECIMALS = (".", ",")


def in_thousands(separators: str, decimal: str) -> str:
    """The pattern of a number whose digits are grouped."""
    return rf"^[-+]?[1-9]\d{{0,2}}([{separators}]\d{{3}})+([{decimal}]\d*)?$"


@dataclass(frozen=True)
class Table:
    rows: pl.DataFrame
    roles: dict[str, str] = field(default_factory=dict)
    values: list[str] = field(default_factory=list)
    covariates: list[str] = field(default_factory=list)
    counts: pl.DataFrame | None = None  # of alleles
    format: str = ""
    sample: str = ""
    columns_are_samples: bool = False
    is_only_column: bool = False
    scale: str | None = None
    one_based: bool | None = None  # None leaves it to the bins to show.
    may_hold_runs: bool | None = False  # None asks the user, if the rows look like runs.
    sam_header: tuple[str, ...] = ()
    note: str = ""  # on a choice of column that was made for the user
    decimal: str | None = None  # as the user gave it
    is_continental: bool = False  # It has semicolons or dotted dates, which go with decimal commas.
    marks_after_zero: str = ""  # in the first rows of any column, as in 0.5
    counted_in: str = "line"

    def refuse(self, wrong: Any, name: str, complaint: str, *option: Any) -> None:
        """Names the first row that is `wrong`, if any is."""
        if wrong.any():
            row = int(np.argmax(np.asarray(wrong)))
            cell = self.rows[name][row]
            shown = repr(cell[:40]) if isinstance(cell, str) else f"{cell or 0:.15g}"
            shown = "a missing value" if cell is None else shown
            problem = f"{self.counted_in} {self.rows[LINE][row]}, column {name!r}: {shown} {complaint}"
            raise OptionError(problem, *option) if option else ValueError(problem)

    def labels(self, name: str) -> pl.Series:
        """As text, with 7.0 as "7"."""
        text = self.rows[name].cast(pl.String)
        return text.str.strip_suffix(".0") if self.rows[name].dtype.is_float() else text

    def numbers(self, name: str, *, finite: bool = False) -> Floats:
        """With NaN for missing."""
        numbers = self.number_column(name).to_numpy()
        if finite:
            self.refuse(np.isinf(numbers), name, "is infinite; leave it empty to skip it")
            if np.isnan(numbers).all():
                raise ValueError(f"column {name!r} holds no numbers")
        return numbers

    def number_column(self, name: str) -> pl.Series:
        if self.rows[name].dtype.is_numeric():
            return self.rows[name].cast(pl.Float64)
        cells = self.labels(name).fill_null("").str.strip_chars().str.replace("−", "-", literal=True)
        decimal = self.decimal or self._find_decimal(cells, name)
        thousands = f"{',' if decimal == '.' else '.'}'’\\s"
        is_grouped = cells.str.contains(in_thousands(thousands, decimal))
        if is_grouped.any():
            cells = cells.str.replace_all(f"[{thousands}]", "").zip_with(is_grouped, cells)
        if decimal == ",":  # The swap spoils a cell that still has a point.
            cells = cells.str.replace_many([",", "."], [".", ","])
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.null_count():
            self.refuse(numbers.is_null() & ~cells.str.to_lowercase().is_in(MISSING), name, "is not a number")
        return numbers

    def _find_decimal(self, cells: pl.Series, name: str) -> str:
        """The mark that the column proves, or else the rest of the file."""
        for mark, other in (".,", ",."):
            if cells.str.contains(rf"^[-+]?\d+[{other}]\d{{3}}([{other}]\d{{3}}|[{mark}]\d)").any():
                return mark
        found = {
            mark: cells.str.contains(rf"^[-+]?[\d'’\s]*[{mark}]\d+([eE][-+]?\d+)?$") for mark in DECIMALS
        }
        other, mark = sorted(DECIMALS, key=lambda mark: (found[mark].sum(), mark))
        advice = "; say which mark is the decimal one, '.' or ',', as in"
        self.refuse(
            found[other], name, f"has another mark than the numbers around it{advice}", "decimal", mark
        )
        doubtful = cells.str.contains(in_thousands(mark, other))
        whole = cells.filter(cells.str.contains(r"^[-+]?[1-9]\d*$")).cast(pl.Float64).abs()
        n_sure = (found[mark] & ~doubtful).sum()
        if not doubtful.any() or n_sure >= max(len(whole), 1):
            return mark
        is_position = name in (self.roles.get("start"), self.roles.get("end"))
        if not n_sure and self.marks_after_zero == other:
            return other
        if (
            is_position
            and self.marks_after_zero != mark
            and not cells.filter(doubtful).str.ends_with("000").all()
        ):
            return other
        # Among decimals, whole numbers are rare and of the same size.
        largest = cells.filter(doubtful).str.replace(",", ".").cast(pl.Float64).abs().ceil()
        suits_decimals = len(whole) <= 1 + len(cells) / 50 and not (whole > largest.max()).any()
        is_usual = self.marks_after_zero == mark or (mark == "." and not self.is_continental)
        if is_position or not (suits_decimals and is_usual):
            self.refuse(doubtful, name, f"could be in thousands or have decimals{advice}", "decimal", mark)
        return mark
