"""Candidates sleep only in long segments, so these signals are longer than those of test_dynamic.py."""

from importlib import import_module
from itertools import pairwise

import naive
import numpy as np
import pytest
from scipy.special import xlogy

from minpen import segment, segment_path
from minpen._kernels import vector
from minpen._kernels.cpu import instruction_sets

BUILDS = [import_module(f"minpen._kernels.vector.{name}") for name in instruction_sets()]
PENALTIES = np.array([0, 2, 7, 12, 25, 300, 1e5])


def ratio(a, b):
    return a / np.where(b > 0, b, 1)


def costs_from(cost, y, w, parameters):
    """The costs of y[:1], y[:2], ..., from long sums about each channel's first observed value."""
    y, w = y.astype(np.longdouble), w.astype(np.longdouble)
    total, first = w.cumsum(axis=0), (w > 0).argmax(axis=0)
    if cost == "counts":
        sums = (w * y).cumsum(axis=0).astype(float)
        return -2 * xlogy(sums, ratio(sums, total.astype(float)))[:, 0]

    def products(a, b):
        return (w * a * b).cumsum(axis=0) - ratio((w * a).cumsum(axis=0) * (w * b).cumsum(axis=0), total)

    y = y - y[first, range(y.shape[1])]
    squares = products(y, y)
    if cost == "linear":
        x = parameters[:, None] - parameters[first]
        squares -= ratio(products(x, y) ** 2, products(x, x))
    if cost == "mean-variance":
        variance = np.maximum(ratio(squares, total), parameters)
        squares = total * np.log((2 * np.pi * variance).astype(float)) + squares / variance
    return squares.sum(axis=1)


def draw(cost, kind):
    """Arguments for a kernel, and the cost of every segment."""
    rng = np.random.default_rng([*cost.encode(), *kind.encode()])
    n, n_channels = int(rng.integers(400, 800)), 1 if cost == "counts" else rng.choice([1, 2, 3])
    y = np.column_stack([naive.SIGNALS[kind](rng, 2 * n)[:n] for _ in range(n_channels)])
    if cost == "counts":
        y = np.round(np.minimum(y - y.min(), 1e3))
    weights = None
    if columns := rng.choice([0, 1, n_channels]):
        weights = rng.lognormal(0, rng.choice([0, 1]), (n, columns)) * (rng.random((n, columns)) < 0.8)
        weights[rng.integers(n) :][:90, 0] *= rng.integers(2)
    boundaries = np.unique([0, n, *rng.integers(0, n, rng.choice([0, 0, 2]))])
    min_size = int(rng.choice([1, 1, 2, 5, 30, 150]))
    positions = np.cumsum(rng.geometric(rng.choice([1, 0.5]), n)).astype(float)
    floors = 10 ** rng.uniform(-4, 0, n_channels)
    parameters = {"counts": np.zeros(1), "linear": positions, "mean-variance": floors}.get(cost)

    matrix, w = np.full((n + 1, n + 1), np.inf), np.broadcast_to(1.0 if weights is None else weights, y.shape)
    for begin, end in pairwise(boundaries):
        size = min(min_size, end - begin)
        for start in range(begin, end):
            own = positions[start:end] if cost == "linear" else parameters
            matrix[start, start + size : end + 1] = costs_from(cost, y[start:end], w[start:end], own)[
                size - 1 :
            ]
    return (cost, y, boundaries), {"weights": weights, "parameters": parameters, "min_size": min_size}, matrix


