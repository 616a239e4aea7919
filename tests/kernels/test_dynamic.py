"""The general dynamic programs against naive ones, for every cost."""

from dataclasses import dataclass
from importlib import import_module
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from minpen._kernels import vector
from minpen._kernels.cpu import instruction_sets

BUILDS = [import_module(f"minpen._kernels.vector.{name}") for name in instruction_sets()]
PENALTIES = np.array([3, 0, 0.1, 0.5, 1, 10, 30, 300, 2])


def moments(values, weights):
    """The weight and the sum of squares of each channel, in two passes."""
    centred = values - values[weights.argmax(axis=0), range(values.shape[1])]
    total = weights.sum(axis=0)
    mean = (weights * centred).sum(axis=0) / np.where(total > 0, total, 1)
    return total, (weights * (centred - mean) ** 2).sum(axis=0)


def gaussian(values, weights, parameters):
    return moments(values, weights)[1].sum()


def mean_variance(values, weights, floors):
    total, squares = moments(values, weights)
    variance = np.maximum(squares / np.where(total > 0, total, 1), floors)
    return (total * np.log(2 * np.pi * variance) + squares / variance).sum()


def linear(values, weights, parameters):
    total = 0.0
    for y, w in zip(values.T.astype(np.longdouble), weights.T, strict=True):
        x, y, w = np.flatnonzero(w), y[w > 0], w[w > 0].astype(np.longdouble)
        if len(x) > 2:
            x, y = x - x[w.argmax()], y - y[w.argmax()]
            x, y = x - w @ x / w.sum(), y - w @ y / w.sum()
            total += w @ (y - x * (w @ (x * y)) / (w @ x**2)) ** 2
    return float(total)


def kernel(values, weights, bandwidth):
    weights = weights[:, 0]
    distances = cdist(values, values, "sqeuclidean")
    return weights @ -np.expm1(-distances / (2 * bandwidth**2)) @ weights / (weights.sum() or 1)


NAIVE_COSTS = {"gaussian": gaussian, "mean-variance": mean_variance, "kernel": kernel, "linear": linear}


@dataclass
class Problem:
    cost: str
    values: np.ndarray
    boundaries: np.ndarray
    weights: np.ndarray | None = None
    parameters: np.ndarray | None = None
    min_size: int = 1

    def solve(self, program, request, **options):
        options |= {"weights": self.weights, "parameters": self.parameters, "min_size": self.min_size}
        return program(self.cost, self.values, self.boundaries, request, **options)

    def cost_matrix(self):
        """[start, end], infinite where the segment is not allowed."""
        weights = np.broadcast_to(1.0 if self.weights is None else self.weights, self.values.shape)
        matrix = np.full((len(self.values) + 1,) * 2, np.inf)
        for begin, stop in pairwise(self.boundaries):
            for start in range(begin, stop):
                for end in range(start + min(self.min_size, stop - begin), stop + 1):
                    segment = self.values[start:end], weights[start:end]
                    matrix[start, end] = NAIVE_COSTS[self.cost](*segment, self.parameters)
        return matrix


def one_group(cost, values, **options):
    values = np.array(values, float).reshape(len(values), -1)
    return Problem(cost, values, np.array([0, len(values)]), **options)


def simulate(cost, seed, n):
    rng = np.random.default_rng(seed)
    n_channels = rng.choice([1, 1, 2, 3])
    levels = np.cumsum(rng.normal(0, 3, (n, n_channels)) * (rng.random((n, 1)) < 0.08), axis=0)
    values = levels + rng.standard_t(4, (n, n_channels))
    if rng.random() < 0.3:
        values = np.round(values / 2)
    values[rng.integers(n) :] += rng.choice([0, 0, 1e7])
    values += rng.choice([0, 1e9])
    weights = None
    if columns := rng.choice([0, 1, 1 if cost == "kernel" else n_channels]):
        weights = rng.lognormal(0, rng.choice([0, 1, 4]), (n, columns)) * (rng.random((n, columns)) < 0.8)
        values = np.where(weights > 0, values, 0)
    inner = rng.integers(0, n, rng.choice([0, 0, 1, 4]))
    min_size = int(rng.choice([1, 1, 2, 3, 7, 12, 20]))
    parameters = {
        "mean-variance": 10 ** rng.uniform(-8, 1, n_channels),
        "kernel": rng.lognormal(1, 1, 1),
    }.get(cost)
    return Problem(cost, values, np.unique([0, *inner, n]), weights, parameters, min_size)


