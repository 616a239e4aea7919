"""Whether lines would describe a signal better than the steps that were found."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from minpen._arrays import Ints
from minpen._changepoints.lines import lines_of
from minpen._changepoints.noise import Noise
from minpen._changepoints.observations import Observations
from minpen._changepoints.sampling import sample
from minpen._changepoints.trends.method import segment_trends
from minpen._kernels.segments import power_of_two, summarise

LEFT_BY_SLOPES = 0.7  # of the squares about the levels of the same segments, at most


def has_trend(data: Observations, steps: Ints, noise: Noise) -> bool:
    """It is judged on a sample of the points, to keep the summary quick."""
    if not noise.correlated and len(steps) == data.n_groups:
        return False
    kept = np.zeros(len(data), bool)
    sample(kept, 1001)[:] = True
    data = data.select(kept)
    steps = np.unique(np.flatnonzero(kept).searchsorted(steps).clip(max=len(data) - 1))
    if np.isnan(data.values).all(axis=0).any():
        return False
    data = replace(data, values=data.values / power_of_two(np.nan_to_num(data.values).ravel()))
    found = segment_trends(data, 2, 1, 1)
    weights = np.ones(len(data)) if data.weights is None else data.weights / data.weights.max()
    weights[found.outliers] = 0
    by_lines = lines_of(data, weights, found.starts)[1]
    by_levels, by_steps = (summarise(data.values, weights, starts)[1] for starts in (found.starts, steps))
    # By Schwarz's criterion, a line has three parameters and a step two.
    saved = (2 * len(steps) - 3 * len(found.starts)) * math.log(len(data)) / len(data)
    return by_lines < min(LEFT_BY_SLOPES * by_levels, by_steps * math.exp(saved))
