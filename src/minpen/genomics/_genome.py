"""Segments one sample: its arms, its one calibration, and the coordinates and means of its segments."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

import minpen
from minpen._arrays import Bools, Floats, Ints
from minpen._result import Result
from minpen.genomics import _runs
from minpen.genomics._bins import Bins, genome_wide

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from minpen._output import PathLike

SCALES = ("log2", "linear", "depth")
CENTROMERE = 2_000_000
LOWEST_LOG2 = -20  # What CNVkit writes for no coverage.


@dataclass(frozen=True, eq=False, repr=False)
class Genome(Result):
    """One segmented sample.

    Attributes
    ----------
    sample : str
    segments : polars.DataFrame
        Columns sample, chromosome, start, end (0-based, half-open), bins and mean.
    changes : polars.DataFrame
        For each change: chromosome, position (the start of the segment after it), jump (in the units of
        the means), evidence, and the bounds low and high of the position.
    outliers : polars.DataFrame
        Chromosome, start, end and value of the bins that were left out of the means.
    skipped : dict
        The number of bins without a usable value, by cause.
    fit : minpen.Segmentation
        The result of `minpen.segment` on the usable bins, with its `calibration` and `noise`.
    """

    sample: str
    segments: pl.DataFrame
    changes: pl.DataFrame
    outliers: pl.DataFrame
    skipped: dict[str, int]
    fit: minpen.Segmentation
    _bins: Bins
    _bounds: Ints  # The first and the last usable bin of each segment.
    _reference: float | None  # The value whose log2 ratio is zero.
    _max_gap: float | None
    _run_length: bool

    def __repr__(self) -> str:
        return (
            f"Genome({self.sample!r}: {len(self._bins.value):,} bins, {self.segments.height:,} segments, "
            f"{self.outliers.height:,} outliers, {sum(self.skipped.values()):,} skipped)"
        )

    def plot(self) -> Figure:
        """The bins and segments along the genome, and the calibration."""
        if self._bins.is_series:
            return self.fit.plot()
        from minpen._plots.genome import plot_genome

        return plot_genome(self)

    def write(self, path: PathLike, *, format: str | None = None) -> None:
        """Writes the segments as `format`, or as the extension says: .seg, .cns, .cr.seg, .bed and so on."""
        from minpen.genomics._write import write_genome

        write_genome(self, path, format)


def segment_sample(bins: Bins, max_gap: float | None, options: Mapping[str, Any]) -> Genome:
    """`options` go to `minpen.segment`."""
    causes = bins.skipped()
    rows = np.flatnonzero(~np.logical_or.reduce(list(causes.values())))
    if not len(rows):
        raise ValueError("every value is missing, infinite or of zero weight")
    kept = bins if len(rows) == len(bins.value) else bins.take(rows)
    arm = label_arms(kept, np.inf if bins.is_series else max_gap)
    width = kept.end - kept.start if _runs.is_run_length(kept, arm) else None
    reference = _reference(kept.value, width, bins.scale)

    # `origin` leads from each point of the fit to the first of the kept bins behind it.
    if width is not None:
        fit, origin = _runs.segment_runs(width, kept.value, arm, options)
    elif bins.is_series:  # Whole, so that the fit and its plot count rows as the file does.
        origin = np.maximum(np.searchsorted(rows, np.arange(len(bins.value)), "right") - 1, 0)
        fit = minpen.segment(bins.value, weights=bins.weight, **options)
    else:
        origin = np.arange(len(rows))
        fit = minpen.segment(kept.value, weights=kept.weight, groups=arm, **options)

    # Segments that start at one position, as among repeated intervals, cannot be told apart.
    first = origin[fit.starts]
    first = first[np.r_[True, np.diff(genome_wide(kept.chromosome[first], kept.start[first])) > 0]]
    outlying = _outlying_bins(origin, fit.outliers, first, len(rows))
    weight = kept.weight if width is None else width
    share = np.where(outlying, 0.0, 1.0 if weight is None else weight)
    means = log2_ratio(np.add.reduceat(share * kept.value, first) / np.add.reduceat(share, first), reference)
    ends = clip_ends(kept.chromosome[first], kept.start[first], np.maximum.reduceat(kept.end, first))
    segments = {
        "sample": pl.repeat(bins.sample, len(first), eager=True),
        "chromosome": kept.chromosome_names(first),
        "start": fit.starts if bins.is_series else kept.start[first],
        "end": fit.ends if bins.is_series else ends,
        "bins": np.add.reduceat(~outlying, first, dtype=np.int64),
        "mean": means,
    }
    changed, index, after = np.intersect1d(origin[fit.changepoints], first, return_indices=True)
    evidence = low = high = pl.repeat(None, len(index), dtype=pl.Float64, eager=True)
    if fit.evidence is not None and fit.intervals is not None:
        evidence = pl.Series(fit.evidence[index])
        low, high = map(pl.Series, kept.start[origin[np.minimum(fit.intervals[index], len(origin) - 1)]].T)
    changes = {
        "chromosome": kept.chromosome_names(changed),
        "position": kept.start[changed],
        "jump": means[after] - means[after - 1],
        "evidence": evidence,
        "low": low,
        "high": high,
    }
    aside = np.flatnonzero(outlying)
    outliers = {
        "chromosome": kept.chromosome_names(aside),
        "start": kept.start[aside],
        "end": kept.end[aside],
        "value": kept.value[aside],
    }
    return Genome(
        sample=bins.sample,
        segments=pl.DataFrame(segments),
        changes=pl.DataFrame(changes),
        outliers=pl.DataFrame(outliers),
        skipped={cause: int(np.count_nonzero(mask)) for cause, mask in causes.items()},
        fit=fit,
        _bins=bins,
        _bounds=rows[np.stack([first, np.r_[first[1:], len(rows)] - 1])],
        _reference=reference,
        _max_gap=max_gap,
        _run_length=width is not None,
    )


def _outlying_bins(origin: Ints, outliers: Ints, first: Ints, n_bins: int) -> Bools:
    """The bins behind the fit's outliers, unless they are all that their segment has."""
    outlying = np.zeros(n_bins, bool)
    if len(outliers):
        outlying[origin[outliers]] = True
        outlying = np.repeat(outlying[origin], np.diff(origin, append=n_bins))
        outlying &= ~np.repeat(np.logical_and.reduceat(outlying, first), np.diff(first, append=n_bins))
    return outlying


