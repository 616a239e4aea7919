"""Evens out the noise before segmenting: weights where it is wider, and a limit on isolated points."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from minpen._arrays import Bools, Floats, Ints
from minpen._changepoints.losses.gaussian import Gaussian
from minpen._changepoints.sampling import MEDIAN_STEP, middle, moves, sample
from minpen._kernels.segments import summarise
from minpen._kernels.smoothing import calm_means, pull_in, running_median

# In noise units from the running median. Gaussian noise passes them once in a thousand and a million points.
REACH, OUTLIER_REACH = 3.5, 5.0
WILD_REACH = 10  # A lone point beyond it says nothing of the level, not even on which side it lies.
GAUSSIAN_SHARE = 0.002  # If no more than this passes REACH, the tails are Gaussian and stay as they are.
WIDTH, MAX_WIDTH = 5, 41  # of the running median: it keeps runs of three
GROWTH_Z = 3  # at which noise is believed to depend on the level
BLOCK = 6  # steps; leaving out the two largest removes a change or an outlier
BLOCK_VARIANCE = 0.2  # of the log of a block's spread, for Gaussian noise


@dataclass(frozen=True)
class Cleaned:
    solver: Gaussian
    suspects: Ints  # isolated points
    spreads: Floats  # each point's noise, at weight 1
    uneven: bool
    noisy_share: float  # below 1 if the signal has constant stretches, which dilute any average of the noise


def clean(raw: Gaussian) -> Cleaned:
    steps = raw.steps()
    sizes = moves(steps)
    spread = middle(sizes) / MEDIAN_STEP
    # Ties say only that the noise is below the resolution.
    resolution = max(float(np.partition(sizes, len(sizes) // 50)[len(sizes) // 50]), spread / 50)
    edges = _noise_regions(steps, resolution)
    spreads, weights, noisy_share = np.broadcast_to(spread, len(raw)), raw.weights, 1.0
    if len(edges) > 2:
        by_region = np.array([_measure(sample(steps[a:b]), resolution) for a, b in pairwise(edges)])
        variances = np.maximum(by_region[:, 1], resolution**2 / 12)
        noisy_share = max(float((by_region[:, 1] / variances) @ np.diff(edges)), 1) / len(raw)
        spreads = _widen(by_region[:, 0], edges)
        evening = _widen(variances / spread**2, edges)
        weights = np.divide(1 if weights is None else weights, evening, out=evening)
    del steps
    if weights is not None:
        weights = np.maximum(weights, 1e-28 * weights.sum())  # Less would vanish in a running sum.
    if raw.weights is None or weights is None:
        values, suspects = _pull_in(raw, spreads)
    else:
        gap_weights = _gap_weights(raw, WIDTH)
        values, suspects = _pull_in(replace(raw, weights=gap_weights), spreads)
        pulled = np.flatnonzero(values != raw.values)  # These now share the doubt of their median.
        weights[pulled] *= gap_weights[pulled] / raw.weights[pulled]
    return Cleaned(
        replace(raw, values=values, weights=weights), suspects, spreads, len(edges) > 2, noisy_share
    )


def find_common_outliers(raw: Gaussian, cleaned: Cleaned) -> Bools | None:
    """The outliers, if they are so common that chance strings them into runs."""
    suspects, n = cleaned.suspects, len(raw)
    above = np.count_nonzero(raw.values[suspects] > cleaned.solver.values[suspects])
    share, width = max(above, len(suspects) - above) / n, WIDTH
    while width < MAX_WIDTH and n * math.comb(width, width // 2) * share ** (width // 2 + 1) > 1:
        width += 2
    if width == WIDTH:
        return None
    gaps = np.abs(raw.values - running_median(raw.values, raw.boundaries, width))
    if raw.weights is not None:
        gaps *= np.sqrt(_gap_weights(raw, width))
    spreads = cleaned.spreads
    if cleaned.uneven:  # A crowd of outliers passes for a noisy region, but most of its gaps are small.
        nearby = running_median(gaps, raw.boundaries, MAX_WIDTH)
        spreads = np.minimum(spreads, np.maximum(REACH * nearby, middle(sample(spreads))))
    far = gaps > OUTLIER_REACH * spreads
    emptied = np.logical_and.reduceat(far, raw.boundaries[:-1])
    return far & ~np.repeat(emptied, np.diff(raw.boundaries))  # A group keeps some points.


def variance_by_level(solver: Gaussian, starts: Ints) -> Floats | None:
    """Each point's relative variance, if that clearly rises or falls with its segment's level."""
    if len(starts) == 1:
        return None
    lengths = np.diff(starts, append=len(solver))
    steps = solver.steps()
    steps[starts[1:] - 1] = 0
    squares = np.square(np.minimum(steps, REACH * middle(moves(steps)) / MEDIAN_STEP, out=steps), out=steps)
    counts = lengths - 1
    # A last segment of one point has no step, so it takes the zero before it.
    sums = np.add.reduceat(squares, np.minimum(starts, len(squares) - 1))
    if not sums.any():
        return None
    mean = sums.sum() / counts.sum()
    levels, _ = summarise(solver.values, solver.weights, starts)
    levels -= levels @ counts / counts.sum()
    spread = levels**2 @ counts + 1e-300
    slope = levels @ sums / spread / mean
    # Neighbouring steps share a point, which raises the variance of their sum by half.
    error = math.sqrt(1.5 * max(np.einsum("i,i", squares, squares) / counts.sum() / mean**2 - 1, 2) / spread)
    if abs(slope) < GROWTH_Z * error or abs(slope) * np.ptp(levels) < 0.3:
        return None
    return np.repeat(np.maximum(1 + slope * levels, 0.25), lengths)


def find_outliers(raw: Gaussian, cleaned: Cleaned, starts: Ints) -> Ints:
    """The suspects that also lie far from their segment's level."""
    suspects = cleaned.suspects
    if not len(suspects):
        return suspects
    levels, _ = summarise(cleaned.solver.values, cleaned.solver.weights, starts)
    segments = np.searchsorted(starts, suspects, side="right") - 1
    far = np.abs(raw.values[suspects] - levels[segments]) > OUTLIER_REACH * _point_spreads(
        raw, cleaned.spreads, suspects
    )
    spared = np.bincount(segments[far], minlength=len(starts)) == np.diff(starts, append=len(raw))
    return suspects[far & ~spared[segments]]  # A segment keeps some points for its mean.


