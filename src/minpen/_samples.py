"""What series and genomes share: one sample's values, and the account of its segmentation."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import reduce
from typing import Any, ClassVar

import numpy as np
import polars as pl

from minpen._arrays import Bools, Floats, Ints
from minpen._changepoints.result import Segmentation
from minpen._errors import OptionError
from minpen._files.columns import Reading
from minpen._files.formats import LOWEST_LOG2
from minpen._files.table import Table
from minpen._result import Result

SCALES = ("log2", "linear", "ratio", "depth")
COUNT_LOSSES = ("poisson", "negative-binomial")
LOW_LOG2 = -15  # CNVkit's threshold.


@dataclass(frozen=True, eq=False, kw_only=True)
class Sample(ABC):
    value: Floats
    weight: Floats | None = None
    depth: pl.Series | None = None
    sample: str = ""
    scale: str | None = None
    drop_low_coverage: bool = False
    input_format: str = ""
    note: str = ""
    covariates: Floats | None = None  # a column for each
    left_out: dict[str, Bools] | None = None  # by cause
    unit: ClassVar[str]

    @abstractmethod
    def spans(self, first: Ints, last: Ints) -> dict[str, Any]:
        """The columns that place these runs of rows."""

    @abstractmethod
    def name_place(self, *span: Any) -> str:
        """One row of `spans`, as people write it."""

    def follows(self) -> Any:
        """Whether each row after the first continues the one before."""
        return True

    def skipped(self) -> dict[str, Bools]:
        """The rows that carry no information, by cause. Each has one cause."""
        value = self.value if self.value.ndim == 1 else np.fmax.reduce(self.value, axis=1)
        causes = {"missing": np.isnan(value), "infinite": np.isinf(value)}
        if self.weight is not None:
            causes["zero_weight"] = ~(self.weight > 0) & np.isfinite(value)
        if self.drop_low_coverage:
            low = value < LOW_LOG2 if self.scale in (None, "log2") else value <= 0
            low |= False if self.depth is None else ~(self.depth.to_numpy() > 0)
            causes["low_coverage"] = low & ~np.logical_or.reduce(list(causes.values()))
        for cause, mask in (self.left_out or {}).items():
            causes[cause] = mask & ~np.logical_or.reduce(list(causes.values()))
        return causes

    def usable(self) -> Bools:
        return ~reduce(np.logical_or, self.skipped().values())

    def check(self, loss: Any) -> dict[str, int]:
        """Counts the rows that are skipped, and refuses what the loss would place only among the others."""
        skipped = {cause: int(np.count_nonzero(mask)) for cause, mask in self.skipped().items()}
        if sum(skipped.values()) == len(self.value):
            raise ValueError("every value is missing, infinite, of zero weight or left out")
        if loss in COUNT_LOSSES and self.value.ndim == 1:
            for row in np.flatnonzero(
                self.usable() & ((self.value < 0) | (self.value != np.rint(self.value)))
            ):
                place = self.name_place(*pl.DataFrame(self.spans(*np.full((2, 1), row))).row(0))
                raise ValueError(
                    f"the {loss} loss takes counts, but the value at {place} is {self.value[row]:.15g}"
                )
        return skipped

    def as_dict(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def split_samples(table: Table, reading: Reading) -> Iterator[tuple[Table, dict[str, list[str]]]]:
    """The parts of a table that have rows of their own, and in each the columns of every sample."""
    parts = {table.sample: table}
    if by := table.roles.get("sample"):
        labels = table.labels(by).str.strip_chars()
        table.refuse(labels.is_null(), by, "is not a sample's name")
        groups = table.rows.with_columns(labels).partition_by(by, as_dict=True)
        parts = {str(label): replace(table, rows=rows) for (label,), rows in groups.items()}
    by_column = table.columns_are_samples and not (reading.joint and "chromosome" not in table.roles)
    if reading.sample and (len(parts) > 1 or (by_column and len(table.values) > 1)):
        raise ValueError("there are several samples, so one name cannot serve")
    for label, part in parts.items():
        columns = (
            {f"{label} {name}" if by else name: [name] for name in table.values}
            if by_column
            else {label: table.values}
        )
        yield part, {reading.sample or name: values for name, values in columns.items()}


def shared_fields(table: Table, reading: Reading, name: str) -> dict[str, Any]:
    """The fields of `Sample` but its values."""
    weight, depth = table.roles.get("weight"), table.roles.get("depth")
    weights = table.numbers(weight, finite=True) if weight else None
    if weight and weights is not None:
        table.refuse(weights < 0, weight, "is negative")
    return {
        "weight": weights,
        "depth": table.number_column(depth) if depth else None,
        "sample": name,
        "scale": reading.scale or table.scale,
        "drop_low_coverage": reading.drop_low_coverage,
        "input_format": table.format,
        "note": table.note,
        "covariates": np.column_stack(list(map(table.numbers, table.covariates)))
        if table.covariates
        else None,
    }


def find_reference(value: Floats, width: Ints | None, scale: str | None) -> float | None:
    """The value whose log2 ratio is zero, if the values are to be converted."""
    if scale in (None, "log2"):
        return None
    # Noise can take a copy number below zero, but log ratios are there half of the time.
    if np.mean(value < 0) > (0 if scale == "depth" else 0.25):
        raise OptionError(
            f"the values are taken as {scale}, but some are negative; log ratios need", "scale", "log2"
        )
    if scale != "depth":
        return 2.0 if scale == "linear" else 1.0
    covered = value > 0
    if not covered.any():
        raise ValueError("the depth is zero everywhere")
    if np.average(covered, weights=width) < 0.75:  # The zeros are then territory that was not sequenced.
        value, width = value[covered], None if width is None else width[covered]
    if width is None:
        return float(np.median(value))
    order = np.argsort(value)
    bases = np.cumsum(width[order])
    return float(value[order[np.searchsorted(bases, bases[-1] / 2)]])


def log2_ratio(values: Floats, reference: float | None) -> Floats:
    return values if reference is None else np.log2(np.maximum(values / reference, 2.0**LOWEST_LOG2))


def certainty(fit: Segmentation, changes: Any, positions: Any) -> dict[str, Any]:
    """The evidence and the bounds of some of the changes. `positions` converts the fit's own."""
    if fit.evidence is None or fit.intervals is None:
        return dict.fromkeys(("evidence", "low", "high"), pl.Series([None] * len(changes), dtype=pl.Float64))
    low, high = positions(np.minimum(fit.intervals[changes], fit.ends[-1] - 1)).T
    return {"evidence": fit.evidence[changes], "low": low, "high": high}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Segmented(Result):
    sample: str
    segments: pl.DataFrame
    changes: pl.DataFrame
    outliers: pl.DataFrame
    skipped: dict[str, int]
    fit: Segmentation
    _reference: float | None
    _run_length: bool = False
