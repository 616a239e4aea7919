"""Plain `segment(y)` on the noise that real signals have. All signals are simulated."""

import numpy as np
import pytest
from scipy.signal import lfilter

from minpen import segment

SEEDS = range(20)


def noise(seed, n):
    return np.random.default_rng(seed).normal(size=n)


def autocorrelated(seed, n, memory=0.6):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise(seed, n + 50))[50:]


def share_right(draw, truth, slack=0):
    """The share of seeds that give these changes and no other."""
    return np.mean([segment(draw(seed)).changepoints == pytest.approx(truth, abs=slack) for seed in SEEDS])


@pytest.mark.parametrize("size", [50, -1e4, 9.97e36, 1e100, -1.7e308])
@pytest.mark.parametrize("at", [0, 1, 70, 147, 299])
def test_one_wild_point_hides_no_change_and_makes_no_segment(size, at):
    y = noise(1, 300) + np.repeat([0, 5], 150)
    tame = segment(y)
    y[at] = size
    fit = segment(y)
    assert fit.changepoints == pytest.approx([150], abs=3 if at == 147 else 0)
    assert fit.outliers.tolist() == [at]
    assert fit.means == pytest.approx(tame.means, abs=0.05)
    assert "1 outlier set aside" in repr(fit)


@pytest.mark.parametrize("at", [0, 1, 97, 102, 198])
def test_a_wild_point_beside_an_edge_adds_no_change(at):
    signals = [noise(seed, 200) + np.repeat([0, 5], 100) for seed in range(100)]
    for seed, y in enumerate(signals):
        y[at] = 1e4 * (-1) ** seed
    assert np.mean([segment(y).n_segments == 2 for y in signals]) >= 0.93


@pytest.mark.parametrize("decades", [0.5, 1, 2])
def test_uneven_weights_hide_no_change_and_add_none(decades):
    for seed in SEEDS:
        weights = 10 ** np.random.default_rng(seed + 50).uniform(-decades, decades, 2000)
        fit = segment(noise(seed, 2000) / np.sqrt(weights) + (np.arange(2000) >= 1200), weights=weights)
        assert fit.changepoints == pytest.approx([1200], abs=20)


@pytest.mark.parametrize("dead", [[40], [40, 41], [0, 1], [10, 12, 90, 91, 160, 199], [99, 100]])
def test_dead_bins_drag_no_mean(dead):
    y = 0.15 * noise(1, 200) + np.repeat([0, 1], 100)
    y[dead] = -25 + noise(2, len(dead))
    fit = segment(y)
    alive = np.delete(np.arange(200), dead)
    assert fit.fitted[alive] == pytest.approx(1.0 * (alive >= 100), abs=0.08)
    # Neighbouring dead bins may be a deletion, and so a segment of their own.
    assert sorted({*fit.outliers, *np.flatnonzero(fit.fitted < -20)}) == dead
    assert fit.counts.sum() == 200 - len(fit.outliers)


def test_common_outliers_make_no_segments():
    y = noise(0, 3000) + np.repeat([0, 4], 1500)
    dead = np.flatnonzero(np.random.default_rng(1).random(3000) < 0.1)
    y[dead] = -100
    fit = segment(y)
    assert fit.changepoints == pytest.approx([1500], abs=2)
    assert set(dead) <= set(fit.outliers)
    assert len(fit.outliers) <= len(dead) + 3


def test_common_outliers_never_empty_a_group():
    y = noise(0, 3000)
    y[np.random.default_rng(1).random(3000) < 0.1] = -100
    y[1000:1004] = [0, 200, 100, 300]
    fit = segment(y, groups=np.repeat([0, 1, 2], [1000, 4, 1996]))
    assert {0, 1000, 1004} <= set(fit.starts)
    assert (fit.counts > 0).all()


def test_outliers_are_in_the_callers_positions():
    y = noise(0, 200)
    y[:30], y[100] = np.nan, 40
    assert segment(y).outliers.tolist() == [100]


def test_a_spike_on_noiseless_steps_is_listed():
    y = np.repeat([0.0, 1.0], 30)
    y[[0, 45]] = 9
    fit = segment(y)
    assert (fit.changepoints.tolist(), fit.outliers.tolist()) == ([30], [0, 45])
    assert fit.means.tolist() == [0, 1]


@pytest.mark.parametrize(("n", "at"), [(60, 20), (300, 0), (300, 294), (5000, 1234)])
@pytest.mark.parametrize("depth", [8, 150])
def test_a_six_bin_deletion_has_exact_ends(n, at, depth):
    dip = -depth * ((np.arange(n) >= at) & (np.arange(n) < at + 6))
    ends = sorted({at, at + 6} - {0, n})
    assert all(set(ends) <= set(segment(noise(seed, n) + dip).changepoints) for seed in SEEDS)
    assert share_right(lambda seed: noise(seed, n) + dip, ends) >= 0.8


@pytest.mark.parametrize("spread", [0.25, 0.35, 0.5])
def test_rounded_values(spread):
    assert share_right(lambda seed: np.round(spread * noise(seed, 600)), []) >= 0.9
    levels = np.repeat([0, 2, 0], 200)
    assert share_right(lambda seed: np.round(spread * noise(seed, 600) + levels), [200, 400], 2) >= 0.9


@pytest.mark.parametrize("background", [0, 0.02])
def test_counts_amid_long_runs_of_zeros(background):
    rates = np.repeat([background, 10, background], [800, 100, 600])
    assert share_right(lambda seed: np.random.default_rng(seed).poisson(rates), [800, 900], 2) >= 0.9


