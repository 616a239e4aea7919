"""The kernels for wandering noise, beside generalised least squares on the full covariance matrix."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minpen._changepoints.default.prices import Curve, Prices
from minpen._kernels.wander import Wanderer

SEEDS = st.integers(0, 2**32)


def draw(seed, n, wave=True, drift=True, uneven=True):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=n) + rng.normal(0, 3, n)[np.cumsum(rng.random(n) < 0.2) - 1]
    weights, spreads = rng.uniform(0.2, 5, (2, n)) if uneven else np.ones((2, n))
    sizes = 10 ** rng.uniform(-2, 0.5, 3) * [1, wave, drift]
    return rng, values, weights, spreads, np.array([[*sizes, rng.uniform(0, 0.99)]])


def covariance(weights, spreads, model):
    (scatter, wave, drift, memory), n = model[0], len(weights)
    lags = np.subtract.outer(np.arange(n), np.arange(-1, n))
    wave_paths, drift_paths = np.where(lags >= 0, memory ** np.abs(lags), 0), np.tri(n)
    wave_paths, shocks = wave_paths * spreads[:, None], wave * np.r_[1 / (1 - memory**2), np.ones(n)]
    return (
        np.diag(scatter / weights)
        + wave_paths * shocks @ wave_paths.T
        + drift * drift_paths * spreads**2 @ drift_paths.T
    )


def least_squares(values, matrix, starts):
    """The residual sum of squares; the first level and the jumps; and their covariance."""
    design, precision = 1.0 * np.less_equal.outer(starts, np.arange(len(values))).T, np.linalg.inv(matrix)
    doubt = np.linalg.inv(design.T @ precision @ design)
    fitted = doubt @ design.T @ precision @ values
    residuals = values - design @ fitted
    return residuals @ precision @ residuals, fitted, doubt


def select(signal, edges, model, price, prices=None, rescaling=None):
    spans = np.array([0]), np.array([len(edges) - 1])
    kept, criteria, scales = signal.select(
        np.array(edges), *spans, model, np.array([price], float), prices or Prices(0, 1), rescaling
    )
    return kept, criteria[0], scales[0]


@given(SEEDS, st.integers(2, 40), st.booleans(), st.booleans(), st.floats(0, 30), st.sampled_from([0, 1e8]))
def test_the_criterion_is_that_of_the_edges_kept(seed, n, wave, drift, price, offset):
    rng, values, weights, spreads, model = draw(seed, n, wave, drift)
    edges = np.unique([0, n, *rng.integers(0, n, 20)])
    kept, criterion, _ = select(Wanderer(values + offset, weights, spreads), edges, model, price)
    squares, _, _ = least_squares(values, covariance(weights, spreads, model), kept[:-1])
    assert {0, n} <= set(kept) <= set(edges)
    assert criterion == pytest.approx(squares + price * (len(kept) - 1), rel=1e-5, abs=1e-5)


@given(SEEDS, st.integers(2, 30), st.booleans(), st.booleans())
def test_rescaling_gives_the_restricted_likelihood(seed, n, wave, drift):
    rng, values, weights, spreads, model = draw(seed, n, wave, drift)
    edges, matrix = np.unique([0, n, *rng.integers(0, n, 4)]), covariance(weights, spreads, model)
    kept, criterion, scale = select(Wanderer(values, weights, spreads), edges, model, 5, rescaling=(7, 0))
    squares, _, _ = least_squares(values, matrix, kept[:-1])
    determinants = np.linalg.slogdet(matrix)[1] + np.log(np.linalg.inv(matrix).sum())
    deviance = n + (n + 7) * np.log((squares + 7) / (n + 7)) + determinants
    assert criterion == pytest.approx(deviance + 5 * (len(kept) - 1))
    assert scale == pytest.approx((squares + 7) / (max(1, n + 3 - 2 * len(kept)) + 7))


@given(SEEDS, st.integers(4, 30), st.booleans(), st.integers(1, 3))
def test_without_a_wave_a_few_candidates_are_chosen_exactly(seed, n, drift, shortest):
    rng, values, weights, spreads, model = draw(seed, n, False, drift)
    changes, matrix = np.unique(rng.integers(1, n, 5)), covariance(weights, spreads, model)

    def criterion(chosen):
        lengths = np.diff([0, *chosen, n])
        squares, _, _ = least_squares(values, matrix, [0, *chosen])
        return squares + (4 + 9 / lengths).sum() if lengths.min() >= shortest else np.inf

    least = min(criterion(chosen) for k in range(len(changes) + 1) for chosen in combinations(changes, k))
    _, found, _ = select(Wanderer(values, weights, spreads), [0, *changes, n], model, 4, Prices(9, shortest))
    assert found == pytest.approx(least)


def test_with_a_wave_the_choice_is_nearly_always_exact():
    exact = []
    for seed in range(100):
        rng, values, weights, spreads, model = draw(seed, 40)
        changes, matrix = np.unique(rng.integers(1, 40, 5)), covariance(weights, spreads, model)
        subsets = [chosen for k in range(len(changes) + 1) for chosen in combinations(changes, k)]
        least = min(least_squares(values, matrix, [0, *at])[0] + 10 * (len(at) + 1) for at in subsets)
        _, found, _ = select(Wanderer(values, weights, spreads), [0, *changes, 40], model, 10)
        exact.append(found == pytest.approx(least))
    assert np.mean(exact) >= 0.9


@given(SEEDS, st.integers(4, 30))
def test_prices_follow_lengths_levels_and_jumps(seed, n):
    rng, values, weights, spreads, model = draw(seed, n, False, False)
    by_jump, by_level = Curve(rng.random(9), -2, 0.5), Curve(rng.random(9), -4, 1)
    edges, prices = np.unique([0, n, *rng.integers(0, n, 5)]), Prices(3, 1, 2, 50, by_jump, by_level)
    kept, criterion, _ = select(Wanderer(values, weights, spreads), edges, model, 1, prices)
    squares, jumps, _ = least_squares(values, covariance(weights, spreads, model), kept[:-1])
    expected = squares + (1 + 3 / np.diff(kept) + 2 * np.log(1 + 50 / np.diff(kept))).sum()
    expected += np.interp(np.cumsum(jumps), np.arange(-4, 5), by_level.values).sum()
    expected += np.interp(np.log(np.abs(jumps[1:])), np.linspace(-2, 2, 9), by_jump.values).sum()
    assert criterion == pytest.approx(expected)


@given(SEEDS, st.integers(2, 13), st.booleans(), st.booleans(), st.booleans())
def test_a_change_is_placed_by_the_likelihood_of_each_position(seed, n, wave, drift, may_move):
    # Walking backward shifts the drift's steps by one point, which matters only if they are uneven.
    rng, values, _, spreads, model = draw(seed, n, wave, drift, uneven=not drift)
    weights, at = rng.uniform(0.2, 5, n), rng.integers(1, n)
    edges, intervals, (jumps, errors, _) = Wanderer(values, weights, spreads).place(
        np.array([0, at, n]), np.array([0, 2]), model, 1, may_move
    )
    fits = [least_squares(values, covariance(weights, spreads, model), [0, t]) for t in range(1, n)]
    squares, score = np.array([fit[0] for fit in fits]), fits[at - 1][1][1] ** 2 / fits[at - 1][2][1, 1]
    matrix = covariance(weights, spreads, model)
    sides = [(values[side], matrix[side, side]) for side in (slice(at), slice(at, n))]
    misfit = max((least_squares(*side, [0])[0] + 10) / (len(side[0]) + 9) for side in sides)
    trust = score / (score + (24 if wave or drift else 8)) / max(1, misfit - 0.2)
    odds = np.cumsum(np.exp((squares.min() - squares) / 2 * trust))
    low, early, median, late, high = 1 + odds.searchsorted(
        odds[-1] * np.array([0.025, 0.25, 0.5, 0.75, 0.975])
    )
    at = median if may_move and not early <= at <= late else at
    assert (edges[1], *intervals[0]) == (at, min(low, at), max(high, at))
    assert jumps[0] == pytest.approx(fits[at - 1][1][1])
    assert errors[0] ** 2 == pytest.approx(fits[at - 1][2][1, 1])


@given(SEEDS, st.integers(4, 14), st.integers(2, 4))
def test_channels_add_their_squares_and_scores(seed, n, count):
    channels = [draw(seed + c, n, drift=False)[1:] for c in range(count)]
    values, weights, spreads, models = map(np.concatenate, zip(*channels, strict=True))
    signal, at = Wanderer(values, weights, spreads, None, count), 1 + seed % (n - 1)
    whole, cut = (
        [least_squares(y, covariance(*rest), starts) for y, *rest in channels] for starts in ([0], [0, at])
    )
    gain = sum(fit[0] for fit in whole) - sum(fit[0] for fit in cut)
    for share, fits, expected in (0.99, cut, [0, at, n]), (1.01, whole, [0, n]):
        edges, criterion, _ = select(signal, [0, at, n], models, share * gain)
        assert list(edges) == expected
        assert criterion == pytest.approx(sum(fit[0] for fit in fits) + share * gain * (len(expected) - 1))
    assert signal.place(np.array([0, at, n]), np.array([0, 2]), models, 1, False)[2][2] == pytest.approx(
        [gain]
    )


@given(SEEDS, st.integers(2, 60))
def test_signs_of_wander(seed, n):
    rng, values, weights, _, _ = draw(seed, n)
    edges = np.unique([0, n, *rng.integers(0, n, 3)])
    means = [np.average(values[a:b], weights=weights[a:b]) for a, b in pairwise(edges)]
    line, sums = np.interp(np.arange(n), (edges[1:] + edges[:-1] - 1) / 2, means), np.zeros((2, 10))
    for (a, b), mean in zip(pairwise(edges), means, strict=True):
        root = np.sqrt(weights[a:b])
        residuals, tilt = (
            root * (values[a:b] - mean),
            root * (line[a:b] - np.average(line[a:b], weights=root**2)),
        )
        own = residuals @ residuals / max(b - a - 1, 1)
        sums[:, 0] += tilt @ residuals, tilt @ tilt * max(own, 0.8)
        for j, size in enumerate(2 ** np.arange(9), 1):
            for i in range(size, b - a - size + 1, stride := max(1, size // 4)):
                product = residuals[i - size : i].sum() * residuals[i : i + size].sum()
                sums[0, j] += stride * (product / size + size * own / (b - a))
                sums[1, j] += stride * own * max(own, 0.8) * (2 * size**2 + 1) / (3 * size)
    scores = np.where(sums[1] > 1e-20, sums[0] / np.sqrt(sums[1] + 1e-300), 0)
    found = Wanderer(values, weights, None).signs(edges, np.array([0, len(edges) - 1]), 0.8, 0.5)
    assert found[:2, 0] == pytest.approx([max(scores[1:].max(), 0), scores[0]], abs=1e-6)


@given(SEEDS, st.integers(6, 60), st.floats(0.1, 30))
def test_the_score_of_a_line(seed, n, variance):
    rng, values, weights, _, _ = draw(seed, n)
    edges, positions = np.unique([0, 2, 4, n, *rng.integers(0, n, 4)]), np.arange(n)
    totals, centres, means = np.add.reduceat(
        [weights, weights * positions, weights * values], edges[:-1], axis=1
    )
    runs, rises = np.diff(centres / totals), np.diff(means / totals)
    clear = (rises - np.median(rises / runs) * runs) ** 2 / (
        1 / totals[1:] + 1 / totals[:-1]
    ) >= 25 * variance

    def squares(starts, *columns):
        design = (
            np.column_stack([positions >= start for start in starts] + list(columns))
            * weights[:, None] ** 0.5
        )
        target = values * weights**0.5
        return np.sum((target - design @ np.linalg.lstsq(design, target, rcond=None)[0]) ** 2)

    lost, count = squares([0, *edges[1:-1][clear]], positions) - squares(edges[:-1]), np.sum(~clear)
    found = Wanderer(values, weights, None).signs(edges, np.array([0, len(edges) - 1]), variance, 0.5)
    expected = (4 * count - lost / variance) / np.sqrt(4 * count) if count > 1 else 0
    assert found[2, 0] == pytest.approx(expected, abs=1e-6)