def _pull_in(raw: Gaussian, spreads: Floats) -> tuple[Floats, Ints]:
    """The values within REACH of their running median, and the points that were beyond OUTLIER_REACH."""
    # One pass would leave the middle one of three alternating outliers.
    medians = running_median(running_median(raw.values, raw.boundaries, WIDTH), raw.boundaries, WIDTH)
    values = pull_in(raw.values, medians, raw.weights, spreads, REACH)
    pulled = np.flatnonzero(values != raw.values)
    moved = np.abs(values[pulled] - raw.values[pulled])
    far = moved > (OUTLIER_REACH - REACH) * _point_spreads(raw, spreads, pulled)
    if len(pulled) <= 1 + GAUSSIAN_SHARE * len(raw):
        values[pulled[~far]] = raw.values[pulled[~far]]
    suspects = pulled[far]
    if len(suspects):  # Even pulled in, a wild point would tip its neighbours into a segment.
        wild = moved[far] > (WILD_REACH - REACH) * _point_spreads(raw, spreads, suspects)
        paired = suspects[1:] == suspects[:-1] + 1
        wild[1:] &= ~paired
        wild[:-1] &= ~paired
        values[suspects[wild]] = medians[suspects[wild]]
    return values, suspects


def _gap_weights(raw: Gaussian, width: int) -> Floats:
    """The weights of the gaps from a running median, which is no surer than the points that make it."""
    assert raw.weights is not None
    typical = running_median(raw.weights, raw.boundaries, width)
    np.minimum(typical, running_median(typical, raw.boundaries, width), out=typical)
    return np.minimum(raw.weights, typical, out=typical)


def _point_spreads(raw: Gaussian, spreads: Floats, points: Ints) -> Floats:
    return spreads[points] if raw.weights is None else spreads[points] / np.sqrt(raw.weights[points])


def _noise_regions(steps: Floats, resolution: float) -> Ints:
    """The edges of stretches with the same noise: a segmentation of the log of the local spread."""
    n_blocks = len(steps) // BLOCK
    if n_blocks < 4:
        return np.array([0, len(steps) + 1])
    logs = np.log(calm_means(steps[: n_blocks * BLOCK].reshape(-1, BLOCK)) + resolution / 2)
    blocks = Gaussian(logs, None, np.array([0, n_blocks]))
    variance = max((middle(sample(blocks.steps())) / MEDIAN_STEP) ** 2, BLOCK_VARIANCE)
    [(_, starts)] = blocks.penalised([2 * variance * (math.log(n_blocks) + 1.5)], min_size=2)
    return np.append(starts * BLOCK, len(steps) + 1)


def _measure(steps: Floats, resolution: float) -> tuple[float, float]:
    """A region's robust spread and its variance."""
    sizes = steps[steps > 0]
    spread = max(middle(sizes) / MEDIAN_STEP if 5 * len(sizes) > len(steps) else 0, resolution)
    return spread, float(np.mean(np.minimum(steps, REACH * spread) ** 2)) / 2


def _widen(by_region: Floats, edges: Ints) -> Floats:
    """One value per point. An edge is known only to a block, so the larger value takes that block."""
    moved = edges.copy()
    moved[1:-1] += np.where(np.diff(by_region) < 0, BLOCK, -BLOCK)
    return np.repeat(by_region, np.diff(moved))