def naive_path(matrix, max_segments):
    best, costs = matrix[0], []
    for _ in range(max_segments):
        costs.append(best[-1])
        best = (best[:, None] + matrix).min(axis=0)
    return np.array(costs)


def naive_penalised(matrix, penalty):
    best = np.full(len(matrix), -penalty)
    for end in range(1, len(matrix)):
        best[end] = (best[:end] + penalty + matrix[:end, end]).min()
    return best[-1]


def total_cost(matrix, changepoints):
    return sum(matrix[start, end] for start, end in pairwise([0, *changepoints, len(matrix) - 1]))


def close(expected):
    return pytest.approx(expected, rel=1e-10, abs=1e-10)


def check_path(problem, matrix, max_segments):
    costs, changepoints = problem.solve(vector.active.dynamic_path, max_segments)
    assert costs == close(naive_path(matrix, max_segments))
    for n_changes, (cost, changes) in enumerate(zip(costs, changepoints, strict=True)):
        assert len(changes) == (n_changes if cost < np.inf else 0)
        assert cost == np.inf or total_cost(matrix, changes) == close(cost)
    check_builds_agree(problem, "dynamic_path", max_segments)


def check_penalised(problem, matrix):
    costs, changepoints = problem.solve(vector.active.dynamic_penalised, PENALTIES)
    for penalty, cost, changes in zip(PENALTIES, costs, changepoints, strict=True):
        assert total_cost(matrix, changes) == close(cost)
        assert cost + penalty * len(changes) == close(naive_penalised(matrix, penalty))
        alone = problem.solve(vector.active.dynamic_penalised, np.array([penalty]))
        np.testing.assert_equal(alone, ([cost], [changes]))
    check_builds_agree(problem, "dynamic_penalised", PENALTIES)


def check_builds_agree(problem, program, request):
    answers = [problem.solve(getattr(build, program), request) for build in BUILDS]
    for answer in answers[1:]:
        np.testing.assert_equal(answer, answers[0])


@pytest.mark.parametrize("cost", NAIVE_COSTS)
@settings(max_examples=100)
@given(seed=st.integers(0, 2**32), n=st.integers(1, 45), max_segments=st.integers(1, 50))
def test_matches_naive_programs(cost, seed, n, max_segments):
    problem = simulate(cost, seed, n)
    matrix = problem.cost_matrix()
    check_path(problem, matrix, max_segments)
    check_penalised(problem, matrix)


@pytest.mark.parametrize("cost", NAIVE_COSTS)
@pytest.mark.parametrize("n", [128, 137, 260])
def test_matches_naive_programs_across_chunks(cost, n):
    problem = simulate(cost, n, n)
    problem.boundaries = np.array([0, n])
    matrix = problem.cost_matrix()
    check_path(problem, matrix, 30)
    check_penalised(problem, matrix)


def test_earliest_last_change_wins_a_tie(instruction_set):
    problem = one_group("gaussian", [1e9 + 0.1] * 200 + [0.3] * 200, min_size=3)
    costs, changepoints = problem.solve(vector.active.dynamic_path, 4)
    assert list(costs[1:]) == [0, 0, 0]
    assert [list(changes) for changes in changepoints] == [[], [200], [3, 200], [3, 6, 200]]


def test_earliest_last_change_wins_a_penalised_tie(instruction_set):
    problem = one_group("gaussian", [1e9 + 0.1] * 200 + [0.3] * 200)
    costs, changepoints = problem.solve(vector.active.dynamic_penalised, np.array([0.0, 1.0]))
    np.testing.assert_equal((costs, changepoints), ([0, 0], [[200], [200]]))


@pytest.mark.parametrize("cost", NAIVE_COSTS)
@settings(max_examples=150)
@given(seed=st.integers(0, 2**32), n=st.integers(60, 500), min_size=st.integers(1, 70))
def test_pruning_loses_nothing_against_the_path(cost, seed, n, min_size):
    problem = simulate(cost, seed, n)
    problem.min_size = min_size
    path, _ = problem.solve(vector.active.dynamic_path, n)
    costs, changepoints = problem.solve(vector.active.dynamic_penalised, PENALTIES)
    for penalty, found, changes in zip(PENALTIES, costs, changepoints, strict=True):
        assert found + penalty * len(changes) == close((path + penalty * np.arange(n)).min())
    check_builds_agree(problem, "dynamic_penalised", PENALTIES)


