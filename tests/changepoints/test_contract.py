"""What every loss promises. Costs are recomputed from their definitions."""

import dataclasses
import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.special import xlogy

from minpen import segment, segment_path
from minpen._changepoints.losses import LOSSES
from minpen._changepoints.observations import observe
from minpen._selection.slope import SlopeHeuristic

# name: loss, channels
KINDS = {loss: (loss, ()) for loss in LOSSES} | {
    f"{loss} channels": (loss, (3,)) for loss in ("gaussian", "mean-variance", "kernel", "linear")
}


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture
def loss(kind):
    return KINDS[kind][0]


def draw(kind, levels, seed=1):
    """A signal whose levels 0 and 1 are far apart."""
    (loss, channels), rng = KINDS[kind], np.random.default_rng(seed)
    if loss == "poisson":
        return rng.poisson(2 + 60 * levels).astype(float)
    if loss == "negative-binomial":
        return rng.negative_binomial(10, 10 / (13 + 200 * levels)).astype(float)
    return (rng.normal(size=(*channels, len(levels))) + 12 * levels).T


def three_steps(kind):
    return draw(kind, np.repeat([0, 1, 0], [50, 40, 60]))


def segment_cost(loss, positions, y, w, parameters):
    y = y.reshape(len(y), -1)
    if loss == "kernel":
        scaled = y / parameters["bandwidth"]
        gram = np.exp(-((scaled[:, None] - scaled) ** 2).sum(axis=2) / 2)
        return w.sum() - w @ gram @ w / w.sum()
    total = 0.0
    for channel, column in enumerate(y.T):
        x, v = column[~np.isnan(column)], w[~np.isnan(column)]
        if not len(x):
            continue
        mean = v @ x / v.sum()
        squares = v @ (x - mean) ** 2
        if loss == "gaussian":
            total += squares
        elif loss == "linear":
            line = np.vander(positions[~np.isnan(column)], 2) * np.sqrt(v)[:, None]
            total += np.linalg.lstsq(line, x * np.sqrt(v), rcond=None)[1].sum()
        elif loss == "mean-variance":
            variance = max(squares / v.sum(), np.atleast_1d(parameters["least_variance"])[channel])
            total += v.sum() * math.log(2 * math.pi * variance) + squares / variance
        else:
            half = xlogy(x, x) - xlogy(x, mean)
            if dispersion := parameters["dispersion"]:
                half -= (x + 1 / dispersion) * np.log((1 + dispersion * x) / (1 + dispersion * mean))
            total += 2 * v @ half
    return total


def every_segmentation(loss, y, weights, groups, min_size, parameters):
    """The cost of each allowed tuple of change points."""
    kept = np.flatnonzero(~np.isnan(y.reshape(len(y), -1)).all(axis=1) & (weights > 0))
    fixed = {0, len(kept), *(np.flatnonzero(np.diff(groups[kept])) + 1)}
    min_size = max(min_size, 2 if loss in ("mean-variance", "linear") else 1)
    cost = cache(lambda a, b: segment_cost(loss, kept[a:b], y[kept[a:b]], weights[kept[a:b]], parameters))
    free, found = sorted(set(range(len(kept))) - fixed), {}
    for count in range(len(free) + 1):
        for changes in combinations(free, count):
            spans = list(pairwise(sorted(fixed.union(changes))))
            if all(b - a >= min_size or {a, b} <= fixed for a, b in spans):
                found[tuple(kept[list(changes)])] = sum(cost(a, b) for a, b in spans)
    return found, len(fixed) - 1


