"""Slow, plain twins of the segmentation kernels, and the awkward signals to compare them on."""

from itertools import pairwise

import numpy as np


def rss(y, w):
    y = y - y[0]
    return float(w @ (y - w @ y / w.sum()) ** 2)


def total_cost(y, w, starts):
    return sum(rss(y[a:b], w[a:b]) for a, b in pairwise([*starts, len(y)]))


def cost_matrix(y, w, boundaries, min_size):
    """Entry [a, b] is the cost of the segment [a, b), or infinity where it is not allowed."""
    costs = np.full((len(y) + 1, len(y) + 1), np.inf)
    for first, last in pairwise(boundaries):
        size = min(min_size, last - first)
        for a in range(first, last):
            gap, weight = (y[a:last] - y[a]).astype(np.longdouble), w[a:last].astype(np.longdouble)
            row = np.cumsum(weight * gap**2) - np.cumsum(weight * gap) ** 2 / np.cumsum(weight)
            costs[a, a + size : last + 1] = row[size - 1 :]
    return costs


def path_costs(costs, max_segments):
    best, found = costs[0], []
    for _ in range(max_segments):
        found.append(best[-1])
        best = (best[:, None] + costs).min(axis=0)
    return np.array(found)


def penalised_cost(costs, penalty):
    """The least cost + penalty * number of segments."""
    best = np.zeros(len(costs))
    for end in range(1, len(costs)):
        best[end] = (best[:end] + costs[:end, end]).min() + penalty
    return best[-1]


def _steps(rng, n):
    return np.cumsum(rng.normal(0, 3, n) * (rng.random(n) < 0.03))


SIGNALS = {
    "noise": lambda rng, n: rng.normal(size=n),
    "steps": lambda rng, n: _steps(rng, n) + rng.normal(size=n),
    "noiseless steps": _steps,
    "ties": lambda rng, n: rng.integers(0, 3, n).astype(float),
    "rounded": lambda rng, n: np.round(0.1 * (_steps(rng, n) + rng.normal(size=n)), 1),
    "mostly zeros": lambda rng, n: rng.poisson(0.05, n).astype(float),
    "periodic": lambda rng, n: np.resize(rng.normal(size=rng.integers(1, 4)), n),
    "ramp": lambda rng, n: np.arange(n) * 0.1,
    "trend": lambda rng, n: np.arange(n) * 0.05 + rng.normal(size=n),
    "random walk": lambda rng, n: np.cumsum(rng.normal(size=n)),
    "heavy tails": lambda rng, n: rng.standard_cauchy(n),
    "offset": lambda rng, n: 1e9 + _steps(rng, n) + rng.normal(size=n),
    "huge step": lambda rng, n: 1e7 * (np.arange(n) >= n // 3) + _steps(rng, n) + rng.normal(size=n),
}
