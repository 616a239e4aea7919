"""Functional pruning starts only on long signals, so here the quadratic programs are the reference."""

from functools import cache

import naive
import numpy as np
import pytest

from minpen._kernels import vector

QUADRATIC = vector.active  # The quickest build: they all give the same bits.


def draw_problem(kind, seed):
    rng = np.random.default_rng([seed, *kind.encode()])
    n = int(rng.integers(1500, 4000))
    y = naive.SIGNALS[kind](rng, n)
    y -= np.sort(y)[n // 2]
    weights = [None, rng.uniform(0.1, 3, n), None, 10 ** rng.uniform(-5, 5, n)][seed % 4]
    boundaries = np.unique([0, n, *rng.integers(0, n, rng.choice([0, 0, 2]))])
    return y, weights, boundaries, int(rng.choice([2, 5, 17, 150])) if seed % 3 == 2 else 1


@cache
def solve_quadratically(kernel, kind, seed, lanes):
    y, weights, boundaries, min_size = draw_problem(kind, seed)
    column = None if weights is None else weights[:, None]
    lanes = np.array(lanes) if isinstance(lanes, tuple) else lanes
    return kernel("gaussian", y[:, None], boundaries, lanes, weights=column, min_size=min_size)


def cost_of(starts, y, weights, boundaries, min_size):
    ends = np.append(starts[1:], len(y))
    assert np.isin(boundaries[:-1], starts).all()
    assert ((ends - starts >= min_size) | (np.isin(starts, boundaries) & np.isin(ends, boundaries))).all()
    weights = np.ones(len(y)) if weights is None else weights
    gaps = y - np.repeat(y[starts], ends - starts)
    means = np.add.reduceat(weights * gaps, starts) / np.add.reduceat(weights, starts)
    return weights @ (gaps - np.repeat(means, ends - starts)) ** 2


@pytest.mark.parametrize("kind", naive.SIGNALS)
@pytest.mark.parametrize("seed", range(4))
def test_long_path_is_exact(instruction_set, kind, seed):
    problem = draw_problem(kind, seed)
    expected, _ = solve_quadratically(QUADRATIC.dynamic_path, kind, seed, 19)
    lanes = vector.active.PrunedLanes(*problem, max_segments=19)
    np.testing.assert_allclose(lanes.costs, expected, rtol=1e-9, atol=1e-9)
    for lane in np.flatnonzero(np.isfinite(expected)):
        assert len(lanes[lane]) == lane + 1
        assert cost_of(lanes[lane], *problem) == pytest.approx(expected[lane], rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("kind", naive.SIGNALS)
@pytest.mark.parametrize("seed", range(4))
def test_long_penalties_are_exact(instruction_set, kind, seed):
    problem = draw_problem(kind, seed)
    penalties = np.array([[15.0], [0, 0.1, 1, 3, 8, 20, 100, 1e4, 1e7]][seed > 0], float)
    costs, changes = solve_quadratically(QUADRATIC.dynamic_penalised, kind, seed, tuple(penalties))
    lanes = vector.active.PrunedLanes(*problem, penalties=penalties)
    for lane, penalty in enumerate(penalties):
        found = cost_of(lanes[lane], *problem) + penalty * (len(lanes[lane]) - 1)
        assert found == pytest.approx(costs[lane] + penalty * len(changes[lane]), rel=1e-9, abs=1e-9)
