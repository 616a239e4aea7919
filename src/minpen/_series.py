"""A series: from its table to its segments."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from minpen._arrays import Floats, Ints
from minpen._changepoints.frames import Origin
from minpen._changepoints.observations import observe
from minpen._changepoints.result import Segmentation
from minpen._files.columns import Reading
from minpen._files.table import Table
from minpen._samples import Sample, Segmented, certainty, find_reference, log2_ratio, shared_fields


@dataclass(frozen=True, eq=False, kw_only=True)
class Series(Sample):
    """`value` may have a column for each channel."""

    channels: tuple[str, ...]
    dates: pl.Series | None  # as the file spells them
    is_only_column: bool
    unit = "point"

    def spans(self, first: Ints, last: Ints) -> dict[str, Any]:
        return {"start": first, "end": last + 1}

    def name_place(self, *span: Any) -> str:
        return f"index {span[0]}"

    def by_channel(self, name: str, values: Floats) -> dict[str, Floats]:
        if values.ndim == 1:
            return {name: values}
        return {f"{name}_{channel}": column for channel, column in zip(self.channels, values.T, strict=True)}

    def dates_at(self, **rows: Ints) -> dict[str, pl.Series]:
        return {} if self.dates is None else {name: self.dates.gather(at) for name, at in rows.items()}


def series_builder(table: Table, reading: Reading) -> Callable[[str, list[str]], Series]:
    """A function from a sample's name and columns to its series."""
    if reading.joint and (reading.scale or reading.drop_low_coverage):
        raise ValueError(
            "the columns of a series are segmented jointly as they are, with no scale or low coverage"
        )
    dates = table.labels(table.roles["date"]).str.strip_chars() if "date" in table.roles else None

    def build(name: str, columns: list[str]) -> Series:
        channels = [table.numbers(column, finite=True) for column in columns]
        value = np.column_stack(channels) if len(channels) > 1 else channels[0]
        shared = shared_fields(table, reading, name)
        return Series(
            value=value, channels=tuple(columns), dates=dates, is_only_column=table.is_only_column, **shared
        )

    return build


def segment_series(series: Series, segment: partial[Segmentation]) -> Segmented:
    """The whole series goes to `segment`, so that the fit and its plot count rows as the file does."""
    skipped, usable, weights = series.check(segment.keywords.get("loss")), series.usable(), series.weight
    if skipped.get("low_coverage"):
        weights = np.where(usable, 1.0 if weights is None else weights, 0.0)
    origin = Origin(dates=_plain_dates(series.dates), names=series.channels)
    fit = segment(replace(observe(series.value, weights, None), origin=origin), covariates=series.covariates)
    reference = find_reference(series.value[usable], None, series.scale)
    means, at = log2_ratio(fit.means, reference), fit.changepoints
    before, after = (log2_ratio(side, reference) for side in fit._sides())
    segments = {
        "start": fit.starts,
        "end": fit.ends,
        **series.dates_at(first_date=fit.starts, last_date=fit.ends - 1),
        "bins": fit.counts,
        **series.by_channel("mean", means),
        **(series.by_channel("sd", _deviations(series, fit)) if fit.loss == "mean-variance" else {}),
        **({} if fit.slopes is None else series.by_channel("slope", fit.slopes)),
    }
    changes = {
        "position": at,
        **series.dates_at(date=at),
        **series.by_channel("jump", after - before),
        **({} if fit.slopes is None else series.by_channel("slope_change", np.diff(fit.slopes, axis=0))),
    }
    outliers = series.spans(fit.outliers, fit.outliers) | series.by_channel(
        "value", series.value[fit.outliers]
    )
    return Segmented(
        sample=series.sample,
        segments=pl.DataFrame(segments).select(pl.lit(series.sample).alias("sample"), pl.all()),
        changes=pl.DataFrame(changes | certainty(fit, np.arange(len(at)), np.asarray)),
        outliers=pl.DataFrame(outliers),
        skipped=skipped,
        fit=fit,
        _reference=reference,
    )


def _plain_dates(labels: pl.Series | None) -> Any:
    """For the plot, if they can be read only one way."""
    if labels is not None and not labels.null_count() and labels.str.contains(r"^\d{4}-\d\d-\d\d").all():
        with suppress(pl.exceptions.PolarsError):
            return labels.str.to_datetime().to_numpy()
    return None


def _deviations(series: Series, fit: Segmentation) -> Floats:
    squares = (series.value - fit.fitted).T ** 2
    share = fit.weights.T
    total, weight = (np.add.reduceat(part.T, fit.starts) for part in (share * np.nan_to_num(squares), share))
    return np.sqrt(total / np.where(weight > 0, weight, np.nan))