@pytest.mark.parametrize("cost", NAIVE_COSTS)
@pytest.mark.parametrize("min_size", [1, 2, 9, 40])
def test_penalties_that_prune_at_different_times_stay_exact(cost, min_size):
    """Long segments put the lanes out of step, so one frees slots while another's pruning waits."""
    rng = np.random.default_rng(min_size)
    values = np.repeat(rng.normal(0, 2, 6), rng.integers(200, 700, 6))
    values += rng.normal(size=len(values))
    problem = one_group(cost, values, parameters=None if cost == "linear" else np.ones(1), min_size=min_size)
    penalties = np.array([40.0, 20, 12, 8, 6, 4])
    path, _ = problem.solve(vector.active.dynamic_path, 300)
    costs, changepoints = problem.solve(vector.active.dynamic_penalised, penalties)
    for penalty, found, changes in zip(penalties, costs, changepoints, strict=True):
        assert found + penalty * len(changes) == close((path + penalty * np.arange(300)).min())
    check_builds_agree(problem, "dynamic_penalised", penalties)


def test_offset_and_huge_step_leave_small_changes_in_place(instruction_set):
    rng = np.random.default_rng(0)
    half = np.round(64 * (np.repeat(rng.normal(0, 2, 10), 30) + rng.normal(size=300))) / 64
    plain = one_group("gaussian", np.tile(half, 2))
    plain.boundaries = np.array([0, 300, 600])
    shifted = one_group("gaussian", 1e9 + np.r_[half, half + 1e7])
    program = vector.active.dynamic_penalised
    np.testing.assert_equal(shifted.solve(program, PENALTIES)[1], plain.solve(program, PENALTIES)[1])
    costs = [problem.solve(vector.active.dynamic_path, 40)[0][1:] for problem in (shifted, plain)]
    np.testing.assert_allclose(*costs, rtol=1e-15)  # The second half meets the tiles in another phase.
    shifted.boundaries = plain.boundaries
    np.testing.assert_equal(*(problem.solve(vector.active.dynamic_path, 40) for problem in (shifted, plain)))


def test_an_outlier_that_cannot_be_isolated_does_not_blur_later_changes(instruction_set):
    values = np.random.default_rng(0).normal(size=1000)
    later = []
    for outlier in (1e3, 1e9):
        values[10] = outlier
        problem = one_group("gaussian", values, min_size=3)
        _, [changes] = problem.solve(vector.active.dynamic_penalised, np.array([3.0]))
        later.append(list(changes[changes > 300]))
    assert len(later[0]) > 10
    assert later[0] == later[1]


def test_kernel_keeps_its_precision_under_a_wide_bandwidth(instruction_set):
    values = np.random.default_rng(0).normal(size=100)
    wide, _ = one_group("kernel", values, parameters=np.array([1e8])).solve(vector.active.dynamic_path, 9)
    linear, _ = one_group("gaussian", values).solve(vector.active.dynamic_path, 9)
    assert 1e16 * wide == close(linear)


def test_overflow_gives_an_infinite_cost(instruction_set):
    problem = one_group("gaussian", [1e308, -1e308] * 100, min_size=2)
    assert list(problem.solve(vector.active.dynamic_path, 2)[0]) == [np.inf] * 2
    assert problem.solve(vector.active.dynamic_penalised, np.ones(1))[0] == np.inf


@pytest.mark.parametrize(("program", "request_"), [("dynamic_path", 5), ("dynamic_penalised", PENALTIES)])
def test_progress_is_reported_and_can_stop_the_run(program, request_):
    reports = []

    def progress(done, total):
        reports.append(done / total)
        if len(reports) == 3:
            raise KeyboardInterrupt

    problem = one_group("gaussian", np.zeros(200_000))
    with pytest.raises(KeyboardInterrupt):
        problem.solve(getattr(vector.active, program), request_, progress=progress)
    assert 0 < reports[0] < reports[1] < reports[2] < 1


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        (one_group("cauchy", [1, 2]), "'cauchy'"),
        (one_group("mean-variance", [1, 2]), "variance floor"),
        (one_group("linear", [1, 2], parameters=np.ones(1)), "one position per point"),
        (one_group("counts", [1, 2]), "dispersion"),
        (one_group("kernel", [1, 2]), "bandwidth"),
        (one_group("kernel", np.eye(2), weights=np.eye(2), parameters=np.ones(1)), "one weight per point"),
    ],
)
def test_a_cost_refuses_what_it_cannot_use(problem, cause):
    with pytest.raises(ValueError, match=cause):
        problem.solve(vector.active.dynamic_path, 1)
