"""How sure a segment's mean is, and how far short events stand out."""

from __future__ import annotations

import numpy as np
import polars as pl

from minpen._arrays import Floats, Ints
from minpen._changepoints.sampling import high_median, nonzero_steps
from minpen._genomes.bins import Bins
from minpen._samples import log2_ratio

PRIOR_BINS = 10  # A segment's noise is drawn toward the sample's as if by this many more.
FEWEST_BLOCKS = 12


def standard_errors(value: Floats, weight: Floats, first: Ints, means: Floats) -> Floats:
    """Of the means. Correlation shows in how much the sums of long blocks vary."""
    lengths = np.diff(first, append=len(value))
    terms = np.repeat(means, lengths)
    np.subtract(value, terms, out=terms)
    terms[unweighted := np.flatnonzero(weight == 0)] = 0
    terms *= (scratch := np.sqrt(weight))
    squares = np.add.reduceat(np.square(terms, out=scratch), first)
    counts = lengths - np.diff(unweighted.searchsorted(first), append=len(unweighted))
    usual = squares.sum() / max(counts.sum() - len(first), 1)
    variances = (squares + PRIOR_BINS * usual) / (counts - 1 + PRIOR_BINS)
    totals, sizes, inflations = np.cumsum(terms, out=scratch), [1], [1.0]
    while len(terms) >= FEWEST_BLOCKS * (size := 2 * sizes[-1]):
        starts = np.arange(1, len(terms) - size, max(size // 2, len(terms) // 4000))
        owners = first.searchsorted(starts, "right") - 1
        inside = (starts + size <= (first + lengths)[owners]) & (lengths[owners] >= 1.5 * size)
        if inside.sum() < 2 * FEWEST_BLOCKS:
            break
        # Fitting the mean took its share of each block's variance.
        expected = size * np.sum(1 - size / lengths[owners[inside]])
        sizes.append(size)
        sums = totals[starts[inside] + size - 1] - totals[starts[inside] - 1]
        inflations.append(np.sum(sums**2 / (variances[owners[inside]] + 1e-300)) / expected)
    # A block misses the correlation across its ends, half as much as one of half its size.
    corrected = np.array(inflations) + np.diff(inflations, prepend=1)
    inflation = np.interp(np.log(lengths), np.log(sizes), np.maximum.accumulate(corrected))
    # Correlated bins tell less about their own noise, too.
    variances = (squares + PRIOR_BINS * inflation * usual) / (counts - 1 + PRIOR_BINS * inflation)
    return np.sqrt(inflation * variances / np.add.reduceat(weight, first))


def short_events(
    bins: Bins, outliers: Ints, bounds: Ints, means: Floats, reference: float | None
) -> pl.DataFrame:
    """Runs of outliers on one side, and segments of two bins between others; the strongest first."""
    usable, value = np.flatnonzero(bins.usable()), log2_ratio(bins.value, reference)
    first, last = usable.searchsorted(bounds)
    chromosome, value = bins.chromosome[usable], value[usable]
    inner = np.r_[False, chromosome[first[2:]] == chromosome[first[:-2]], False][: len(first)]
    short = np.flatnonzero(inner & (last - first == 1))
    around = means.copy()
    around[short] = (means[short - 1] + means[short + 1]) / 2
    rows = np.union1d(usable.searchsorted(outliers), np.r_[first[short], last[short]])
    segment = np.maximum(first.searchsorted(rows, "right") - 1, 0)
    elsewhere = chromosome[first[segment]] != chromosome[rows]
    departure = value[rows] - np.where(elsewhere, np.median(value), around[segment])

    precision = np.ones(len(value)) if bins.weight is None else bins.weight[usable]
    steps = np.abs(np.diff(value)) / np.sqrt(1 / precision[1:] + 1 / precision[:-1])
    nearby = np.clip(rows[:, None] + np.arange(-30, 30), 0, max(len(steps) - 1, 0))
    noise = (
        np.maximum(np.median(steps[nearby], axis=1) if len(rows) else 0, high_median(nonzero_steps(steps)))
        / 0.6745
    )
    opens = np.ones(len(rows), bool)
    opens[1:] = (np.diff(rows) > 1) | (np.diff(chromosome[rows]) != 0) | (departure[1:] * departure[:-1] < 0)
    events = pl.DataFrame(bins.spans(usable[rows], usable[rows])).with_columns(
        event=np.cumsum(opens),
        gene=pl.lit(None, pl.String)
        if bins.gene is None
        else bins.gene.gather(usable[rows]).replace("-", None),
        value=value[rows],
        score=departure * np.sqrt(precision[rows]) / noise,
    )
    events = events.group_by("event", maintain_order=True).agg(
        pl.col("chromosome", "start").first(),
        pl.col("end").max(),
        pl.col("gene").unique(maintain_order=True),
        pl.len().alias("bins"),
        pl.col("value").mean(),
        pl.col("score").sum() / pl.len().sqrt(),
    )
    events = events.with_columns(pl.col("gene").list.join(",").replace("", None))
    events = events.sort(pl.col("score").abs(), descending=True, maintain_order=True)
    return events.select(pl.lit(bins.sample).alias("sample"), pl.exclude("event"))
