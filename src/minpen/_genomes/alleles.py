"""Allelic imbalance: at sites, as a channel beside depth, and in each segment.

It is measured as the angle arcsin(2 baf - 1), whose variance is 1 / reads whatever the imbalance.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import polars as pl

from minpen._arrays import Floats, Ints
from minpen._genomes.bins import Bins, genome_wide
from minpen._genomes.covariates import bare_name

FEWEST_READS = 10
FARTHEST = 10_000  # bases from a bin
HOMOZYGOUS = 0.42  # from one half
# The mean of a folded Gaussian of variance 1, squared, over its mean square; by its centre.
_CENTRES = np.linspace(0, 12, 241)
_FOLDED = np.array(
    [math.sqrt(2 / math.pi) * math.exp(-c * c / 2) + c * math.erf(c / math.sqrt(2)) for c in _CENTRES]
)
_SHARPNESS = _FOLDED**2 / (1 + _CENTRES**2)


class Sites(NamedTuple):
    """Heterozygous, in the order of the bins."""

    bin: Ints
    baf: Floats
    reads: Floats | None


def sites_of_column(baf: Floats) -> Sites:
    if (wrong := (baf < -0.5) | (baf > 1.5)).any():  # Arrays stray a little beyond 0 and 1.
        raise ValueError(f"allele fractions lie from 0 to 1, but one is {baf[wrong][0]:g}")
    at = np.flatnonzero(~np.isnan(baf))
    at = at[_heterozygous(baf[at])]
    return Sites(at, baf[at].clip(0, 1), None)


def sites_of_counts(counts: pl.DataFrame, bins: Bins) -> Sites:
    """Each site goes to the nearest bin, if one is near."""
    number = {name: index for index, name in enumerate(map(bare_name, bins.names))}
    numbers = {name: number.get(bare_name(name), -1) for name in counts["chromosome"].unique()}
    reads = pl.col("ref") + pl.col("alt")
    counts = counts.with_columns(pl.col("chromosome").replace_strict(numbers, return_dtype=pl.Int64))
    counts = counts.filter(pl.col("chromosome") >= 0, reads >= FEWEST_READS).sort("chromosome", "position")
    counts = counts.with_columns(reads=reads, baf=pl.col("alt") / reads)
    if "normal_ref" in counts.columns:
        normal = pl.col("normal_ref") + pl.col("normal_alt")
        counts = counts.filter(normal >= FEWEST_READS, (pl.col("normal_alt") / normal - 0.5).abs() <= 0.25)
    else:
        counts = counts.filter(_heterozygous(counts["baf"].to_numpy()))
    place = genome_wide(counts["chromosome"].to_numpy(), counts["position"].to_numpy().astype(np.intp) - 1)
    starts, ends = genome_wide(bins.chromosome, bins.start), genome_wide(bins.chromosome, bins.end)
    after = starts.searchsorted(place, "right").clip(0, len(starts) - 1)
    before = np.maximum(after - 1, 0)
    nearest = np.where(place - ends[before] < starts[after] - place, before, after)
    near = np.maximum(starts[nearest] - place, place - ends[nearest]) <= FARTHEST
    return Sites(nearest[near], counts["baf"].to_numpy()[near], counts["reads"].to_numpy()[near])


def _heterozygous(baf: Floats) -> np.ndarray:
    """A list of such sites has extreme fractions only where an allele was lost; other lists, everywhere."""
    extreme = np.abs(baf - 0.5) > HOMOZYGOUS
    among_balanced = extreme[1:-1][(np.abs(baf[2:] - 0.5) < 0.15) & (np.abs(baf[:-2] - 0.5) < 0.15)]
    return ~extreme if among_balanced.sum() > 0.1 * len(among_balanced) else np.ones(len(baf), bool)


def _angles(sites: Sites) -> tuple[Floats, Floats]:
    """Their sizes, and their variances up to a factor."""
    angles, variances = 2 * sites.baf - 1, np.ones(len(sites.baf))  # An array's noise is even already.
    if sites.reads is not None:
        angles, variances = np.arcsin(angles * sites.reads / (sites.reads + 0.75)), 1 / (sites.reads + 0.5)
    # Either allele may be the major one, so what sites have in common is a bias toward the reference.
    central = angles[np.abs(angles) < 0.5]
    is_biased = len(central) > 50 and abs(central.mean()) > 3 * central.std() / math.sqrt(len(central))
    return np.abs(angles - (central.mean() if is_biased else 0)), variances


def imbalance(sites: Sites, n_bins: int) -> Floats:
    """By bin, or NaN. Folding raises a small angle, the more the fewer its reads, and that is taken off."""
    angles, variances = _angles(sites)
    counts = np.bincount(sites.bin, minlength=n_bins)
    levelled = angles
    if sites.reads is not None:  # A balanced site then has a mean of zero.
        levelled = angles - np.sqrt(2.5 / math.pi * variances) * np.exp(-(angles**2) / variances / 8)
    return np.bincount(sites.bin, levelled, n_bins) / np.where(counts, counts, np.nan)


def summarise_alleles(sites: Sites, firsts: Ints) -> dict[str, np.ndarray]:
    """For the segments that begin at these bins: the major allele's fraction, and the number of sites."""
    angles, variances = _angles(sites)
    segment = np.maximum(firsts.searchsorted(sites.bin, "right") - 1, 0)
    # A homozygous site that slipped through would unbalance its segment.
    by_segment = pl.DataFrame({"segment": segment, "angle": angles})
    usual = by_segment.select(pl.col("angle").median().over("segment")).to_series().to_numpy()
    scores = (angles - usual) / np.sqrt(variances)
    angles = np.minimum(angles, usual + 5 * np.quantile(np.abs(scores), 0.8) * np.sqrt(variances) / 1.28)
    count = np.bincount(segment, minlength=len(firsts))
    n, baf = count[some := count > 0], np.full(len(firsts), np.nan)
    precision, mean, square = (
        np.bincount(segment, part, len(firsts))[some] / n
        for part in (1 / variances, angles / np.sqrt(variances), angles**2 / variances)
    )
    # How sharply a segment's folded values peak tells their noise apart from their centre.
    sharpness = mean**2 / np.maximum(square, 1e-300)
    centres = np.where(
        sharpness > 2 / math.pi + 0.6 / np.sqrt(n), np.interp(sharpness, _SHARPNESS, _CENTRES), 0
    )
    noises = square / (1 + centres**2)
    order, votes = np.argsort(noises), n * np.where(centres == 0, 10, 1)  # Balanced ones know it best.
    noise = noises[order[np.cumsum(votes[order]).searchsorted(0.3 * votes.sum())]]
    noise = noise if sites.reads is None else max(noise, 1)
    excess = np.where(square > noise * (1.25 + 3 * np.sqrt(2 / n) + 3 / n), square - noise, 0)
    angle = np.sqrt(excess / precision)
    baf[some] = (
        1 + (np.minimum(angle, 1) if sites.reads is None else np.sin(np.minimum(angle, math.pi / 2)))
    ) / 2
    return {"baf": baf, "sites": count}
