"""Values that lie far from the rest, and points that lie far from their neighbours."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from minpen._arrays import Bools, Floats, Ints
from minpen._changepoints.default import constants
from minpen._changepoints.losses.gaussian import Gaussian
from minpen._changepoints.sampling import MEDIAN_STEP
from minpen._kernels import local

SHORTEST_RUN, LONGEST_RUN = 3, 20
BLOCK = 64  # steps, whose median tells how noisy a stretch is


def close_gaps(raw: Gaussian) -> Gaussian:
    """Shortens each range of values that no point falls in to FAR noise units.

    A level beyond such a gap still stands out. But how far beyond no longer matters, so the floor that stands
    for empty bins does not swamp the deletion that they lie in.
    """
    ordered = np.sort(raw.values)
    gaps = ordered[1:] - ordered[:-1]
    longest = constants.FAR / MEDIAN_STEP  # The values are in median steps.
    if gaps.max() > longest and len(raw) > BLOCK:  # A gap for quiet stretches may be none for the noisiest.
        steps = np.abs(np.diff(raw.values[: (len(raw) - 1) // BLOCK * BLOCK + 1])).reshape(-1, BLOCK)
        steps.sort()
        longest *= steps[:, BLOCK // 2 - 1].max(initial=1)
    before = np.flatnonzero(gaps > longest)
    if not len(before):
        return raw
    lows, highs = ordered[np.r_[0, before + 1]], ordered[np.r_[before, -1]]
    del ordered, gaps
    new_lows = np.r_[0, np.cumsum(highs - lows + longest)[:-1]]
    centre = lows[1:].searchsorted(0, "right")
    new_lows += lows[centre] - new_lows[centre]
    cluster = lows[1:].searchsorted(raw.values, "right")
    values = raw.values - lows[cluster]
    values += new_lows[cluster]
    return replace(raw, values=values)


def distances_from_level(raw: Gaussian, spreads: Floats) -> tuple[Floats, Bools]:
    """Each point's distance from its local level, in its own noise units; and where that level jumps."""
    if raw.weights is not None:  # A level is known no better than the lightest of the three points behind it.
        spreads = _at_lightest_of_three(spreads, raw.weights)
    distances, jumps = local.distances(raw.values, raw.boundaries, spreads, SHORTEST_RUN, constants.TAIL)
    run = run_for_a_level(distances)
    if run > SHORTEST_RUN:
        del distances
        distances, jumps = local.distances(raw.values, raw.boundaries, spreads, run, constants.TAIL)
    return distances, jumps


def _at_lightest_of_three(spreads: Floats, weights: Floats) -> Floats:
    """Of the runs of three that hold a point, the one whose lightest point is heaviest counts."""
    for combine in np.minimum, np.maximum:
        combined = weights.copy()
        combine(combined[1:], weights[:-1], out=combined[1:])
        combine(combined[:-1], weights[1:], out=combined[:-1])
        weights = combined
    return np.divide(spreads, np.sqrt(weights, out=weights), out=weights)


def run_for_a_level(distances: Floats) -> int:
    """How many far points in a row are too many for chance."""
    share = max(_tails(distances, constants.FAR - 1)) / len(distances)
    if not share:
        return SHORTEST_RUN
    return min(math.ceil(math.log(constants.CHANCE_RUNS / len(distances), min(share, 0.5))), LONGEST_RUN)


def find_outliers(distances: Floats, boundaries: Ints) -> Bools:
    far = (distances > constants.FAR) | (distances < -constants.FAR)
    if far.any():  # A group keeps some points.
        far &= ~np.repeat(np.logical_and.reduceat(far, boundaries[:-1]), np.diff(boundaries))
    return far


def fill_in(values: Floats, spoilt: Bools, boundaries: Ints) -> Floats:
    """Each spoilt value repeats the last sound one of its group, or else the next. Overwrites `values`."""
    at = np.flatnonzero(spoilt)
    opens = np.diff(at, prepend=-2) > 1
    runs = np.cumsum(opens) - 1
    before, after = at[opens][runs] - 1, at[np.roll(opens, -1)][runs] + 1
    first_of_group = boundaries[boundaries.searchsorted(at, "right") - 1]
    values[at] = values[np.where(before >= first_of_group, before, np.minimum(after, len(values) - 1))]
    return values


def tail_heaviness(distances: Floats) -> float:
    """The share of the lighter tail that Gaussian noise does not explain.

    Skewed noise has only one heavy tail, and to weigh that down would bias its mean.
    """
    expected = len(distances) * math.erfc(constants.TAIL / math.sqrt(2)) / 2
    explained = expected + 2 * math.sqrt(expected) + 1
    return 1 - explained / max(min(_tails(distances, constants.TAIL)), explained)


def _tails(distances: Floats, start: float) -> tuple[int, int]:
    return int(np.count_nonzero(distances > start)), int(np.count_nonzero(distances < -start))
