"""Gives each point its weight: less where the noise is wider, less in heavy tails, and none to outliers."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from minpen._arrays import Bools, Floats, Ints
from minpen._changepoints.default import constants
from minpen._changepoints.default.outliers import (
    close_gaps,
    distances_from_level,
    fill_in,
    find_outliers,
    tail_heaviness,
)
from minpen._changepoints.default.spread import crowding, local_spreads, resolution
from minpen._changepoints.losses.gaussian import Gaussian
from minpen._changepoints.sampling import high_median, sample
from minpen._kernels import local

# The residuals may show less noise than the steps do, since changes inflate those; but only by this factor.
LEAST_SCALE = 0.7
NO_WEIGHT = 1e-12  # An outlier's share of its weight. The kernels take no zeros.


@dataclass(frozen=True)
class Weighed:
    solver: Gaussian  # with its gaps closed, its outliers filled in, and the final weights
    spreads: Floats | None  # each point's local noise over the usual one; None if it is even
    outliers: Ints
    step_variance: float  # half the mean squared step, at weight 1
    kurtosis: float  # in excess of the Gaussian's, of what noise is left
    tail_heaviness: float


def weigh(raw: Gaussian) -> Weighed:
    closed = close_gaps(raw)
    steps = closed.steps()
    floor = resolution(steps)
    spreads = local_spreads(steps, raw.boundaries, floor)
    distances, jumps = distances_from_level(raw, spreads)
    far, heaviness = find_outliers(distances, raw.boundaries), tail_heaviness(distances)

    spoilt = far[1:] | far[:-1]
    if far.any():  # From here on, the outliers' values count for nothing.
        distances *= spreads
        del spreads
        spreads = local_spreads(fill_in(steps, spoilt, raw.boundaries), raw.boundaries, floor)
        distances /= spreads
        # A huge outlier in a short signal had made the rest look calm.
        far[far] = np.abs(distances[far]) > constants.FAR - 1
        spoilt = far[1:] | far[:-1]
        closed = replace(closed, values=fill_in(closed.values.copy(), far, raw.boundaries))
    del steps
    distances.clip(-constants.FAR, constants.FAR, out=distances)
    distances[far] = 0
    usual = high_median(sample(spreads))
    mean_cube = float(np.einsum("i,i,i", distances, distances, distances)) / len(raw)
    squares = np.square(distances, out=distances)
    damping = 1 + heaviness * constants.HEAVY_TAIL_DAMPING * squares if heaviness else None
    relative = _relative(spreads, usual)
    del spreads
    weights = _weights(raw.weights, relative, damping)
    squares /= 1 if damping is None else damping
    variance = step_variance(replace(closed, weights=weights), jumps | spoilt, usual)
    kurtosis = excess_kurtosis(squares, mean_cube, variance / usual**2)
    del squares, distances, damping

    crowded = crowding(spoilt, raw.boundaries) if far.any() else None
    if crowded is not None:
        weights = _weights(weights, crowded, None)
        relative = crowded if relative is None else np.multiply(relative, crowded, out=crowded)
    if far.any():
        if weights is raw.weights or weights is None:
            weights = np.ones(len(raw)) if weights is None else weights.copy()
        weights[far] *= NO_WEIGHT
    return Weighed(
        replace(closed, weights=weights), relative, np.flatnonzero(far), variance, kurtosis, heaviness
    )


def step_variance(solver: Gaussian, skipped: Bools, usual: float) -> float:
    """Half the mean squared step, at weight 1."""
    skipped[solver.boundaries[1:-1] - 1] = True
    count, total, lagged = local.step_moments(
        solver.values, solver.weights, skipped, (constants.FAR * usual) ** 2
    )
    if not total:
        return usual**2 / len(solver)
    # Constant stretches dilute a plain mean, and the residuals by which it is later rescaled. So each step
    # also votes for the noise near it, and what the votes add is raised to outlast that rescaling.
    mean, voted = total / count, lagged / total
    return mean + max(voted - mean, 0) / LEAST_SCALE


def excess_kurtosis(squares: Floats, mean_cube: float, variance: float) -> float:
    """What is left of it after two standard errors. Strong skew counts too, since it lengthens one tail."""
    total, n = float(squares.sum()), len(squares)
    if not total:
        return 0.0
    variance = max(variance, total / n)
    kurtosis = float(np.einsum("i,i", squares, squares)) / total / variance
    skew = mean_cube / (total / n) / math.sqrt(variance)
    return max(0.0, kurtosis - 3 - 2 * math.sqrt(24 / n), constants.KURTOSIS_PER_SKEW * (abs(skew) - 1))


def _relative(spreads: Floats, usual: float) -> Floats | None:
    """None if they are all the same. Overwrites `spreads`."""
    return None if spreads.min() == spreads.max() else np.divide(spreads, usual, out=spreads)


def _weights(given: Floats | None, spreads: Floats | None, damping: Floats | None) -> Floats | None:
    if spreads is None and damping is None:
        return given
    variances = np.ones_like(damping) if spreads is None else spreads**2
    if damping is not None:
        variances *= damping
    return np.divide(1 if given is None else given, variances, out=variances)