@pytest.mark.parametrize("seed", range(16))
def test_agrees_with_brute_force(kind, loss, seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(6, 11))
    y = draw(kind, 0.2 * rng.integers(0, 2, n), seed)
    y = np.round(y) if seed % 3 == 0 else y
    weights = rng.uniform(0.2, 4, n) if seed & 1 else np.ones(n)
    groups = np.sort(rng.integers(0, 3 if seed & 2 else 1, n))
    if seed & 4:
        y[rng.integers(n)], weights[rng.integers(n)] = np.nan, 0
        if y.ndim == 2 and loss != "kernel":
            y[rng.integers(n, size=3), [0, 1, 2]] = np.nan
    min_size = int(rng.integers(2, 4)) if seed & 8 else 1
    options = {"weights": weights if seed & 5 else None, "groups": groups, "min_size": min_size, "loss": loss}

    path = segment_path(y, **options)
    parameters = path.segmentation(path.max_segments).loss_parameters
    costs, n_groups = every_segmentation(loss, y, weights, groups, min_size, parameters)
    assert path.max_segments == n_groups + max(map(len, costs))
    assert np.isinf(path.costs[: n_groups - 1]).all()
    for size in range(n_groups, path.max_segments + 1):
        least = pytest.approx(min(c for at, c in costs.items() if len(at) == size - n_groups), abs=1e-8)
        fit = segment(y, n_segments=size, **options)
        assert fit.n_segments == size
        assert path.costs[size - 1] == least
        assert costs[tuple(path.changepoints(size))] == least
        assert costs[tuple(fit.changepoints)] == least
        assert fit.cost == least
    for penalty in (0, 0.3, 2, 9, 1e300):
        fit = segment(y, penalty=penalty, **options)
        assert fit.cost == pytest.approx(costs[tuple(fit.changepoints)], abs=1e-8)
        least = min(cost + penalty * len(at) for at, cost in costs.items())
        assert fit.cost + penalty * len(fit.changepoints) == pytest.approx(least, abs=1e-8)


