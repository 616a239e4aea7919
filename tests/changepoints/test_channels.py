"""The default on several channels. All signals are simulated."""

import numpy as np
import pytest
from scipy.signal import lfilter

from minpen import segment


def wave(rng, n, count, memory):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=(n + 100, count)), axis=0)[100:]


NOISES = {
    "gaussian": lambda r, n, c: r.normal(size=(n, c)),
    "shared": lambda r, n, c: 0.7 * r.normal(size=(n, c)) + 0.7 * r.normal(size=(n, 1)),
    "heavy tails": lambda r, n, c: r.standard_t(3, (n, c)) / 1.3,
    "bad rows": lambda r, n, c: r.normal(size=(n, c)) / np.sqrt(r.chisquare(3, (n, 1)) / 2),
    "counts": lambda r, n, c: r.poisson(2, (n, c)) / 1.4,
    "a noisy region": lambda r, n, c: (
        r.normal(size=(n, c)) * np.where(np.arange(n) * 6 // n == 1, 3, 1)[:, None]
    ),
    "missing": lambda r, n, c: np.where(
        r.random((n, c)) < np.arange(c) % 2 / 2, np.nan, r.normal(size=(n, c))
    ),
    "waves": lambda r, n, c: wave(r, n, c, 0.6) / 2,
    "a shared wave": lambda r, n, c: 0.5 * r.normal(size=(n, c)) + 0.25 * wave(r, n, 1, 0.8),
}


def rate(check, seeds=20):
    return np.mean([check(np.random.default_rng(seed)) for seed in range(seeds)])


def finds(y, changes, within):
    return segment(y).changepoints == pytest.approx(changes, abs=within)


@pytest.mark.parametrize("count", [2, 12])
def test_flat_signals_stay_whole_in_any_noise(count):
    rates = [rate(lambda r, f=noise: segment(f(r, 1000, count)).n_segments > 1) for noise in NOISES.values()]
    assert np.mean(rates) <= 0.05
    assert max(rates) <= 0.2


@pytest.mark.parametrize("count", [2, 12])
@pytest.mark.parametrize("noise", NOISES)
def test_a_change_that_the_channels_share_stays(noise, count):
    step = (np.arange(1000) >= 600)[:, None] * (-1) ** np.arange(count) * 1.5 / np.sqrt(count)
    assert rate(lambda r: finds(NOISES[noise](r, 1000, count) + step, [600], 25), 10) >= 0.8


@pytest.mark.parametrize(("count", "odd", "size"), [(2, 2, 60), (4, 1, 60), (4, 1, 1e200), (100, 100, 2.5)])
def test_one_odd_row_is_an_outlier(count, odd, size):
    y = np.repeat([10.0, 18.0], 40)[:, None] + np.random.default_rng(0).normal(size=(80, count))
    y[4, :odd] += size
    fit = segment(y)
    assert (fit.changepoints.tolist(), fit.outliers.tolist(), fit.counts.tolist()) == ([40], [4], [39, 40])
    np.testing.assert_allclose(fit.means[0], np.average(y[:40], 0, fit.weights[:40]))


def test_one_odd_cell_among_many_channels_costs_only_itself():
    y = np.random.default_rng(0).normal(size=(80, 40))
    y[4, 7], y[9, 3] = 1e6, np.nan
    fit = segment(y)
    assert (fit.n_segments, len(fit.outliers), np.argwhere(fit.weights == 0).tolist()) == (
        1,
        0,
        [[4, 7], [9, 3]],
    )
    assert np.abs(fit.means).max() < 0.5


def test_sensors_that_idle_at_zero():
    assert rate(lambda r: finds(np.r_[np.zeros((1000, 2)), 5 + r.normal(size=(500, 2))], [1000], 0)) >= 0.9


@pytest.mark.parametrize(
    "other",
    [lambda r: r.random(1000) < 0.02, lambda r: np.zeros(1000), lambda r: r.normal(size=1000).cumsum()],
)
def test_a_channel_of_another_kind_hides_nothing(other):
    assert (
        rate(lambda r: finds(np.c_[np.repeat([0, 3], 500) + r.normal(size=1000), other(r)], [500], 3)) >= 0.8
    )


def test_counts_of_many_cells():
    mean = np.repeat([8, 12, 8, 4, 8], [400, 300, 800, 12, 1488])[:, None]
    assert rate(lambda r: finds(r.poisson(mean, (3000, 100)), [400, 700, 1500, 1512], 0), 5) >= 0.8


@pytest.mark.parametrize("count", [2, 20])
def test_intervals_cover_and_evidence_is_in_standard_errors(count):
    step = (np.arange(600) >= 300)[:, None] / np.sqrt(count)
    fits = [segment(np.random.default_rng(seed).normal(size=(600, count)) + step) for seed in range(100)]
    fits = [fit for fit in fits if fit.n_segments == 2]
    assert np.mean([fit.intervals[0, 0] <= 300 <= fit.intervals[0, 1] for fit in fits]) >= 0.9
    assert 0.6 < np.mean([fit.evidence[0] for fit in fits]) / np.sqrt(150) < 1.1


def test_many_skewed_channels():
    assert rate(lambda r: finds(r.lognormal(0, 0.7, (300, 40)), [], 0), 60) >= 0.95
    step = np.repeat([0, 0.3], 150)[:, None]
    assert rate(lambda r: finds(r.lognormal(0, 0.7, (300, 40)) + step, [150], 10), 100) >= 0.9
