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


def close_gaps(raw: Gaussian) -> Gaussian:
    """Brings a far cluster of scattered points, such as the floor for empty bins, nearer to the rest.

    At FAR noise units it still stands out, but it no longer swamps a deletion that it lies in.
    """
    ordered, values = np.sort(raw.values), raw.values
    longest = constants.FAR / MEDIAN_STEP  # The values are in median steps.
    before = np.flatnonzero(ordered[1:] - ordered[:-1] > longest)
    if not len(before):
        return raw
    lows, highs, below = ordered[before], ordered[before + 1], 2 * before < len(raw)
    widths = np.where(below, lows - ordered[0], ordered[-1] - highs)  # of the smaller side
    counts = np.where(below, before + 1, len(raw) - 1 - before)
    clusters = np.flatnonzero((highs - lows > widths) & (counts >= SHORTEST_RUN))
    del ordered
    for gap in clusters[np.argsort(counts[clusters])]:
        beyond = raw.values <= lows[gap] if below[gap] else raw.values >= highs[gap]
        if _is_scattered(beyond):
            old, new = (lows[gap], highs[gap] - longest) if below[gap] else (highs[gap], lows[gap] + longest)
            values = np.where(beyond, values - old + new, values)
    return raw if values is raw.values else replace(raw, values=values)


def _is_scattered(points: Bools) -> bool:
    """Whether a third of their runs are too short to be levels."""
    edges = np.flatnonzero(np.diff(points, prepend=False, append=False))
    return bool(np.mean(edges[1::2] - edges[::2] < SHORTEST_RUN) >= 1 / 3)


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
