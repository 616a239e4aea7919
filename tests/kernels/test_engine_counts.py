from functools import cache
from itertools import pairwise

import naive
import numpy as np
import pytest
from scipy.special import xlogy

from minpen._kernels import vector

RATES = {
    "flat": lambda rng, n: np.full(n, 4.0),
    "zeros": lambda rng, n: np.zeros(n),
    "rare": lambda rng, n: np.full(n, 0.03),
    "bursts": lambda rng, n: 9.0 * (np.cumsum(rng.random(n) < 0.02) % 2),
    "trend": lambda rng, n: np.linspace(0, 40, n),
    "large": lambda rng, n: 1e4 + 60 * np.cumsum(rng.random(n) < 0.01),
}
PENALTIES = np.array([0, 0.5, 2, 6, 15, 200])


def cost_matrix(y, weights, boundaries, min_size, dispersion):
    """Twice the negative log-likelihood of each allowed segment, less the terms free of its mean."""
    costs = np.full((len(y) + 1, len(y) + 1), np.inf)
    for first, last in pairwise(boundaries):
        size = min(min_size, last - first)
        for a in range(first, last):
            weight, total = np.cumsum(weights[a:last]), np.cumsum(weights[a:last] * y[a:last])
            half = -xlogy(total, total / weight)
            if dispersion:
                half += (total + weight / dispersion) * np.log1p(dispersion * total / weight)
            costs[a, a + size : last + 1] = 2 * half[size - 1 :]
    return costs


@cache
def solved(kind, dispersion, seed):
    rng = np.random.default_rng([seed, int(100 * dispersion), *kind.encode()])
    n = int(rng.integers(1200, 1400) if seed % 4 == 0 else rng.integers(1, [12, 60, 200][seed % 4 - 1]))
    rates = RATES[kind](rng, n) * (rng.gamma(1 / dispersion, dispersion, n) if dispersion else 1)
    y = rng.poisson(rates).astype(float)
    weights = [None, rng.integers(1, 30, n).astype(float), rng.uniform(0.1, 3, n)][rng.integers(3)]
    boundaries = np.unique([0, n, *rng.integers(0, min(n, 200), rng.choice([0, 0, 3]))])
    problem = y, weights, boundaries, int(rng.choice([1, 1, 2, 5, 20]))
    costs = cost_matrix(y, np.ones(n) if weights is None else weights, *problem[2:], dispersion)
    return problem, naive.path_costs(costs, 10), [naive.penalised_cost(costs, p) for p in PENALTIES]


def cost_of(starts, y, weights, dispersion):
    weights = np.ones(len(y)) if weights is None else weights
    weight, total = np.add.reduceat(weights, starts), np.add.reduceat(weights * y, starts)
    spread = (total + weight / dispersion) @ np.log1p(dispersion * total / weight) if dispersion else 0
    return 2 * (spread - xlogy(total, total / weight).sum())


@pytest.mark.parametrize("kind", RATES)
@pytest.mark.parametrize("dispersion", [0.0, 0.05, 2.0])
def test_counts_are_exact(instruction_set, kind, dispersion):
    for seed in range(4):
        problem, by_size, by_penalty = solved(kind, dispersion, seed)
        lanes = vector.active.PrunedLanes(*problem, max_segments=10, dispersion=dispersion)
        np.testing.assert_allclose(lanes.costs, by_size, rtol=1e-11, atol=1e-7)
        for lane in np.flatnonzero(np.isfinite(by_size)):
            assert len(lanes[lane]) == lane + 1
            found = cost_of(lanes[lane], *problem[:2], dispersion)
            assert found == pytest.approx(by_size[lane], rel=1e-11, abs=1e-7)
        lanes = vector.active.PrunedLanes(*problem, penalties=PENALTIES, dispersion=dispersion)
        for lane, penalty in enumerate(PENALTIES):
            found = cost_of(lanes[lane], *problem[:2], dispersion) + penalty * len(lanes[lane])
            assert found == pytest.approx(by_penalty[lane], rel=1e-11, abs=1e-7)
