"""Segments one sample with one calibration, and gives its segments their coordinates and means."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

import minpen
from minpen._arrays import Bools, Floats, Ints
from minpen.genomics import _runs
from minpen.genomics._bins import Bins, genome_wide
from minpen.genomics._genome import Genome, clip_ends, find_reference, label_arms, log2_ratio


def segment_sample(bins: Bins, max_gap: float | None, options: Mapping[str, Any]) -> Genome:
    """`options` go to `minpen.segment`."""
    skipped = {cause: int(np.count_nonzero(mask)) for cause, mask in bins.skipped().items()}
    if sum(skipped.values()) == len(bins.value):
        raise ValueError("every value is missing, infinite or of zero weight")
    usable = bins.usable() if any(skipped.values()) else None
    kept = bins if usable is None else bins.take(usable)
    if options.get("loss") in _runs.COUNT_LOSSES:
        _check_counts(kept, options["loss"], bins.is_series)
    # `origin` leads from points of the fit to the first of the kept bins behind each.
    origin: Callable[[Ints], Ints] = np.asarray
    width = None
    if bins.is_series:  # Whole, so that the fit and its plot count rows as the file does.
        rows = np.arange(len(bins.value)) if usable is None else np.flatnonzero(usable)
        weights = bins.weight
        if skipped.get("low_coverage"):
            weights = np.where(bins.usable(), 1.0 if weights is None else weights, 0.0)
        fit, origin = minpen.segment(_labelled(bins), weights=weights, **options), rows.searchsorted
    elif _runs.is_run_length(kept, arm := label_arms(kept, max_gap)):
        width = kept.end - kept.start
        fit, first_rows, row_weights = _runs.segment_runs(width, kept.value, arm, options)
        origin = first_rows.take
    else:
        fit = minpen.segment(kept.value, weights=kept.weight, groups=arm, **options)
    reference = find_reference(kept.value, width, bins.scale)

    # Segments that start at one position, as among repeated intervals, cannot be told apart.
    first = origin(fit.starts)
    first = first[np.r_[True, np.diff(genome_wide(kept.chromosome[first], kept.start[first])) > 0]]
    aside, counts, means = origin(fit.outliers), fit.counts, fit.means
    if width is not None or len(first) < fit.n_segments:
        outlying = np.zeros(len(kept.value), bool)
        outlying[aside] = True
        if width is not None and len(aside):
            outlying = np.repeat(outlying[first_rows], np.diff(first_rows, append=len(width)))
        aside, counts, means = _summarise(
            kept.value, fit.weights if width is None else row_weights, outlying, first
        )
    means = log2_ratio(means, reference)

    segments = {
        "sample": pl.repeat(bins.sample, len(first), eager=True),
        "chromosome": kept.chromosome_names(first),
    }
    if bins.is_series:
        places = _series_places(bins, fit)
    else:
        ends = clip_ends(kept.chromosome[first], kept.start[first], np.maximum.reduceat(kept.end, first))
        places = {"start": kept.start[first], "end": ends}
    levels = _by_channel("mean", means, bins)
    if bins.is_series and fit.loss == "mean-variance":
        levels |= _by_channel("sd", _deviations(bins, fit), bins)
    changed, index, after = np.intersect1d(origin(fit.changepoints), first, return_indices=True)
    evidence = low = high = pl.repeat(None, len(index), dtype=pl.Float64, eager=True)
    if fit.evidence is not None and fit.intervals is not None:
        evidence = pl.Series(fit.evidence[index])
        low, high = map(pl.Series, kept.start[origin(np.minimum(fit.intervals[index], fit.ends[-1] - 1))].T)
    changes = {
        "chromosome": kept.chromosome_names(changed),
        "position": kept.start[changed],
        **({} if bins.date is None else {"date": bins.date.gather(kept.start[changed])}),
        **_by_channel("jump", means[after] - means[after - 1], bins),
        "evidence": evidence,
        "low": low,
        "high": high,
    }
    outliers = {
        "chromosome": kept.chromosome_names(aside),
        "start": kept.start[aside],
        "end": kept.end[aside],
        **_by_channel("value", kept.value[aside], bins),
    }
    bounds = np.stack([first, np.r_[first[1:], len(kept.value)] - 1])
    return Genome(
        sample=bins.sample,
        segments=pl.DataFrame({**segments, **places, "bins": counts, **levels}),
        changes=pl.DataFrame(changes),
        outliers=pl.DataFrame(outliers),
        skipped=skipped,
        fit=fit,
        _bins=bins,
        _bounds=bounds if usable is None else np.flatnonzero(usable)[bounds],
        _reference=reference,
        _max_gap=max_gap,
        _run_length=width is not None,
    )


def _check_counts(bins: Bins, loss: str, is_series: bool) -> None:
    """The library would give a position among the usable bins, which no file shows."""
    if bins.value.ndim == 1 and (wrong := (bins.value < 0) | (bins.value != np.rint(bins.value))).any():
        at = wrong.argmax()
        place = (
            f"index {bins.start[at]}"
            if is_series
            else f"{bins.names[bins.chromosome[at]]}:{bins.start[at] + 1}"
        )
        raise ValueError(f"the {loss} loss takes counts, but the value at {place} is {bins.value[at]:.15g}")


def _summarise(value: Floats, weight: Floats, outlying: Bools, first: Ints) -> tuple[Ints, Ints, Floats]:
    """The outliers, and each segment's count and mean. Bins that are all that their segment has stay in."""
    outlying &= ~np.repeat(np.logical_and.reduceat(outlying, first), np.diff(first, append=len(value)))
    share = np.where(outlying, 0.0, weight)
    total = np.add.reduceat(share, first)
    share *= value
    counts = np.add.reduceat(~outlying, first, dtype=np.int64)
    return np.flatnonzero(outlying), counts, np.add.reduceat(share, first) / total


def _labelled(bins: Bins) -> pl.DataFrame:
    """A series with what its plot should show: its names, and its dates if they can be read only one way."""
    table = pl.DataFrame(bins.value.reshape(len(bins.value), -1), list(bins.channels), orient="row")
    if bins.date is not None and bins.date.str.contains(r"^\d{4}-\d\d-\d\d").all():
        with suppress(pl.exceptions.PolarsError):
            if not (dates := bins.date.str.to_datetime()).null_count():
                return table.with_columns(dates)
    return table


def _series_places(bins: Bins, fit: minpen.Segmentation) -> dict[str, Any]:
    places: dict[str, Any] = {"start": fit.starts, "end": fit.ends}
    if bins.date is not None:
        places |= {"first_date": bins.date.gather(fit.starts), "last_date": bins.date.gather(fit.ends - 1)}
    return places


def _deviations(bins: Bins, fit: minpen.Segmentation) -> Floats:
    squares = (bins.value - fit.fitted).T ** 2
    share = np.nan_to_num(~np.isnan(squares) * (1.0 if bins.weight is None else bins.weight))
    total, weight = (np.add.reduceat(part.T, fit.starts) for part in (share * np.nan_to_num(squares), share))
    return np.sqrt(total / np.where(weight > 0, weight, np.nan))


def _by_channel(name: str, values: Floats, bins: Bins) -> dict[str, Floats]:
    if values.ndim == 1:
        return {name: values}
    return {f"{name}_{channel}": column for channel, column in zip(bins.channels, values.T, strict=True)}
