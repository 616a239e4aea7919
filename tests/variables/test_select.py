import pickle
import sys
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

import minpen
from minpen._selection import subset_sizes
from minpen._variables import collections
from minpen._variables.design import Design

seeds = st.integers(0, 2**32 - 1)


def sparse(n, p, k=4, noise=1.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    return X, 5 + 2 * X[:, :k].sum(axis=1) + noise * rng.standard_normal(n)


def rss(X, y, subset):
    columns = X[:, list(subset)]
    return np.sum((y - columns @ np.linalg.lstsq(columns, y, rcond=1e-9)[0]) ** 2)


@settings(max_examples=60)
@given(seeds, st.integers(3, 14), st.integers(1, 8), st.booleans())
def test_search_matches_brute_force(seed, n, p, collinear):
    rng = np.random.default_rng(seed)
    X, y = rng.standard_normal((n, p)).cumsum(axis=1), rng.standard_normal(n)
    if collinear:
        X[:, -1] = X[:, :2].sum(axis=1)
    found = collections.by_search(Design(X, y, intercept=False), p)
    assert len(found.rss) == np.linalg.matrix_rank(X) + 1
    for size, subset in enumerate(found.orders):
        best = min(rss(X, y, other) for other in combinations(range(p), size))
        assert len(subset) == size
        assert [found.rss[size] * (y @ y), rss(X, y, subset)] == pytest.approx([best, best], abs=1e-7)


@settings(max_examples=20)
@given(seeds)
def test_backward_ranking_drops_the_cheapest_column(seed):
    X, y = sparse(20, 7, seed=seed)
    order = list(Design(X, y, intercept=False).rank_backwards(np.arange(7)))
    for size in range(2, 8):
        assert order[size - 1] == min(order[:size], key=lambda j: rss(X, y, set(order[:size]) - {j}))


def test_sorting_is_the_search_for_orthogonal_columns():
    X, y = sparse(40, 12)
    design = Design(np.linalg.qr(X)[0] * np.arange(1, 13), y, intercept=False)
    assert design.is_orthogonal()
    assert collections.by_coefficient(design).rss == pytest.approx(collections.by_search(design, 12).rss)


@pytest.mark.parametrize("p", [100, 256])
def test_orthonormal_design_is_thresholded(p):
    rng = np.random.default_rng(0)
    X = np.linalg.qr(rng.standard_normal((256, p)))[0]
    y = 10 * X[:, :8].sum(axis=1) + rng.standard_normal(256)
    found = minpen.select_variables(X, y, intercept=False)
    assert (found.method, found.intercept) == ("complete", 0)
    assert found.support.tolist() == sorted(np.argsort(-np.abs(y @ X))[: len(found.support)])
    assert found.coef[:8] == pytest.approx(y @ X[:, :8])
    assert len(found.support) <= 10
    assert found.calibration.kappa == pytest.approx(1, rel=0.3)


@pytest.mark.parametrize(
    ("n", "p", "method"),
    [(60, 10, "auto"), (60, 26, "complete"), (300, 60, "auto"), (100, 95, "auto"), (80, 500, "auto")],
)
@pytest.mark.parametrize("noise", [1, 1e-5, 0])
def test_recovers_a_sparse_model(n, p, method, noise):
    false, variances = 0, []
    for seed in range(12):
        X, y = sparse(n, p, noise=noise, seed=seed)
        found = minpen.select_variables(X, y, method=method)
        assert found.support[:4].tolist() == [0, 1, 2, 3]
        assert found.support.tolist() == np.flatnonzero(found.coef).tolist()
        refit = np.linalg.lstsq(np.column_stack([X[:, found.support], np.ones(n)]), y, rcond=None)[0]
        assert [*found.coef[found.support], found.intercept] == pytest.approx(refit)
        calibration = found.calibration
        assert calibration.index == (calibration.contrast + calibration.penalty).argmin()
        false += len(found.support) - 4
        variances.append(calibration.kappa)
    assert false <= (8 if noise else 0)  # About one selected variable in twenty is false.
    assert np.mean(variances) == pytest.approx(noise**2, rel=0.15, abs=1e-12)


@pytest.mark.parametrize("p", [12, 99, 400])
def test_ordered_selection_takes_a_prefix(p):
    X, y = sparse(100, p, k=6)
    found = minpen.select_variables(np.insert(X, 2, X[:, 0] - X[:, 1], axis=1), y, method="ordered")
    assert 6 <= len(found.support) <= 9
    assert found.support.tolist() == [0, 1, *range(3, len(found.support) + 1)]


@pytest.mark.parametrize(("n", "p", "k"), [(100, 60, 60), (100, 85, 85), (400, 600, 70)])
def test_many_true_variables(n, p, k):
    found = minpen.select_variables(*sparse(n, p, k, noise=0.3))
    assert found.support[:k].tolist() == list(range(k))
    assert len(found.support) <= 1.1 * k
    assert found.method == "lasso"


@pytest.mark.parametrize(("n", "p"), [(100, 100), (100, 110), (200, 50)])
def test_a_dense_response_gets_ridge_regression_and_a_warning(n, p):
    rng = np.random.default_rng(0)
    X, truth = rng.standard_normal((n, p)), rng.choice([-1, 1], p) * (0.15 if n > p else 1)
    y = 5 + X @ truth + rng.standard_normal(n)
    with pytest.warns(minpen.CalibrationWarning, match="no sparse model.*is returned"):
        found = minpen.select_variables(X, y)
    assert (found.method, len(found.support)) == ("ridge", p)
    assert np.sum((found.coef - truth) ** 2) < 0.35 * truth @ truth
    assert found.predict(X).mean() == pytest.approx(y.mean())
    with pytest.warns(minpen.CalibrationWarning, match="no sparse model"):
        assert len(minpen.select_variables(X, y, method="lasso").support) <= n / 2


def correlated(n, p, size, noise, seed):
    """Every pair of columns has a correlation of 0.9. Also returns new rows and their mean response."""
    rng = np.random.default_rng(seed)
    X = 0.1**0.5 * rng.standard_normal((n + 200, p)) + 0.9**0.5 * rng.standard_normal((n + 200, 1))
    mean = size * X[:, :5].sum(axis=1)
    return X[:n], mean[:n] + noise * rng.standard_normal(n), X[n:], mean[n:]


@pytest.mark.filterwarnings("ignore::minpen.CalibrationWarning")
@pytest.mark.parametrize(
    ("p", "named", "shrunken"), [(15, "complete", "ridge"), (50, "lasso", "shrunken lasso")]
)
def test_correlated_columns_get_a_shrunken_fit_that_predicts_better(p, named, shrunken):
    errors, replaced = [], 0
    for seed in range(30):
        X, y, new, mean = correlated(80, p, 0.5, 1, seed)
        found, subset = minpen.select_variables(X, y), minpen.select_variables(X, y, method=named)
        assert (subset.method, subset.support.tolist()) == (named, found.subset.tolist())
        assert found.support.tolist() == np.flatnonzero(found.coef).tolist()
        replaced += (
            found.method == shrunken and named in found.calibration.status and "best subset" in repr(found)
        )
        errors.append([np.mean((fit.predict(new) - mean) ** 2) for fit in (found, subset)])
    ours, unshrunken = np.mean(errors, axis=0)
    assert replaced >= 24
    assert ours < 0.7 * unshrunken


@pytest.mark.filterwarnings("ignore::minpen.CalibrationWarning")
@pytest.mark.parametrize("p", [15, 50])
def test_a_clear_subset_of_correlated_columns_is_kept(p):
    fits = [minpen.select_variables(*correlated(80, p, 1, 0.2, seed)[:2]) for seed in range(30)]
    assert sum(fit.calibration.status == "ok" and fit.support[4] == 4 for fit in fits) >= 24


def test_errors_name_a_frames_column_and_the_plot_ignores_units():
    X, y = sparse(60, 6)
    frame = pd.DataFrame(X * np.geomspace(1, 1e5, 6), columns=list("abcdef"))
    for bad in ("text", np.inf, np.nan):
        with pytest.raises(ValueError, match="column 'e'"):
            minpen.select_variables(frame.assign(e=bad), y)
    found = minpen.select_variables(frame, y)
    assert found.standardized_coef == pytest.approx(found.coef * frame.to_numpy().std(axis=0) / y.std())
    figure = found.plot()
    assert [bar.get_width() for bar in figure.axes[0].patches] == found.standardized_coef[
        found.support
    ].tolist()
    plt.close(figure)


def test_of_two_minima_the_larger_is_taken():
    rss = np.ones(51)
    rss[10:] = np.exp(-1.05 * subset_sizes.penalised_deviance(rss, 100, 500, 2)[10] / 100)
    assert subset_sizes.with_unknown_variance(rss, 100, 500, 2).status == "ok"
    rss[10:] **= 0.9
    found = subset_sizes.with_unknown_variance(rss, 100, 500, 2)
    assert (found.index, found.status[:10]) == (10, "two minima")


def test_blocks_of_rows_give_the_same_answer(monkeypatch):
    X, y = sparse(500, 8)
    whole = minpen.select_variables(X, y)
    monkeypatch.setattr("minpen._variables.design.BLOCK_VALUES", 300)
    assert minpen.select_variables(X, y).coef == pytest.approx(whole.coef)


def test_oversized_and_sparse_tables_are_refused(monkeypatch):
    X, y = sparse(50, 40)
    with pytest.raises(ValueError, match="toarray"):
        minpen.select_variables(csr_array(X), y)
    monkeypatch.setattr("minpen._variables.select.MAX_WORK", 10**4)
    with pytest.raises(ValueError, match="limited to"):
        minpen.select_variables(X, y)


def test_noise_rarely_selects_anything():
    sizes = [len(minpen.select_variables(*sparse(50, 200, k=0, seed=seed)).support) for seed in range(40)]
    assert np.count_nonzero(sizes) <= 3


@pytest.mark.parametrize("p", [8, 200])
def test_constant_and_repeated_columns_units_and_offsets(p):
    X, y = sparse(80, p)
    clean = minpen.select_variables(X, y)
    messy = np.column_stack([np.full(80, 0.1), (X + 1e5) * np.geomspace(1e-150, 1e150, p), -X, np.zeros(80)])
    found = minpen.select_variables(messy, y * 1e-20)
    assert sorted((found.support - 1) % p) == clean.support.tolist()
    assert found.predict(messy) * 1e20 == pytest.approx(clean.predict(X), abs=1e-6)


@pytest.mark.parametrize("method", ["auto", "ordered", "lasso"])
def test_nothing_to_explain_or_nothing_to_explain_it_with(method):
    X, y = sparse(20, 30)
    for found, mean in [
        (minpen.select_variables(X, np.full(20, 0.1), method=method), 0.1),
        (minpen.select_variables(X * 0 + 3, y, method=method), y.mean()),
    ]:
        assert (len(found.support), found.intercept) == (0, pytest.approx(mean))


def test_rows_without_a_response_are_left_out():
    X, y = sparse(60, 8)
    X[3, 2] = y[3] = np.nan
    expected = minpen.select_variables(np.delete(X, 3, axis=0), np.delete(y, 3))
    assert minpen.select_variables(X, y).coef == pytest.approx(expected.coef)


def test_only_the_lasso_needs_scikit_learn(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.linear_model", None)
    assert len(minpen.select_variables(*sparse(60, 20)).support) >= 4
    with pytest.raises(ImportError, match=r"minpen\[sklearn\]"):
        minpen.select_variables(*sparse(60, 21))


def test_errors_name_the_cause():
    X, y = sparse(50, 40)
    for arguments, options, message in [
        ((X, y[1:]), {}, "50 rows"),
        ((X[:2], y[:2]), {}, "at least 3"),
        ((X, X), {}, "one column"),
        ((np.where(X[7, 3] == X, np.nan, X), y), {}, "row 7, column 3"),
        ((X, y), {"method": "complete"}, "at most 30"),
        ((X, y), {"method": "best"}, "'ordered'"),
    ]:
        with pytest.raises(ValueError, match=message):
            minpen.select_variables(*arguments, **options)


def test_data_frames_keep_their_names():
    X, y = sparse(60, 6)
    frame = pd.DataFrame(X, columns=["$a_^$", *"bcdef"])
    found = pickle.loads(pickle.dumps(minpen.select_variables(frame, pd.DataFrame(y))))
    assert "$a_^$" in repr(found)
    with pytest.raises(ValueError, match="same order"):
        found.predict(frame.iloc[:, ::-1])
    figure = found.plot()
    figure.canvas.draw()
    assert figure.axes[0].get_yticklabels()[0].get_text() == "$a_^$"
    plt.close(figure)
