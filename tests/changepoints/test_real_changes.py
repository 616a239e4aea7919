"""The default erases no clear change, and no ignored point moves a mean. All signals are simulated."""

import re

import numpy as np
import pytest
from suites import NOISES, autoregressive, wander

from minpen import segment


def rate(check, seeds=20):
    return np.mean([check(np.random.default_rng(seed)) for seed in range(seeds)])


def finds(y, changes, within, **options):
    return segment(y, **options).changepoints == pytest.approx(changes, abs=within)


def test_a_staircase():
    assert (
        rate(lambda r: segment(np.repeat(np.arange(15), 10) + r.normal(0, 0.3, 150)).n_segments >= 14) >= 0.8
    )


def test_peaks_over_a_floor_are_not_waves():
    def keeps_the_highest_peaks(rng):
        summits, heights = np.arange(70, 1400, 140), rng.choice([4, 8, 40], 10)
        bumps = np.exp(-0.5 * (np.subtract.outer(np.arange(1400), summits) / rng.uniform(1.5, 4, 10)) ** 2)
        fitted = segment(np.sqrt(rng.poisson(0.3 + 3 * bumps @ heights) + 0.375)).fitted
        return (fitted[summits[heights == 40]] > 3).all()

    assert rate(keeps_the_highest_peaks) >= 0.9


def test_counts_between_zeros():
    assert rate(lambda r: segment(r.poisson(np.repeat([0, 5, 0], 50))).n_segments >= 3, 50) == 1


@pytest.mark.parametrize("rates", [(0.01, 0.1), (0.002, 0.02), (0.99, 0.9)])
def test_rare_events_stay_in_place_and_in_the_means(rates):
    def check(rng):
        y = rng.random(100_000) < np.repeat(rates, 50_000)
        fit = segment(y)
        return finds(y, [50_000], 1000) and fit.means == pytest.approx(rates, rel=0.3)

    assert rate(check, 5) >= 0.8


def test_rain_keeps_its_mean():
    def check(rng):
        y = (rng.random(3000) < np.repeat([0.1, 0.3], 1500)) * rng.exponential(size=3000)
        return finds(y, [1500], 200) and segment(y).means == pytest.approx([0.1, 0.3], rel=0.35)

    assert rate(check) >= 0.8


def test_whole_degrees():
    assert (
        rate(lambda r: finds(np.round(np.repeat([20, 20.3], 1000) + r.normal(0, 0.2, 2000)), [1000], 100))
        >= 0.8
    )


@pytest.mark.parametrize("held", [2, 3])
def test_each_reading_held_a_few_times(held):
    levels, changes = np.repeat([0, 5, 0], 100), [100 * held, 200 * held]
    assert rate(lambda r: finds(np.repeat(levels + r.normal(size=300), held), changes, held)) >= 0.8


def test_many_noiseless_steps_all_stay():
    assert segment(np.repeat(np.random.default_rng(0).normal(size=200), 4)).n_segments == 200


