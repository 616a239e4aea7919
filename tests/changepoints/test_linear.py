"""The linear loss with no tuning. All signals are simulated."""

import pickle

import numpy as np
import pytest
from scipy.signal import lfilter

from minpen import segment, segment_path

N = 300
T = np.arange(N)


def wave(rng, memory):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=N + 100))[100:]


def season(period):
    return 4 * np.sin(2 * np.pi * T / period) + np.sin(4 * np.pi * T / period + 1)


def rate(signal, changes, within=0, seeds=40, **options):
    fits = [segment(signal(np.random.default_rng(seed)), loss="linear", **options) for seed in range(seeds)]
    return np.mean([fit.changepoints == pytest.approx(changes, abs=within) for fit in fits])


NOISES = {
    "independent": lambda r: r.normal(size=N),
    "autocorrelated": lambda r: wave(r, 0.7),
    "monthly": lambda r: season(12) + r.normal(size=N),
    "a long odd season": lambda r: season(52.18) + r.normal(size=N),
    "spikes": lambda r: r.normal(size=N) + r.uniform(8, 50, N) * np.isin(T, r.integers(N, size=4)),
    "missing": lambda r: np.where(r.random(N) < 0.2, np.nan, season(12) + r.normal(size=N)),
}


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("slope", [0, 0.03, -100])
def test_a_steady_trend_has_no_change(noise, slope):
    assert rate(lambda r: slope * T + NOISES[noise](r), []) >= 0.95


@pytest.mark.parametrize("noise", NOISES)
def test_a_jump_and_a_turn_are_found_in_any_noise(noise):
    lines = 8 * (T >= 100) + 0.2 * np.maximum(T - 200, 0)
    assert rate(lambda r: lines + NOISES[noise](r), [100, 200], 15) >= 0.85


def test_a_small_jump_on_a_steep_trend():
    assert rate(lambda r: 5 * T + 2 * (T >= 150) + r.normal(size=N), [150], 5) >= 0.9


def test_clear_short_steps_stay():
    lengths = [12, 24, 10, 20, 24, 14, 16]
    steps = np.repeat([0, 8, 0, 12, 4, -4, 4], lengths)
    assert rate(lambda r: steps + r.normal(size=120), np.cumsum(lengths[:-1])) >= 0.8


def test_a_smooth_series_keeps_only_its_large_turn():
    def signal(rng):
        return np.abs(T - 180) + wave(rng, 0.7).cumsum() / 5

    assert rate(signal, [180], 10) >= 0.9
    assert rate(signal, [180], 10, noise="iid", seeds=5) == 0


@pytest.mark.parametrize("noise", [0, 1e-3, 1])
def test_the_tip_of_a_sharp_turn_is_no_outlier(noise):
    fit = segment(30.1 * np.abs(T - 127) + noise * np.random.default_rng(0).normal(size=N), loss="linear")
    assert fit.changepoints == pytest.approx([127], abs=1)
    assert not len(fit.outliers)
    assert fit.slopes == pytest.approx([-30.1, 30.1], abs=0.01)


@pytest.mark.parametrize("channels", [(), (2,)])
def test_lines_are_least_squares_without_outliers(channels):
    rng = np.random.default_rng(0)
    y = (np.where(T < 120, 0.1 * T, 50 - 0.2 * T) + rng.normal(size=(*channels, N))).T
    y[[0, 40, 41, 200]], y[70] = np.nan, 1e200
    weights = rng.uniform(0.5, 2, N)
    fit = segment(y, weights=weights, loss="linear")
    assert (fit.changepoints.tolist(), fit.outliers.tolist()) == ([120], [70])
    y[70] = np.nan
    kept = [at[~np.isin(at, [0, 40, 41, 70, 200])] for at in np.split(T, [120])]
    lines = [np.polyfit(at, y[at], 1, w=np.sqrt(weights[at])) for at in kept]
    left, right = (np.multiply.outer(T, slope) + intercept for slope, intercept in lines)
    fitted = np.concatenate((left[:120], right[120:]))
    path = segment_path(y, 3, weights=weights, loss="linear")
    for found in fit, pickle.loads(pickle.dumps(fit)), path.segmentation(2):
        np.testing.assert_allclose(found.slopes, [slope for slope, _ in lines])
        np.testing.assert_allclose(found.fitted, fitted)
        np.testing.assert_allclose(found.jumps, [right[120] - left[120]])
        assert found.cost == pytest.approx(np.nansum(weights * (y - fitted).T ** 2))
    np.testing.assert_array_equal(
        fit.to_frame()["slope_1" if channels else "slope"], fit.slopes.T[(1,) * len(channels)]
    )


def test_the_plot_and_the_summary_show_the_lines():
    fit = segment(2.0 * np.abs(T - 99.5), loss="linear")
    assert "-2 to +2" in repr(fit)
    drawn = fit.plot().axes[0].lines[1].get_xydata()
    np.testing.assert_allclose(
        drawn[[0, 1, 3, 4]], [[-0.5, 200], [99.5, 0], [99.5, 0], [299.5, 400]], atol=1e-9
    )
    assert segment(T % 7).slopes is None


@pytest.mark.parametrize(
    ("signal", "expected"), [(0.05 * T, 1), (0.1 * np.abs(T - 150), 1), (0 * T, 0), (T // 60 * 4, 0)]
)
def test_the_default_points_to_lines_only_for_a_trend(signal, expected):
    summaries = [repr(segment(signal + np.random.default_rng(seed).normal(size=N))) for seed in range(20)]
    assert np.mean(['loss="linear"' in summary for summary in summaries]) == pytest.approx(expected, abs=0.1)