@pytest.mark.parametrize("kind", naive.SIGNALS)
@pytest.mark.parametrize("cost", ["gaussian", "mean-variance", "linear", "counts"])
def test_matches_the_naive_program_with_the_same_bits_everywhere(cost, kind):
    arguments, options, matrix = draw(cost, kind)
    costs, changepoints = answer = vector.active.dynamic_penalised(*arguments, PENALTIES, **options)
    for penalty, found, changes in zip(PENALTIES, costs, changepoints, strict=True):
        total = sum(matrix[a, b] for a, b in pairwise([0, *changes, len(matrix) - 1]))
        assert found == pytest.approx(total, rel=1e-9, abs=1e-8)
        least = naive.penalised_cost(matrix, penalty)
        assert total + penalty * (len(changes) + 1) == pytest.approx(least, rel=1e-9, abs=1e-8)
        alone = vector.active.dynamic_penalised(*arguments, np.array([penalty]), **options)
        np.testing.assert_equal(alone, ([found], [changes]))
    for build in BUILDS:
        np.testing.assert_equal(build.dynamic_penalised(*arguments, PENALTIES, **options), answer)


@pytest.mark.parametrize("cost", ["gaussian", "mean-variance", "linear"])
@pytest.mark.parametrize(("n", "n_channels", "min_size"), [(6000, 1, 2), (6000, 2, 300), (3000, 40, 2)])
def test_faint_changes_in_long_segments_match_the_path(cost, n, n_channels, min_size):
    """Many candidates come close to winning, so long sleepers have to wake."""
    rng = np.random.default_rng(n_channels)
    y = rng.normal(0, 0.1, (5, n_channels))[np.arange(n) * 5 // n] + rng.normal(size=(n, n_channels))
    arguments = cost, y, np.array([0, n])
    options = {"min_size": min_size, "parameters": np.full(n_channels, 0.3) if cost[0] == "m" else None}
    penalties = n_channels * (1 if cost == "gaussian" else 2) + np.array([9, 12, 20.0]) * n_channels**0.4
    path, best = vector.active.dynamic_path(*arguments, 60, **options)
    answers = [build.dynamic_penalised(*arguments, penalties, **options) for build in BUILDS]
    for penalty, found, changes in zip(penalties, *answers[0], strict=True):
        size = np.argmin(path + penalty * np.arange(60))
        assert changes.tolist() == best[size].tolist()
        assert found == pytest.approx(path[size], rel=1e-11)
    np.testing.assert_equal(answers, [answers[0]] * len(BUILDS))


@pytest.mark.parametrize("first", [1, 5, 64, 333, 1000])
def test_a_sleeping_candidate_wins_a_tie(instruction_set, first):
    """A change may lie anywhere in a stretch of missing values."""
    y, weights = np.zeros((4000, 1)), np.ones((4000, 1))
    y[first:], weights[first : first + 2000] = 1, 0
    penalties = np.array([0.0, 0.5])
    found = vector.active.dynamic_penalised("gaussian", y, np.array([0, 4000]), penalties, weights=weights)
    np.testing.assert_equal(found, ([0, 0], [[first], [first]]))


def test_an_outlier_among_sleepers_does_not_blur_later_changes(instruction_set):
    rng, later = np.random.default_rng(0), []
    y = rng.normal(size=(20_000, 1))
    y[10_000:, 0] += np.repeat(rng.normal(0, 0.5, 20), 500)
    for outlier in 1e3, 1e12:
        y[9900] = outlier
        arguments = "gaussian", y, np.array([0, len(y)]), np.array([20.0])
        _, [changes] = vector.active.dynamic_penalised(*arguments, min_size=3)
        later.append(changes[changes > 10_100].tolist())
    assert len(later[0]) > 10
    assert later[0] == later[1]


def test_a_steep_trend_and_an_offset_move_no_line(instruction_set):
    rng = np.random.default_rng(0)
    positions = 2.0**30 + np.cumsum(rng.geometric(0.7, 3000))
    y = np.round(64 * (np.cumsum(np.repeat(rng.normal(0, 0.02, 6), 500)) + rng.normal(size=3000))) / 64
    steep = y + 2.0**20 * (positions - 2.0**30) + 2.0**40
    for kernel, request in ("dynamic_penalised", np.array([6.0, 30])), ("dynamic_path", 6):
        plain, found = (
            getattr(vector.active, kernel)(
                "linear", v[:, None], np.array([0, 3000]), request, parameters=positions
            )
            for v in (y, steep)
        )
        np.testing.assert_equal(found[1], plain[1])
        np.testing.assert_allclose(found[0], plain[0], rtol=1e-6)


@pytest.mark.parametrize("cost", ["gaussian", "mean-variance", "linear"])
def test_the_work_is_far_from_quadratic(cost):
    """A kernel polls after each fixed amount of work. With every candidate awake, it would 1,000 times."""
    y, polls = np.random.default_rng(0).normal(size=(200_000, 2)), []
    options = {"parameters": np.ones(2) if cost[0] == "m" else None, "progress": lambda *_: polls.append(1)}
    vector.active.dynamic_penalised(cost, y, np.array([0, len(y)]), np.array([50.0]), **options)
    assert len(polls) <= 5


@pytest.mark.parametrize("dispersion", [None, 0.0, 1e-4])
def test_the_engine_gives_up_on_a_ramp_and_loses_nothing(instruction_set, dispersion):
    y, boundaries, penalties = np.arange(12_000.0), np.array([0, 12_000]), np.array([1e5])
    penalties *= 1e5 if dispersion is None else 10
    problem, options = (y, None, boundaries, 1), {"penalties": penalties, "dispersion": dispersion}
    assert not vector.active.PrunedLanes(*problem, **options, may_give_up=True)
    lanes = vector.active.PrunedLanes(*problem, **options)
    cost, parameters = ("gaussian", None) if dispersion is None else ("counts", np.array([dispersion]))
    [found], [changes] = vector.active.dynamic_penalised(
        cost, y[:, None], boundaries, penalties, parameters=parameters
    )
    assert len(changes) == len(lanes[0]) - 1 > 0
    assert found + penalties[0] * len(changes) == pytest.approx(lanes.costs[0], rel=1e-12)


def test_the_engine_keeps_a_noisy_signal(instruction_set):
    y = np.random.default_rng(0).normal(size=50_000)
    assert vector.active.PrunedLanes(
        y, None, np.array([0, len(y)]), 1, penalties=np.array([20.0]), may_give_up=True
    )


@pytest.mark.parametrize("loss", ["gaussian", "poisson"])
def test_segment_is_exact_on_a_ramp(loss):
    y, options = np.arange(12_000.0), {"loss": loss, "weights": np.full(12_000, 2.0)}
    fit = segment(y, penalty=2e10 if loss == "gaussian" else 2e6, **options)
    assert fit.n_segments > 1
    assert fit.cost == pytest.approx(segment(y, n_segments=fit.n_segments, **options).cost, rel=1e-9)


@pytest.mark.parametrize("noise", [0, 1e-3, 1e-2, 1e-1, 1])
def test_every_build_hands_over_the_same_paths(noise):
    """Otherwise rounding could break a tie differently."""
    y = np.sin(np.arange(1500) / 250) + np.random.default_rng(0).normal(0, noise, 1500)
    problem, kept = (y, None, np.array([0, 1500]), 3), []
    for size in 5, 20, 50, 70, 100, 150, 300:
        [length] = {len(build.PrunedLanes(*problem, max_segments=size, may_give_up=True)) for build in BUILDS}
        kept.append(length == size)
    assert not kept[-1]
    path = segment_path(y, 300, min_size=3)
    np.testing.assert_allclose(
        path.costs, vector.active.PrunedLanes(*problem, max_segments=300).costs, rtol=1e-9
    )
    assert naive.total_cost(y, np.ones(1500), [0, *path.changepoints(200)]) == pytest.approx(path.costs[199])


@pytest.mark.parametrize("kind", naive.SIGNALS)
@pytest.mark.parametrize("cost", ["gaussian", "mean-variance", "linear", "counts"])
def test_a_pruned_path_matches_the_naive_program(cost, kind):
    arguments, options, matrix = draw(cost, kind)
    answers = [build.dynamic_path(*arguments, 25, **options) for build in BUILDS]
    np.testing.assert_allclose(answers[0][0], naive.path_costs(matrix, 25), rtol=1e-9, atol=1e-8)
    np.testing.assert_equal(answers, [answers[0]] * len(BUILDS))
