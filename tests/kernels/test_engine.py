from importlib import import_module

import naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minpen._kernels import vector
from minpen._kernels.cpu import instruction_sets


def draw_problem(kind, seed, max_n):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(1, rng.choice([20, max_n, max_n])))
    y = naive.SIGNALS[kind](rng, n)
    y -= np.sort(y)[n // 2]  # The engine expects centred values.
    weights = [None, None, rng.uniform(0.1, 3, n), 10 ** rng.uniform(-3, 3, n)][rng.integers(4)]
    boundaries = np.unique([0, n, *rng.integers(0, n, rng.choice([0, 0, 1, 5]))])
    return y, weights, boundaries, int(rng.choice([1, 1, 1, 2, 3, 7, 17, 40])), rng


def check_segmentation(starts, y, weights, costs, expected, penalty=0):
    assert np.isfinite(costs[starts, [*starts[1:], len(y)]]).all()
    found = naive.total_cost(y, weights, starts) + penalty * len(starts)
    assert found == pytest.approx(expected, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("kind", naive.SIGNALS)
@settings(max_examples=15)
@given(seed=st.integers(0, 2**32))
def test_path_is_exact(instruction_set, kind, seed):
    y, weights, boundaries, min_size, rng = draw_problem(kind, seed, 300)
    ones = np.ones(len(y)) if weights is None else weights
    costs = naive.cost_matrix(y, ones, boundaries, min_size)
    expected = naive.path_costs(costs, rng.integers(1, 25))
    lanes = vector.active.PrunedLanes(y, weights, boundaries, min_size, max_segments=len(expected))
    np.testing.assert_allclose(lanes.costs, expected, rtol=1e-9, atol=1e-9)
    for lane in np.flatnonzero(np.isfinite(expected)):
        assert len(lanes[lane]) == lane + 1
        check_segmentation(lanes[lane], y, ones, costs, expected[lane])


@pytest.mark.parametrize("kind", naive.SIGNALS)
@settings(max_examples=15)
@given(seed=st.integers(0, 2**32))
def test_penalties_are_exact(instruction_set, kind, seed):
    y, weights, boundaries, min_size, rng = draw_problem(kind, seed, 500)
    ones = np.ones(len(y)) if weights is None else weights
    costs = naive.cost_matrix(y, ones, boundaries, min_size)
    penalties = rng.choice([0, 0.01, 0.5, 1, 2, 5, 12, 30, 300], rng.choice([1, 1, 3, 10]))
    lanes = vector.active.PrunedLanes(y, weights, boundaries, min_size, penalties=penalties)
    for lane, penalty in enumerate(penalties):
        check_segmentation(lanes[lane], y, ones, costs, naive.penalised_cost(costs, penalty), penalty)


@pytest.mark.parametrize("kind", naive.SIGNALS)
@settings(max_examples=8)
@given(seed=st.integers(0, 2**32))
def test_instruction_sets_give_the_same_bits(kind, seed):
    *problem, _ = draw_problem(kind, seed, 3000)
    for lanes in ({"max_segments": 21}, {"penalties": np.array([0.5, 1, 2, 4, 20])}):
        answers = []
        for name in instruction_sets():
            solved = import_module(f"minpen._kernels.vector.{name}").PrunedLanes(*problem, **lanes)
            starts = [solved[k].tolist() for k in np.flatnonzero(np.isfinite(solved.costs))]
            answers.append((solved.costs.tolist(), starts))
        assert all(answer == answers[0] for answer in answers)


def test_ties_go_to_the_earliest_last_change(instruction_set):
    lanes = vector.active.PrunedLanes(np.repeat([0.0, 1.0], 50), None, np.array([0, 100]), 1, max_segments=4)
    assert lanes[3].tolist() == [0, 1, 2, 50]
