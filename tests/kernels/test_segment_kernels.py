"""The one-pass kernels, beside plain NumPy or exact fractions."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from minpen._kernels.segments import (
    all_finite,
    centre,
    least_steps,
    power_of_two,
    squared_distances,
    step_sizes,
    summarise,
)

SIZES, SEEDS = st.integers(1, 40), st.integers(0, 2**32)


@given(arrays(float, SIZES))
def test_all_finite(values):
    assert all_finite(values) == np.isfinite(values).all()


@given(arrays(float, SIZES, elements=st.floats(allow_nan=False, allow_infinity=False)))
def test_centre_scales_exactly_and_subtracts_one_of_the_values(values):
    centred, scale = centre(values)
    assert scale == power_of_two(values)
    assert np.frexp(scale)[0] == 0.5
    assert 1 <= np.abs(values).max() / scale < 2 or np.abs(values).max() < 2.0**-1000
    assert any((centred == values / scale - middle).all() for middle in values / scale)


@given(SIZES, SEEDS, st.sampled_from([0, 1, 12]), st.sampled_from([0, 1e9]))
def test_summarise(n, seed, decades, offset):
    rng = np.random.default_rng(seed)
    weights = 10 ** rng.uniform(-decades, decades, n)
    values = rng.normal(size=(n, 2)) / np.sqrt(weights[:, None]) + offset * (decades < 12)
    values[rng.random((n, 2)) < 0.2] = np.nan
    weights[rng.random(n) < 0.2 * bool(decades)] = 0
    starts = np.unique([0, *rng.integers(0, n, 3)])
    means, squares = summarise(values, weights if decades else None, starts)
    expected = 0
    for k, (a, b) in enumerate(pairwise([*starts, n])):
        for mean, column in zip(means[k], values.T, strict=True):
            points = [
                (Fraction(x), Fraction(w))
                for x, w in zip(column[a:b], weights[a:b], strict=True)
                if w and x == x
            ]
            if not points:
                assert np.isnan(mean)
                continue
            total = sum(w for _, w in points)
            exact = sum(w * x for x, w in points) / total
            assert mean == pytest.approx(float(exact), rel=1e-14, abs=1e-9 / float(total) ** 0.5)
            expected += sum(w * (x - exact) ** 2 for x, w in points)
    assert squares == pytest.approx(float(expected), rel=1e-8)


def test_means_of_the_largest_floats_are_finite():
    means, squares = summarise(np.array([-1.5e308, 1.5e308, 1.5e308]), None, np.array([0]))
    assert (means[0], squares) == (pytest.approx(0.5e308), np.inf)


@given(st.integers(1, 40), st.integers(0, 2**32))
def test_step_sizes(n, seed):
    rng = np.random.default_rng(seed)
    values, weights = rng.normal(size=n), rng.uniform(0.1, 10, n)
    np.testing.assert_array_equal(step_sizes(values, None), np.abs(np.diff(values)))
    expected = np.abs(np.diff(values)) * np.sqrt(
        2 * weights[1:] * weights[:-1] / (weights[1:] + weights[:-1])
    )
    np.testing.assert_allclose(step_sizes(values, weights), expected)


@given(SIZES, SEEDS)
def test_least_steps_skip_ties_and_gaps(n, seed):
    rng = np.random.default_rng(seed)
    values, seen = rng.integers(0, rng.integers(1, 50), (n, 3)) / 7, rng.random((n, 3)) < 0.7
    for weights in None, seen.astype(float):
        for channel, least in enumerate(least_steps(values, weights)):
            steps = np.abs(np.diff(values[slice(None) if weights is None else seen[:, channel], channel]))
            assert least == min(steps[steps > 0], default=0)


@given(st.integers(0, 20), SEEDS)
def test_squared_distances(n, seed):
    rows = np.random.default_rng(seed).normal(size=(2 * n, 3))[::2]
    np.testing.assert_allclose(squared_distances(rows), ((rows[:, None] - rows) ** 2).sum(axis=2), rtol=1e-15)
