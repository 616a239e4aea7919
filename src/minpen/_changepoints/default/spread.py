"""How wide the noise is around each point, from the sizes of the steps between neighbours."""

from __future__ import annotations

import math

import numpy as np

from minpen._arrays import Bools, Floats, Ints
from minpen._changepoints.default import constants
from minpen._changepoints.sampling import MEDIAN_STEP, high_median, nonzero_steps, sample
from minpen._kernels import local

CHANCE = 0.7  # Over a window, it is the variance of the log of a local mean step in Gaussian noise.
LONGEST_STEP = 25  # medians of the five around it. So a huge jump hides nothing near it.
PRECISE = 2**15  # points from which a median is as good as exact


def resolution(steps: Floats) -> float:
    """The least noise that is believed. The more values are tied, the nearer it is to the median move."""
    sizes = nonzero_steps(steps)
    tied = 1 - np.count_nonzero(steps) / len(steps)
    ranks = [int(len(sizes) * min(max(tied, 0.02), 0.5)), len(sizes) // 2]
    low, median = np.partition(sizes, ranks)[ranks].tolist()
    return max(low, 1e-6 * median)


def local_spreads(steps: Floats, boundaries: Ints, floor: float) -> Floats:
    """Each point's standard deviation at weight 1. It is the usual one, unless the steps nearby surprise."""
    window = constants.WINDOW
    means, shares = local.mean_steps(
        local.limit_to_neighbours(steps, LONGEST_STEP, floor), boundaries, window
    )
    usual, chance = max(floor, high_median(sample(means))), CHANCE / window
    # The more the local means vary beyond chance, the less it takes to believe one of them.
    excess = local.mean_surprise(means, shares, usual, floor, 9 * chance) / chance
    margin = 1 + 2 * math.sqrt(3 * window / len(means))
    surprise = max(constants.SURPRISE * (margin / max(excess, margin)) ** 1.5, constants.LEAST_SURPRISE)
    local.keep_surprises(means, shares, usual, floor, surprise**2 * chance)

    sizes = sample(steps, PRECISE) / sample(means[1:], PRECISE)
    means *= high_median(sizes[sizes > 0] if sizes.any() else nonzero_steps(steps / means[1:])) / MEDIAN_STEP
    return np.maximum(means, floor, out=means)


def crowding(spoilt: Bools, boundaries: Ints) -> Floats | None:
    """By how much to raise the spread where outliers crowd. A lone one changes nothing."""
    density, shares = local.mean_steps(spoilt.astype(float), boundaries, constants.WINDOW)
    density -= 2 / constants.WINDOW / np.maximum(shares, 1e-9, out=shares)
    if density.max() <= 0:
        return None
    np.maximum(density, 0, out=density)
    density *= constants.CROWDING
    density += 1
    return density
