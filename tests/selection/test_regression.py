import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minpen._kernels.regression import tail_slopes
from minpen._selection import methods
from minpen._selection.curve import Curve
from minpen._selection.regression import robust_slope

seeds = st.integers(0, 2**32 - 1)


def naive_bisquare(x, y):
    line = np.polyfit(x, y, 1)
    residuals = y - np.polyval(line, x)
    for _ in range(20):
        cutoff = 4.685 * np.median(np.abs(residuals)) / 0.6745
        line = np.polyfit(x, y, 1, w=1 - np.minimum(1, np.abs(residuals) / cutoff) ** 2)
        old, residuals = residuals, y - np.polyval(line, x)
        if np.linalg.norm(old - residuals) <= 1e-4 * np.linalg.norm(old):
            break
    return line[0]


@given(seeds, st.integers(8, 400))
def test_tail_slopes_match_a_naive_fit(seed, n):
    rng = np.random.default_rng(seed)
    x, y = rng.exponential(size=n).cumsum(), rng.standard_t(2, n).cumsum()
    slopes = tail_slopes(x, y)
    for start in rng.integers(0, n - 6, 4):
        assert slopes[start] == pytest.approx(naive_bisquare(x[start:], y[start:]), rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("unit", [1e-200, 1e-12, 1, 1e200])
def test_slope_ignores_units_offsets_and_outliers(unit):
    x = np.arange(30.0)
    y = -3 * x + np.random.default_rng(0).normal(0, 0.1, 30) + 500 * (x == 2)
    assert robust_slope(x, y) == pytest.approx(3, rel=0.01)
    assert robust_slope(x + 1e7, (y + 1e5) * unit) / unit == pytest.approx(robust_slope(x, y), rel=1e-8)


def test_degenerate_slopes():
    assert robust_slope([1, 2], [3, 1]) == 2
    assert robust_slope([1, 2, 4], [3, 1, -3]) == pytest.approx(2)
    assert robust_slope([1, 2, 4], [3, 3, 3]) == 0
    assert np.isnan(robust_slope([1, 1, 1], [3, 1, 0]))
    assert np.isnan(robust_slope([1, 2, 3], [3, np.nan, 0]))
    with pytest.raises(ValueError, match="one length"):
        robust_slope([1, 2, 3], [1, 2])


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(0, 9)), min_size=1), st.integers(0, 80))
def test_curve_selects_the_smallest_minimiser(models, eighths):
    contrast, shape = np.array(models, dtype=float).T
    expected = np.lexsort((shape, contrast + eighths / 8 * shape))[0]
    assert Curve(contrast, shape, shape).select(eighths / 8) == expected


@given(seeds, st.integers(2, 1000))
def test_window_holds_the_largest_drop(seed, n_samples):
    sizes = np.arange(40.0)
    contrast = -np.random.default_rng(seed).chisquare(1, 40).cumsum()
    width = 1 + n_samples**-0.5

    def drop(kappa):
        low, high = (
            (contrast + np.multiply.outer(k, sizes)).argmin(-1) for k in (kappa / width, kappa * width)
        )
        return low - high

    found = methods.window(Curve(contrast, sizes, sizes), n_samples)
    assert drop(found) >= drop(np.geomspace(1e-3, 30, 2000)).max()