def label_arms(bins: Bins, max_gap: float | None) -> Ints:
    """Numbers the stretches that lie between chromosome ends and gaps wider than `max_gap`."""
    breaks = bins.chromosome[1:] != bins.chromosome[:-1]
    reached = genome_wide(bins.chromosome, bins.end)
    gaps = genome_wide(bins.chromosome[1:], bins.start[1:])
    gaps -= np.maximum.accumulate(reached, out=reached)[:-1]
    if max_gap is None:
        # Among sparse markers, a wide gap is just the usual spacing.
        sparse = 2 * np.count_nonzero((gaps > CENTROMERE / 10) & ~breaks) > np.count_nonzero(~breaks)
        max_gap = 10 * float(np.median(gaps[~breaks])) if sparse else CENTROMERE
    reached[0] = 0
    np.cumsum(breaks | (gaps > max_gap), out=reached[1:])
    return reached


def clip_ends(chromosome: Ints, start: Ints, end: Ints) -> Ints:
    """Ends that stop at the next segment's start, though their bins overlap it."""
    return np.minimum(end, np.r_[np.where(chromosome[1:] == chromosome[:-1], start[1:], end[:-1]), end[-1]])


def _reference(value: Floats, width: Ints | None, scale: str | None) -> float | None:
    if scale not in ("linear", "depth"):
        return None
    # Noise can take a copy number below zero, but log ratios are there half of the time.
    if np.mean(value < 0) > (0.25 if scale == "linear" else 0):
        raise ValueError(
            f"the values are taken as {scale}, but some are negative; log ratios need --scale log2"
        )
    if scale == "linear":
        return 2.0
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