def test_hundreds_of_changes_a_dozen_points_apart():
    rng = np.random.default_rng(0)
    levels = np.cumsum(rng.choice([-1, 1], 400) * rng.uniform(4, 6, 400))
    for signal in np.repeat(levels, 12), 5 * (np.arange(4800) // 12 % 2):
        found = segment(signal + noise(1, 4800)).changepoints
        assert len(found) == pytest.approx(399, rel=0.02)
        assert np.mean(found % 12 == 0) > 0.93


WANDERS = {
    "trend": lambda seed, n: np.linspace(0, 20, n) + noise(seed, n),
    "season": lambda seed, n: 3 * np.sin(np.arange(n) * 2 * np.pi / (n / 8)) + noise(seed, n),
    "random walk": lambda seed, n: np.cumsum(noise(seed, n)),
    "autocorrelated": autocorrelated,
}


@pytest.mark.parametrize("kind", WANDERS)
@pytest.mark.parametrize("n", [100, 1000])
def test_wander_is_not_shredded_but_a_shift_stands_out(kind, n):
    # In a short series wander can be as likely as steps, which are then reported.
    seeds, share = (range(200), 0.75) if n < 1000 else (SEEDS, 0.8)
    fits = [segment(WANDERS[kind](seed, n)) for seed in seeds]
    assert np.mean([fit.n_segments == 1 for fit in fits]) >= share
    assert n < 1000 or np.mean([len(fit.changepoints) for fit in fits]) <= 0.5
    assert np.mean([fit.noise.correlated for fit in fits]) >= share
    at = 2 * n // 5
    found = [segment(WANDERS[kind](seed, n) + 30 * (np.arange(n) >= at)).changepoints for seed in seeds]
    assert np.mean([at in changes for changes in found]) >= 0.9
    assert np.mean([len(changes) == 1 for changes in found]) >= share


@pytest.mark.parametrize("n", [30, 200, 5000])
def test_smooth_curves_stay_whole(n):
    x = np.linspace(0, 1, n)
    for y in x, np.arange(n), x**2, np.sin(6 * x):
        assert segment(y).n_segments == 1


@pytest.mark.parametrize("tails", ["student", "laplace"])
def test_flat_heavy_tails(tails):
    def draw(seed):
        rng = np.random.default_rng(seed)
        return rng.standard_t(3, 1000) if tails == "student" else rng.laplace(size=1000)

    assert share_right(draw, []) >= 0.9
    assert "heavy-tailed" in repr(segment(draw(0)))


def test_uneven_noise_makes_no_change():
    spreads = np.repeat([1, 6, 1], 300)
    assert share_right(lambda seed: spreads * noise(seed, 900), []) >= 0.9
    assert segment(spreads * noise(0, 900)).noise.uneven


def test_agrees_with_the_textbook_on_gaussian_noise():
    signals = [noise(seed, 500) + np.repeat(2 * noise(seed + 100, 5), 100) for seed in range(100)]
    same = [np.array_equal(segment(y).starts, segment(y, noise="iid").starts) for y in signals]
    assert np.mean(same) >= 0.9
    assert str(segment(3 * noise(0, 5000)).noise).startswith("independent, sd 2.9")


@pytest.mark.parametrize("seed", range(12))
def test_any_units_give_the_same_answer(seed):
    rng = np.random.default_rng(seed)
    y = np.repeat(rng.normal(0, 3, 8), 50) + [rng.standard_t(2, 400), autocorrelated(seed, 400)][seed % 2]
    y = np.round(y) if seed % 3 == 0 else y
    fit = segment(y)
    for scale, offset in (1, 0), (1e-7, 0), (1.8, 32), (-1, 0), (1e12, -1e13), (1, 1e6):
        other = segment(y * scale + offset)
        assert other.changepoints.tolist() == fit.changepoints.tolist()
        assert other.outliers.tolist() == fit.outliers.tolist()
        assert other.intervals.tolist() == fit.intervals.tolist()
        np.testing.assert_allclose(other.evidence, fit.evidence, rtol=1e-5)
        assert other.noise.sd == pytest.approx(abs(scale) * fit.noise.sd)


@pytest.mark.parametrize("draw", [noise, autocorrelated])
@pytest.mark.parametrize("jump", [1, 2, 4])
def test_intervals_cover(draw, jump):
    fits = [segment(draw(seed, 3000) + jump * (np.arange(3000) >= 1500)) for seed in range(300)]
    intervals = np.array([fit.intervals[0] for fit in fits if fit.n_segments == 2])
    assert len(intervals) > 200
    coverage = np.mean((intervals[:, 0] <= 1500) & (intervals[:, 1] >= 1500))
    assert 0.92 <= coverage <= (0.99 if jump <= 2 else 1)


@pytest.mark.parametrize("options", [{}, {"noise": "iid"}, {"penalty": 30}, {"n_segments": 2}])
def test_evidence_is_the_jump_in_standard_errors(options):
    y = np.r_[[np.nan] * 50, noise(0, 400) + np.repeat([0, 2], 200)]
    fit = segment(y, **options)
    assert fit.evidence == pytest.approx(
        fit.jumps / np.sqrt(fit.cost / 398 * (1 / fit.counts).sum()), rel=0.02
    )
    assert 240 <= fit.intervals[0, 0] <= 250 <= fit.intervals[0, 1] <= 260


@pytest.mark.parametrize("draw", [noise, autocorrelated])
@pytest.mark.parametrize("kind", ["auto", "iid"])
def test_a_larger_factor_gives_fewer_changes(draw, kind):
    y = draw(0, 3000) + np.repeat(1.5 * noise(1, 30), 100)
    sizes = [segment(y, noise=kind, factor=factor).n_segments for factor in (0.5, 1, 2, 4, 16, 1e300)]
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[1] > sizes[2] > sizes[4]
    assert sizes[-1] == 1
