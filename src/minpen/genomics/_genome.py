"""One segmented sample, and the arms and scale of its bins."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

import minpen
from minpen._arrays import Floats, Ints
from minpen._result import Result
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


def label_arms(bins: Bins, max_gap: float | None) -> Ints:
    """Numbers the stretches that lie between chromosome ends and gaps wider than `max_gap`."""
    chromosome, wide = bins.chromosome, CENTROMERE // 10 if max_gap is None else max_gap
    # A bin further back may reach further, which can only narrow a gap.
    gaps = bins.start[1:] - bins.end[:-1]
    after = np.flatnonzero((gaps > wide) | (chromosome[1:] != chromosome[:-1])) + 1
    first = np.r_[0, after]
    reached = np.maximum.accumulate(genome_wide(chromosome[first], np.maximum.reduceat(bins.end, first)))
    found = genome_wide(chromosome[after], bins.start[after]) - reached[:-1]
    breaks = chromosome[after] != chromosome[after - 1]
    if max_gap is None:
        max_gap = CENTROMERE
        # Among sparse markers, a wide gap is just the usual spacing.
        if 2 * np.count_nonzero(found[~breaks] > wide) > len(gaps) - np.count_nonzero(breaks):
            gaps[after - 1] = found
            max_gap = 10 * float(np.median(np.delete(gaps, after[breaks] - 1)))
    edges = np.r_[0, after[breaks | (found > max_gap)], len(chromosome)]
    return np.repeat(np.arange(len(edges) - 1, dtype=np.int32), np.diff(edges))


def clip_ends(chromosome: Ints, start: Ints, end: Ints) -> Ints:
    """Ends that stop at the next segment's start, though their bins overlap it."""
    return np.minimum(end, np.r_[np.where(chromosome[1:] == chromosome[:-1], start[1:], end[:-1]), end[-1]])


def find_reference(value: Floats, width: Ints | None, scale: str | None) -> float | None:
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
