"""The kernels for each point's neighbourhood, beside plain loops."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minpen._kernels import local

SIZES, SEEDS = st.integers(2, 60), st.integers(0, 2**32)


def groups_of(rng, n):
    return np.unique([0, n, *rng.integers(0, n, 2)])


@given(SIZES, SEEDS)
def test_limit_to_neighbours(n, seed):
    sizes = np.random.default_rng(seed).integers(0, 4, n) ** 3.0
    middles = np.clip(np.arange(n), 2, n - 3)
    limits = [2 * max(0.3, np.median(sizes[at - 2 : at + 3])) for at in middles] if n >= 5 else np.inf
    assert local.limit_to_neighbours(sizes, 2, 0.3).tolist() == np.minimum(sizes, limits).tolist()


@given(SIZES | st.just(1200), st.integers(1, 12), SEEDS)
def test_mean_steps(n, half, seed):
    rng = np.random.default_rng(seed)
    steps, boundaries = rng.exponential(size=n - 1), groups_of(rng, n)
    means, shares = local.mean_steps(steps, boundaries, half)
    for start, end in pairwise(boundaries):
        triangles = np.maximum(
            half + 0.5 - np.abs(np.arange(start, end)[:, None] - np.arange(start, end - 1) - 0.5), 0
        )
        masses = triangles.sum(axis=1)
        np.testing.assert_allclose(
            means[start:end], triangles @ steps[start : end - 1] / np.maximum(masses, 1)
        )
        np.testing.assert_allclose(shares[start:end], masses / half / (half + 1), rtol=1e-6)


@given(SIZES, SEEDS)
def test_surprises(n, seed):
    rng = np.random.default_rng(seed)
    means, shares = rng.exponential(size=n), rng.random(n).astype(np.float32)
    floored = np.maximum(means, 0.1)
    surprises = shares * (2 * (floored - 0.8) / (floored + 0.8)) ** 2
    assert local.mean_surprise(means, shares, 0.8, 0.1, 1) == pytest.approx(np.minimum(surprises, 1).mean())
    local.keep_surprises(means, shares, 0.8, 0.1, 0.2)
    np.testing.assert_allclose(
        means, 0.8 + (floored - 0.8) * np.maximum(1 - (0.2 / surprises) ** 3, 0), rtol=1e-6
    )


def levels_before_each(values, run):
    levels = [np.median(values[: 2 * run - 3])]
    for ahead in (values[i : i + run] for i in range(len(values) - 1)):
        levels.append(np.clip(levels[-1], ahead.min(), ahead.max()) if len(ahead) == run else levels[-1])
    return np.array(levels)


@given(SIZES, st.integers(3, 6), SEEDS)
def test_distances(n, run, seed):
    rng = np.random.default_rng(seed)
    values, spreads, boundaries = 1.0 * rng.integers(0, 20, n), rng.uniform(0.5, 3, n), groups_of(rng, n)
    groups = np.split(values, boundaries[1:-1])
    left = np.concatenate([levels_before_each(group, run) for group in groups])
    right = np.concatenate([levels_before_each(group[::-1], run)[::-1] for group in groups])
    nearer = np.where(np.abs(values - left) < np.abs(values - right), left, right)
    levels = np.clip((left + right) / 2, nearer - spreads, nearer + spreads)
    expected_jumps = np.abs(np.diff(nearer)) > 1.5 * np.maximum(spreads[1:], spreads[:-1])
    expected_jumps[boundaries[1:-1] - 1] = False
    distances, jumps = local.distances(values, boundaries, spreads, run, 1.5)
    np.testing.assert_allclose(distances, (values - levels) / spreads)
    assert jumps.tolist() == expected_jumps.tolist()


@given(SIZES, SEEDS, st.booleans())
def test_step_moments(n, seed, weighted):
    rng = np.random.default_rng(seed)
    values, skipped = rng.normal(size=n), rng.random(n - 1) < 0.3
    weights = rng.uniform(0.2, 5, n) if weighted else np.ones(n)
    squares = np.minimum(np.diff(values) ** 2 / (1 / weights[1:] + 1 / weights[:-1]), 2)[~skipped]
    found = local.step_moments(values, weights if weighted else None, skipped, 2)
    assert found == pytest.approx((len(squares), squares.sum(), squares[3:] @ squares[:-3]))
