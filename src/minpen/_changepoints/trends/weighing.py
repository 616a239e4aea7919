"""Outliers and local noise about a trend, from the stages that serve steps."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from minpen._arrays import Bools, Floats, Ints
from minpen._changepoints.default.outliers import fill_in
from minpen._changepoints.default.weighing import weigh
from minpen._changepoints.losses.gaussian import unit_free
from minpen._changepoints.losses.linear import less_trend
from minpen._changepoints.observations import Observations
from minpen._changepoints.sampling import high_median, sample

BLOCK = 15  # steps, whose median is the local slope
FARTHEST = 1e6  # extents, to which a fill value is brought
RESOLUTION = 1e-9  # of the extent, below which noise is rounding


@dataclass(frozen=True)
class Trend:
    """Each channel is a column, less its median slope and in units of its noise."""

    values: Floats
    weights: Floats  # zero for what is missing or far
    far: Bools
    slopes: Floats  # that were taken off, in those units
    units: Floats


def weigh_trends(data: Observations, scale: float) -> Trend:
    """Units are multiples of `scale`, so that nothing overflows."""
    values = data.values.reshape(len(data), -1)
    shape = values.shape
    trend = Trend(np.zeros(shape), np.zeros(shape), np.zeros(shape, bool), *np.ones((2, shape[1])))
    for c, column in enumerate(values.T):
        seen = ~np.isnan(column)
        alone = replace(data, values=column / scale)
        alone, points = (alone, slice(None)) if seen.all() else (alone.select(seen), seen)
        positions = alone.locate(np.arange(len(alone)))
        level, slope = less_trend(alone.values, positions)
        weights, far, unit = _weigh(replace(alone, values=level), positions)
        extent = _extent(alone.values)
        unit = max(unit, RESOLUTION * extent)
        weights[far] = 0
        level.clip(-FARTHEST * extent, FARTHEST * extent, out=level)
        trend.values[points, c], trend.weights[points, c], trend.far[points, c] = level / unit, weights, far
        trend.slopes[c], trend.units[c] = slope / unit, unit
        del alone, positions, level, weights
    if (trend.weights == 1).all():  # It saves memory.
        return replace(trend, weights=np.broadcast_to(1.0, shape))
    return trend


def _extent(values: Floats) -> float:
    """How far the distinct values typically lie from their median."""
    distinct = np.unique(sample(values))
    distinct = distinct if len(distinct) > 2 else np.unique(values)
    gaps = np.abs(distinct - distinct[(len(distinct) - 1) // 2])
    return float(np.sort(gaps)[max((len(gaps) - 1) // 2, 1)]) if len(gaps) > 1 else 1.0


def _weigh(data: Observations, positions: Ints) -> tuple[Floats, Bools, float]:
    """The weights, the outliers and the noise of one channel."""
    n, values, runs = len(data), data.values, np.diff(positions)
    far = np.zeros(n, bool)
    if n < 3:
        return np.ones(n), far, 0.0
    slopes = _local_slopes(np.diff(values) / runs)
    flat = values - np.append(0, np.cumsum(slopes * runs)) if slopes.any() else values
    del runs
    if flat.min() == flat.max():
        return np.ones(n), far, 0.0
    weighed = weigh(raw := unit_free(replace(data, values=flat)))
    far[weighed.outliers] = True
    if far.any() and np.ptp(flat[~far]):  # A large outlier can mask a smaller one near it.
        weighed = weigh(raw := unit_free(replace(data, values=fill_in(flat.copy(), far, data.boundaries))))
        far[weighed.outliers] = True
    weights = np.ones(n) if weighed.solver.weights is None else weighed.solver.weights.copy()
    if far.any():
        # The tip of a sharp turn is no farther from its neighbours than the slopes around it explain.
        at, sound = np.flatnonzero(far), np.flatnonzero(~far)
        sides = sound[np.add.outer([-1, 0], sound.searchsorted(at)).clip(0, len(sound) - 1)]
        steepest = np.abs(slopes[np.add.outer([-BLOCK, 0, BLOCK], at).clip(0, n - 2)]).max(axis=0)
        reach = 2 * steepest * np.abs(positions[sides] - positions[at])
        tips = at[(np.abs(values[sides] - values[at]) <= reach).any(axis=0)]
        far[tips], weights[tips] = False, high_median(sample(weights[sound]))
    return weights, far, raw.scale * math.sqrt(weighed.step_variance)


def _local_slopes(steps: Floats) -> Floats:
    """By step: the median of its block, where that stands out from the noise."""
    if len(steps) < BLOCK:
        return np.zeros(len(steps))
    blocks = np.pad(steps, (0, -len(steps) % BLOCK), "reflect").reshape(-1, BLOCK)
    medians = np.sort(blocks, axis=1)[:, BLOCK // 2]
    noise = high_median(np.abs(sample(steps[1:]) - sample(steps[:-1])))
    return np.where(np.abs(medians) > noise / 2, medians, 0).repeat(BLOCK)[: len(steps)]
