"""Segments one sample with one calibration, and gives its segments their coordinates and means."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from minpen._arrays import Bools, Floats, Ints
from minpen._changepoints.observations import observe
from minpen._changepoints.result import Segmentation
from minpen._changepoints.sampling import sample
from minpen._genomes.arms import clip_ends, find_arms, number_arms, trim_at_gaps
from minpen._genomes.bins import Bins, genome_wide
from minpen._genomes.genome import Genome
from minpen._genomes.runs import is_run_length, segment_runs
from minpen._samples import certainty, find_reference, log2_ratio

LONE_OUTLIER = 3  # noise units; or 1 in log2, which would be called a deep loss or an amplification


def segment_sample(bins: Bins, segment: partial[Segmentation], max_gap: float | None) -> Genome:
    skipped = bins.check(segment.keywords.get("loss"))
    usable = bins.usable() if any(skipped.values()) else None
    kept = bins if usable is None else bins.take(usable)
    arm_edges, gaps = find_arms(kept, max_gap)
    first_bin: Callable[[Ints], Ints] = (
        np.asarray
    )  # From points of the fit to the first kept bin behind each.
    width, arm = None, number_arms(arm_edges)
    if is_run_length(kept, arm):
        width = kept.end - kept.start
        fit, first_rows, row_weights = segment_runs(width, kept.value, arm, segment)
        first_bin = first_rows.take
    else:
        fit = segment(replace(observe(kept.value, kept.weight, arm), gaps=gaps))

    # Segments that start at one position, as among repeated intervals, cannot be told apart.
    first = first_bin(fit.starts)
    first = first[np.r_[True, np.diff(genome_wide(kept.chromosome[first], kept.start[first])) > 0]]
    last = np.r_[first[1:], len(kept.value)] - 1
    aside, counts, means = first_bin(fit.outliers), fit.counts, fit.means
    if width is not None or len(first) < fit.n_segments:
        outlying = np.zeros(len(kept.value), bool)
        outlying[aside] = True
        if width is not None and len(aside):
            outlying = np.repeat(outlying[first_rows], np.diff(first_rows, append=len(width)))
        weights = fit.weights if width is None else row_weights
        aside, counts, means = _summarise(kept.value, weights, outlying, first)
    untrimmed = first
    if gaps is not None and width is None and len(aside):
        first, last = trim_at_gaps(first, last, np.delete(np.arange(len(kept.value)), aside), gaps[0])
    ends = np.maximum.reduceat(np.append(kept.end, 0), np.stack([first, last + 1], 1).ravel())[::2]
    ends = clip_ends(kept.chromosome[first], kept.start[first], ends)
    lone = np.isin(first, arm_edges) & np.isin(first + 1, arm_edges)
    if fit.noise and fit.noise.sd and width is None and lone.any():
        # A probe alone on its chromosome has no neighbours to stand out from, so the genome stands in.
        limit = min(LONE_OUTLIER * fit.noise.sd, 1 if bins.scale == "log2" else np.inf)
        far = (
            lone
            & (np.abs(means - np.median(sample(kept.value))) > limit)
            & (2 * lone.sum() < len(kept.value))
        )
        aside = np.union1d(aside, first[far])
        first, untrimmed, last, ends, counts, means = (
            a[~far] for a in (first, untrimmed, last, ends, counts, means)
        )
    reference = find_reference(kept.value, width, bins.scale)
    means = log2_ratio(means, reference)

    segments = {"sample": bins.sample, **kept.spans(first, last), "end": ends, "bins": counts, "mean": means}
    _, index, after = np.intersect1d(first_bin(fit.changepoints), untrimmed, return_indices=True)
    changed = first[after]
    changes = {
        "chromosome": kept.spans(changed, changed)["chromosome"],
        "position": kept.start[changed],
        "jump": means[after] - means[after - 1],
        **certainty(fit, index, lambda points: kept.start[first_bin(points)]),
    }
    return Genome(
        sample=bins.sample,
        segments=pl.DataFrame(segments),
        changes=pl.DataFrame(changes),
        outliers=pl.DataFrame(kept.spans(aside, aside) | {"value": kept.value[aside]}),
        skipped=skipped,
        fit=fit,
        _bins=bins,
        _bounds=np.stack([first, last]) if usable is None else np.flatnonzero(usable)[[first, last],],
        _reference=reference,
        _max_gap=max_gap,
        _run_length=width is not None,
    )


def _summarise(value: Floats, weight: Floats, outlying: Bools, first: Ints) -> tuple[Ints, Ints, Floats]:
    """The outliers, and each segment's count and mean. Bins that are all that their segment has stay in."""
    outlying &= ~np.repeat(np.logical_and.reduceat(outlying, first), np.diff(first, append=len(value)))
    share = np.where(outlying, 0.0, weight)
    total = np.add.reduceat(share, first)
    share *= value
    counts = np.add.reduceat(~outlying, first, dtype=np.int64)
    return np.flatnonzero(outlying), counts, np.add.reduceat(share, first) / total