def test_a_deletion_with_some_empty_bins():
    depth = np.where(np.arange(3000) // 20 == 75, 1, 40)
    assert (
        rate(lambda r: segment(np.log2(np.maximum(r.poisson(depth) / 40, 2.0**-20))).fitted[1510] < -3) >= 0.8
    )


def test_three_exons_in_heavy_tails():
    loss, groups = -0.95 * np.isin(np.arange(4000), [1200, 1201, 1202]), np.arange(4000) // 500
    assert (
        rate(lambda r: segment(0.12 * r.standard_t(4, 4000) + loss, groups=groups).fitted[1201] < -0.6) >= 0.8
    )


def test_a_broad_shallow_loss_among_short_waves():
    def check(rng):
        y = rng.normal(0, 0.15, 20_000) + np.repeat(rng.normal(0, 0.06, 800), 25)
        y[5400:5700] -= 0.16
        return segment(y, groups=np.arange(20_000) // 1000).fitted[5550] < -0.08

    assert rate(check) >= 0.8


def test_a_regression_in_the_last_two_runs():
    assert rate(lambda r: segment(np.r_[r.normal(5, 0.05, 20), 5.5, 60, 85]).means[-1] > 30) >= 0.9


def test_a_small_step_beside_a_huge_one():
    """The ramp fills the range between the levels, so that there is no gap to close."""
    levels, groups = np.r_[np.repeat([0, 500, 506], [100, 10, 100]), np.arange(500)], np.arange(710) >= 210
    assert rate(lambda r: finds(levels + r.normal(size=710), [100, 110], 1, groups=groups)) >= 0.8


def test_a_bump_beside_a_wandering_group():
    def check(rng):
        y = np.r_[np.repeat([0, 5, 0], [100, 30, 100]) + rng.normal(size=230), rng.normal(size=2000).cumsum()]
        return finds(y, [100, 130], 1, groups=np.repeat([0, 1], [230, 2000]))

    assert rate(check) >= 0.8


@pytest.mark.parametrize("sd", [0.2, 0.5, 1, 1.5, 2])
def test_a_smooth_season_stays_whole(sd):
    season = 10 * np.sin(2 * np.pi * np.arange(10_950) / 365)
    assert rate(lambda r: segment(season + r.normal(0, sd, 10_950)).n_segments == 1, 10) >= 0.9


def test_a_long_random_walk_stays_whole():
    assert rate(lambda r: segment(r.normal(size=100_000).cumsum()).n_segments == 1, 10) >= 0.9


@pytest.mark.parametrize("empty", [[150], [150, 152, 154, 156, 158], [10, 11, 200, 203, 204]])
@pytest.mark.parametrize("noise", NOISES)
def test_the_values_of_outliers_count_for_nothing(empty, noise):
    y = 0.2 * NOISES[noise](np.random.default_rng(1), 600) + np.repeat([0, 1], 300)
    fits = []
    for value in -20, -1e6, -1e300:
        y[empty] = value
        fits.append(segment(y))
        assert set(empty) <= set(fits[-1].outliers)
        assert fits[-1].means == pytest.approx(fits[0].means, abs=1e-6)
        assert fits[-1].means == pytest.approx([0, 1], abs=0.1)


@pytest.mark.parametrize("seed", range(6))
def test_means_use_the_weights_of_the_selection(seed):
    rng = np.random.default_rng(seed)
    y = np.repeat([0, 4, 1], 300) + np.repeat([1, 0.3, 2, 1], 225) * rng.standard_t(3, 900)
    given = rng.uniform(1, 2, 900) if seed % 2 else np.ones(900)
    y[[5, 400]] = np.nan, 80
    fit = segment(y, weights=given if seed % 2 else None)
    assert np.flatnonzero(fit.weights == 0).tolist() == sorted([5, *fit.outliers])
    assert np.median(fit.weights[250:420]) > 5 * np.median(fit.weights[480:650])
    y[5] = 0
    sums, totals = np.add.reduceat([fit.weights * y, fit.weights], fit.starts, axis=1)
    assert fit.means == pytest.approx(sums / totals)
    assert fit.cost == pytest.approx((given * (y - fit.fitted) ** 2)[fit.weights > 0].sum())


@pytest.mark.parametrize("noise", [*NOISES, "walk", "ties"])
def test_a_lower_factor_brings_back_more_changes_and_keeps_the_surer_ones(noise):
    kinds = NOISES | {
        "walk": lambda r, n: r.normal(0, 0.3, n).cumsum(),
        "ties": lambda r, n: r.poisson(0.2, n),
    }
    growing, kept = [], []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        levels = np.repeat(rng.normal(size=20), 150)
        y = kinds[noise](rng, 3000) + (np.rint(levels) if noise == "ties" else levels)
        found = [segment(y, factor=factor).changepoints for factor in (4, 2, 1.4, 0.7, 0.3)]
        counts = list(map(len, found))
        growing.append(counts == sorted(counts) and counts[1] < counts[4])
        kept += [np.abs(found[2] - at).min() <= 10 for at in found[1]]
    assert np.mean(growing) >= 0.85
    assert np.mean(kept) >= 0.9


def test_the_summary_counts_what_was_put_down_to_noise():
    y = wander(np.random.default_rng(0)).y
    fit, n_iid = segment(y), len(segment(y, noise="iid").changepoints)
    counts = re.search(r'noise="iid" finds (\d+) changes: (\d+) put down to noise', repr(fit)).groups()
    assert list(map(int, counts)) == [n_iid, n_iid - len(fit.changepoints)]


DRAWS = {
    "autocorrelation of 0.8": lambda r, raised: autoregressive(r, 2000, 0.8) + 1.5 * raised,
    "waves": lambda r, raised: r.normal(size=2000) + 0.4 * autoregressive(r, 2000, 0.98) + 1.5 * raised,
    "rare events": lambda r, raised: r.random(2000) < 0.01 + 0.1 * raised,
    "coarse readings": lambda r, raised: np.round(r.normal(0.4 * raised, 0.25)),
}


@pytest.mark.parametrize("kind", DRAWS)
def test_intervals_cover(kind):
    covered = []
    for seed in range(400):
        fit = segment(DRAWS[kind](np.random.default_rng(seed), np.arange(2000) >= 900))
        if len(fit.changepoints):
            first, last = fit.intervals[np.abs(fit.changepoints - 900).argmin()]
            covered.append(first <= 900 <= last)
    assert len(covered) > 350
    assert 0.92 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize("jump", [20, 1000, -20, -1000])
def test_a_step_in_a_steep_trend(jump):
    ramp = np.arange(200) + jump * (np.arange(200) >= 100)
    assert rate(lambda r: finds(ramp + r.normal(size=200), [100], 0)) >= 0.8


def test_a_short_group_in_other_units():
    levels, units = np.tile(np.repeat([0, 6], 10), 5), np.repeat([1, 1000], [80, 20])
    groups = np.arange(100) // 20
    assert (
        rate(lambda r: 90 in segment((levels + r.normal(size=100)) * units, groups=groups).changepoints)
        >= 0.9
    )


def test_teeth_of_three_points():
    assert (
        rate(lambda r: segment(np.repeat(np.arange(40) % 2 * 10, 3) + r.normal(size=120)).n_segments == 40)
        >= 0.9
    )
