"""The general dynamic programs against naive ones, for every cost."""

from dataclasses import dataclass
from importlib import import_module
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minpen._kernels import vector
from minpen._kernels.cpu import instruction_sets

BUILDS = [import_module(f"minpen._kernels.vector.{name}") for name in instruction_sets()]


def moments(values, weights):
    """The weight and the sum of squares of each channel, in two passes."""
    centred = values - values[weights.argmax(axis=0), range(values.shape[1])]
    total = weights.sum(axis=0)
    mean = (weights * centred).sum(axis=0) / np.where(total > 0, total, 1)
    return total, (weights * (centred - mean) ** 2).sum(axis=0)


def gaussian(values, weights, parameters):
    return moments(values, weights)[1].sum()


NAIVE_COSTS = {"gaussian": gaussian}


@dataclass
class Problem:
    cost: str
    values: np.ndarray
    boundaries: np.ndarray
    weights: np.ndarray | None = None
    parameters: np.ndarray | None = None
    min_size: int = 1

    def solve(self, kernel, request, **options):
        options |= {"weights": self.weights, "parameters": self.parameters, "min_size": self.min_size}
        return kernel(self.cost, self.values, self.boundaries, request, **options)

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
    if columns := rng.choice([0, 1, n_channels]):
        weights = rng.lognormal(0, rng.choice([0, 1, 4]), (n, columns)) * (rng.random((n, columns)) < 0.8)
        values = np.where(weights > 0, values, 0)
    inner = rng.integers(0, n, rng.choice([0, 0, 1, 4]))
    min_size = int(rng.choice([1, 1, 2, 3, 7, 12, 20]))
    return Problem(cost, values, np.unique([0, *inner, n]), weights, None, min_size)


def naive_path(matrix, max_segments):
    best, costs = matrix[0], []
    for _ in range(max_segments):
        costs.append(best[-1])
        best = (best[:, None] + matrix).min(axis=0)
    return np.array(costs)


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


def check_builds_agree(problem, kernel, request):
    answers = [problem.solve(getattr(build, kernel), request) for build in BUILDS]
    for answer in answers[1:]:
        np.testing.assert_equal(answer, answers[0])


@pytest.mark.parametrize("cost", NAIVE_COSTS)
@settings(max_examples=100)
@given(seed=st.integers(0, 2**32), n=st.integers(1, 45), max_segments=st.integers(1, 50))
def test_matches_naive_programs(cost, seed, n, max_segments):
    problem = simulate(cost, seed, n)
    check_path(problem, problem.cost_matrix(), max_segments)


@pytest.mark.parametrize("cost", NAIVE_COSTS)
@pytest.mark.parametrize("n", [127, 128, 129, 270])
def test_matches_naive_programs_across_chunks(cost, n):
    problem = simulate(cost, n, n)
    problem.boundaries = np.array([0, n])
    check_path(problem, problem.cost_matrix(), 30)


def test_earliest_last_change_wins_a_tie(instruction_set):
    problem = one_group("gaussian", [1e9 + 0.1] * 200 + [0.3] * 200, min_size=3)
    costs, changepoints = problem.solve(vector.active.dynamic_path, 4)
    assert list(costs[1:]) == [0, 0, 0]
    assert [list(changes) for changes in changepoints] == [[], [200], [3, 200], [3, 6, 200]]


def test_unknown_cost_is_named():
    with pytest.raises(ValueError, match="'cauchy'"):
        one_group("cauchy", [1, 2]).solve(vector.active.dynamic_path, 1)