@pytest.mark.parametrize("seed", range(8))
def test_automatic_choice_minimises_its_criterion(kind, loss, seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(20, 160))
    y = draw(kind, rng.uniform(0, 0.4, n)[np.cumsum(rng.random(n) < 0.08) % n], seed)
    groups = np.sort(rng.integers(0, 3 if seed & 1 else 1, n))
    solver = LOSSES[loss](observe(y, None, groups), True)
    min_size, factor = max(solver.least_size, 3 if seed & 2 else 1), rng.choice([0.7, 1, 2, 2, 4])
    costs, starts = solver.path(int(np.maximum(np.diff(solver.boundaries) // min_size, 1).sum()), min_size)
    costs, kappa = costs[solver.n_groups - 1 :], SlopeHeuristic(solver, min_size, 1).kappa
    criterion = costs + factor * kappa * np.array([solver.shapes().shape(d + 1) for d in range(len(costs))])
    fit = segment(y, groups=groups, loss=loss, noise="iid", min_size=min_size, factor=factor)
    assert len(fit.changepoints) == criterion.argmin()
    assert solver.to_caller(costs[criterion.argmin()]) == pytest.approx(
        fit.calibration.contrast[fit.calibration.index], rel=1e-6, abs=1e-6
    )
    assert fit.starts.tolist() == starts[fit.n_segments - 1].tolist()


def test_finds_clear_changes(kind, loss):
    y = three_steps(kind)
    fit = segment(y, loss=loss)
    assert fit.changepoints.tolist() == [50, 90]
    assert (fit.starts.tolist(), fit.ends.tolist()) == ([0, 50, 90], [50, 90, 150])
    means = np.array([part.mean(axis=0) for part in np.split(y, [50, 90])])
    np.testing.assert_allclose(fit.means, means)
    degree, spans = int(loss == "linear"), np.split(np.arange(150), [50, 90])
    curves = [np.vander(np.arange(150), degree + 1) @ np.polyfit(at, y[at], degree) for at in spans]
    np.testing.assert_allclose(fit.jumps, np.diff(curves, axis=0)[[0, 1], [50, 90]])
    np.testing.assert_allclose(fit.fitted, np.array(curves)[np.repeat([0, 1, 2], fit.counts), np.arange(150)])
    assert "3 segments of 150 points" in repr(fit)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("n", [30, 300])
def test_few_flat_signals_get_a_change(name, n):
    fits = [segment(draw(name, np.zeros(n), seed), loss=KINDS[name][0]) for seed in range(200)]
    assert np.mean([fit.n_segments > 1 for fit in fits]) <= 0.05


@pytest.mark.parametrize("name", ["gaussian", "mean-variance", "kernel", "linear"])
@pytest.mark.parametrize(("count", "shared"), [(15, 0), (15, 1), (100, 0)])
def test_few_flat_signals_of_many_channels_get_a_change(name, count, shared):
    signals = [np.random.default_rng(seed).normal(size=(100, count + 1)) for seed in range(40)]
    fits = [segment(y[:, 1:] + shared * y[:, :1], loss=name) for y in signals]
    assert np.mean([fit.n_segments > 1 for fit in fits]) <= 0.05


def test_missing_points_keep_their_positions(kind, loss):
    y = three_steps(kind)
    before = [0, 0, 20, 50, 50, 150]
    holed = np.insert(y, before, np.nan, axis=0)
    weights = np.insert(np.ones(150), before, [0, np.nan] * 3)
    whole = segment(y, loss=loss)
    for fit in segment(holed, loss=loss), segment(np.nan_to_num(holed, nan=77), weights=weights, loss=loss):
        assert (fit.starts.tolist(), fit.ends.tolist()) == ([0, 55, 95], [55, 95, 156])
        assert fit.counts.tolist() == [50, 40, 60]
        np.testing.assert_allclose(fit.means, whole.means)


def test_groups_bound_segments_and_may_be_empty(kind, loss):
    y = three_steps(kind)
    y[:5] = y[100:110] = y[145:] = np.nan
    groups = np.repeat(["a", "b", "c", "d", "e", "b", "g"], [5, 45, 1, 49, 10, 35, 5])
    fit = segment(y, groups=groups, loss=loss)
    assert fit.changepoints.tolist() == [90]
    assert (fit.starts.tolist(), fit.ends.tolist()) == ([5, 50, 51, 90, 110], [50, 51, 90, 100, 145])
    np.testing.assert_array_equal(np.isnan(fit.fitted), np.isnan(y))


def test_min_size_holds(kind, loss):
    fit = segment(three_steps(kind), loss=loss, min_size=45)
    assert fit.n_segments == 3
    assert (fit.ends - fit.starts).min() == 45
    assert segment(three_steps(kind), loss=loss, min_size=76).n_segments == 1


@pytest.mark.parametrize("n", [1, 2, 3, 7, 100])
@pytest.mark.parametrize("value", [0, 3])
def test_a_constant_is_one_segment(kind, loss, n, value):
    y = np.full((n, *KINDS[kind][1]), value)
    for options in ({}, {"noise": "iid"}, {"penalty": 1}, {"n_segments": 1}):
        fit = segment(y, loss=loss, **options)
        assert fit.n_segments == 1
        assert (fit.means == value).all()
        assert fit.cost >= 0 or loss == "mean-variance"


def test_noiseless_steps_are_found(kind, loss):
    y = np.multiply.outer(np.repeat([0, 20, 5], [30, 20, 25]), np.ones(KINDS[kind][1]))
    assert segment(y, loss=loss).changepoints.tolist() == [30, 50]


@pytest.mark.parametrize("n", range(1, 13))
def test_tiny_signals_and_groups_are_tiled(kind, loss, n):
    y = draw(kind, np.arange(n) // 3 % 2, n)
    for groups in (np.zeros(n), np.arange(n), np.arange(n) // 2, np.arange(n) > 0):
        fit = segment(y, groups=groups, loss=loss)
        assert [*fit.starts, n] == [0, *fit.ends]
        assert (groups[fit.starts] == groups[fit.ends - 1]).all()
        assert fit.counts.sum() + len(fit.outliers) == n
        assert np.isfinite(fit.cost)


def test_results_pickle_and_cannot_change(kind, loss):
    y = three_steps(kind)
    fit, path = segment(y, loss=loss), segment_path(y, 4, loss=loss)
    summary = repr(fit)
    y[:] = 0
    for result in fit, pickle.loads(pickle.dumps(fit)), path.segmentation(3):
        assert result.changepoints.tolist() == [50, 90]
        np.testing.assert_allclose(result.fitted, fit.fitted)
        with pytest.raises(dataclasses.FrozenInstanceError):
            result.cost = 0
        for array in result.changepoints, result.starts, result.ends, result.means, result.counts:
            assert not array.flags.writeable
    assert repr(pickle.loads(pickle.dumps(fit))) == summary
    for result in path, pickle.loads(pickle.dumps(path)):
        assert result.changepoints(3).tolist() == [50, 90]
        assert result.lengths(3).tolist() == [50, 40, 60]
        assert not result.costs.flags.writeable
        assert not result.changepoints(3).flags.writeable


def test_workers_change_nothing(kind, loss, monkeypatch):
    levels = np.arange(900) // 40 % 2
    y, groups = draw(kind, levels), np.arange(900) // 100
    whole = segment(y, groups=groups, loss=loss)
    monkeypatch.setattr(type(LOSSES[loss](observe(y, None, None), True)), "_points_per_task", 150)
    with ThreadPoolExecutor(2) as pool:
        fits = [segment(y, groups=groups, loss=loss, workers=workers) for workers in (1, 3, pool)]
    for fit in fits:
        assert fit.starts.tolist() == whole.starts.tolist()
        assert fit.cost == fits[0].cost == pytest.approx(whole.cost)


@pytest.mark.parametrize("name", [name for name, (loss, _) in KINDS.items() if loss[0] in "gmkl"])
@pytest.mark.parametrize(
    ("scale", "offset"), [(1e-200, 0), (1e-9, 0), (3.7, -5), (-2, 1), (1, 1e9), (1e200, 0)]
)
def test_units_and_offsets_do_not_matter(name, scale, offset):
    rng = np.random.default_rng(1)
    y = draw(name, np.repeat(rng.uniform(0, 0.3, 10), 30))
    weights = rng.uniform(0.5, 2, 300)
    for options in ({}, {"noise": "iid"}):
        options["loss"] = KINDS[name][0]
        expected = segment(y, weights=weights, **options).changepoints
        assert len(expected)
        found = segment(y * scale + offset, weights=weights / abs(scale), **options).changepoints
        assert found.tolist() == expected.tolist()


@pytest.mark.parametrize("loss", ["gaussian", "mean-variance", "kernel"])
def test_each_channel_has_its_own_units(loss):
    y = np.random.default_rng(0).normal(size=(200, 2))
    y[120:, 0] += 10
    for scales in [1, 1], [1e-6, 1e6], [1e9, 1e-9]:
        assert segment(y * scales, loss=loss).changepoints.tolist() == [120]


def test_a_change_in_spread_alone():
    y = np.random.default_rng(0).normal(size=400) * np.repeat([1, 8], 200)
    for loss in "mean-variance", "kernel":
        assert segment(y, loss=loss).changepoints == pytest.approx([200], abs=4)


@pytest.mark.parametrize("loss", ["poisson", "negative-binomial"])
def test_run_lengths_stand_for_copies(loss):
    rng = np.random.default_rng(0)
    y = rng.poisson(np.repeat([0.1, 6, 0.1], 300))
    firsts = np.flatnonzero(np.diff(y, prepend=-1))
    runs = segment(y[firsts], weights=np.diff(firsts, append=len(y)), loss=loss)
    assert firsts[runs.changepoints].tolist() == segment(y, loss=loss).changepoints.tolist() == [300, 600]


def test_dispersion_is_estimated_across_changes():
    means = np.repeat([20, 80, 10, 50], 2000)
    y = np.random.default_rng(0).negative_binomial(5, 5 / (5 + means))
    assert segment(y, loss="negative-binomial").loss_parameters["dispersion"] == pytest.approx(0.2, rel=0.15)
