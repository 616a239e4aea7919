"""Costs of the user's own."""

import pickle

import naive
import numpy as np
import pytest

from minpen import segment, segment_path


def squares_of(y):
    seen = ~np.isnan(y)
    count, total, squares = (np.cumsum([0, *np.where(seen, y**k, 0)]) for k in range(3))
    return lambda a, b: squares[b] - squares[a] - (total[b] - total[a]) ** 2 / (count[b] - count[a])


def steps(seed=0):
    return np.repeat([0, 4, 1], [40, 30, 50]) + np.random.default_rng(seed).normal(size=120)


@pytest.mark.parametrize("seed", range(12))
def test_any_cost_is_minimised_exactly(instruction_set, seed):
    """Random costs break every assumption that pruning could make."""
    rng = np.random.default_rng(seed)
    n, min_size = int(rng.integers(8, 150)), int(rng.choice([1, 1, 3]))
    table = rng.normal(0, 5, (n + 1, n + 1))
    table[rng.random(table.shape) < 0.1 * (seed % 2)] = np.inf
    groups = np.sort(rng.integers(0, rng.choice([1, 3]), n))
    boundaries = [0, *np.flatnonzero(np.diff(groups)) + 1, n]
    table[boundaries[:-1], boundaries[1:]] = 1
    matrix = table + naive.cost_matrix(np.zeros(n), np.ones(n), boundaries, min_size)

    def cost(starts, ends):
        assert all(b - a >= min_size or {a, b} <= set(boundaries) for a, b in zip(starts, ends, strict=True))
        assert (groups[starts] == groups[ends - 1]).all()
        return table[starts, ends]

    options = {"loss": cost, "groups": groups, "min_size": min_size}
    path = segment_path(np.zeros(n), **options)
    np.testing.assert_allclose(path.costs, naive.path_costs(matrix, path.max_segments))
    size = int(np.argmin(path.costs)) + 1
    fit = segment(np.zeros(n), n_segments=size, **options)
    assert table[fit.starts, fit.ends].sum() == pytest.approx(fit.cost) == path.costs[size - 1]
    for penalty in 0, 3, 20:
        fit = segment(np.zeros(n), penalty=penalty, **options)
        assert table[fit.starts, fit.ends].sum() == pytest.approx(fit.cost)
        assert fit.cost + penalty * fit.n_segments == pytest.approx(naive.penalised_cost(matrix, penalty))


@pytest.mark.parametrize("model", ["l1", "l2", "normal", "rank"])
@pytest.mark.filterwarnings("ignore:New behaviour")
def test_a_ruptures_cost_gives_the_answer_of_ruptures(model):
    ruptures = pytest.importorskip("ruptures")
    y = steps()[::2, None]
    cost = ruptures.costs.cost_factory(model).fit(y)
    options = {"loss": lambda a, b: np.ravel(list(map(cost.error, a, b))), "min_size": 3}
    exact = ruptures.Dynp(model, min_size=3, jump=1).fit(y)
    for size in 2, 3, 6:
        assert segment(y, n_segments=size, **options).ends.tolist() == exact.predict(size - 1)
    fit = segment(y, penalty=5, **options)
    assert fit.ends.tolist() == exact.predict(fit.n_segments - 1)


def test_the_cost_sees_the_callers_positions():
    y = np.insert(steps(), [0, 40, 40, 120], np.nan)
    for options in {"penalty": 9}, {"n_segments": 5}, {"noise": "iid"}:
        fit, expected = segment(y, loss=squares_of(y), **options), segment(y, **options)
        assert fit.starts.tolist() == expected.starts.tolist()
        assert fit.cost == pytest.approx(expected.cost) == squares_of(y)(fit.starts, fit.ends).sum()


@pytest.mark.parametrize("min_size", [1, 2, 10])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_calibration_needs_no_units(min_size, unit):
    y = unit * steps()
    fit = segment(y, loss=squares_of(y), min_size=min_size)
    assert fit.changepoints.tolist() == segment(y, n_segments=3).changepoints.tolist()
    assert fit.calibration.kappa > 0


@pytest.mark.parametrize("min_size", [1, 5])
@pytest.mark.parametrize("n", [30, 200])
def test_few_flat_signals_get_a_change(n, min_size):
    signals = np.random.default_rng(0).normal(size=(100, n))
    assert (
        np.mean([segment(y, loss=squares_of(y), min_size=min_size).n_segments > 1 for y in signals]) <= 0.05
    )


@pytest.mark.parametrize("n", [1, 2, 3, 4, 50])
def test_a_constant_is_one_segment(n):
    assert segment(np.ones(n), loss=squares_of(np.ones(n))).n_segments == 1


def test_results_pickle_without_the_function():
    y = steps()
    for result in segment(y, loss=squares_of(y)), segment_path(y, 3, loss=squares_of(y)):
        copy = pickle.loads(pickle.dumps(result))
        assert (copy.loss, repr(copy)) == ("custom", repr(result))


@pytest.mark.parametrize("options", [{}, {"penalty": 1}, {"n_segments": 2}])
@pytest.mark.parametrize(
    ("cost", "cause"),
    [
        (lambda a, b: np.where((a == 3) & (b == 9), np.nan, b - a), "nan for the segment from 3 to 9"),
        (lambda a, b: np.full(len(a), -np.inf), "-inf for the segment"),
        (lambda a, b: np.full(len(a), np.inf), "infinite cost|needs finite costs"),
        (lambda a, b: 1.0, r"one real number per segment.*shape \(\)"),
        (lambda a, b: np.zeros((len(a), 1)), "one real number per segment"),
        (lambda a, b: [None] * len(a), "type object"),
    ],
)
def test_a_wrong_answer_is_a_clear_error(cost, cause, options):
    with pytest.raises(ValueError, match=cause):
        segment(steps(), loss=cost, **options)


def test_an_exception_in_the_cost_reaches_the_caller(instruction_set):
    def cost(starts, ends):
        if ends.max() > 50:
            raise KeyboardInterrupt
        return ends - starts

    for options in {"penalty": 1}, {"n_segments": 2}:
        with pytest.raises(KeyboardInterrupt):
            segment(steps(), loss=cost, **options)


def test_weights_are_refused():
    with pytest.raises(ValueError, match="apply them inside"):
        segment(steps(), loss=squares_of(steps()), weights=np.ones(120))
